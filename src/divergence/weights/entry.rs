//! The probabilities p and q of one class, and how they stand to each other.
//!
//! An entry's *weight* is measured against the peak of its row, and a row's *total* adds up its weights.
//! For nearly equal rows, p − q and ln(p/q) cannot be had from the rounded p and q. So the difference of
//! the weights comes from the entries themselves, and that of the totals is the sum of those differences.
//!
//! Everything here is traced for every divergence. What one does not read costs it nothing.

use super::series::{is_small, saturation};
use crate::{
    formula::{Condition, Real, branch, precision, row},
    special::{WeightForm, Wide, WithLog},
};

/// What the entries of two rows are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PairForms {
    pub forms: [WeightForm; 2],
    /// Whether there is a temperature, which only two rows of logits may have.
    pub tempered: bool,
}

/// An entry of each row, before the totals are known.
#[derive(Clone, Copy)]
struct Raw {
    pair: PairForms,
    entries: [Real; 2],
    inverse_temperature: Real,
    peaks: [Real; 2],
    /// For two rows of logits, the [`exact_difference`] of their peaks.
    shift: [Real; 2],
}

/// x − y, and what its rounding lost.
fn exact_difference([x, y]: [Real; 2]) -> [Real; 2] {
    let difference = Wide::from(x) - y;
    [difference.high, difference.low()]
}

pub fn is_normal(x: Real) -> Condition {
    x.greater_equal(precision().min_positive())
}

impl Raw {
    fn new(pair: PairForms, entries: [Real; 2], inverse_temperature: Real) -> Self {
        let inverse_temperature = if pair.tempered { inverse_temperature } else { 1.0.into() };
        let is_logits = |side: usize| pair.forms[side] == WeightForm::Logits;
        let entries =
            [0, 1].map(|side| if is_logits(side) { entries[side].centred() } else { entries[side] });
        // A peak spoils its row's total unless all entries are valid, and one is live.
        let peaks = [0, 1].map(|side| {
            row::max(entries[side].nan_unless(entries[side].greater_equal(0.0) | is_logits(side).into()))
        });
        Self { pair, entries, inverse_temperature, peaks, shift: exact_difference(peaks) }
    }

    fn is_logits(self, side: usize) -> bool {
        self.pair.forms[side] == WeightForm::Logits
    }

    fn ln_weight(self, side: usize) -> Real {
        self.pair.forms[side].ln_weight(self.entries[side], self.peaks[side]) * self.inverse_temperature
    }

    fn weight(self, side: usize) -> Real {
        if self.is_logits(side) { self.ln_weight(side).exp() } else { self.entries[side] / self.peaks[side] }
    }

    /// The logarithm of the ratio of the weights, if either row is of logits.
    fn ln_ratio(self) -> Option<Real> {
        let wide = |side: usize| match self.is_logits(side) {
            true => Wide::from(self.entries[side]) - self.peaks[side],
            false => Wide::from(self.entries[side]).ln_over(self.peaks[side].into(), None),
        };
        match [0, 1].map(|side| self.is_logits(side)) {
            [false, false] => None,
            [true, true] => {
                let [difference, rest] = exact_difference(self.entries);
                let exact =
                    ((difference - self.shift[0]) + (rest - self.shift[1])) * self.inverse_temperature;
                // It is NaN if an entry is masked, or a difference has overflowed.
                Some(exact.equal(exact).select(exact, self.ln_weight(0) - self.ln_weight(1)))
            }
            _ => Some((wide(0) - wide(1)).value()),
        }
    }

    /// A term of each total, and one of their difference.
    fn terms(self) -> [Real; 3] {
        let [a, b] = [0, 1].map(|side| self.weight(side));
        let rest = |side: usize| WithLog::quotient(self.entries[side], self.peaks[side]).1;
        [a, b, self.ln_ratio().map_or_else(|| (a - b) + (rest(0) - rest(1)), |ln| difference(a, b, ln))]
    }
}

/// a − b, where `ln` is ln(a/b).
fn difference(a: Real, b: Real, ln: Real) -> Real {
    is_small(ln).select(a * saturation(ln), a - b)
}

/// What [`Entry`] needs to know of the totals: the inverse of each, which is NaN if either row is
/// invalid; the logarithm of their ratio; and their difference over the greater.
fn summary([first, second, excess]: [Real; 3]) -> [Real; 4] {
    let (valid, leads) = (first.greater(0.0) & second.greater(0.0), excess.greater(0.0));
    let ln = (excess.abs() / leads.select(second, first)).ln_1p();
    [first.recip(), second.recip(), leads.select(ln, -ln), excess / leads.select(first, second)]
        .map(|number| number.nan_unless(valid))
}

