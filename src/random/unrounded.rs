//! Where a draw was before it was rounded, inside a formula.
//!
//! It is an *anchor* plus a *gap*. The anchor is the nearer end of the support, or the location of a family that has
//! one. The gap is held with the logarithm of its size, which neither underflows nor overflows. The gap's derivatives
//! travel in that logarithm, so they never meet the c/x in the slope of a log density.

use crate::{
    formula::{Call, Condition, Formula, Operand, PARTS, Real, Reals, detached, epsilon, precision, storage},
    special::Wide,
};
use burn::Tensor;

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

/// How far a draw is from an end. It is negative, with a NaN logarithm, beyond that end.
#[derive(Clone, Copy)]
pub struct Distance {
    pub value: Real,
    pub ln: Real,
}

impl Distance {
    /// Whether only the logarithm can be trusted: the float, or a slope in it, is near the end of its range.
    pub fn is_extreme(self) -> Condition {
        let limit = -(1048576.0 * precision().min_positive()).ln();
        self.ln.abs().greater(limit) & self.ln.is_finite()
    }
}

impl Unrounded {
    /// A number that its float holds.
    pub fn plain(x: Real) -> Self {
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

    /// `loc` + `scale` z.
    pub fn located(loc: Real, scale: Real, z: Real) -> Self {
        let ln = scale.ln() + z.abs().ln();
        Self::new(loc, z.less(0.0), Distance { value: scale * z.abs(), ln })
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

    /// Reads the inputs that [`Call::push_unrounded`] adds, and the stored draw.
    pub fn read(stored: Real, parts: &[Real]) -> Self {
        let stored = (storage().epsilon() == epsilon()).then_some(stored);
        Self { stored, ..Self::from_parts(Wide::new(parts[0], parts[1]), parts[2], parts[3]) }
    }

    /// What [`Call::map_unrounded`] keeps.
    pub fn parts(self) -> [Real; PARTS] {
        [self.anchor.high, self.anchor.low(), self.gap.detach(), self.ln]
    }

    /// The outputs of a family's `draw`.
    pub fn beside(self, stored: Real, log_prob: Real) -> [Real; 2 + PARTS] {
        let [anchor, low, gap, ln] = self.parts();
        [stored, log_prob, anchor, low, gap, ln]
    }

    /// The nearest float of the working type that is in the support.
    pub fn value(self) -> Real {
        let sum = self.minus(0.0.into());
        self.stored.map_or(sum, |stored| sum.with_value(stored))
    }

    /// x − `origin`.
    pub fn minus(self, origin: Real) -> Real {
        (self.anchor - origin).value() + self.gap
    }

    /// The anchor's distance from `end`. Where that is 0 and the gap is tiny, it has no derivatives: the slope of a
    /// density there is huge, and would swamp the others unless the two ends move as one, when it cancels.
    fn offset(self, end: impl Into<Wide>) -> Real {
        let offset = (self.anchor - end).value();
        (offset.equal(0.0) & !self.gap.equal(0.0) & self.gap.abs().less(epsilon().sqrt())).select(0.0, offset)
    }

    /// x − `end`.
    pub fn above(self, end: impl Into<Wide>) -> Distance {
        Self::distance(self.offset(end), self.gap, self.ln)
    }

    /// `end` − x.
    pub fn below(self, end: impl Into<Wide>) -> Distance {
        Self::distance(-self.offset(end), -self.gap, self.ln)
    }

    fn distance(offset: Real, gap: Real, ln_gap: Real) -> Distance {
        let (value, leads) = (offset + gap, gap.greater(offset.abs()));
        let rest = (leads.select(offset, gap) / leads.select(gap, offset)).ln_1p();
        let ln = leads.select(ln_gap, offset.ln()) + rest;
        Distance { value, ln: value.greater(0.0).select(ln, value.detach().ln()) }
    }
}

/// A formula of a draw as it was before rounding. The results have the draw's dtype.
#[track_caller]
pub fn map<const E: usize, const M: usize>(
    function: &'static str,
    draw: &Operand<E>,
    formula: impl Fn(Unrounded) -> [Real; M],
) -> [Tensor<E>; M] {
    <[Real; M]>::from_tensors(call(&function, draw).map(of_draw(formula)))
}

/// The same, with results in the working type.
#[track_caller]
pub fn map_wide<const E: usize, const M: usize>(
    function: &'static str,
    draw: &Operand<E>,
    formula: impl Fn(Unrounded) -> [Real; M],
) -> [Operand<E>; M] {
    let mut results = call(&function, draw).map_wide(of_draw(formula), 0).into_iter();
    std::array::from_fn(|_| results.next().expect("the formula has this many outputs"))
}

#[track_caller]
fn call<'a, const E: usize>(function: &'a &'static str, draw: &Operand<E>) -> Call<'a> {
    let mut call = Call::new(function, &[draw.detach().named("value")]);
    call.push_unrounded(draw);
    call
}

fn of_draw<'a, const M: usize>(formula: impl Fn(Unrounded) -> [Real; M] + 'a) -> Formula<'a> {
    Formula::new((), move |(), inputs| {
        formula(Unrounded::read(inputs[0], &inputs[1..])).map(|result| result.nan_unless(!inputs[0].is_nan()))
    })
}
