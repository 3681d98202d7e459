//! Where a draw was before it was rounded, inside a formula.
//!
//! It is an *anchor*, held in two floats, plus a *gap*. If there is a gap, the anchor is an end of the support or the
//! location of a heavy tail. The gap is held with the logarithm of its size, which neither underflows nor overflows. The gap's derivatives
//! travel in that logarithm, so they never meet the c/x in the slope of a log density.

use crate::{
    formula::{Condition, PARTS, Real, detached, epsilon, precision, storage},
    special::Wide,
};

#[derive(Clone, Copy)]
pub struct Unrounded {
    pub anchor: Wide,
    /// Unless it is exactly 0, it is a normal float: the nearest one, if it would not be.
    pub gap: Real,
    /// ln |gap|.
    pub ln: Real,
    /// The draw as it is stored, if that is in the working type. It lies in the support.
    stored: Option<Real>,
}

/// What a family's formula `draw` may return: a draw, its log density, and where it was before it was rounded. Make one with
/// [`drawn_from_ln`](super::drawn_from_ln) or [`drawn_from_logit`](super::drawn_from_logit).
pub type Drawn = [Real; 2 + PARTS];

/// How far a draw is from an end. It is negative, with a NaN logarithm, beyond that end.
#[derive(Clone, Copy)]
pub struct Distance {
    pub value: Real,
    pub ln: Real,
}

impl Distance {
    /// Whether only the logarithm can be trusted: the float, or a slope in it, is near the end of its range.
    pub fn is_extreme(self) -> Condition {
        self.ln.is_extreme_ln()
    }
}

impl Real {
    /// [`Distance::is_extreme`], from the logarithm.
    pub(crate) fn is_extreme_ln(self) -> Condition {
        let limit = -(1048576.0 * precision().min_positive()).ln();
        self.abs().greater(limit) & self.is_finite()
    }
}

impl Unrounded {
    /// A number that one float holds, or two.
    pub fn plain(x: impl Into<Wide>) -> Self {
        Self { anchor: x.into(), gap: 0.0.into(), ln: f64::NEG_INFINITY.into(), stored: None }
    }

    /// `gap` may have underflowed or overflowed, so its sign is given apart. The derivatives are those of `ln`.
    pub fn new(anchor: impl Into<Wide>, is_below: Condition, Distance { value, ln }: Distance) -> Self {
        let gap = detached(|| {
            let size = value.max(precision().min_positive()).min(precision().pick(f32::MAX.into(), f64::MAX));
            ln.equal(f64::NEG_INFINITY).select(0.0, is_below.select(-size, size))
        });
        Self::from_parts(anchor.into(), gap, ln)
    }

    fn from_parts(anchor: Wide, gap: Real, ln: Real) -> Self {
        Self { anchor, gap: gap.detach().with_partials(&[ln], |_, gap| gap), ln, stored: None }
    }

    /// A positive number, and its logarithm.
    pub fn positive(value: Real, ln: Real) -> Self {
        Self::new(0.0, false.into(), Distance { value, ln })
    }

    /// `loc` + `offset`, with what the sum's rounding leaves out.
    pub fn sum(loc: Real, offset: Real) -> Self {
        Self::plain(Wide::from(loc) + offset.rounded())
    }

    /// `loc` + `offset`, which may have underflowed or overflowed. `ln` is the logarithm of its size.
    pub fn located(loc: Real, offset: Real, is_below: Condition, ln: Real) -> Self {
        let size = Distance { value: offset.abs(), ln };
        Self::select(size.is_extreme(), Self::new(loc, is_below, size), Self::sum(loc, offset))
    }

    /// A point of (0, 1), at this distance from the nearer end.
    pub fn in_unit(is_high: Condition, distance: Distance) -> Self {
        Self::new(is_high.select(1.0, 0.0), is_high, distance)
    }

    pub fn from_logit(logit: Real) -> Self {
        let is_high = logit.greater(0.0);
        let near = is_high.select(-logit, logit);
        Self::in_unit(is_high, Distance { value: near.expit(), ln: near.log_expit() })
    }

    /// tanh of `x`.
    pub fn from_atanh(x: Real) -> Self {
        let near = -2.0 * x.abs();
        let distance = Distance { value: 2.0 * near.expit(), ln: near.log_expit() + std::f64::consts::LN_2 };
        let beside_end = Self::new(x.less(0.0).select(-1.0, 1.0), x.greater(0.0), distance);
        Self::select(x.abs().less(0.5), Self::plain(x.tanh()), beside_end)
    }

    pub fn select(condition: Condition, yes: Self, no: Self) -> Self {
        let [gap, ln] = [[yes.gap, no.gap], [yes.ln, no.ln]].map(|[yes, no]| condition.select(yes, no));
        Self::from_parts(Wide::select(condition, yes.anchor, no.anchor), gap, ln)
    }

    /// The draw whose stored value is this input, which `Call::draw` added.
    pub fn of(stored: Real) -> Self {
        // Off a transform's image the parts are NaN, and a wrapper has put a number of its choice in the float.
        let x = Self::parts_of(stored);
        let x = Self::select(x.anchor.high.is_nan(), Self::plain(stored), x);
        Self { stored: (storage().epsilon() == epsilon()).then_some(stored), ..x }
    }

    /// [`of`](Self::of), from the parts alone.
    pub fn parts_of(input: Real) -> Self {
        Self::from_reals(&input.draw_parts())
    }

    pub fn from_reals(parts: &[Real]) -> Self {
        Self::from_parts(Wide::new(parts[0], parts[1]), parts[2], parts[3])
    }

