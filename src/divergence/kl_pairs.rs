//! The table of KL pairs, and their formulas. Each is a sum of terms that cannot be negative.

use super::{Kl, kl::between, kl_gamma::gamma_gamma};
use crate::{
    distribution::{Exponential, Gamma, LogNormal, Normal, Poisson, discrete::poisson},
    formula::{Real, branch, detached, when},
    special::{Extended, LN_SQRT_TAU, Ratio},
};
use burn::Tensor;

macro_rules! pairs {
    ($($p:ident $q:ident: $formula:expr;)*) => {$(
        impl<const D: usize, const E: usize> Kl<$q<E>, D> for $p<D> {
            #[track_caller]
            fn kl(&self, q: &$q<E>) -> Tensor<D> {
                between(&self.0, &q.0, $formula)
            }
        }
    )*};
}

pairs! {
    Normal Normal: |_, p, q| normal_normal(p, q);
    Normal LogNormal: |_, _, _| f64::INFINITY.into();
    Normal Exponential: |_, _, _| f64::INFINITY.into();
    Normal Gamma: |_, _, _| f64::INFINITY.into();
    LogNormal LogNormal: |_, p, q| normal_normal(p, q);
    Exponential Exponential: |_, [p], [q]| mismatch(q, p);
    Exponential Gamma: |_, [rate], q| gamma_gamma([1.0.into(), rate], q);
    Exponential Normal: |_, [rate], q| gamma_normal([1.0.into(), rate], q);
    Gamma Exponential: |_, p, [rate]| gamma_gamma(p, [1.0.into(), rate]);
    Gamma Gamma: |_, p, q| gamma_gamma(p, q);
    Gamma Normal: |_, p, q| gamma_normal(p, q);
    Poisson Poisson: |forms, [p], [q]| poisson_poisson(forms, p, q);
}

/// r − 1 − ln r, for r = y/k.
pub(super) fn mismatch(y: Real, k: Real) -> Real {
    let excess = (y - k) / k;
    let value = detached(|| {
        let one = Real::from(1.0);
        Ratio::new(Extended::scaled_ratio(one, y, k), one, excess).deviance
    });
    value.with_partials(&[y, k], |i, _| if i == 0 { (y - k) / y.max(k) / y.min(k) } else { -excess / k })
}

fn normal_normal([p_loc, p_scale]: [Real; 2], [q_loc, q_scale]: [Real; 2]) -> Real {
    of_normals(p_loc - q_loc, p_scale, q_scale)
}

/// With s the ratio of the scales, (s² − 1)/2 − ln s is (s − 1 − ln s) + (s − 1)²/2.
fn of_normals(offset: Real, p_scale: Real, q_scale: Real) -> Real {
    let (shift, stretch) = (offset / q_scale, (p_scale - q_scale) / q_scale);
    mismatch(p_scale, q_scale) + (0.5 * stretch * stretch + 0.5 * shift * shift)
}

/// The divergence of the normal with the gamma's moments, plus the gamma's lack of entropy.
fn gamma_normal([a, rate]: [Real; 2], [loc, scale]: [Real; 2]) -> Real {
    let (mean, rest) = Extended::quotient(a, rate);
    let small = || 0.5 * a.ln() + (LN_SQRT_TAU + 0.5) - a.small_gamma_entropy();
    of_normals((mean - loc) + rest.is_finite().select(rest, 0.0), a.sqrt() / rate, scale)
        + branch(a.less(1.0), small, || a.gamma_negentropy())
}

/// λ ln(λ/μ) − λ + μ.
fn poisson_poisson((p_form, q_form): (poisson::Formulas, poisson::Formulas), p: Real, q: Real) -> Real {
    use poisson::Formulas::{LogRate, Rate};
    let (own, other) = (p_form.rate(p), q_form.rate(q));
    let gap = other.ln() - own.ln();
    let rounded = other.value - own.value;
    // Logarithms that are given say more about the difference than the rounded rates do.
    let excess = match (p_form, q_form) {
        (LogRate, LogRate) => gap.abs().less(1.0).select(own.value.chain(gap.exp_m1()), rounded),
        _ => rounded,
    };
    let ratio = Ratio::new(other, own.value, excess);
    let (value, slope) = match p_form {
        Rate => (ratio.deviance, own.value.equal(0.0).select(0.0, -ratio.ln)),
        LogRate => {
            // λ (eᵍ − 1 − g) with g = ln(μ/λ), taken in logarithms where λ is out of range.
            let in_logarithms = || {
                let unit = Ratio::new(Extended::with_ln(gap.exp(), gap), 1.0.into(), gap.exp_m1()).deviance;
                [gap.less(40.0).select((own.ln() + unit.ln()).exp(), other.value), gap]
            };
            let [value, gap] = when(!own.is_normal(), in_logarithms, [ratio.deviance, ratio.ln]);
            (value, own.value.chain(-gap))
        }
    };
    value.with_partial(p, |_| slope).with_partial(q, |_| -q_form.score(own.value, other, excess))
}
