//! A point of [0, 1] that keeps its digits beside both ends, even after its distance from one underflows.

use super::{args::BetaArgs, tail::BetaTail};
use crate::{
    formula::{Real, detached, precision, when},
    special::{Tail, Wide, WithLog},
};

/// A place x = 1 − y, by its distance from the nearer end: `distance · exp(beyond)`.
///
/// Its methods give plain values, and slopes in the logit ln(x/y), from which a caller states derivatives.
#[derive(Clone, Copy)]
pub struct UnitPoint {
    /// In two parts: for large shapes, the density depends on more digits than one holds.
    pub(super) distance: Wide,
    /// 1 if that end is 0, and −1 if it is 1.
    pub(super) direction: Real,
    /// It is 0, unless the distance would otherwise underflow.
    pub(super) beyond: Real,
}

impl UnitPoint {
    pub(super) fn floor() -> f64 {
        4.0 * precision().min_positive()
    }

    pub(super) fn at(x: Wide, y: Wide) -> Self {
        let is_high = y.high.less(x.high);
        Self {
            distance: Wide::select(is_high, y, x),
            direction: is_high.select(-1.0, 1.0),
            beyond: 0.0.into(),
        }
    }

    /// It goes no nearer to an end than the floor.
    pub(super) fn at_logit(t: Real) -> Self {
        let distance = (-t.abs()).expit().max(Self::floor()).into();
        Self { distance, direction: t.greater(0.0).select(-1.0, 1.0), beyond: 0.0.into() }
    }

    /// Where ln(x/y) = t.
    pub fn from_logit(t: Real) -> Self {
        let t = t.detach();
        Self { beyond: (-t.abs() - Self::floor().ln()).min(0.0), ..Self::at_logit(t) }
    }

    /// Where x/y = `top`/`bottom`. The logarithm of that ratio serves where they underflow or overflow.
    pub fn from_odds(top: Wide, bottom: Wide, logit: impl FnOnce() -> Real) -> Self {
        let (lesser, total) = (Self::at(top.detach(), bottom.detach()), top.detach() + bottom.detach());
        let share = lesser.distance.divided_by(total);
        let is_regular = share.high.greater(Self::floor()) & lesser.distance.high.greater(Self::floor());
        let by_logit = || Self::from_logit(detached(logit)).into_reals();
        Self::from_reals(when(
            !is_regular,
            by_logit,
            Self { distance: share.normalized(), ..lesser }.into_reals(),
        ))
    }

    /// From x and y.
    pub fn from_shares([x, y]: [WithLog; 2]) -> Self {
        let place = Self::at(x.value.into(), y.value.into());
        let by_logit = || Self::from_logit(x.ln() - y.ln()).into_reals();
        Self::from_reals(when(place.distance.high.less(Self::floor()), by_logit, place.into_reals()))
    }

    pub(super) fn from_reals([high, low, direction, beyond]: [Real; 4]) -> Self {
        Self { distance: Wide::new(high, low), direction, beyond }
    }

    pub(super) fn into_reals(self) -> [Real; 4] {
        [self.distance.high, self.distance.low(), self.direction, self.beyond]
    }

    /// x and y, without what lies beyond the floor.
    pub(super) fn pair(self) -> [Wide; 2] {
        let (near, far, is_low) =
            (self.distance, (Wide::from(1.0) - self.distance).normalized(), self.direction.greater(0.0));
        [Wide::select(is_low, near, far), Wide::select(is_low, far, near)]
    }

    /// Without what lies beyond the floor.
    pub(super) fn point(self, a: Real, b: Real) -> BetaArgs {
        let [x, y] = self.pair();
        BetaArgs::new(a, b, x, y)
    }

    pub(super) fn whole_point(self, a: Real, b: Real) -> BetaArgs {
        BetaArgs { beyond: Some(self.beyond), ..self.point(a.detach(), b.detach()) }
    }

    /// x/y.
    pub fn odds(self) -> WithLog {
        let [x, y] = self.pair().map(|share| share.high);
        let beyond = self.direction * self.beyond;
        WithLog::with_ln(x / y * beyond.exp(), (x / y).ln() + beyond)
    }

    /// Iₓ(a, b), its complement, or the logarithm of either, for positive, finite shapes and x in (0, 1).
    pub fn tail(self, a: Real, b: Real, tail: Tail) -> Real {
        BetaTail::at(self.whole_point(a, b)).tail(tail)
    }

    /// Iₓ(a, b) with its logarithm.
    pub fn lower_side(self, a: Real, b: Real) -> WithLog {
        let side = BetaTail::at(self.whole_point(a, b));
        WithLog::with_ln(side.tail(Tail::LOWER), side.tail(Tail::LN_LOWER))
    }

    /// The derivatives of [`Self::tail`] in a, b and the logit. Those in the shapes must be `wanted`.
    pub fn tail_slopes(self, a: Real, b: Real, tail: Tail, wanted: [bool; 2]) -> [Real; 3] {
        let (side, slopes) = BetaTail::with_slopes(self.whole_point(a, b), wanted);
        side.tail_logit_slopes(&slopes, tail)
    }

    /// How the logit moves with a and with b, where `wanted`, when Iₓ(a, b) is held fixed.
    pub fn drift(self, a: Real, b: Real, wanted: [bool; 2]) -> [Real; 2] {
        let (side, slopes) = BetaTail::with_slopes(self.whole_point(a, b), wanted);
        let swapped = side.oriented.swapped;
        let [in_a, in_b] = side.ln_slopes(&slopes, swapped.select(1.0, -1.0) / side.rate);
        [swapped.select(in_b, in_a), swapped.select(in_a, in_b)]
    }
}
