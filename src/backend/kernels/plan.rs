//! Sorts a kernel's axes by the part that they play.
//!
//! A batch axis along which the left matrix stays the same is only more columns of the right one. So a
//! shared matrix and a batch of vectors run as one wide operation, with nothing copied.

use super::{Kernel, Operation};
use crate::backend::geometry::Strided;
use burn::tensor::Shape;

/// A number for the left input, the right input and the output.
pub type Offsets = [isize; 3];

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub size: usize,
    pub strides: Offsets,
}

/// Axes that are counted through as one, the last moving fastest.
#[derive(Clone, Debug, Default)]
pub struct Axes(pub Vec<Axis>);

impl Axes {
    pub fn push(&mut self, axis: Axis) {
        match self.0.last_mut() {
            _ if axis.size == 1 => {}
            Some(last) if last.strides == axis.strides.map(|stride| stride * axis.size as isize) => {
                *last = Axis { size: last.size * axis.size, ..axis };
            }
            _ => self.0.push(axis),
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|axis| axis.size).product()
    }

    /// Where the element with this number lies, if the first lies at `start`.
    #[inline(always)]
    pub fn locate(&self, mut number: usize, mut start: Offsets) -> Offsets {
        for (position, axis) in self.0.iter().enumerate().rev() {
            let place;
            (number, place) =
                if position == 0 { (0, number) } else { (number / axis.size, number % axis.size) };
            start = std::array::from_fn(|i| start[i] + place as isize * axis.strides[i]);
        }
        start
    }

    /// Of the only axis.
    #[cfg(cube)]
    pub fn strides(&self) -> Offsets {
        self.0.first().map_or([0; 3], |axis| axis.strides)
    }
}

#[derive(Clone, Debug, Default)]
pub struct MatrixPlan {
    pub start: Offsets,
    pub batch: Axes,
    /// Of the left matrix and the output. Only a product has more than one axis here.
    pub rows: Axes,
    /// The left matrix's columns, and whatever else a product sums over.
    pub terms: Axes,
    /// Of the right matrix and the output. A factorization has none.
    pub columns: Axes,
}

impl MatrixPlan {
    /// A solve is planned as a lower one: an upper triangle is read from its far corner.
    pub fn new(kernel: &Kernel, inputs: &[(Shape, Strided)]) -> Self {
        let output = (Shape::from(kernel.shape.clone()), Strided::row_major(&kernel.shape));
        let tensors = [&inputs[0], &inputs[inputs.len() - 1], &output];
        let rank = tensors.iter().map(|(shape, _)| shape.len()).fold(2, usize::max);
        let sizes = |axis: usize| {
            tensors.map(|(shape, _)| (axis + shape.len()).checked_sub(rank).map_or(1, |axis| shape[axis]))
        };
        let strides = |axis: usize| tensors.map(|(_, strided)| strided.along(axis, rank));

        let mut plan = Self::default();
        for axis in 0..rank - 2 {
            let group = match (kernel.operation, strides(axis)) {
                (Operation::Cholesky, _) => &mut plan.batch,
                (Operation::Product, [_, _, 0]) => &mut plan.terms,
                (_, [0, _, _]) => &mut plan.columns,
                (Operation::Product, [_, 0, _]) => &mut plan.rows,
                _ => &mut plan.batch,
            };
            group.push(Axis { size: sizes(axis).into_iter().fold(1, usize::max), strides: strides(axis) });
        }

        let ([rows, ..], [terms, columns, _]) = (sizes(rank - 2), sizes(rank - 1));
        let (down, across) = (strides(rank - 2), strides(rank - 1));
        let (row, term) = match kernel.operation {
            Operation::Cholesky => (down, across),
            Operation::Solve { upper: false, .. } => (down, [across[0], 0, 0]),
            Operation::Solve { upper: true, .. } => {
                plan.start = [down[0] + across[0], down[1], down[2]].map(|step| step * (rows as isize - 1));
                (down.map(|stride| -stride), [-across[0], 0, 0])
            }
            Operation::Product => ([down[0], 0, down[2]], [across[0], down[1], 0]),
        };
        plan.rows.push(Axis { size: rows, strides: row });
        plan.terms.push(Axis { size: terms, strides: term });
        if kernel.operation != Operation::Cholesky {
            plan.columns.push(Axis { size: columns, strides: [0, across[1], across[2]] });
        }
        plan
    }
}