    /// What `Call::map_unrounded` keeps.
    pub fn parts(self) -> [Real; PARTS] {
        [self.anchor.high, self.anchor.low(), self.gap.detach(), self.ln]
    }

    /// With the draw as it is stored, and a log density or a log-determinant.
    pub fn beside(self, stored: Real, ln: Real) -> Drawn {
        let [anchor, low, gap, ln_gap] = self.parts();
        [stored, ln, anchor, low, gap, ln_gap]
    }

    /// The nearest float of the working type that is in the support.
    pub fn value(self) -> Real {
        let sum = self.minus(0.0.into());
        self.stored.map_or(sum, |stored| sum.with_value(stored))
    }

    /// The nearest float of the storage type that is finite, and on the same side of 0. It has no derivatives near the
    /// ends of its range, as a family's draw has none.
    pub fn rounded(self) -> Real {
        let (sum, is_extreme) = (self.minus(0.0.into()), self.size().is_extreme());
        let is_tiny = self.anchor.high.equal(0.0) & is_extreme & self.ln.less(0.0);
        let tiny = self.ln.exp().clamp_positive();
        let other = (is_extreme & self.ln.greater(0.0)).select(sum.detach(), sum).clamp_finite();
        is_tiny.select(self.gap.less(0.0).select(-tiny, tiny), other)
    }

    fn size(self) -> Distance {
        Distance { value: self.gap.abs(), ln: self.ln }
    }

    /// The gap times `factor`, whose size has the logarithm `ln`, at another anchor.
    pub fn stretched(self, anchor: Wide, factor: Real, ln: Real) -> Self {
        let ln = self.gap.equal(0.0).select(f64::NEG_INFINITY, self.ln + ln);
        let value = self.size().is_extreme().select(ln.exp(), (self.gap * factor).abs());
        Self::new(anchor, factor.less(0.0).select(-self.gap, self.gap).less(0.0), Distance { value, ln })
    }

    /// x − `origin`.
    pub fn minus(self, origin: Real) -> Real {
        (self.anchor - origin).value() + self.gap
    }

    /// Whether the draw is anchored at this end of a support, and is very near it for a density of this `scale`.
    /// The density's slope is then huge. It cancels if the two ends move as one, and its rounding would swamp the
    /// other derivatives. If they do not, it has no mean. So the distance is taken to move with the gap alone.
    fn is_held(self, offset: Real, scale: Real) -> Condition {
        offset.equal(0.0) & !self.gap.equal(0.0) & self.ln.less((scale * epsilon().sqrt()).ln())
    }

    /// Whether it is measured from this end of a support. Two ways of computing an end may differ by a rounding or two.
    pub fn is_anchored_at(self, end: Real) -> Condition {
        let is_near = (self.anchor.high - end).abs().less_equal(2.0 * storage().epsilon() * end.abs());
        is_near & end.is_finite() & !self.gap.equal(0.0)
    }

    /// Whether it is exactly this float.
    pub fn is(self, float: Real) -> Condition {
        self.anchor.high.equal(float) & self.anchor.low().equal(0.0) & self.gap.equal(0.0)
    }

    /// A smooth function's `image` of `x.high`, with the low part that brings its inverse back to `x` itself. That
    /// inverse gives `preimage` at `image`, and has this `slope` there. So a draw that is narrower than its floats is kept.
    pub fn image(x: Wide, image: Real, preimage: Real, slope: Real) -> Wide {
        Wide::new(image, detached(|| ((x.high - preimage) + x.low()) / slope))
    }

    /// The inverse of [`image`](Self::image), at the anchor.
    pub fn preimage(self, preimage: Real, slope: Real) -> Wide {
        Wide::new(preimage, detached(|| self.anchor.low() * slope))
    }

    /// x − `end`, for a density of this `scale`. With a scale of 0, every derivative is kept.
    pub fn above(self, end: impl Into<Wide>, scale: impl Into<Real>) -> Distance {
        let end = end.into();
        let offset = (self.anchor - end).value();
        let offset = offset.with_value(self.is_anchored_at(end.high).select(0.0, offset));
        Self::distance(self.is_held(offset, scale.into()).select(0.0, offset), self.gap, self.ln)
    }

    /// `end` − x, on the same terms.
    pub fn below(self, end: impl Into<Wide>, scale: impl Into<Real>) -> Distance {
        Self { anchor: -self.anchor, gap: -self.gap, ..self }.above(-end.into(), scale)
    }

    /// ln((x − `low`)/(`high` − x)).
    pub fn logit(self, low: impl Into<Real>, high: impl Into<Real>) -> Real {
        let (low, high) = (low.into(), high.into());
        let (above, below) = (self.above(low, high - low), self.below(high, high - low));
        let logit = above.ln - below.ln;
        // The two logarithms may be large and cancel.
        logit.with_value(detached(|| logit.abs().less(1.0).select((above.value / below.value).ln(), logit)))
    }

    /// Whether x is below `centre`, and how far it is from there.
    pub fn away_from(self, centre: Real) -> (Condition, Distance) {
        let is_below = self.minus(centre).less(0.0);
        let sign = is_below.select(-1.0, 1.0);
        (is_below, Self::distance(sign * (self.anchor - centre).value(), sign * self.gap, self.ln))
    }

    fn distance(offset: Real, gap: Real, ln_gap: Real) -> Distance {
        let (value, leads) = (offset + gap, gap.greater(offset.abs()));
        let rest = (leads.select(offset, gap) / leads.select(gap, offset)).ln_1p();
        let ln = leads.select(ln_gap, offset.ln()) + rest;
        Distance { value, ln: value.greater(0.0).select(ln, value.detach().ln()) }
    }
}
