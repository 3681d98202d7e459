//! From `probs` or `logits`, which need not be normalized, to the probabilities of the classes.

use crate::{
    formula::{Condition, Domain, Real, row},
    special::{Wide, WithLog},
};

/// The sum of a row's weights, each measured against the peak. Its *ties* count the entries at the peak, and its *rest*
/// adds up the others. So 1 − p keeps its digits where one class dominates.
#[derive(Clone, Copy)]
pub struct PeakTotal {
    pub at_peak: Condition,
    pub ties: Real,
    pub rest: Real,
}

impl PeakTotal {
    pub fn new(at_peak: Condition, [ties, rest]: [Real; 2]) -> Self {
        Self { at_peak, ties, rest }
    }

    pub fn value(self) -> Real {
        self.ties + self.rest
    }

    pub fn ln(self) -> Real {
        (self.rest + (self.ties - 1.0)).ln_1p()
    }

    /// gᵢ − pᵢ Σ gⱼ, where g is the gradient in the log probabilities, and `sums` add it up at the peak and elsewhere. At
    /// a dominant peak its `own` g would cancel, so there it is taken out beforehand. Any other entry gets `plain`.
    pub(super) fn gradient(self, own: Real, share: Real, sums: [Real; 2], plain: Real) -> Real {
        let difference = own.mul_or_zero(self.rest) + ((own.mul_or_zero(self.ties) - sums[0]) - sums[1]);
        self.at_peak.select(share.mul_or_zero(difference), plain)
    }
}

/// What the entries of a row of weights are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WeightForm {
    Probs,
    Logits,
}

impl WeightForm {
    pub fn domain(self) -> Domain {
        if self == Self::Logits { Domain::Logits } else { Domain::Probs }
    }

    /// Whether an entry's class can be drawn.
    pub fn is_live(self, x: Real) -> Condition {
        x.greater(if self == Self::Logits { f64::NEG_INFINITY } else { 0.0 })
    }

    /// NaN if the peak is masked or NaN.
    pub fn weight(self, x: Real, peak: Real) -> Real {
        if self == Self::Probs {
            return (x / peak).nan_unless(self.is_live(peak));
        }
        let exponent = Wide::from(x) - peak;
        let (rough, low) = (exponent.high.exp(), exponent.low());
        rough + rough * low.abs().less(0.5).select(low, 0.0)
    }

    pub fn ln_weight(self, x: Real, peak: Real) -> Real {
        if self == Self::Logits { x - peak } else { WithLog::exact(x).ln_over(peak) }
    }
}

/// One entry of a row of weights. A row that is invalid, or has no live class, gives NaN throughout. The fields have no
/// derivatives, and the folds behind those that a formula does not read cost it nothing.
#[derive(Clone, Copy)]
pub struct Weights {
    pub form: WeightForm,
    tracked: Real,
    pub entry: Real,
    pub peak: Real,
    /// The entry's weight, over that of the peak.
    pub weight: Real,
    pub total: PeakTotal,
}

impl Weights {
    pub fn new(form: WeightForm, tracked: Real) -> Self {
        let entry = tracked.detach();
        let peak = row::max(entry.nan_unless(form.domain().holds(entry)));
        let weight = form.weight(entry, peak);
        let at_peak = entry.equal(peak);
        let sums = match form {
            WeightForm::Probs => row::split_sum(at_peak, weight),
            WeightForm::Logits => {
                let [ties, rest] = row::split_exponentials(peak, at_peak, weight, true);
                [ties.nan_unless(form.is_live(peak)), rest]
            }
        };
        Self { form, tracked, entry, peak, weight, total: PeakTotal::new(at_peak, sums) }
    }

    pub fn prob(self) -> Real {
        self.normalized(false)
    }

    pub fn log_prob(self) -> Real {
        self.normalized(true)
    }

    /// p (1 − p).
    pub fn variance(self) -> Real {
        self.prob() * (0.0 - self.log_prob().exp_m1())
    }

