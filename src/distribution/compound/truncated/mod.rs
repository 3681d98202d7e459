mod draws;
mod tails;

use super::{
    Atom,
    atom::is_stored_as,
    bounds::bounds,
    wrapped::{Wrapped, from_wrapped},
};
use crate::{
    distribution::{Cdf, Distribution, InvalidParameter, Support, interval::Interval},
    formula::{Condition, Operand, Real, Value, check_rank, epsilon},
    random::Key,
};
use burn::prelude::*;

/// A distribution, given that its value lies from `low` to `high`, both included. There, its density or mass is the
/// base's over P(`low` ≤ X ≤ `high`).
///
/// The bounds may be infinite, far out in a tail or very close, and have gradients.
/// `log_prob` is a difference of two logarithms, so its error is about ε times the logarithm of the window's mass. If that
/// is more than 1/16, or the window has no mass, every result is NaN. For a normal base,
/// [`TruncatedNormal`](crate::TruncatedNormal) has no such error, is quicker, and has moments.
///
/// A draw is the quantile of one uniform number, with no rejection, and `rsample` has gradients in the bounds too.
/// Like a mixture's, those need a density with no gap.
/// Quantiles are refined by Newton's method or by bisection, which waits for the device.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// let visits = Truncated::new(Poisson::new(2.0), 1, f64::INFINITY);
/// assert!((visits.prob(1).into_scalar::<f32>() - 2.0 / 2f32.exp_m1()).abs() < 1e-6);
/// assert_eq!(visits.sample_shaped([100]).min().into_scalar::<f32>(), 1.0);
///
/// let late = Truncated::new(Exponential::new(1.0), 200.0, 300.0);
/// assert!((late.median().into_scalar::<f32>() - 200.693).abs() < 1e-3);
/// let facts = [late.low(), late.high(), late.base().mean()];
/// assert_eq!(facts.map(Tensor::into_scalar::<f32>), [200.0, 300.0, 1.0]);
/// ```
#[derive(Clone, Debug)]
#[doc(
    alias = "TruncatedDistribution",
    alias = "LeftTruncatedDistribution",
    alias = "RightTruncatedDistribution"
)]
#[doc(alias = "TwoSidedTruncatedDistribution", alias = "truncate", alias = "ZeroTruncated")]
pub struct Truncated<P, const D: usize>(pub(super) Wrapped<P, Window, D, 2>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Window;

bounds!(Window, "Truncated", true, "at least `low`");

impl<P: Cdf<D, Kind = Float>, const D: usize> Truncated<P, D> {
    /// With `low` ≤ `high`.
    ///
    /// # Panics
    /// If the bounds do not broadcast with the base, or are plain numbers that are not in order.
    #[track_caller]
    pub fn new(base: P, low: impl Into<Operand<D>>, high: impl Into<Operand<D>>) -> Self {
        Self(Wrapped::new("new", base, Window, [low.into(), high.into()]))
    }

    /// The distribution before it is cut.
    pub fn base(&self) -> &P {
        &self.0.base
    }

    /// The lower bound.
    pub fn low(&self) -> Tensor<D> {
        self.0.parameter(0)
    }

    /// The upper bound.
    pub fn high(&self) -> Tensor<D> {
        self.0.parameter(1)
    }

    /// ln P(`low` ≤ X ≤ `high`).
    fn log_total<const E: usize>(&self) -> Operand<E> {
        let ends = self.0.bounds::<E>().map(|end| self.0.float(&end));
        self.0.base.log_mass(Interval::closed(ends)).into()
    }

    /// Ready for this value and in the type in which it computes, with the value in that type; and what rounds a result.
    #[track_caller]
    fn at<const E: usize>(
        &self,
        method: &'static str,
        value: &Operand<E>,
    ) -> (Self, Operand<E>, Wrapped<P, Window, D, 2>) {
        let stored = self.0.beside(method, std::slice::from_ref(value));
        let wide = stored.wide();
        let value = stored.snapped(&wide, value);
        (Self(wide), value, stored)
    }

    /// Positive where `x` is an atom that a bound stands for too, although the two may be a rounding apart.
    fn on_bound<const E: usize>(&self, x: &Operand<E>) -> Operand<E> {
        if !self.0.base.has_atoms() || matches!(self.0.base.support(), Support::Integers(..)) {
            return 0.into();
        }
        let x = self.0.float(&x.rounded()).detach().tensor();
        let [own, low, high] = [x.into(), self.0.bounds()[0].detach(), self.0.bounds()[1].detach()]
            .map(|value| self.0.base.detach().nearest_atom(&self.0.float(&value).tensor()));
        let inputs = [own, low, high].map(|Atom { point, hit }| [point, hit].map(Operand::from));
        let inputs: [Operand<E>; 6] = std::array::from_fn(|i| inputs[i / 2][i % 2].detach());
        let on_bound = |_, [point, hit, low, low_hit, high, high_hit]: [Real; 6], ()| {
            hit * (point.equal(low).select(low_hit, 0.0) + point.equal(high).select(high_hit, 0.0))
        };
        self.0.apply("log_prob", inputs, (), on_bound).into()
    }
}

/// Whether a window's mass, with this logarithm, is large enough to divide by.
fn has_mass(total: Real) -> Condition {
    total.greater(-0.0625 / epsilon())
}

fn is_within(x: Real, [low, high]: [Real; 2]) -> Condition {
    (x.greater_equal(low) | is_stored_as(x, low)) & (x.less_equal(high) | is_stored_as(x, high))
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Distribution<D> for Truncated<P, D> {
    type Kind = Float;

    from_wrapped!(unrounded);

    fn support(&self) -> Support<D> {
        self.0.cut(self.0.base.support())
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let (wide, x, stored) = self.at("log_prob", &value.into_operand());
        let given = |bounds, [x, ln, total, on_bound]: [Real; 4], ()| {
            let inside = (is_within(x, bounds) | on_bound.greater(0.0)).select(ln - total, f64::NEG_INFINITY);
            inside.nan_unless(has_mass(total) & !ln.is_nan())
        };
        let inputs =
            [x.detach(), wide.0.base.log_prob::<E>(x.clone()).into(), wide.log_total(), wide.on_bound(&x)];
        stored.finish(wide.0.apply("log_prob", inputs, (), given))
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.detach().draw("sample", key, shape, false).tensor()
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        self.detach().draw("sample", key, shape, true)
    }

    fn has_jumps(&self) -> bool {
        self.0.base.has_jumps()
    }

    fn has_atoms(&self) -> bool {
        self.0.base.has_atoms()
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        let met = Self(self.0.beside("log_prob", &[value.into()]));
        let Atom { point, hit } = met.0.base.nearest_atom(value);
        let x = Operand::from(value).detach();
        let kept = |bounds, [x, hit, on_bound]: [Real; 3], ()| {
            (is_within(x, bounds) | on_bound.greater(0.0)).select(hit, 0.0)
        };
        Atom::new(point, met.0.apply("log_prob", [x.clone(), hit.into(), met.on_bound(&x)], (), kept))
    }

    fn density_support(&self) -> Support<D> {
        self.0.cut(self.0.base.density_support())
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()?;
        let wide = Self(self.0.detach().wide());
        let holds = wide.0.apply("validate", [wide.log_total::<D>()], (), |_, [total], ()| {
            has_mass(total).select(1.0, 0.0)
        });
        let [holds, highs] = [wide.0.finish(holds), wide.high()]
            .map(|tensor| Vec::from_iter(tensor.into_data().iter::<f64>()));
        let rule = "such that the base has some mass from `low` to it";
        InvalidParameter::check("Truncated", "high", rule, &self.0.dims, &highs, |i| holds[i] == 1.0)
    }
}
