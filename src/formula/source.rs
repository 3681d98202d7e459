//! What an operand holds.

use crate::backend::{self, AnyTensor, portable};
use burn::tensor::Device;
use std::sync::Arc;

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a box would cost every call an allocation for each tensor")]
pub enum Source {
    /// The device is where it becomes a tensor, if it meets none.
    Number(f64, Option<Device>),
    /// It may have fewer axes than its operand, or sizes of 1 in place of larger ones.
    Tensor(AnyTensor),
}

impl Source {
    pub fn tensor(&self) -> Option<&AnyTensor> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    pub fn detach(&self) -> Self {
        match self {
            Self::Number(..) => self.clone(),
            Self::Tensor(tensor) => Self::Tensor(backend::detach(tensor.clone())),
        }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        match self {
            Self::Number(number, _) => Self::Number(*number, Some(device.clone())),
            Self::Tensor(tensor) => Self::Tensor(portable::to_device(tensor.clone(), device)),
        }
    }
}

/// An operand of any rank. If it has no name, messages give its position.
#[derive(Clone, Copy)]
pub struct NamedOperand<'a> {
    pub name: &'a str,
    pub(super) source: &'a Source,
    /// What the `f64` of a plain integer leaves out.
    pub(super) lost: f64,
    pub(super) dims: &'a [usize],
}

pub const PARTS: usize = 4;

/// What the parts describe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartsOf {
    Entries,
    /// The entries of the lower Cholesky factor. A matrix may be too near singular for its own to give that.
    Factor,
}

/// Numbers, or tensors of the working type that broadcast to their operand's shape.
pub struct DrawParts {
    pub of: PartsOf,
    pub sources: [Source; PARTS],
}

impl DrawParts {
    pub fn with_each(&self, change: impl Fn(&Source) -> Source) -> Arc<Self> {
        Arc::new(Self { of: self.of, sources: self.sources.each_ref().map(change) })
    }
}
