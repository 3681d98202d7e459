//! A family's parameters while one of its methods runs.

use super::{Form, Weights, ending};
use crate::{
    formula::{Domain, Formula, Operand, Real, Reals, Stages, index_dtype},
    random::{Key, Stream},
};
use burn::{prelude::*, tensor::DType};
use std::ops::Deref;

/// The parameters are in the working type and in their own shapes. They may be invalid.
pub struct Rows<const D: usize> {
    pub(super) stages: Stages<D>,
    pub form: Form,
    pub entries: Operand<D>,
    pub per_row: Operand<D>,
    /// That of the draws, or of the values that are scored.
    pub shape: [usize; D],
    pub(super) draws_vectors: bool,
    pub(super) dtype: DType,
}

impl<const D: usize> Deref for Rows<D> {
    type Target = Stages<D>;

    fn deref(&self) -> &Stages<D> {
        &self.stages
    }
}

impl<const D: usize> Rows<D> {
    /// The number of entries in a row.
    pub fn count(&self) -> usize {
        self.entries.dims()[D - 1]
    }

    /// The entries, as the weights of the classes.
    pub fn weights(&self) -> Weights<'_, D> {
        Weights::new(self, self.form, self.entries.clone())
    }

    /// The spacing at 1 of the floats in which values are stored.
    pub fn epsilon(&self) -> f64 {
        self.dtype.finfo().expect("the parameters are floats").epsilon
    }

    /// A result with one number for each draw, or for each entry of a draw.
    pub fn result(&self, result: Operand<D>) -> Tensor<D> {
        if self.draws_vectors { self.table(result) } else { self.finish(result.expand(self.shape)) }
    }

    /// A result that keeps the size of its last axis.
    pub fn table(&self, table: Operand<D>) -> Tensor<D> {
        self.finish(table.expand(ending(self.shape, table.dims()[D - 1])))
    }

    /// The numbers of classes. They never pass through half precision, and are `I32` if the device's own
    /// integers cannot number them all.
    pub fn indices(&self, classes: Operand<D>) -> Tensor<D, Int> {
        let device = self.device();
        let dtype = index_dtype(device, self.count() - usize::from(self.form != Form::Cutpoints));
        classes.to_device(device).expand(self.shape).into_tensor(device).cast(dtype)
    }

    /// For a family whose parameter for each row is its total count.
    pub fn times_total_count(&self, shares: &Operand<D>) -> Operand<D> {
        let [product] =
            self.map([&self.per_row, shares], |[n, share]| [(n * share).nan_unless(Domain::Count.holds(n))]);
        product
    }

    /// Points of the simplex, as they will be stored. Where `live` is 1, an entry is never 0.
    pub fn clamp_inside(&self, draws: &Operand<D>, live: &Operand<D>) -> Operand<D> {
        let [draws, live] = [draws, live].map(|x| x.cast(&self.worker(), self.dtype));
        let [kept] = self.map([&draws, &live], |[x, live]| [live.equal(0.0).select(x, x.clamp_positive())]);
        kept
    }
}

impl<const D: usize> Stages<D> {
    /// [`Self::map`], with each element's random numbers.
    pub fn draw<const N: usize, const M: usize>(
        &self,
        key: Key,
        inputs: [&Operand<D>; N],
        formula: impl Fn(Stream, [Real; N]) -> [Real; M],
    ) -> [Operand<D>; M] {
        let mut call = self.call(&inputs);
        key.pass_to(&mut call);
        let outputs = call.map::<D>(Formula::new((), move |(), inputs| {
            formula(Key::stream(&inputs[N..]), std::array::from_fn(|i| inputs[i]))
        }));
        <[Real; M]>::from_tensors(outputs).map(Operand::from)
    }

    /// 0, 1, … along the last axis.
    pub fn positions(&self, count: usize) -> Operand<D> {
        Tensor::<1, Int>::arange(0..count as i64, (&self.worker(), DType::I32)).unsqueeze::<D>().into()
    }

    /// Rows that follow one another along the last axis. The parts have one shape but for that axis.
    pub fn concatenated<const N: usize>(&self, parts: [&Operand<D>; N]) -> Operand<D> {
        Tensor::cat(parts.map(|part| part.clone().into_tensor(&self.worker())).into(), D - 1).into()
    }

    /// `length` entries of each row, from `start` on.
    pub fn part(&self, rows: &Operand<D>, start: usize, length: usize) -> Operand<D> {
        rows.clone().into_tensor(&self.worker()).narrow(D - 1, start, length).into()
    }

    /// `length` copies of a number, for each row of `rows`.
    pub fn filling(&self, rows: &Operand<D>, number: f64, length: usize) -> Operand<D> {
        self.prepare(&number.into()).expand(ending(rows.dims(), length))
    }
}
