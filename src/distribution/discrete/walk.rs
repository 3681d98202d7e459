//! A sum over any number of counts, in a few hundred terms at most.
//!
//! The masses are analytic in the count. So by Poisson's summation formula, Σ f(j) = Σ f(φ(t)) φ′(t) over whole t, for
//! any gentle φ that is the identity beside both ends. Here φ(t) − t is a logistic curve, whose start and finish are
//! cut short by a double exponential (Takahasi and Mori, 1974). The strides then grow in proportion to the distance
//! from the nearer end, which suits a power law, an exponential and a bell alike. A short sum keeps strides of 1.
//!
//! Nothing here has derivatives.

use crate::formula::{Condition, Real, precision, when};

/// A count, which need not be whole.
#[derive(Clone, Copy)]
pub struct Place {
    pub count: Real,
    /// The greatest count less this one.
    pub rest: Real,
    /// This count less the one where the walk began. It keeps digits that a large count loses.
    pub offset: Real,
}

impl Place {
    pub fn start(count: Real, rest: Real) -> Self {
        Self { count, rest, offset: 0.0.into() }
    }
}

/// How fast the strides grow. For a bell, the error is about exp(−π²/(2 growth)).
#[derive(Clone, Copy)]
pub enum Pace {
    /// For a sum of masses.
    Brisk,
    /// For their moments, whose error is greater by a power of 1/growth.
    Slow,
}

impl Pace {
    /// Of the logarithm of a stride, in each step.
    fn growth(self) -> f64 {
        precision().pick(0.25, 0.125) * if matches!(self, Self::Slow) { 0.875 } else { 1.0 }
    }
}

/// How far before 0 the function u − exp(−u) is below ln ε.
fn lead() -> f64 {
    precision().pick(2.75, 3.5)
}

/// The places from a start to one end of the support, both included.
#[derive(Clone, Copy)]
pub struct Walk {
    start: Place,
    upwards: Condition,
    growth: f64,
    /// The number of the last place. The first is 0.
    pub last: Real,
    /// The length less `last`, which the longer strides must make up.
    gain: Real,
    /// The root of what has been gained when the double exponential ends.
    root: Real,
    /// The logarithm of the growth from there until it begins again.
    span: Real,
}

impl Walk {
    /// The terms change little over a distance of `scale` from the start, and have no peak far beyond that.
    pub fn new(start: Place, upwards: Condition, scale: Real, pace: Pace) -> Self {
        let growth = pace.growth();
        let length = upwards.select(start.rest, start.count);
        let first = 0.25 * scale.min(length).max(1.0);
        let span = 2.0 * length.max(1.0).ln() - (0.5 * first).ln();
        let last = (((span + 2.0 * lead()) / growth).floor() + 5.0).min(length);
        Self { start, upwards, growth, last, gain: length - last, root: first.sqrt(), span }
    }

    /// The place of this number, and its weight. The two at each end are exact, since a pole may lie just beyond.
    pub fn place(self, t: Real) -> (Place, Real) {
        let Self { start, upwards, growth, last, gain, root, span } = self;
        let split = |is_early: Condition, part: Real| {
            [is_early.select(part, gain - part), is_early.select(gain - part, part)]
        };
        let stretched = || {
            let u = growth * (t - 2.0) - lead();
            let (opening, closing) = ((-u).exp(), (u - span).exp());
            // Roots, so that nothing overflows.
            let early = root * (0.5 * (u - opening + closing)).exp();
            let lesser = early.min(gain / early).powi(2);
            let share = (1.0 + lesser / gain).recip();
            let [gained, to_gain] = split(early.less(gain / early), lesser * share);
            [gained, to_gain, 1.0 + growth * (1.0 + opening + closing) * (lesser * share * share)]
        };
        let [gained, to_gain] = split(t.less(2.0), 0.0.into());
        let is_stretched = gain.greater(0.0) & t.greater(1.0) & t.less(last - 1.0);
        let [gained, to_gain, weight] = when(is_stretched, stretched, [gained, to_gain, 1.0.into()]);
        let (gone, left) = (t + gained, (last - t) + to_gain);
        let place = Place {
            count: upwards.select(start.count + gone, left),
            rest: upwards.select(left, start.rest + gone),
            offset: upwards.select(gone, -gone),
        };
        (place, weight)
    }
}
