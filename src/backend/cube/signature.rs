//! What tells one kernel from another.

use super::row_body::RowBody;
use crate::{
    backend::{Sweep, geometry::Access},
    program::{Precision, Program},
};
use burn::tensor::DType;
use std::sync::Arc;

/// What one input is, as far as the kernel's code depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputKind {
    Number,
    Index(Access),
    Buffer(usize, Access),
}

/// The type of a buffer, and how many of its elements one load or store takes.
pub type BufferKind = (DType, usize);

/// What each thread does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// It takes this many consecutive elements.
    Map(Arc<Program>, usize),
    Sweep(Arc<Program>, Sweep),
    Rows(RowBody),
}

/// Everything that the kernel's code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSignature {
    pub body: Body,
    pub precision: Precision,
    pub inputs: Vec<InputKind>,
    pub buffers: Vec<BufferKind>,
    pub outputs: Vec<BufferKind>,
    pub rank: usize,
    /// The number of words that the body takes at run time.
    pub counts: usize,
    /// Whether the device's compiler may rewrite float algebra, as shader compilers do.
    pub rewrites: bool,
}