    /// The probability, or its logarithm, of the row's one class that `is_chosen`. It takes no pass of its own.
    pub fn of_class(self, is_chosen: Condition, log: bool) -> Real {
        let chosen = row::sum(is_chosen.select(self.entry, 0.0));
        let term = Real::from(0.0).with_pullback([self.tracked], move |upstream| {
            let own = self.in_log_prob(chosen, upstream, log);
            let sums = [chosen.equal(self.peak).select(own, 0.0), chosen.equal(self.peak).select(0.0, own)];
            if self.form == WeightForm::Probs {
                return [self.gradient(
                    is_chosen.select(upstream, 0.0),
                    is_chosen.select(own, 0.0),
                    sums,
                    log,
                )];
            }
            // The first of these is the same along the row.
            [is_chosen.select(
                self.at(chosen).gradient(upstream, own, sums, log),
                0.0 - self.share().mul_or_zero(own),
            )]
        });
        row::sum(term).with_value(self.value_at(chosen, log))
    }

    pub fn entropy(self) -> Real {
        let Self { form, entry, peak, total, .. } = self;
        let mean = row::sum(self.weight.mul_or_zero(form.ln_weight(entry, peak))) / total.value();
        row::with_slopes(total.ln() - mean, [self.tracked], || {
            let slope = self.share().mul_or_zero(mean - form.ln_weight(entry, peak));
            [form.is_live(entry).select(slope, 0.0).nan_unless(!total.value().is_nan())]
        })
    }

    /// The number of the first of the likeliest classes, or NaN.
    pub fn mode(self) -> Real {
        let lead = self.total.at_peak.select(-row::position(), f64::NEG_INFINITY);
        0.0 - row::max(lead.nan_unless(self.form.is_live(self.peak)))
    }

    /// Another entry of the row.
    fn at(self, entry: Real) -> Self {
        let total = PeakTotal { at_peak: entry.equal(self.peak), ..self.total };
        Self { entry, weight: self.form.weight(entry, self.peak), total, ..self }
    }

    fn value_at(self, entry: Real, log: bool) -> Real {
        match log {
            true => self.form.ln_weight(entry, self.peak) - self.total.ln(),
            false => self.form.weight(entry, self.peak) / self.total.value(),
        }
    }

    /// The probability, or its logarithm.
    pub fn normalized(self, log: bool) -> Real {
        self.value_at(self.entry, log).with_pullback([self.tracked], move |upstream| {
            let own = self.in_log_prob(self.entry, upstream, log);
            [self.gradient(upstream, own, row::split_sum(self.total.at_peak, own), log)]
        })
    }

    /// The derivative in the entry of the logarithm of the row's sum.
    fn share(self) -> Real {
        let total = self.total.value();
        let inverse = total.recip();
        if self.form == WeightForm::Probs {
            return inverse / self.peak;
        }
        // One step of Newton's method gives the quotient, with no division but the row's own (Markstein, 1990).
        let rough = self.weight * inverse;
        rough - rough.mul_sub_exact(total, self.weight) * inverse
    }

    /// The upstream gradient, as one in the log probability of this entry.
    fn in_log_prob(self, entry: Real, upstream: Real, log: bool) -> Real {
        if log {
            self.form.is_live(entry).select(upstream, 0.0)
        } else {
            upstream.mul_or_zero(self.value_at(entry, false))
        }
    }

    fn gradient(self, upstream: Real, own: Real, sums: [Real; 2], log: bool) -> Real {
        let (x, share, sum) = (self.entry, self.share(), sums[0] + sums[1]);
        let plain = match (self.form, log) {
            (WeightForm::Logits, _) => own - share.mul_or_zero(sum),
            (WeightForm::Probs, false) => share.mul_or_zero(upstream - sum),
            (WeightForm::Probs, true) => {
                let difference = own.equal(0.0).select(0.0, own / x) - share.mul_or_zero(sum);
                // For subnormal entries both terms may overflow.
                difference.is_nan().select((own - x / self.peak / self.total.value() * sum) / x, difference)
            }
        };
        self.total.gradient(own, share, sums, plain)
    }
}
