//! From `probs` or `logits`, which need not be normalized, to the probabilities of the classes.
//!
//! As in `log_softmax`, weights are measured against a row's *peak*. Its *ties* count the entries at
//! the peak, and its *rest* adds up the others. So 1 − p keeps its digits where one class dominates.

use super::Form;
use crate::{
    formula::{Condition, Fold, Operand, Real, Stages},
    special::{Wide, WithLog},
};

impl Form {
    /// Whether an entry's class can be drawn.
    pub fn is_live(self, x: Real) -> Condition {
        x.greater(if self == Self::Logits { f64::NEG_INFINITY } else { 0.0 })
    }

    /// NaN if the peak is masked or NaN.
    pub fn weight(self, x: Real, peak: Real) -> Real {
        if self == Self::Logits { (Wide::from(x) - peak).exp() } else { x / peak }
            .nan_unless(self.is_live(peak))
    }

    pub fn ln_weight(self, x: Real, peak: Real) -> Real {
        if self == Self::Logits { x - peak } else { WithLog::exact(x).ln_over(peak) }
    }

    /// The derivative in an entry of the logarithm of the row's sum.
    fn share(self, x: Real, peak: Real, total: Real) -> Real {
        if self == Self::Logits { self.weight(x, peak) / total } else { total.recip() / peak }
    }
}

/// A term of the sum over the entries at the peak, and one of the sum over the others.
fn apart(x: Real, peak: Real, term: Real) -> [Real; 2] {
    [x.equal(peak).select(term, 0.0), x.equal(peak).select(0.0, term)]
}

fn ln_total(ties: Real, rest: Real) -> Real {
    (rest + (ties - 1.0)).ln_1p()
}

/// A row that is invalid, or has no live class, gives NaN throughout.
pub struct Weights<'a, const D: usize> {
    pub(super) stages: &'a Stages<D>,
    pub(super) form: Form,
    pub(super) entries: Operand<D>,
}

/// A class for each draw.
pub struct Choice<const D: usize> {
    /// 0 in an invalid row, so that it can always be looked up.
    pub index: Operand<D>,
    /// NaN in an invalid row.
    pub(super) check: Operand<D>,
}

impl<'a, const D: usize> Weights<'a, D> {
    pub fn new(stages: &'a Stages<D>, form: Form, entries: Operand<D>) -> Self {
        Self { stages, form, entries }
    }

    /// With no gradients.
    pub(super) fn peak(&self) -> Operand<D> {
        let [peak] = self.stages.reduce_with(Fold::Max, self.form, [&self.entries.detach()], |form, [x]| {
            [x.nan_unless(form.parameter().1.holds(x))]
        });
        peak
    }

    /// Each row's peak, ties and rest, with no gradients.
    pub fn summary(&self) -> [Operand<D>; 3] {
        let peak = self.peak();
        let [ties, rest] = self.stages.reduce_with(
            Fold::Sum,
            self.form,
            [&self.entries.detach(), &peak],
            |form, [x, peak]| apart(x, peak, form.weight(x, peak)),
        );
        [peak, ties, rest]
    }

    pub fn probs(&self) -> Operand<D> {
        self.normalized(false)
    }

    pub fn log_probs(&self) -> Operand<D> {
        self.normalized(true)
    }

    fn normalized(&self, log: bool) -> Operand<D> {
        let options = (self.form, log);
        self.stages.node(self.entries.clone(), |x| {
            let [peak, ties, rest] = Self { entries: x.clone(), ..*self }.summary();
            let [value] = self.stages.map_with(
                options,
                [&x, &peak, &ties, &rest],
                |(form, log), [x, peak, ties, rest]| match log {
                    true => [form.ln_weight(x, peak) - ln_total(ties, rest)],
                    false => [form.weight(x, peak) / (ties + rest)],
                },
            );
            let pullback = move |stages: &Stages<D>, upstream: Operand<D>| {
                let inputs = [&x, &upstream, &peak, &ties, &rest];
                let [at_peak, elsewhere] =
                    stages.reduce_with(Fold::Sum, options, inputs, |options, inputs| {
                        apart(inputs[0], inputs[2], in_log_prob(options, inputs))
                    });
                let inputs = [&x, &upstream, &peak, &ties, &rest, &at_peak, &elsewhere];
                let [gradient] = stages.map_with(options, inputs, gradient);
                gradient
            };
            (value, pullback)
        })
    }

