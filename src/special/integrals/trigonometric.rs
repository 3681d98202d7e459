//! The sine and cosine integrals. Far from 0 they are waves, whose amplitudes f and g are fitted (DLMF §6.2(iii)).

use crate::{
    formula::{Call, Operand, Real, precision},
    special::{coefficients as table, series::sine_over_x, wave::Wave},
};
use burn::Tensor;
use std::f64::consts::FRAC_PI_2;

const FAR: f64 = 2.0;

/// The sine and cosine integrals, for any real `x`: Si(x) = ∫₀ˣ sin(t)/t dt, and Ci(x) = −∫ cos(t)/t dt from |x| to ∞.
///
/// So for a negative `x`, Ci is the real part, as in SciPy. It is −∞ at 0. Beside its roots its error is relative to
/// the height of its waves, whose phase is right for every float.
///
/// ```
/// let (si, ci) = burn_prob::special::sici::<1>(1.0);
/// assert!((si.into_scalar::<f32>() - 0.946_083_07).abs() < 2e-7);
/// assert!((ci.into_scalar::<f32>() - 0.337_403_92).abs() < 2e-7);
/// ```
#[doc(alias = "si", alias = "ci")]
#[track_caller]
pub fn sici<const D: usize>(x: impl Into<Operand<D>>) -> (Tensor<D>, Tensor<D>) {
    Call::new("sici").input("x", x).map(|[x]| <[Real; 2]>::from(x.sici())).into()
}

fn near(x: Real) -> [Real; 2] {
    let square = x * x;
    [x + x * (square * square.fitted(&table::SI_NEAR)), x.abs().ln() + square.fitted(&table::CI_NEAR)]
}

/// Both signs of x are served, since f is odd and g is even.
fn far(x: Real, sin: Real, cos: Real) -> [Real; 2] {
    let (r, w) = (x.recip(), x.recip().powi(2));
    let (f, g) = (r - r * (w * w.rational(&table::SICI_F)), w * w.rational(&table::SICI_G));
    [x.less(0.0).select(-FRAC_PI_2, FRAC_PI_2) - (f * cos + g * sin), f * sin - g * cos]
}

/// sin(x)/x.
fn slope_of_si(x: Real, sin: Real) -> Real {
    x.abs().less(0.125).select(sine_over_x(x * x, precision().pick(4, 7)), sin / x)
}

impl Real {
    /// (Si, Ci). See [`sici`].
    pub fn sici(self) -> (Self, Self) {
        // At infinity the amplitudes are 0, and any phase will do.
        let (x, Wave { sin, cos }) =
            (self.detach(), Wave::of_sum(self.is_finite().select(self, 0.0), self.rests()));
        let (near, far) = (near(x), far(x, sin.detach(), cos.detach()));
        let [si, ci] = [0, 1].map(|i| x.abs().less(FAR).select(near[i], far[i]));
        (si.with_partial(self, |x| slope_of_si(x, sin)), ci.with_partial(self, |x| cos / x))
    }
}
