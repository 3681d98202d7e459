//! Kummer's confluent hypergeometric function.
//!
//! Each method bounds its own error, and gives NaN for a result that it cannot vouch for. The next one, which is slower,
//! then tries: the power series in plain floats, the expansion for large |x|, and the series in two floats and in many.

mod careful;
mod far;
mod limits;
mod quick;
mod series;

use super::hypergeometric::results::{complete, wanted_for};
use crate::formula::Real;
use series::Series;
use std::array;

/// The value, and its partials in a, b and x.
type Results = [Real; 4];
/// Which of the [`Results`] are needed.
type Wanted = [bool; 4];

functions! {
    /// Kummer's function M(a, b, x) = ₁F₁(a; b; x) = Σ (a)ₙ xⁿ/((b)ₙ n!), for real `a`, `b` and `x`.
    ///
    /// It is accurate wherever |a|, |b| and |x| are at most 50, and far beyond that for most arguments. Where it cannot be,
    /// it is NaN. That takes a large parameter: one that makes the series cancel by more than 34 digits (77 in `f64`), or
    /// run for 2,600 terms at an x too small for the asymptotic expansion.
    ///
    /// At b = 0, −1, −2, … it is +∞, as in SciPy, unless a is a whole number with b ≤ a < 0. Then the series ends before
    /// its pole, and the derivative in `a` is 0. Every other polynomial has its true derivative in `a`.
    ///
    /// ```
    /// use burn_prob::special::hyp1f1;
    ///
    /// // M(1, 2, x) = (eˣ − 1)/x.
    /// assert!((hyp1f1::<1>(1.0, 2.0, 1.0).into_scalar::<f32>() - 1.718_281_8).abs() < 1e-6);
    /// // The Laguerre polynomial of degree 50, whose terms reach 10³³.
    /// assert!((hyp1f1::<1>(-50.0, 1.0, 50.0).into_scalar::<f32>() / 2.513678e9 - 1.0).abs() < 1e-6);
    /// ```
    #[doc(alias = "kummer", alias = "kummer_m", alias = "1f1", alias = "confluent_hypergeometric")]
    pub fn hyp1f1(a: Anything, b: Anything, x: Anything);
}

impl Real {
    /// M(`self`, `b`, `x`). See [`hyp1f1`].
    pub fn hyp1f1(self, b: impl Into<Real>, x: impl Into<Real>) -> Self {
        let arguments = [self, b.into(), x.into()];
        // One pass over the terms gives the value and the partials.
        let wanted = wanted_for(&arguments);
        let found = evaluate(arguments.map(Real::steady), wanted);
        let [a, b, x] = arguments.map(|argument| argument.exactly().is_held());
        let is_defined = a & b & x & !found[0].is_nan();
        let value = found[0].with_gradient(arguments, |_, _| {
            let differentiable = quick::differentiable(arguments, wanted);
            array::from_fn(|i| differentiable[i + 1].with_value(found[i + 1]))
        });
        value.nan_unless(is_defined)
    }
}

fn evaluate([a, b, x]: [Real; 3], wanted: Wanted) -> Results {
    let quick = quick::evaluate([a, b, x], wanted);
    complete(quick, wanted, true.into(), || {
        let series = Series::new([a, b, x]);
        let is_finite = a.is_finite() & b.is_finite() & x.is_finite();
        let is_regular = is_finite & (!series.is_at_pole | series.is_cut_short);
        // There M is infinite on both sides of a, so it has no derivative.
        let mut found = quick;
        found[1] = series.is_at_pole.select(0.0, found[1]);
        found = complete(found, wanted, !is_regular, || limits::evaluate(&series, x));
        let is_far = is_regular & !series.is_at_pole & x.abs().greater(far::START);
        found = complete(found, wanted, is_far, || far::evaluate([a, b, x], wanted));
        found = complete(found, wanted, is_regular, || careful::in_pairs(&series, found, wanted));
        found = complete(found, wanted, is_regular, || careful::in_full(&series, found, wanted));
        found[0] = (is_regular & a.equal(0.0)).select(1.0, found[0]);
        found
    })
}
