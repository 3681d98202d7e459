//! The entropy of a count, and the expectations that its derivatives are made of.
//!
//! Each is a sum from the mode outwards, in units of the mass there. So the masses need no normalizing constant, and
//! an entropy near 0 keeps its digits. Nothing here has derivatives.

use super::walk::{Pace, Place, Walk};
use crate::{
    formula::{Condition, Real, epsilon, repeat},
    special::{Ratio, Wide, WithLog, digamma_minus_ln_step},
};

/// The most terms on a side. They cross 10⁴⁵ counts, even if none can be left out.
const TERMS: u32 = 2000;
/// Up to this shape, a family is skewed enough that a covariance with its score does not cancel.
pub const SKEWED: f64 = 4.0;

/// Where the masses lie.
#[derive(Clone, Copy)]
pub struct Bulk {
    /// If the support has no end, its `rest` reaches past all the masses that matter.
    pub mode: Place,
    /// The mean less the mode.
    pub lean: Real,
    /// A distance from the mode over which the masses change little.
    pub scale: Real,
    /// The mass at 1 over that at 0. Where that is tiny, an exponential would lose its digits.
    pub first_ratio: Real,
    /// Whether the masses fall all the way from the mode to both ends.
    pub dies_away: Condition,
}

/// What is averaged at each place.
#[derive(Clone, Copy)]
pub struct Terms {
    pub cost: Real,
    pub slope: Real,
    pub scores: [Real; 2],
}

impl Terms {
    pub fn new(cost: Real, slope: Real) -> Self {
        Self { cost, slope, scores: [0.0.into(); 2] }
    }
}

#[derive(Clone, Copy)]
pub struct Means {
    /// −ln of the mass at the mode.
    pub at_mode: Real,
    pub cost: Real,
    pub slope: Real,
    /// Of each score with the cost.
    pub covariances: [Real; 2],
}

impl Means {
    /// For a cost that is the surprise.
    pub fn entropy(self) -> Real {
        self.at_mode + self.cost
    }
}

impl Bulk {
    /// The count less the mean.
    pub fn deviation(self, place: Place) -> Real {
        place.offset - self.lean
    }

    /// The `terms` are given the *surprise* at their place: the logarithm of the mode's mass over the mass there.
    pub fn expect(self, ln_mass: impl Fn(Place) -> Real, terms: impl Fn(Place, Real) -> Terms) -> Means {
        let ln_peak = ln_mass(self.mode);
        let last = repeat(2, [Real::from(0.0); STATE], |state| {
            let (side, first) = Sums::unpack(state);
            let (upwards, before) = (side.equal(0.0), first.others.value());
            let walk = Walk::new(self.mode, upwards, self.scale, Pace::Slow);
            // Each side has its own total, since the second may start far below ε of the first.
            let last = repeat(TERMS, Sums { others: 0.0.into(), ..first }.pack(0.0.into()), |state| {
                let (t, mut sums) = Sums::unpack(state);
                let (is_mode, (place, weight)) = (t.equal(0.0), walk.place(t));
                let surprise = is_mode.select(0.0, ln_peak - ln_mass(place));
                let is_first = t.equal(1.0) & self.mode.count.equal(0.0);
                let mass = is_first.select(self.first_ratio, (-surprise).exp()) * weight;
                let mass = (is_mode & !upwards).select(0.0, mass);
                let total = (is_mode & upwards).select(0.0, 1.0 + (before + sums.others.high));
                sums.add(total, mass, terms(place, surprise));
                sums.others = sums.others + is_mode.select(0.0, mass);
                let matters = (mass * (1.0 + surprise)).greater(sums.others.high * (epsilon() / 64.0));
                let goes_on = t.less(walk.last) & (is_mode | matters | !self.dies_away);
                (sums.pack(goes_on.select(t + 1.0, 0.0)), goes_on)
            });
            let (t, sums) = Sums::unpack(last);
            let sums = Sums { others: sums.others + before.nan_unless(t.equal(0.0)), ..sums };
            (sums.pack(side + 1.0), upwards & self.mode.count.greater(0.0))
        });
        let Sums { others, cost, slope, products, .. } = Sums::unpack(last).1;
        let total = (others + 1.0).value();
        let covariances = products.map(|sum| sum / total);
        Means {
            at_mode: others.value().ln_1p(),
            cost: cost.value() / total,
            slope: slope / total,
            covariances,
        }
    }
}

/// A loop carries a counter and the [`Sums`].
const STATE: usize = 10;

/// Of each mass times its [`Terms`].
#[derive(Clone, Copy)]
struct Sums {
    /// The masses beside the mode.
    others: Wide,
    cost: Wide,
    slope: Real,
    scores: [Real; 2],
    /// Of the deviation of each score and that of the cost.
    products: [Real; 2],
}

impl Sums {
    fn pack(self, counter: Real) -> [Real; STATE] {
        let Self { others, cost, slope, scores: [a, b], products: [c, d] } = self;
        [counter, others.high, others.low(), cost.high, cost.low(), slope, a, b, c, d]
    }

    fn unpack(
        [counter, others, others_low, cost, cost_low, slope, a, b, c, d]: [Real; STATE],
    ) -> (Real, Self) {
        let (others, cost) = (Wide::new(others, others_low), Wide::new(cost, cost_low));
        (counter, Self { others, cost, slope, scores: [a, b], products: [c, d] })
    }

    /// One more `mass`, beside the `total` so far. Deviations are from the means so far, as in Welford's method, so that
    /// the covariances do not cancel.
    fn add(&mut self, total: Real, mass: Real, Terms { cost, slope, scores }: Terms) {
        let weighted = |term: Real| mass.equal(0.0).select(0.0, mass * term);
        let deviation = |term: Real, sum: Real| term - sum / total.max(1.0);
        let share = total / (total + mass) * deviation(cost, self.cost.value());
        for (i, score) in scores.into_iter().enumerate() {
            self.products[i] += weighted(share * deviation(score, self.scores[i]));
            self.scores[i] += weighted(score);
        }
        self.cost = self.cost + weighted(cost);
        self.slope += weighted(slope);
    }
}

/// A term of the entropy's slope in the logit of a family whose next mass is this one times `rise`/`fall`.
///
/// Summed by parts, that slope is E[rise · ln(fall/rise)]. Where the count `is_wide`, those terms cancel. So there the
/// term leaves out `excess`, which is fall − rise, and the caller adds the mean of that.
pub fn slope_term(rise: Real, fall: Real, excess: Real, is_wide: Condition) -> Real {
    let ratio = Ratio::new(WithLog::exact(fall), rise, excess);
    is_wide.select(-ratio.deviance, rise.mul_or_zero(ratio.ln))
}

/// The score in a shape is ψ(`shape` + count) and a constant. This leaves out its tangent at the mean, whose covariance
/// with the surprise would cancel. The caller has that from [`slope_term`].
pub fn curved_score(shape: Real, [count, mode, mean]: [Real; 3], offset: Real, deviation: Real) -> Real {
    let (to, centre) = (shape + count, shape + mean);
    let step = digamma_minus_ln_step(to.min(shape + mode), offset.abs());
    offset.less(0.0).select(-step, step) - Ratio::new(WithLog::exact(to), centre, deviation).deviance / centre
}