    /// p (1 − p).
    pub fn variances(&self) -> Operand<D> {
        let [variances] =
            self.stages.map([&self.probs(), &self.log_probs()], |[p, ln]| [p * (0.0 - ln.exp_m1())]);
        variances
    }

    pub fn entropy(&self) -> Operand<D> {
        let form = self.form;
        self.stages.node(self.entries.clone(), |x| {
            let peak = Self { entries: x.clone(), ..*self }.peak();
            let [ties, rest, moment] =
                self.stages.reduce_with(Fold::Sum, form, [&x, &peak], |form, [x, peak]| {
                    let weight = form.weight(x, peak);
                    let [tie, other] = apart(x, peak, weight);
                    [tie, other, weight.mul_or_zero(form.ln_weight(x, peak))]
                });
            let [entropy, total, mean] = self.stages.map([&ties, &rest, &moment], |[ties, rest, moment]| {
                let mean = moment / (ties + rest);
                [ln_total(ties, rest) - mean, ties + rest, mean]
            });
            let pullback = move |stages: &Stages<D>, upstream: Operand<D>| {
                let inputs = [&x, &upstream, &peak, &total, &mean];
                let [gradient] = stages.map_with(form, inputs, |form, [x, upstream, peak, total, mean]| {
                    let slope = form.share(x, peak, total).mul_or_zero(mean - form.ln_weight(x, peak));
                    [upstream.mul_or_zero(form.is_live(x).select(slope, 0.0).nan_unless(!total.is_nan()))]
                });
                gradient
            };
            (entropy, pullback)
        })
    }

    /// The first of the likeliest classes.
    pub fn mode(&self) -> Choice<D> {
        let (x, peak) = (self.entries.detach(), self.peak());
        let positions = self.stages.positions(x.dims()[D - 1]);
        let [lead] =
            self.stages.reduce_with(Fold::Max, self.form, [&x, &peak, &positions], |form, [x, peak, at]| {
                [x.equal(peak).select(-at, f64::NEG_INFINITY).nan_unless(form.is_live(peak))]
            });
        let [index] = self.stages.map([&lead], |[lead]| [lead.is_nan().select(0.0, -lead)]);
        Choice { index, check: lead }
    }

    /// 1 at the chosen class, and 0 at the others.
    pub fn one_hot(&self, Choice { index, check }: Choice<D>) -> Operand<D> {
        let positions = self.stages.positions(self.entries.dims()[D - 1]);
        let [one_hot] = self.stages.map([&positions, &index, &check], |[at, index, check]| {
            [at.equal(index).select(1.0, 0.0).nan_unless(!check.is_nan())]
        });
        one_hot
    }
}

/// The upstream gradient, as one in the entry's log probability.
fn in_log_prob((form, log): (Form, bool), [x, upstream, peak, ties, rest]: [Real; 5]) -> Real {
    if log {
        form.is_live(x).select(upstream, 0.0)
    } else {
        upstream.mul_or_zero(form.weight(x, peak) / (ties + rest))
    }
}

/// For logits, gᵢ − pᵢ Σ gⱼ. At a dominant peak its own g would cancel, so there it is taken out beforehand.
fn gradient(
    options: (Form, bool),
    [x, upstream, peak, ties, rest, at_peak, elsewhere]: [Real; 7],
) -> [Real; 1] {
    let (own, share) =
        (in_log_prob(options, [x, upstream, peak, ties, rest]), options.0.share(x, peak, ties + rest));
    let dominant = share.mul_or_zero(own.mul_or_zero(rest) + ((own * ties - at_peak) - elsewhere));
    let sum = at_peak + elsewhere;
    let other = match options {
        (Form::Logits, _) => own - share.mul_or_zero(sum),
        (_, false) => share.mul_or_zero(upstream - sum),
        (_, true) => {
            let difference = own.equal(0.0).select(0.0, own / x) - share.mul_or_zero(sum);
            // For subnormal entries both terms may overflow.
            difference.is_nan().select((own - x / peak / (ties + rest) * sum) / x, difference)
        }
    };
    [x.equal(peak).select(dominant, other)]
}
