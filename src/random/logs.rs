//! Draws of vectors and matrices, whose entries are made and read together with the logarithms of their sizes.

use super::Unrounded;
use crate::formula::check;
use crate::formula::{Formula, OldCall, Operand, PARTS, PartsOf, Real};
use burn::Tensor;

const NAME: &str = "Draw";

impl<const D: usize> Operand<D> {
    /// The draw that is stored as `stored`, and whose entries are these positive `values`, with these logarithms. Both
    /// are of the working type.
    pub(crate) fn from_logs(stored: Tensor<D>, [values, logs]: [&Self; 2]) -> Self {
        let gaps = crate::formula::map(
            |[value, ln]| Unrounded::positive(value, ln).gap,
            [values.detach(), logs.detach()],
        );
        Self::holding(stored, PartsOf::Entries, [0.into(), 0.into(), gaps.into(), logs.clone()])
    }

    /// The same for entries of either sign, or those of a factor. `signs` are those of `values`, even where these have
    /// underflowed. A logarithm may be given as 0 if its entry cannot underflow or overflow.
    pub(crate) fn from_signed_logs(
        stored: Tensor<D>,
        of: PartsOf,
        [values, signs, logs]: [&Self; 3],
    ) -> Self {
        let call = OldCall::new(&NAME, &[values.named(""), signs.detach().named(""), logs.named("")]);
        let formula = Formula::new((), |(), x| Unrounded::signed(x[0], x[1].less(0.0), x[2]).parts());
        Self::from_formula(stored, of, call, formula)
    }

    /// The draw that is stored as `stored`, and whose parts `formula` gives.
    pub(crate) fn from_formula(stored: Tensor<D>, of: PartsOf, call: OldCall, formula: Formula) -> Self {
        let Ok(parts) = call.map_wide(formula, 0).try_into() else {
            unreachable!("there are this many parts")
        };
        Self::holding(stored, of, parts)
    }

    fn holding(stored: Tensor<D>, of: PartsOf, parts: [Self; PARTS]) -> Self {
        let device = stored.device();
        Self::from(stored).with_parts(of, parts.map(|part| part.to_device(&device)))
    }

    /// What was drawn, and the logarithms of its sizes, in the working type, if it knows that. An entry that is not 0
    /// is never read as 0.
    pub(crate) fn logs(&self, of: PartsOf) -> Option<[Tensor<D>; 2]> {
        let formula = |parts: [Real; PARTS]| {
            let x = Unrounded::from_reals(&parts);
            [x.value(), x.value().less(0.0).select(x.below(0.0, 1.0).ln, x.above(0.0, 1.0).ln)]
        };
        Some(crate::formula::map(formula, self.parts(of)?))
    }

    /// A draw in the working type, if it knows more than half precision holds.
    pub(crate) fn widened(&self) -> Self {
        let dtype = check::placement(&NAME, &[self.named("")]).1;
        match (dtype != crate::formula::working_dtype(dtype)).then(|| self.logs(PartsOf::Entries)).flatten() {
            Some([values, _]) => self.stored_as(values),
            None => self.clone(),
        }
    }
}
