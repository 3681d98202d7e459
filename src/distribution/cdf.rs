//! What a distribution on the line can do with its distribution function.

use super::{
    Distribution,
    compound::atom::just_below,
    interval::{self, Interval},
    inversion,
};
use crate::{
    formula::{Operand, Value, check_rank},
    special::Tail,
};
use burn::prelude::*;

/// A distribution on the line, with its distribution function. Each side keeps its relative
/// accuracy where it is small, and each logarithm stays finite after its side underflows.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// let unit = Normal::new(0.0, 1.0);
/// assert!((unit.icdf(0.975).into_scalar::<f32>() - 1.959_964).abs() < 1e-6);
/// assert_eq!([unit.cdf(40.0), unit.sf(40.0)].map(Tensor::into_scalar::<f32>), [1.0, 0.0]);
/// // Far out, a tail is φ(x)/x.
/// let ln_tail = -800.0 - (40.0 * std::f32::consts::TAU.sqrt()).ln();
/// assert!((unit.log_sf(40.0).into_scalar::<f32>() - ln_tail).abs() < 1e-3);
/// assert!((unit.log_cdf(-40.0).into_scalar::<f32>() - ln_tail).abs() < 1e-3);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no distribution function",
    note = "estimate a probability or a quantile from the draws of `sample_shaped`"
)]
pub trait Cdf<const D: usize>: Distribution<D> {
    /// P(X ≤ `value`).
    fn cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E>;

    /// ln P(X ≤ `value`).
    fn log_cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E>;

    /// P(X > `value`).
    fn sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E>;

    /// ln P(X > `value`).
    fn log_sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E>;

    /// The least value in the support whose exact distribution function reaches `probability`, which lies in [0, 1].
    #[doc(alias = "ppf", alias = "quantile")]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E>;

    /// The least value in the support whose `sf` is at most `probability`. It is `icdf(1 − probability)`, and keeps the
    /// digits of a small probability.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let wait: f32 = Exponential::new(1.0).isf(1e-30).into_scalar();
    /// assert!((wait - 30.0 * std::f32::consts::LN_10).abs() < 1e-5);
    /// assert_eq!(Poisson::new(3.2).median().into_scalar::<f32>(), 3.0);
    /// ```
    #[doc(alias = "inverse_survival_function")]
    #[track_caller]
    fn isf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        inversion::upper_quantile(self, probability.into_operand())
    }

    /// `icdf(0.5)`. [`isf`](Self::isf) has an example.
    #[doc(alias = "deterministic_action", alias = "deterministic_sample")]
    #[track_caller]
    fn median(&self) -> Tensor<D> {
        self.icdf::<D>(0.5)
    }

    /// ln P(`low` < X ≤ `high`): the likelihood of a value that is known only to lie in an interval. Either end may be
    /// infinite. If the interval has no mass, it is −∞ with gradient 0.
    ///
    /// The value and the gradient keep their digits far out in either tail, and however narrow the interval is.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let far: f32 = Exponential::new(1.0).log_prob_between(500.0, 501.0).into_scalar();
    /// assert!((far + 500.0 - (-(-1f32).exp_m1()).ln()).abs() < 1e-4);
    /// let narrow: f32 = Normal::new(0.0, 1.0).log_prob_between(0.0, 1e-20).into_scalar();
    /// assert!((narrow - (1e-20 / std::f32::consts::TAU.sqrt()).ln()).abs() < 1e-5);
    /// ```
    #[doc(alias = "log_interval_prob", alias = "logdiffcdf", alias = "IntervalCensoredDistribution")]
    #[track_caller]
    fn log_prob_between<const E: usize>(&self, low: impl Value<D, E>, high: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.log_mass(Interval::new([low.into_operand(), high.into_operand()], [false; 2]))
    }

    /// `log_prob_between`, for any interval.
    #[doc(hidden)]
    #[track_caller]
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        interval::log_mass(self, interval)
    }

    /// One of the four sides. With `strictly` they are P(X < `value`) and P(X ≥ `value`), and `value` is a tensor.
    #[doc(hidden)]
    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let value = if strictly && self.has_atoms() { just_below(value) } else { value };
        match (tail.upper, tail.log) {
            (false, false) => self.cdf(value),
            (false, true) => self.log_cdf(value),
            (true, false) => self.sf(value),
            (true, true) => self.log_sf(value),
        }
    }
}
