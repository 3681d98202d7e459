//! An [`Array`] as a batch of matrices: views, products, and the way from a kernel into the graph.

use crate::{
    backend::{self, Kernel, Operation, Shortcut},
    formula::Array,
};
use burn::{backend::TensorMetadata, prelude::*, tensor::DType};
use std::fmt::Display;

/// The size of the square matrices in an argument of this shape.
#[track_caller]
pub fn square_size(function: &dyn Display, name: &str, dims: &[usize]) -> usize {
    match dims {
        [.., rows, columns] if rows == columns => *rows,
        _ => panic!("{function}: `{name}` must be square on its last two axes, found the shape {dims:?}"),
    }
}

/// Runs a kernel, and records nothing.
pub(super) fn run(operation: Operation, inputs: &[&Array], shape: &[usize]) -> Array {
    run_with(operation, Shortcut::None, inputs, shape)
}

/// [`run`], for a product.
pub(super) fn product(shortcut: Shortcut, inputs: [&Array; 2], shape: &[usize]) -> Array {
    run_with(Operation::Product, shortcut, &inputs, shape)
}

fn run_with(operation: Operation, shortcut: Shortcut, inputs: &[&Array], shape: &[usize]) -> Array {
    let inputs = inputs.iter().map(|input| input.plain().tensor()).collect();
    Kernel { operation, shortcut, shape: shape.into() }.run(inputs).into()
}

impl Array {
    /// The axes before the last two.
    pub(crate) fn batch(&self) -> &[usize] {
        &self.dims()[..self.dims().len() - 2]
    }

    pub(crate) fn rows(&self) -> usize {
        self.dims()[self.dims().len() - 2]
    }

    pub(crate) fn transposed(&self) -> Self {
        backend::transpose(self.tensor()).into()
    }

    /// With its rows and its columns in reverse order, which makes a lower triangle an upper one.
    pub(crate) fn half_turned(&self) -> Self {
        backend::half_turn(self.tensor()).into()
    }

    /// Vectors along the last axis, as matrices of one column.
    pub(crate) fn to_column(&self) -> Self {
        self.reshape(&[self.dims(), &[1]].concat())
    }

    /// Matrices of one column, as vectors.
    pub(crate) fn to_vector(&self) -> Self {
        self.reshape(&self.dims()[..self.dims().len() - 1])
    }

    /// Each element's row and its column, as inputs for a formula on these square matrices.
    pub(crate) fn places(&self) -> [Self; 2] {
        let (size, device) = (self.length(), backend::device_of(&self.tensor()).without_autodiff());
        let numbers = Self::from(Tensor::<1, Int>::arange(0..size as i64, (&device, DType::I32)));
        [numbers.to_column(), numbers]
    }

    /// One identity matrix, with as many columns as these have.
    pub(crate) fn identity(&self) -> Self {
        let ([row, column], tensor) = (self.places(), self.tensor());
        let one = Tensor::<1>::ones([1], (&backend::device_of(&tensor), tensor.dtype()));
        Self::map([&one.into(), &row, &column], |[one, row, column]| row.equal(column).select(one, 0.0))
    }

    /// With zeros above the diagonal, whatever was there.
    pub(crate) fn lower_triangle(&self) -> Self {
        let [row, column] = self.places();
        Self::map([self, &row, &column], |[x, row, column]| column.greater(row).select(0.0, x))
    }

    /// Of a product or a solve.
    pub(super) fn shape_with(&self, right: &Self) -> Vec<usize> {
        let batch = Self::broadcast(self.batch(), right.batch()).expect("the caller has checked the shapes");
        [&batch[..], &[self.rows(), right.length()]].concat()
    }

    /// The matrix product, in which a term with a factor of 0 is 0.
    pub(crate) fn times(&self, right: &Self) -> Self {
        self.times_with(right, [Shortcut::None; 3])
    }

    /// [`times`](Self::times), from the lower triangle.
    pub(crate) fn lower_times(&self, right: &Self) -> Self {
        self.lower_triangle()
            .times_with(right, [Shortcut::LowerLeft, Shortcut::LowerOutput, Shortcut::UpperLeft])
    }

    fn times_with(&self, right: &Self, [for_value, for_left, for_right]: [Shortcut; 3]) -> Self {
        let saved = [self, right].map(Array::plain);
        let value = product(for_value, saved.each_ref(), &self.shape_with(right));
        value.with_pullback(&[self, right], move |upstream, wanted| {
            let [left, right] = saved;
            [
                wanted[0].then(|| product(for_left, [&upstream, &right.transposed()], left.dims())),
                wanted[1].then(|| product(for_right, [&left.transposed(), &upstream], right.dims())),
            ]
        })
    }
}
