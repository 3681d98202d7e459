//! Draws of vectors and matrices, whose entries are made and read together with the logarithms of their sizes.

use super::Unrounded;
use crate::formula::{self, Call, Operand, PARTS, PartsOf, Placement, Real, working_dtype};
use burn::Tensor;

const NAME: &str = "Draw";

impl<const D: usize> Call<D> {
    /// The draw that is stored as `stored`, and that `formula` gives as it was before it was rounded.
    #[track_caller]
    pub(crate) fn map_parts<const N: usize>(
        self,
        stored: Tensor<D>,
        of: PartsOf,
        formula: impl Fn([Real; N]) -> Unrounded,
    ) -> Operand<D> {
        let parts = self.map_wide(0, (), move |x, ()| formula(std::array::from_fn(|i| x[i])).parts());
        Operand::holding(stored, of, parts)
    }

    /// The draw that `formula` gives, both as it was before it was rounded and as it is stored.
    #[track_caller]
    pub(crate) fn map_draw<const N: usize>(
        self,
        formula: impl Fn([Real; N]) -> (Unrounded, Real),
    ) -> Operand<D> {
        let [stored, parts @ ..] = self.map_wide(1, (), move |x, ()| {
            let (draw, stored) = formula(std::array::from_fn(|i| x[i]));
            let [anchor, low, gap, ln] = draw.parts();
            [stored, anchor, low, gap, ln]
        });
        stored.with_parts(PartsOf::Entries, parts)
    }
}

impl<const D: usize> Operand<D> {
    /// The draw that is stored as `stored`, and whose entries are these positive `values`, with these logarithms. Both
    /// are of the working type.
    pub(crate) fn from_logs(stored: Tensor<D>, [values, logs]: [&Self; 2]) -> Self {
        let gaps =
            formula::map(|[value, ln]| Unrounded::positive(value, ln).gap, [values.detach(), logs.detach()]);
        Self::holding(stored, PartsOf::Entries, [0.into(), 0.into(), gaps.into(), logs.clone()])
    }

    /// The same for entries of either sign, or those of a factor. `signs` are those of `values`, even where these have
    /// underflowed. A logarithm may be given as 0 if its entry cannot underflow or overflow.
    pub(crate) fn from_signed_logs(
        stored: Tensor<D>,
        of: PartsOf,
        [values, signs, logs]: [&Self; 3],
    ) -> Self {
        let call = Call::new(NAME).inputs([values, &signs.detach(), logs]);
        call.map_parts(stored, of, |[value, sign, ln]| {
            Unrounded::located(0.0.into(), value, sign.less(0.0), ln)
        })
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
        Some(formula::map(formula, self.parts(of)?))
    }

    /// A draw in the working type, if it knows more than half precision holds.
    pub(crate) fn widened(&self) -> Self {
        let dtype = Placement::shared(&NAME, &[self.named("")]).dtype;
        match (dtype != working_dtype(dtype)).then(|| self.logs(PartsOf::Entries)).flatten() {
            Some([values, _]) => self.stored_as(values),
            None => self.clone(),
        }
    }
}
