//! A family's log density, or a tail, at a draw as it was before it was rounded.
//!
//! Where a float holds the draw well, the family's own formulas serve. Elsewhere the family gives them again, in terms
//! of a logarithm or a logit.

use crate::{
    formula::{Condition, Real, branch},
    random::Unrounded,
    special::Tail,
};

/// What a family is asked at a [`Draw`](crate::Draw): its log density, or a side of its distribution function.
///
/// A family whose draws can underflow or saturate returns a [`Drawn`](crate::random::Drawn) from its formula `draw`. Its formula
/// `at_draw` then answers for draws that no float holds, its own and those of other families. Without that, `log_prob` reads
/// the nearest float, and the Monte Carlo divergences extrapolate from there.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Query, family, formula::Real, prelude::*, random::{self, Drawn, Stream}};
///
/// family! {
///     /// The density a xᵃ⁻¹ on (0, 1).
///     pub struct Power(PowerFormulas): Reparameterized;
///     pub fn new(a: Positive);
///     support = Support::Interval(0.into(), 1.into());
/// }
///
/// fn at_ln(ln: Real, a: Real) -> Real {
///     a.ln() + (a - 1.0) * ln
/// }
///
/// impl PowerFormulas {
///     fn log_prob(self, x: Real, [a]: [Real; 1]) -> Real {
///         (x.greater(0.0) & x.less_equal(1.0)).select(at_ln(x.ln(), a), f64::NEG_INFINITY)
///     }
///
///     fn draw(self, stream: Stream, [a]: [Real; 1]) -> Drawn {
///         let ln = -stream.uniform().exponential() / a;
///         random::drawn_from_ln(ln, at_ln(ln, a))
///     }
///
///     fn at_draw(self, query: Query<1>, [a]: [Real; 1]) -> Real {
///         let inside = |ln: Real| ln.less(0.0).select(at_ln(ln, a), f64::NEG_INFINITY);
///         query.by_log(1.0, inside, |_, _| unreachable!("the family has no `Cdf`"))
///     }
/// }
///
/// let sparse = Power::new(0.01);
/// let (z, log_q) = sparse.rsample_and_log_prob_with(Key::new(0), [1000]);
/// assert!(z.ln().min().into_scalar::<f32>() < -400.0);
/// assert!((log_q - sparse.log_prob(&z)).abs().max().into_scalar::<f32>() < 1e-3);
/// ```
pub struct Query<'a, const N: usize> {
    pub(crate) x: Unrounded,
    pub(crate) parameters: [Real; N],
    /// `None` asks for the log density.
    pub(crate) tail: Option<Tail>,
    /// The family's formula for what is asked, at a float.
    pub(crate) at_float: &'a dyn Fn(Real, [Real; N]) -> Real,
}

impl<const N: usize> Query<'_, N> {
    /// At the nearest float of the working type.
    pub(crate) fn rounded(&self) -> Real {
        (self.at_float)(self.x.value(), self.parameters)
    }

    /// With the origin moved to the draw's anchor. The parameters at these positions are locations.
    pub(crate) fn centred(&self, locations: &[usize]) -> Real {
        let mut parameters = self.parameters;
        for position in locations {
            parameters[*position] = -(self.x.anchor - parameters[*position]).value();
        }
        // A location that is infinite, or that the move would make so, leaves no digits to keep.
        let moved = self.x.anchor.high.is_finite() & parameters[locations[0]].is_finite();
        let parameters = std::array::from_fn(|i| moved.select(parameters[i], self.parameters[i]));
        (self.at_float)(moved.select(self.x.gap, self.x.value()), parameters)
    }

    /// Where `applies` holds, one of the two formulas.
    pub(crate) fn either(
        &self,
        applies: Condition,
        log_prob: impl FnOnce() -> Real,
        tail: impl FnOnce(Tail) -> Real,
        otherwise: impl FnOnce() -> Real,
    ) -> Real {
        branch(applies, || self.tail.map_or_else(log_prob, tail), otherwise)
    }

    /// For a family of positive numbers of about this `scale`. Where a float holds the draw, the family's plain formulas
    /// answer. Elsewhere one of these two does, from ln x.
    pub fn by_log(
        &self,
        scale: impl Into<Real>,
        log_prob: impl FnOnce(Real) -> Real,
        tail: impl FnOnce(Real, Tail) -> Real,
    ) -> Real {
        let x = self.x.above(0.0, scale);
        let at_float = || (self.at_float)(x.value.with_value(self.x.value()), self.parameters);
        self.either(x.is_extreme(), || log_prob(x.ln), |wanted| tail(x.ln, wanted), at_float)
    }

    /// The same for a family on (`low`, 1), whose formulas here take the logit of the way along it.
    /// [`drawn_from_logit`](crate::random::drawn_from_logit) has an example.
    pub fn by_logit(
        &self,
        low: f64,
        log_prob: impl FnOnce(Real) -> Real,
        tail: impl FnOnce(Real, Tail) -> Real,
    ) -> Real {
        let (above, below) = (self.x.above(low, 1.0), self.x.below(1.0, 1.0));
        let logit = self.x.logit(low, 1.0);
        // From here on, a float beside 1 has lost four bits of its distance from there.
        let near_low = if low == 0.0 { above.is_extreme() } else { above.value.less(0.0625) };
        let applies = (near_low | below.value.less(0.0625)) & logit.is_finite();
        let at_float = || (self.at_float)(above.value.with_value(self.x.value()), self.parameters);
        self.either(applies, || log_prob(logit), |wanted| tail(logit, wanted), at_float)
    }
}
