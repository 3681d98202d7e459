//! The elementary functions of [`Real`] that are made from others. Burn has them for tensors.

use super::Wide;
use crate::formula::{Domain, Real, branch, detached, precision};

impl Real {
    /// The hyperbolic tangent, which reaches every float beside ±1. Its derivative keeps its digits there.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([1e-20, -20.0], &Device::flex());
    /// assert_eq!(burn_prob::formula::map(|[x]| x.tanh(), [x.into()]).into_data(), [1e-20f32, -1.0].into());
    /// ```
    pub fn tanh(self) -> Self {
        let x = self;
        let value = detached(|| {
            let (fall, rest) = ((-2.0 * x.abs()).exp_m1(), 2.0 * (-2.0 * x.abs()).expit());
            // A quotient beside 1 would skip some of the floats there.
            let size = x.abs().less(1.0).select((0.0 - fall) / (2.0 + fall), 1.0 - rest);
            x.greater(0.0).select(size, x.less(0.0).select(-size, x))
        });
        value.with_partial(x, |x| 4.0 * (2.0 * x).expit() * (-2.0 * x).expit())
    }

    /// xʸ, with the special cases of IEEE 754's `pow`: x⁰ and 1ʸ are always 1, and a negative x needs a whole y.
    ///
    /// It keeps its digits however large y ln x is. The derivative in y is 0 at x = 0, and NaN for x < 0. For a fixed whole
    /// exponent, [`powi`](Self::powi) is faster.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([4.0, 0.0, -4.0], &Device::flex());
    /// let y: Vec<f32> = burn_prob::formula::map(|[x]| x.powf(1.5), [x.into()]).into_data().iter().collect();
    /// assert!((y[0] - 8.0).abs() < 1e-6 && y[1] == 0.0 && y[2].is_nan());
    /// ```
    #[doc(alias = "pow")]
    pub fn powf(self, exponent: impl Into<Real>) -> Self {
        let (x, y) = (self, exponent.into());
        let value = detached(|| {
            let size =
                (y.equal(0.0) | x.abs().equal(1.0)).select(1.0, (Wide::from(x.abs()).fine_ln() * y).exp());
            let (is_whole, is_odd) = (y.equal(y.floor()), (y - 2.0 * (0.5 * y).floor()).equal(1.0));
            // The reciprocal has the sign of −0.
            let flips = (x.less(0.0) | x.recip().less(0.0)) & is_odd & is_whole;
            flips.select(-size, size).nan_unless(is_whole | !(x.less(0.0) & x.is_finite()))
        });
        value.with_partials(&[x, y], |i, power| {
            if i == 1 {
                return x.equal(0.0).select(0.0, power.mul_or_zero(x.ln()).nan_unless(!x.less(0.0)));
            }
            // y − 1 may round, so it serves only where the power has left the range of floats.
            let is_normal = Domain::NonNegative.holds(power.abs() - precision().min_positive())
                & Domain::NonZero.holds(x);
            branch(
                is_normal,
                || (power / x).is_finite().select(y * (power / x), y * power / x),
                || y.mul_or_zero(x.powf(y - 1.0)),
            )
        })
    }

    /// The nearest number to x from `low` to `high`. It is NaN if any of them is, or if `low` > `high`.
    ///
    /// At an end, the derivative goes to x.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([-1.0, 0.5, 2.0], &Device::flex());
    /// assert_eq!(burn_prob::formula::map(|[x]| x.clamp(0.0, 1.0), [x.into()]).into_data(), [0.0f32, 0.5, 1.0].into());
    /// ```
    #[doc(alias = "clip")]
    pub fn clamp(self, low: impl Into<Real>, high: impl Into<Real>) -> Self {
        let (low, high) = (low.into(), high.into());
        self.less(low).select(low, self.greater(high).select(high, self)).nan_unless(low.less_equal(high))
    }

    /// x·2ⁿ, for any whole n.
    pub(crate) fn times_power_of_two(self, n: Real) -> Self {
        let reach = precision().pick(120.0, 1000.0);
        let step = |(x, left): (Real, Real), _| {
            let part = left.clamp(-reach, reach);
            (x * part.power_of_two(), left - part)
        };
        (0..3).fold((self, n), step).0
    }

    /// What is left beside the nearest multiple of `period`. That is a power of two, so the result is exact.
    pub(crate) fn centred_modulo(self, period: f64) -> Self {
        self - period * (period.recip() * self).round()
    }

    /// A whole number's residue, from 0 to 3.
    pub(crate) fn modulo_four(self) -> Self {
        self - 4.0 * (0.25 * self).floor()
    }

    /// ±1, and 1 at 0.
    pub(crate) fn side_of_zero(self) -> Self {
        self.less(0.0).select(-1.0, 1.0)
    }
}
