//! Which entries count, as one wrapper tells another.

use crate::formula::{self, Call, Operand, row};
use burn::prelude::*;
use std::ops::Range;

/// True for the entries that are kept. It is stored as `Bool`, so that it may meet floats of any dtype.
#[derive(Clone, Debug)]
pub struct Mask<const D: usize>(pub(super) Operand<D>);

impl<const D: usize> Mask<D> {
    /// Keeps the entries where `flags` is positive.
    pub(crate) fn of(flags: Tensor<D>) -> Self {
        Self(flags.greater_elem(0.0).into())
    }

    /// Keeps what both keep. `None` keeps everything.
    #[track_caller]
    pub(crate) fn both(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(first), Some(second)) => Some(Self::of(first.keep("Masked", second.0))),
            (first, second) => first.or(second),
        }
    }

    pub(crate) fn unsqueeze<const E: usize>(&self) -> Mask<E> {
        Mask(self.0.unsqueeze())
    }

    pub(crate) fn into_tensor(self, device: &Device) -> Tensor<D, Bool> {
        self.0.with_kind::<Bool>().into_tensor(device)
    }

    /// `terms`, with 0 for those that are left out.
    #[track_caller]
    pub(crate) fn keep(&self, method: &'static str, terms: Operand<D>) -> Tensor<D> {
        self.filled(method, terms, 0.into())
    }

    /// `values`, with `filling` for those that are left out.
    #[track_caller]
    pub(crate) fn filled(&self, method: &'static str, values: Operand<D>, filling: Operand<D>) -> Tensor<D> {
        let call = Call::new(method).input("value", values).input("mask", &self.0).input("", filling);
        call.map(|[value, kept, filling]| kept.equal(0.0).select(filling, value))
    }

    pub(crate) fn is_constant(&self, axes: Range<usize>) -> bool {
        self.0.dims()[axes].iter().all(|size| *size == 1)
    }

    /// A call along `axes`, unless the mask is constant there.
    fn rows(&self, axes: Range<usize>) -> Option<Call<D>> {
        (!self.is_constant(axes.clone())).then(|| Call::new("Masked").input("mask", &self.0).along(axes))
    }

    /// Keeps a row along `axes` if any of its entries is kept.
    pub(crate) fn any(&self, axes: Range<usize>) -> Self {
        self.rows(axes).map_or_else(|| self.clone(), |rows| Self::of(rows.reduce(|[kept]| row::max(kept))))
    }

    /// Marks the rows along `axes` that are kept only in part, if there can be any.
    pub(crate) fn partial(&self, axes: Range<usize>) -> Option<Self> {
        Some(Self::of(self.rows(axes)?.reduce(|[kept]| row::max(kept).min(row::max(1.0 - kept)))))
    }

    /// `terms`, with NaN for those that are marked.
    pub(crate) fn spoil(&self, terms: Tensor<D>) -> Tensor<D> {
        formula::map(|[term, marked]| term.nan_unless(marked.equal(0.0)), [terms.into(), self.0.clone()])
    }
}

/// [`Mask::keep`], if there is a mask, for terms that each cover the last `axes` axes and cannot be split. One whose
/// entries are kept only in part is NaN.
#[track_caller]
pub fn kept<const D: usize>(
    mask: Option<&Mask<D>>,
    method: &'static str,
    terms: Tensor<D>,
    axes: usize,
) -> Tensor<D> {
    let Some(mask) = mask else { return terms };
    let terms = match mask.partial(D - axes..D) {
        Some(partial) => partial.spoil(terms),
        None => terms,
    };
    mask.any(D - axes..D).keep(method, terms.into())
}
