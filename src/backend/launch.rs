//! One run of a program, described without reference to a backend.

use crate::program::Program;
use burn::tensor::DType;
use std::sync::Arc;

/// CubeCL panics beyond this.
pub const MAX_RANK: usize = 8;
/// Kernels index with 32 bits, and an index must convert to a float as a signed integer. On a
/// 32-bit host, the bytes of an `f64` output must also fit in an `isize`.
pub const MAX_ELEMENTS: usize = i32::MAX as usize / if usize::BITS > 32 { 1 } else { 8 };
/// Lavapipe silently ends a kernel's loops after 65,535 iterations in all. This leaves room for a
/// reduction to run a program at least twice in one thread.
pub const MAX_ITERATIONS: u64 = 30_000;

/// Where one input of a program comes from.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// The element's position, counted in row-major order.
    Index,
    Number(f64),
    /// The tensor at this position, lined up with the launch's shape from the right.
    Tensor(usize),
    /// One entry of a vector, the same for every element.
    Entry {
        tensor: usize,
        entry: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Sum,
    /// NaN if any element is.
    Max,
}

impl Combine {
    pub(super) fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Max => f64::NEG_INFINITY,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub program: Arc<Program>,
    pub shape: Vec<usize>,
    pub arguments: Vec<Argument>,
    /// The type in which each output is stored.
    pub outputs: Vec<DType>,
    /// How to combine the outputs, and a bit for each axis to combine them along.
    pub fold: Option<(Combine, u32)>,
}

impl Launch {
    pub(super) fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn folds(&self, axis: usize) -> bool {
        self.fold.is_some_and(|(_, axes)| axes >> axis & 1 == 1)
    }

    pub fn output_shape(&self) -> Vec<usize> {
        self.shape.iter().enumerate().map(|(axis, size)| if self.folds(axis) { 1 } else { *size }).collect()
    }

    /// The type in which the program computes.
    pub(super) fn working_dtype(&self) -> DType {
        self.program.listing.precision.pick(DType::F32, DType::F64)
    }

    /// The arguments that the program reads.
    pub(super) fn live_arguments(&self) -> impl Iterator<Item = Argument> + '_ {
        (0..self.arguments.len()).filter(|i| self.program.reads_input(*i)).map(|i| self.arguments[i])
    }
}
