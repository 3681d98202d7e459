use super::{
    power_moments::{log_moments, stddev},
    sides::{Hazard, ln_over, may_cancel, wide_exp},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch},
    random::{Drawn, Stream, Unrounded, rounding::without_overflow},
    special::{Tail, Wide},
};
use std::f64::consts::EULER_GAMMA;

family! {
    /// The Weibull distribution, with density (k/λ) (x/λ)ᵏ⁻¹ exp(−(x/λ)ᵏ) for x ≥ 0.
    ///
    /// Draws are by inversion. With k far below 1 many underflow or overflow, and become the least or
    /// the greatest positive float. A draw's gradient is 0 near underflow, as with
    /// [`Gamma`](super::Gamma), and where it would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let life = Weibull::new(1.0, 1e6);
    /// assert_eq!([life.scale(), life.concentration()].map(Tensor::into_scalar::<f32>), [1.0, 1e6]);
    /// // It tends to πλ/(k √6). The textbook formula has no correct digit here in `f32`.
    /// let stddev: f32 = life.stddev().into_scalar();
    /// assert!((stddev * 1e6 * 6f32.sqrt() / std::f32::consts::PI - 1.0).abs() < 1e-5);
    /// ```
    #[doc(alias = "weibull_min")]
    pub struct Weibull(WeibullFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `scale` > 0, and shape `concentration` > 0.
    pub fn new(
        /// The scale, λ.
        scale: Positive,
        /// The shape, k.
        concentration: Positive,
    );
    support = Support::Positive;
}

/// ln((x/λ)ᵏ⁻¹), from ln(x/λ).
fn ln_lower_power(ln: Wide, k: Real) -> Wide {
    (Wide::from(k) - 1.0).mul_or_zero(ln)
}

/// The value at which the cumulative hazard is `hazard`.
fn quantile(hazard: Real, [scale, k]: [Real; 2]) -> Real {
    Wide::from(hazard.ln()).over(k).exp_times(scale)
}

/// ln Γ(1 + 1/k).
fn ln_standard_mean(k: Real) -> Real {
    branch(k.greater(1.0), || k.recip().lgamma_1p(), || (1.0 + k.recip()).lgamma_positive())
}

impl WeibullFormulas {
    fn log_prob(self, x: Real, [scale, k]: [Real; 2]) -> Real {
        let ln = ln_over(x, scale);
        let hazard = wide_exp(ln * k, may_cancel);
        let value = (ln_over(k, scale) + ln_lower_power(ln, k) - hazard).value().detach();
        let (w, h) = ((ln * k).value(), hazard.value());
        let excess = w.abs().less(1.0).select(w.exp_m1(), h - 1.0);
        let inside = value.with_partials(&[x, scale, k], |i, _| match i {
            // For huge k, it is k − 1 that would round.
            0 => k
                .equal(1.0)
                .select(-scale.recip(), k.less(2.0).select((k - 1.0) - k * h, -1.0 - k * excess) / x),
            1 => k * excess / scale,
            _ => (1.0 - w * excess) / k,
        });
        (x.less(0.0) | !h.is_finite()).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<2>, [scale, k]: [Real; 2]) -> Real {
        let ln_hazard = |ln: Real| k * (ln - scale.ln());
        query.by_log(
            scale,
            |ln| k.ln() - ln + ln_hazard(ln) - ln_hazard(ln).exp(),
            |ln, tail| Hazard { value: ln_hazard(ln).exp().into(), ln: ln_hazard(ln) }.tail(tail),
        )
    }

    fn draw(self, stream: Stream, parameters @ [scale, k]: [Real; 2]) -> Drawn {
        let hazard = stream.uniform().exponential();
        let x = without_overflow(parameters, |parameters| quantile(hazard, parameters));
        Unrounded::positive(x, scale.ln() + hazard.ln() / k)
            .beside(x.clamp_positive(), k.ln() - scale.ln() + (1.0 - k.recip()) * hazard.ln() - hazard)
    }

    fn entropy(self, [scale, k]: [Real; 2]) -> Real {
        (ln_over(scale, k) - Wide::from(EULER_GAMMA).over(k) + (EULER_GAMMA + 1.0)).value()
    }

    fn mean(self, [scale, k]: [Real; 2]) -> Real {
        Wide::from(ln_standard_mean(k)).exp_times(scale)
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [scale, k]: [Real; 2]) -> Real {
        stddev(scale, ln_standard_mean(k), log_moments(k, None)[1])
    }

    fn mode(self, [scale, k]: [Real; 2]) -> Real {
        k.greater(1.0).select(scale * (-(k - 1.0).recip().ln_1p() / k).exp(), 0.0)
    }

    fn tail(self, x: Real, [scale, k]: [Real; 2], tail: Tail) -> Real {
        let ln = ln_over(x, scale);
        let h = (ln * k).exp().detach();
        let value = h.with_partials(&[x, scale, k], |i, _| match i {
            0 => ln_lower_power(ln, k).exp_times(k / scale),
            1 => -(ln * k).exp_times(k / scale),
            _ => h.mul_or_zero(ln.high),
        });
        x.less(0.0).select(tail.certain(false), Hazard { value: value.into(), ln: ln.high * k }.tail(tail))
    }

    fn icdf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(-(-p).ln_1p(), parameters)
    }

    fn isf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(0.0 - p.ln(), parameters)
    }
}