/// One of the two probabilities.
#[derive(Clone, Copy)]
pub struct Share {
    pub value: Real,
    /// Its logarithm, which holds where the value has underflowed.
    pub ln: Real,
    /// Whether the class is not masked. The value may have underflowed to 0 even so.
    pub live: Condition,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub p: Share,
    pub q: Share,
    /// p − q.
    pub difference: Real,
    /// ln(p/q). It is NaN if both are masked.
    pub ln_ratio: Real,
    raw: Raw,
    tracked: [Real; 2],
    inverse_totals: [Real; 2],
}

/// The derivative of a divergence in one of the probabilities, less the mean of that over the row.
#[derive(Clone, Copy)]
pub struct Slope {
    pub centred: Real,
    /// The product with the probability, for a slope that may overflow where the probability underflows.
    pub times_share: Option<Real>,
    /// The one-sided slope at a probability of 0, or 0 if that is infinite.
    pub at_zero: Real,
}

impl From<Real> for Slope {
    fn from(centred: Real) -> Self {
        Self { centred, times_share: None, at_zero: 0.0.into() }
    }
}

impl Slope {
    /// From its product with `share`. `rough` is the slope itself, for where that cannot be divided out.
    pub fn of_product(product: Real, share: Share, rough: impl FnOnce() -> Real) -> Self {
        let centred = branch(is_normal(share.value), || product / share.value, rough);
        Self { times_share: Some(product), ..centred.into() }
    }

    /// States the slope at a probability of 0, for where it `is_finite`.
    pub fn with_slope_at_zero(self, is_finite: Condition, slope: Real) -> Self {
        Self { at_zero: is_finite.select(slope, 0.0), ..self }
    }
}

impl Entry {
    /// Nothing in it has derivatives.
    pub fn new(pair: PairForms, tracked: [Real; 2], inverse_temperature: Real) -> Self {
        let raw = Raw::new(pair, tracked.map(Real::detach), inverse_temperature);
        let [first, second, ln_totals, imbalance] = summary(raw.terms().map(row::sum));
        let inverse_totals = [first, second];
        let [p, q] = [0, 1].map(|side| Share {
            value: raw.weight(side) * inverse_totals[side],
            ln: raw.ln_weight(side) + inverse_totals[side].ln(),
            live: pair.forms[side].is_live(raw.entries[side]),
        });
        let (difference, ln_ratio) = match raw.ln_ratio() {
            Some(ln) => (difference(p.value, q.value, ln - ln_totals), ln - ln_totals),
            None => {
                // Of the two ways to write it, this one divides by the greater total.
                let leads = imbalance.greater(0.0);
                let own = raw.terms()[2] * leads.select(first, second);
                let difference = own - leads.select(q.value, p.value) * imbalance;
                (difference, ln_ratio_of_probs(raw, [p.value, q.value], difference, ln_totals))
            }
        };
        Self { p, q, difference, ln_ratio, raw, tracked, inverse_totals }
    }

    /// Whether both rows are.
    pub fn is_valid(self) -> Condition {
        !self.inverse_totals[0].is_nan()
    }

    /// The divergence whose value is `total`, and whose derivatives in p and q are `slopes`.
    pub fn with_slopes(self, total: Real, slopes: impl Fn() -> [Slope; 2]) -> Real {
        row::with_slopes(total, self.tracked, || {
            let slopes = slopes();
            [0, 1].map(|side| self.gradient(side, slopes[side]))
        })
    }

    /// The derivative in the entry of one row, from the slope in its probability.
    fn gradient(self, side: usize, slope: Slope) -> Real {
        let share = [self.p, self.q][side];
        if self.raw.is_logits(side) {
            slope.times_share.unwrap_or_else(|| share.value.mul_or_zero(slope.centred))
                * self.raw.inverse_temperature
        } else {
            share.live.select(slope.centred, slope.at_zero) * self.inverse_totals[side] / self.raw.peaks[side]
        }
    }
}

fn ln_ratio_of_probs(raw: Raw, [p, q]: [Real; 2], difference: Real, ln_totals: Real) -> Real {
    let ordinary = || {
        // ln(p/q) = 2 atanh t.
        let t = difference / (p + q);
        t.is_near_zero().select(t * (2.0 + t.atanh_rest()), (p / q).ln())
    };
    let underflowed = || {
        let ln_of = |[x, y]: [Real; 2]| WithLog::exact(x).ln_over(y);
        (ln_of(raw.entries) - ln_of(raw.peaks)) - ln_totals
    };
    branch(is_normal(p) & is_normal(q), ordinary, underflowed)
}
