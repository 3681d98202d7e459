//! A family's log density, or a tail, at a draw as it was before it was rounded.
//!
//! Where a float holds the draw well, the family's own formulas serve. Elsewhere the family gives them again, in terms
//! of a logarithm or a logit.

use crate::{
    formula::{Condition, Real, branch, detached, epsilon, precision, row},
    random::Unrounded,
    special::Tail,
};
use std::f64::consts::LN_2;

/// What a family is asked at a [`Draw`](crate::Draw): its log density, or a side of its distribution function.
///
/// A family whose draws can underflow or saturate returns a [`Drawn`](crate::random::Drawn) from its formula `draw`. Where no
/// float holds a draw, its own or another family's, `log_prob` is extrapolated from two floats, which is exact if the density goes
/// as a power there. A formula `at_draw` answers in place of that.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Query, family, formula::Real, prelude::*, random::{self, Drawn, Stream}};
///
/// family! {
///     pub struct LogitNormal(LogitNormalFormulas): Reparameterized;
///     pub fn new(scale: Positive);
///     support = Support::Interval(0.into(), 1.into());
/// }
///
/// fn at_logit(y: Real, scale: Real) -> Real {
///     Normal::formulas().new(0.0, scale).log_prob(y) - y.log_expit() - (-y).log_expit()
/// }
///
/// impl LogitNormalFormulas {
///     fn log_prob(self, x: Real, [scale]: [Real; 1]) -> Real {
///         (x.greater(0.0) & x.less(1.0)).select(at_logit(x.logit(), scale), f64::NEG_INFINITY)
///     }
///
///     fn draw(self, stream: Stream, [scale]: [Real; 1]) -> Drawn {
///         let y = scale * stream.uniform().normal();
///         random::drawn_from_logit(y, at_logit(y, scale))
///     }
///
///     fn at_draw(self, query: Query<1>, [scale]: [Real; 1]) -> Real {
///         query.by_logit(0.0, |y| at_logit(y, scale), |_, _| unreachable!("the family has no `Cdf`"))
///     }
/// }
///
/// // About a third of these round to 1.
/// let wide = LogitNormal::new(40.0);
/// let (z, log_q) = wide.rsample_and_log_prob_with(Key::new(0), [1000]);
/// assert!((log_q - wide.log_prob(&z)).abs().max().into_scalar::<f32>() < 1e-3);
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
        self.centred(&[])
    }

    /// With the origin moved to the draw's anchor. The parameters at these positions are locations.
    pub(crate) fn centred(&self, locations: &[usize]) -> Real {
        let (_, x, parameters) = self.moved(locations);
        (self.at_float)(x, parameters)
    }

    /// The anchor, the draw and the parameters, after that move.
    fn moved(&self, locations: &[usize]) -> (Real, Real, [Real; N]) {
        let (anchor, mut parameters) = (self.x.anchor, self.parameters);
        let shifted = |position: &usize| -(anchor - self.parameters[*position]).value();
        // A location that is infinite, or that the move would make so, leaves no digits to keep.
        let stays_finite = |position| anchor.high.is_finite() & shifted(position).is_finite();
        let moves = locations.first().map_or(false.into(), stays_finite);
        for position in locations {
            parameters[*position] = moves.select(shifted(position), parameters[*position]);
        }
        (moves.select(0.0, anchor.high), moves.select(self.x.gap, self.x.value()), parameters)
    }

    /// So near an end, or so far out, that no float holds a draw, a density goes as a power of the gap. Its logarithm is
    /// then linear in that of the gap, and two floats further inside give the line.
    pub(crate) fn extrapolated(&self, locations: &[usize], in_rows: bool) -> Real {
        let ((anchor, x, mut parameters), gap) = (self.moved(locations), self.x.gap.detach());
        let least = 1048576.0 * precision().min_positive();
        let size = gap.abs().max((16.0 * epsilon() * anchor.detach().abs()).max(least)).min(least.recip());
        let is_poor = !gap.equal(0.0) & !size.equal(gap.abs());
        // As in `Unrounded::above`, a location at the anchor is taken to move with it.
        for &i in locations {
            parameters[i] = (is_poor & parameters[i].equal(0.0)).select(0.0, parameters[i]);
        }
        let held = detached(|| (anchor + gap.side_of_zero() * size).rounded() - anchor);
        let distance = is_poor.select(held.abs().ln() - self.x.ln, 0.0);
        let steps = if in_rows { row::max(distance.detach().abs()) } else { distance.detach().abs() } / LN_2;
        let [first, second] = [held, held * (distance / steps).exp()]
            .map(|gap| (self.at_float)(is_poor.select(anchor + gap, x), parameters));
        let line = first + (first - second) * steps;
        (steps.greater(0.0) & line.is_finite()).select(line, first)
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
    ///
    /// ```
    /// # use burn_prob::{Query, formula::Real, prelude::*};
    /// fn log_normal(query: Query<1>, [scale]: [Real; 1]) -> Real {
    ///     query.by_log(1.0, |ln| Normal::formulas().new(0.0, scale).log_prob(ln) - ln, |_, _| unreachable!("no `Cdf`"))
    /// }
    /// ```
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
