//! A divergence between two tensors of rows, as one formula.
//!
//! Its first pass finds the peaks, the second the totals, and the third sums the divergence's terms. One more
//! gives both gradients.

use super::{
    entry::{Entry, PairForms},
    rescale::Rescale,
};
use crate::{
    formula::{Call, Domain, Operand, Options, Real},
    special::WeightForm,
};
use burn::Tensor;

/// One argument of a divergence. Its rows need not be normalized.
#[derive(Clone)]
pub enum WeightRows<const D: usize> {
    Probs(Operand<D>),
    Logits(Operand<D>),
}

impl<const D: usize> WeightRows<D> {
    pub fn new(form: impl Into<WeightForm>, entries: Operand<D>) -> Self {
        if form.into() == WeightForm::Logits { Self::Logits(entries) } else { Self::Probs(entries) }
    }

    /// Panics for a plain number that makes no distribution.
    #[track_caller]
    pub(super) fn checked(self, function: &str, name: &str) -> (WeightForm, Operand<D>) {
        let (form, domain, entries) = match self {
            Self::Probs(entries) => (WeightForm::Probs, Domain::Positive, entries),
            Self::Logits(entries) => (WeightForm::Logits, Domain::Finite, entries),
        };
        domain.check(function, name, entries.number());
        (form, entries)
    }
}

/// A call whose first inputs make an [`Entry`].
pub struct Pair<const D: usize> {
    pub(super) call: Call<D>,
    pub(super) forms: PairForms,
}

impl<const D: usize> Pair<D> {
    #[track_caller]
    pub fn new(function: &'static str, p: WeightRows<D>, q: WeightRows<D>, dim: isize) -> Self {
        Self::named(function, [("p", p), ("q", q)], dim, 1.0)
    }

    /// Logits are divided by `temperature`, which is 1 unless both sides are logits.
    #[track_caller]
    pub fn named(
        function: &'static str,
        sides: [(&'static str, WeightRows<D>); 2],
        dim: isize,
        temperature: f64,
    ) -> Self {
        let [(p_name, p), (q_name, q)] = sides;
        let ((p_form, p), (q_form, q)) = (p.checked(function, p_name), q.checked(function, q_name));
        let call = Call::new(function).input(p_name, p).input(q_name, q).along([dim]).for_integers();
        Self {
            call: call.inputs([temperature.recip()]),
            forms: PairForms { forms: [p_form, q_form], tempered: temperature != 1.0 },
        }
    }

    /// `divergence` gives a row's total, from an entry and the `extra` inputs.
    #[track_caller]
    pub(super) fn reduce<const N: usize, O: Options>(
        self,
        rescale: Rescale,
        extra: [Operand<D>; N],
        options: O,
        divergence: impl Fn(Entry, [Real; N], &O) -> Real,
    ) -> Tensor<D> {
        let call = self.call.inputs([rescale.bound, rescale.unit]).inputs(extra);
        call.per_row(true).map_slice((self.forms, rescale.root, options), move |x, (forms, root, options)| {
            let entry = Entry::new(*forms, [x[0], x[1]], x[2]);
            let total = divergence(entry, std::array::from_fn(|i| x[5 + i]), options);
            Rescale::apply(total, [x[3], x[4]], *root).checked_result(entry.is_valid())
        })
    }
}
