//! Carries what a draw was before it was rounded, beside its tensor, into a call and out of one.
//! `random::Unrounded` says what the parts mean.

use super::{
    Call, Operand, Options, Real,
    binding::Binding,
    source::{DrawParts, PARTS, PartsOf, Source},
    trace, working_dtype,
};
use burn::{Tensor, tensor::kind::Basic};
use std::sync::Arc;

impl<const D: usize, K: Basic> Operand<D, K> {
    pub(crate) fn with_parts(mut self, of: PartsOf, parts: [Operand<D>; PARTS]) -> Self {
        self.parts = Some(Arc::new(DrawParts { of, sources: parts.map(|part| part.source) }));
        self
    }

    pub(crate) fn parts(&self, of: PartsOf) -> Option<[Operand<D>; PARTS]> {
        let parts = self.parts.as_ref().filter(|parts| parts.of == of)?;
        Some(parts.sources.clone().map(|source| Operand::new(source, self.dims())))
    }

    /// The parts of its entries. A plain tensor or number is its own anchor.
    pub(crate) fn entry_parts(&self) -> [Operand<D>; PARTS] {
        self.parts(PartsOf::Entries)
            .unwrap_or_else(|| [self.rounded().with_kind(), 0.into(), 0.into(), f64::NEG_INFINITY.into()])
    }

    pub(crate) fn has_parts(&self) -> bool {
        self.parts.is_some()
    }

    /// Whether its entries have parts.
    pub(crate) fn is_unrounded(&self) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.of == PartsOf::Entries)
    }

    /// The tensor or number alone.
    pub(crate) fn rounded(&self) -> Self {
        Self::new(self.source.clone(), self.dims())
    }
}

impl<const D: usize> Operand<D> {
    /// For an operand that is a tensor.
    pub(crate) fn tensor(&self) -> Tensor<D> {
        self.clone().into_tensor(&self.device().unwrap_or_default())
    }

    /// A draw of half floats, with its tensor made again from its parts, in the working type. Any other stays as it is.
    pub(crate) fn in_working_type(&self) -> Self {
        if !self.is_unrounded() || self.source.dtype().is_none_or(|dtype| dtype == working_dtype(dtype)) {
            return self.clone();
        }
        let [value] = Call::new("Draw").draw("", self).map_wide(0, (), |x, ()| {
            let [anchor, low, gap, _] = x[0].draw_parts();
            [anchor.is_nan().select(x[0], anchor + (low + gap))]
        });
        self.stored_as(value.tensor())
    }

    /// The same draw, with another rounding of it as its tensor.
    pub(crate) fn stored_as(&self, tensor: Tensor<D>) -> Self {
        let mut stored = Self::from(tensor);
        stored.parts = self.parts.clone();
        stored
    }

    /// Does the same to the tensor and to each of its parts, such as picking some of their events.
    pub(crate) fn with_each_tensor(&self, change: impl Fn(Tensor<D>) -> Tensor<D>) -> Self {
        let mut changed = Self::from(change(self.tensor()));
        changed.parts = self.parts.as_ref().map(|parts| {
            parts.with_each(|source| match source {
                Source::Number(..) => source.clone(),
                Source::Tensor(_) | Source::Upcast(_) => {
                    Self::from(change(Self::new(source.clone(), self.dims()).tensor())).source
                }
            })
        });
        changed
    }

    /// Moves the entries of some tensors, and their parts with them.
    pub(crate) fn rearranged(draws: &[Self], rearrange: impl Fn(Vec<Tensor<D>>) -> Tensor<D>) -> Self {
        let value = rearrange(draws.iter().map(Self::tensor).collect());
        if !draws.iter().any(Self::is_unrounded) {
            return value.into();
        }
        let (device, dtype) = (value.device(), working_dtype(value.dtype()));
        let parts = Vec::from_iter(draws.iter().map(Self::entry_parts));
        let part = |i: usize| match parts[0][i].number() {
            Some(number) if parts.iter().all(|own| own[i].number() == Some(number)) => number.into(),
            _ => rearrange(parts.iter().map(|own| own[i].cast(&device, dtype).tensor()).collect()).into(),
        };
        Self::from(value).with_parts(PartsOf::Entries, std::array::from_fn(part))
    }
}

impl<const D: usize> Call<D> {
    /// Adds a draw as it is stored, with no gradient. Its parts come with it, for [`Real::draw_parts`].
    pub(crate) fn draw(self, name: &'static str, draw: &Operand<D>) -> Self {
        let call = self.input(name, draw.rounded().detach());
        draw.entry_parts().into_iter().fold(call, |call, part| call.part(part.source))
    }

    /// For a formula that gives a draw as it is stored, one more result, and the draw's parts.
    #[track_caller]
    pub(crate) fn map_unrounded<O: Options>(
        self,
        options: O,
        formula: impl Fn(&[Real], &O) -> [Real; 2 + PARTS],
    ) -> (Operand<D>, Tensor<D>) {
        let [draw, result, parts @ ..] = self.map_wide(2, options, formula);
        (draw.with_parts(PartsOf::Entries, parts), result.tensor())
    }
}

impl Real {
    /// A draw that keeps these parts, for as long as it is passed on as it is.
    pub(crate) fn remembering(self, parts: [Real; PARTS]) -> Self {
        let id = self.id();
        trace::with(|trace| trace.draws.push((id, parts)));
        self
    }

    pub(crate) fn remembered(self) -> Option<[Real; PARTS]> {
        let id = self.id();
        trace::with(|trace| Some(trace.draws.iter().find(|(own, _)| *own == id)?.1))
    }

    /// For an input that [`Call::draw`] added.
    pub(crate) fn draw_parts(self) -> [Real; PARTS] {
        let Some(Binding::Input(input)) = trace::binding_of(self.id()) else {
            unreachable!("it is an input")
        };
        std::array::from_fn(|part| Self::input(input + 1 + part))
    }
}
