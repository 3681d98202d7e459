//! A divergence between two tensors of rows, as one formula.
//!
//! Its first pass finds the peaks, the second the totals, and the third sums the divergence's terms. One more
//! gives both gradients.

use super::entry::{Entry, PairForms};
use crate::{
    formula::{Call, Domain, Operand, Options, Real, Tape},
    special::WeightForm,
};
use burn::{Tensor, tensor::AsIndex};

/// Panics for a plain number that makes no distribution.
#[track_caller]
pub(super) fn check_entries<const D: usize>(
    function: &str,
    name: &str,
    form: WeightForm,
    entries: &Operand<D>,
) {
    let domain = if form == WeightForm::Logits { Domain::Finite } else { Domain::Positive };
    domain.check(function, name, entries.number());
}

/// What [`rescaled`] does to a row's total.
pub(super) struct Rescale {
    pub bound: f64,
    pub unit: f64,
    pub root: bool,
}

impl Rescale {
    pub fn unbounded(unit: f64) -> Self {
        Self { bound: f64::INFINITY, unit, root: false }
    }
}

/// A call whose first inputs make an [`Entry`]. Their rows need not be normalized.
pub struct Pair<const D: usize> {
    pub(super) call: Call<D>,
    pub(super) forms: PairForms,
}

impl<const D: usize> Pair<D> {
    #[track_caller]
    pub fn new(function: &'static str, [p, q]: [(WeightForm, Operand<D>); 2], dim: isize) -> Self {
        Self::named(function, [("p", p), ("q", q)], dim, 1.0)
    }

    /// Between rows of one form.
    #[track_caller]
    pub(super) fn of(
        function: &'static str,
        form: WeightForm,
        rows: [Operand<D>; 2],
        dim: impl AsIndex,
    ) -> Self {
        Self::new(function, rows.map(|entries| (form, entries)), dim.as_index())
    }

    /// Logits are divided by `temperature`, which is 1 unless both sides are logits.
    #[track_caller]
    pub fn named(
        function: &'static str,
        sides: [(&'static str, (WeightForm, Operand<D>)); 2],
        dim: isize,
        temperature: f64,
    ) -> Self {
        let [(p_name, (p_form, p)), (q_name, (q_form, q))] = sides;
        check_entries(function, p_name, p_form, &p);
        check_entries(function, q_name, q_form, &q);
        let call = Call::new(function).input(p_name, p).input(q_name, q).along([dim]).for_integers();
        Self {
            call: call.inputs([temperature.recip()]),
            forms: PairForms { forms: [p_form, q_form], tempered: temperature != 1.0 },
        }
    }

    /// [`Call::on`]. The two sides are the first inputs.
    pub fn on(self, tape: &Tape) -> Self {
        Self { call: self.call.on(tape), ..self }
    }

    /// `divergence` gives a row's total, from an entry and the `extra` inputs. That is then [`rescaled`].
    #[track_caller]
    pub(super) fn reduce<const N: usize, O: Options>(
        self,
        Rescale { bound, unit, root }: Rescale,
        extra: [Operand<D>; N],
        options: O,
        divergence: impl Fn(Entry, [Real; N], &O) -> Real,
    ) -> Tensor<D> {
        let call = self.call.inputs([bound, unit]).inputs(extra);
        call.per_row(true).map_slice((self.forms, root, options), move |x, (forms, root, options)| {
            let entry = Entry::new(*forms, [x[0], x[1]], x[2]);
            let total = divergence(entry, std::array::from_fn(|i| x[5 + i]), options);
            rescaled(total, [x[3], x[4]], *root).checked_result(entry.is_valid())
        })
    }
}

/// A row's total, which rounding must not take past its `bound`, in this `unit`. If asked, the `root` of that, whose
/// gradient at 0 is 0.
pub(super) fn rescaled(total: Real, [bound, unit]: [Real; 2], root: bool) -> Real {
    let value = total.with_value(total.less_equal(0.0).select(0.0, total.min(bound))) / unit;
    if root { value.equal(0.0).select(0.0, value.sqrt()) } else { value }
}
