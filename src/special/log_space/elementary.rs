//! The elementary functions that torch and SciPy keep among their special ones.

use crate::{
    formula::{Domain, Real, detached, precision},
    special::coefficients as table,
};
use std::f64::consts::LN_2;

functions! {
    /// 2ˣ, for any real `x`. It is exact at the whole numbers, down to the least subnormal number.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::exp2::<1>(-100.0).into_scalar::<f32>(), 0.5f32.powi(100));
    /// ```
    pub fn exp2(x: Anything);

    /// ln(1 + x), for `x` ≥ −1. It is accurate beside 0.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::log1p::<1>(1e-20).into_scalar::<f32>(), 1e-20);
    /// ```
    #[doc(alias = "ln_1p")]
    pub fn log1p(x: FromMinusOne);

    /// The whole number nearest to any real `x`, with ties going to the even one. Its gradient is 0.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([0.5, 1.5, 2.5, -2.6], &Device::flex());
    /// assert_eq!(burn_prob::special::round(x).into_data(), [0.0f32, 2.0, 2.0, -3.0].into());
    /// ```
    #[doc(alias = "rint", alias = "round_ties_even")]
    pub fn round(x: Anything);
}

/// `factor` · 2ˣ. Each derivative has a smaller factor, and so overflows later than the value.
fn scaled_exp2(x: Real, factor: f64) -> Real {
    let value = detached(|| {
        let reach = precision().pick(160.0, 1100.0);
        let x = x.less(-reach).select(-reach, x.greater(reach).select(reach, x));
        let (whole, half) = (x.round(), (0.5 * x).round());
        let rest = x - whole;
        // The power is applied in two steps, so that the result may overflow or be subnormal.
        (1.0 + rest * rest.fitted(&table::EXP2))
            * factor
            * half.power_of_two()
            * (whole - half).power_of_two()
    });
    value.with_partial(x, |x| scaled_exp2(x, factor * LN_2))
}

impl Real {
    /// See [`exp2`].
    pub fn exp2(self) -> Self {
        scaled_exp2(self, 1.0)
    }

    /// [`ln_1p`](Self::ln_1p), under the name of [`log1p`]. It also keeps the sign of a zero.
    pub fn log1p(self) -> Self {
        let ln = self.ln_1p();
        ln.with_value(self.equal(0.0).select(self, ln)).nan_unless(Domain::FromMinusOne.holds(self))
    }
}
