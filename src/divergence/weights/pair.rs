//! The passes over two tensors of rows.
//!
//! The first finds the peaks, the second the totals, and the third sums a divergence's terms. One more
//! gives both gradients. Between them only a few numbers for each row are kept.

use super::{
    entry::{Entry, PairForms, Raw, Slope, exact_difference, summary},
    rescale::Rescale,
};
use crate::{
    distribution::classes::Form,
    formula::{Domain, Fold, Formula, OldCall, Operand, Options, Real, Reals, Stages},
};
use burn::Tensor;

/// One argument of a divergence. Its rows need not be normalized.
#[derive(Clone)]
pub enum WeightRows<const D: usize> {
    Probs(Operand<D>),
    Logits(Operand<D>),
}

impl<const D: usize> WeightRows<D> {
    pub fn new(form: Form, entries: Operand<D>) -> Self {
        if form == Form::Logits { Self::Logits(entries) } else { Self::Probs(entries) }
    }

    /// Panics for a plain number that makes no distribution.
    #[track_caller]
    pub(super) fn checked(self, function: &str, name: &str) -> (Form, Operand<D>) {
        let (form, domain, entries) = match self {
            Self::Probs(entries) => (Form::Probs, Domain::Positive, entries),
            Self::Logits(entries) => (Form::Logits, Domain::Finite, entries),
        };
        domain.check(function, name, entries.number());
        (form, entries)
    }
}

/// Two tensors of rows, with their peaks and totals.
pub struct Pair<const D: usize> {
    pub(super) stages: Stages<D>,
    layout: PairForms,
    /// The entries, still in their graphs.
    tracked: [Operand<D>; 2],
    /// Those of an [`Entry`], with no gradients.
    inputs: Vec<Operand<D>>,
}

impl<const D: usize> Pair<D> {
    #[track_caller]
    pub(super) fn new(function: &'static str, p: WeightRows<D>, q: WeightRows<D>, dim: isize) -> Self {
        Self::named(function, [("p", p), ("q", q)], dim, 1.0)
    }

    /// Logits are divided by `temperature`, which is 1 unless both sides are logits.
    #[track_caller]
    pub fn named(
        function: &'static str,
        sides: [(&str, WeightRows<D>); 2],
        dim: isize,
        temperature: f64,
    ) -> Self {
        let [(p_name, p), (q_name, q)] = sides;
        let ((p_form, p), (q_form, q)) = (p.checked(function, p_name), q.checked(function, q_name));
        let (stages, ready) =
            Stages::for_integers(function, [(p_name, p.clone()), (q_name, q.clone())], &[dim]);
        let [own, other] = ready;
        let tracked = [(p_form, own, p), (q_form, other, q)].map(|(form, ready, given)| {
            if form == Form::Logits { stages.centred(ready, &given) } else { ready }
        });
        let layout = PairForms { forms: [p_form, q_form], tempered: temperature != 1.0 };
        let [p, q] = tracked.each_ref().map(Operand::detach);
        let [p_peak, q_peak] = [peak(&stages, p_form, &p), peak(&stages, q_form, &q)];
        let shift = match layout.forms {
            [Form::Logits, Form::Logits] => stages.map([&p_peak, &q_peak], exact_difference),
            _ => [0.into(), 0.into()],
        };
        let mut inputs = vec![p, q, temperature.recip().into(), p_peak, q_peak];
        inputs.extend(shift);
        let totals = stages.reduce_with(
            Fold::Sum,
            layout,
            std::array::from_fn::<_, { Raw::INPUTS }, _>(|i| &inputs[i]),
            |layout, inputs| Raw::new(layout, &inputs).terms(),
        );
        inputs.extend(stages.map(totals.each_ref(), summary));
        Self { stages, layout, tracked, inputs }
    }

    fn call<'a>(&'a self, entries: &[Operand<D>], extra: &[&Operand<D>]) -> OldCall<'a> {
        let inputs = entries.iter().chain(&self.inputs[2..]).chain(extra.iter().copied());
        self.stages.call(&Vec::from_iter(inputs))
    }

    /// `formula` gets `options`, the entry, and the inputs that follow the entry's own.
    fn formula<'a, O: Options, R: Reals>(
        &self,
        options: O,
        formula: impl Fn(O, Entry, &[Real]) -> R + 'a,
    ) -> Formula<'a> {
        Formula::new((self.layout, options), move |&(layout, options), inputs| {
            formula(options, Entry::new(layout, inputs), &inputs[Entry::INPUTS..])
        })
    }

    /// A number for each entry, with no gradients.
    pub(super) fn map(&self, extra: &[&Operand<D>], formula: impl Fn(Entry, &[Real]) -> Real) -> Operand<D> {
        let formula = self.formula((), move |(), entry, extra| formula(entry, extra));
        self.call(&self.inputs[..2], extra).map_one::<D>(formula).into()
    }

    /// Sums over each row, with no gradients.
    pub(super) fn sum<O: Options, const M: usize>(
        &self,
        options: O,
        extra: &[&Operand<D>],
        terms: impl Fn(O, Entry, &[Real]) -> [Real; M],
    ) -> [Operand<D>; M] {
        self.sum_along(&self.stages, options, extra, terms)
    }

    /// The same, over the rows of `along`.
    pub(super) fn sum_along<O: Options, const M: usize>(
        &self,
        along: &Stages<D>,
        options: O,
        extra: &[&Operand<D>],
        terms: impl Fn(O, Entry, &[Real]) -> [Real; M],
    ) -> [Operand<D>; M] {
        let call = self.call(&self.inputs[..2], extra);
        let sums = call.reduce::<D>(self.formula(options, terms), along.axes(), Fold::Sum);
        <[Real; M]>::from_tensors(sums).map(Operand::from)
    }

    /// The divergence whose value is `total`, and whose derivatives in p and q are `slopes`.
    pub(super) fn finish<O: Options>(
        &self,
        total: &Operand<D>,
        ending: Rescale,
        options: O,
        extra: &[&Operand<D>],
        slopes: impl Fn(O, Entry, &[Real]) -> [Slope; 2],
    ) -> Tensor<D> {
        let pullback = self.formula(options, move |options, entry, extra| {
            let (slopes, upstream) = (slopes(options, entry, extra), extra[extra.len() - 1]);
            [0, 1].map(|side| upstream.mul_or_zero(entry.gradient(side, slopes[side])))
        });
        let total = self.call(&self.tracked, extra).with_pullback(total.clone(), pullback);
        ending.apply(&self.stages, &total.into(), &self.inputs[Raw::INPUTS])
    }
}

/// Each row's greatest entry. It spoils the row's total unless all entries are valid, and one is live.
fn peak<const D: usize>(stages: &Stages<D>, form: Form, entries: &Operand<D>) -> Operand<D> {
    let [peak] = stages.reduce_with(Fold::Max, form, [entries], |form, [x]| {
        [if form == Form::Logits { x } else { x.nan_unless(x.greater_equal(0.0)) }]
    });
    peak
}
