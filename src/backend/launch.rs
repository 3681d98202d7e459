//! One run of a program, described without reference to a backend.

use crate::program::Program;
use burn::{
    backend::{Backend, tensor::FloatTensor},
    tensor::DType,
};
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// The element's position, counted in row-major order along some axes. It has a bit for each.
    Index(u32),
    Number(f64),
    /// The tensor at this position, lined up with the launch's shape from the right.
    Tensor(usize),
    /// One entry of a vector, the same for every element.
    Entry {
        tensor: usize,
        entry: usize,
    },
}

impl Argument {
    /// The first argument of every program.
    pub const ELEMENT: Self = Self::Index(u32::MAX);
}

/// `shape` with size 1 along the axes that have no bit in `axes`.
pub fn spanning(shape: &[usize], axes: u32) -> Vec<usize> {
    shape.iter().enumerate().map(|(axis, size)| if axes >> axis & 1 == 1 { *size } else { 1 }).collect()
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

/// Says that a sum's terms are exp(x − peak), where x is the term of an earlier maximum. An engine may then take both
/// in one sweep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exponentials {
    /// The position of the maximum among the program's inputs.
    pub peak: usize,
    /// Whether the sum has the terms where x is the peak, each of which is 1, or all the others.
    pub at_peak: bool,
    /// Whether x − peak is taken exactly.
    pub is_wide: bool,
}

/// Carries a total through each block of the middle one of three axes.
///
/// The program takes a total and an element, and gives the next total. A block's first total is its
/// seed: an [`Argument::Number`], or the [`Argument::Entry`] that begins a dense tensor of seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sweep {
    pub keep: Keep,
    /// Whether rows are read from the end. Blocks are numbered in the order of reading.
    pub reverse: bool,
}

impl Sweep {
    /// Rounding errors add up within a block, and neighbouring threads read this far apart.
    pub(super) const BLOCK: usize = 8;
}

/// What a sweep writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    /// For each element, the total before it.
    Before,
    /// For each element, the total with it.
    After,
    /// For each block, the last total. That of a short block, which ends its row, means nothing.
    Total,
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
    /// The outputs that are such sums.
    #[cfg_attr(not(cube), allow(dead_code))]
    pub exponentials: Vec<(usize, Exponentials)>,
    pub sweep: Option<Sweep>,
}

impl Launch {
    pub(super) fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn folds(&self, axis: usize) -> bool {
        self.fold.is_some_and(|(_, axes)| axes >> axis & 1 == 1)
    }

    pub fn output_shape(&self) -> Vec<usize> {
        if self.sweep.is_some_and(|sweep| sweep.keep == Keep::Total) {
            return vec![self.shape[0], self.shape[1].div_ceil(Sweep::BLOCK), self.shape[2]];
        }
        spanning(&self.shape, !self.fold.map_or(0, |(_, axes)| axes))
    }

    /// The shape and the type of each output.
    #[cfg(cube)]
    pub(super) fn written(&self) -> impl Iterator<Item = (Vec<usize>, DType)> {
        self.outputs.iter().map(|dtype| (self.output_shape(), *dtype))
    }

    /// The outputs, for a launch that has no elements.
    pub(super) fn of_nothing<B: Backend>(&self, device: &B::Device) -> Vec<FloatTensor<B>> {
        let fill = self.fold.map_or(0.0, |(combine, _)| combine.identity());
        let full =
            |dtype: &DType| B::float_full(self.output_shape().into(), fill.into(), device, (*dtype).into());
        self.outputs.iter().map(full).collect()
    }

    /// The type in which the program computes.
    pub(super) fn working_dtype(&self) -> DType {
        self.program.listing.precision.pick(DType::F32, DType::F64)
    }

    /// The arguments that the program reads.
    pub(super) fn live_arguments(&self) -> impl Iterator<Item = Argument> + '_ {
        self.program.inputs_read().map(|input| self.arguments[input])
    }
}
