//! What tells one kernel from another.

use crate::{
    backend::{Combine, Sweep, geometry::Access},
    program::Program,
};
use burn::tensor::DType;
use std::sync::Arc;

/// The elements that one thread of a fold combines at a time, and so the length of one block of a sum.
pub const FOLD_BLOCK: usize = 64;

/// What one input is, as far as the kernel's code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputKind {
    Number,
    Index(Access),
    Buffer(usize, Access),
}

/// Everything that the kernel's code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSignature {
    pub program: Arc<Program>,
    pub inputs: Vec<InputKind>,
    /// The type of each, and how many of its elements one load takes: 1 or `lanes`.
    pub buffers: Vec<(DType, usize)>,
    pub outputs: Vec<DType>,
    /// The consecutive elements of one thread, which it stores as one vector.
    pub lanes: usize,
    pub rank: usize,
    pub fold: Option<Combine>,
    pub sweep: Option<Sweep>,
    /// If there are any, the kernel runs these in place of `program`, with `group` threads to a row.
    pub passes: Vec<RowPass>,
    pub group: usize,
    /// Whether the device's compiler may rewrite float algebra, as shader compilers do.
    pub rewrites: bool,
}

/// One of the passes that a kernel runs in turn on each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowPass {
    pub program: Arc<Program>,
    /// What the program reads, numbered through the kernel's inputs and then the outputs of its earlier passes.
    pub inputs: Vec<usize>,
    pub fold: Option<Combine>,
    /// Whether it runs once for the row. If it neither does nor folds, it is the last, and writes each element.
    pub per_row: bool,
}
