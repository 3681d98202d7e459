//! The packing of a triangle's entries, which the maps onto matrices share.

use super::layout::{blank, positions};
use crate::{backend::reshaped, formula::Call};
use burn::{prelude::*, tensor::DType};

/// A lower triangle, which a vector `[.., 1, m]` holds row by row.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub name: &'static str,
    pub with_diagonal: bool,
}

impl Triangle {
    fn row_length(self, row: usize) -> usize {
        row + usize::from(self.with_diagonal)
    }

    fn count(self, size: usize) -> usize {
        size * (size + 1) / 2 - if self.with_diagonal { 0 } else { size }
    }

    #[track_caller]
    pub fn matrix_dims<const E: usize>(self, mut dims: [usize; E]) -> [usize; E] {
        let length = dims[E - 1];
        let size = (2 * length).isqrt() + usize::from(!self.with_diagonal);
        assert!(
            E >= 2 && dims[E - 2] == 1 && size > 0 && self.count(size) == length,
            "{}: the shape must be [.., 1, k(k {} 1)/2], found {dims:?}",
            self.name,
            if self.with_diagonal { '+' } else { '-' },
        );
        dims[E - 2..].fill(size);
        dims
    }

    #[track_caller]
    pub fn vector_dims<const E: usize>(self, mut dims: [usize; E]) -> [usize; E] {
        let size = dims[E - 1];
        assert!(
            E >= 2 && dims[E - 2] == size && size > 0,
            "{}: the shape must be [.., k, k], found {dims:?}",
            self.name
        );
        (dims[E - 2], dims[E - 1]) = (1, self.count(size));
        dims
    }

    /// Makes calls along the last two axes of such square matrices. Their first inputs are each entry's row and column.
    pub fn calls<const E: usize>(self, matrix: &Tensor<E>) -> impl Fn() -> Call<E> + use<E> {
        let grid = [1, 0].map(|from_end| positions::<E>(matrix.dims()[E - 1], from_end, &matrix.device()));
        move || Call::new(self.name).inputs(&grid).along([-2, -1])
    }

    /// The matrix, whose other entries are arbitrary.
    #[track_caller]
    pub fn unpack<const E: usize>(self, vector: Tensor<E>) -> Tensor<E> {
        let dims = self.matrix_dims(vector.dims());
        let source = |i: usize| {
            let (row, column) = (i / dims[E - 1], i % dims[E - 1]);
            if column < self.row_length(row) {
                self.count(row) + column
            } else {
                i % self.count(dims[E - 1]).max(1)
            }
        };
        gathered(vector, (0..dims[E - 1] * dims[E - 1]).map(source), dims)
    }

    #[track_caller]
    pub fn pack<const E: usize>(self, matrix: Tensor<E>) -> Tensor<E> {
        let (dims, size) = (self.vector_dims(matrix.dims()), matrix.dims()[E - 1]);
        let sources =
            (0..size).flat_map(|row| (0..self.row_length(row)).map(move |column| row * size + column));
        let mut flat = dims;
        flat[E - 1] = size * size;
        gathered(reshaped(matrix, flat), sources, dims)
    }
}

/// Takes these entries from each row, and gives the result this shape.
fn gathered<const E: usize>(
    x: Tensor<E>,
    sources: impl Iterator<Item = usize>,
    dims: [usize; E],
) -> Tensor<E> {
    if x.dims().contains(&0) || dims.contains(&0) {
        return blank(x, dims);
    }
    let sources = Vec::from_iter(sources.map(|source| source as i32));
    let shape = [sources.len()];
    let sources = Tensor::<1, Int>::from_data(TensorData::new(sources, shape), (&x.device(), DType::I32));
    reshaped(x.select(E - 1, sources), dims)
}

/// The methods of `Transform` that give the shapes of a map from a [`Triangle`] onto matrices.
macro_rules! matrix_shapes {
    ($triangle:expr) => {
        fn event_rank(&self) -> usize {
            2
        }

        #[track_caller]
        fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
            $triangle.matrix_dims(dims)
        }

        #[track_caller]
        fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
            $triangle.vector_dims(dims)
        }
    };
}

pub(super) use matrix_shapes;
