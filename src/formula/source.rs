//! What an operand holds.

use crate::backend::{self, AnyDevice, AnyTensor, portable};
use burn::{
    backend::TensorMetadata,
    tensor::{DType, Device},
};
use std::{fmt, sync::Arc};

/// The type in which tensors of `dtype` are computed, and kept between the passes of one operation.
pub fn working_dtype(dtype: DType) -> DType {
    if dtype == DType::F64 { dtype } else { DType::F32 }
}

/// Every call moves and clones several of these. So it holds neither a tensor, which is hundreds of bytes, nor a `Device`,
/// whose alignment takes the allocator's slow path.
#[derive(Clone)]
pub enum Source {
    /// The device is where it becomes a tensor, if it meets none.
    Number(f64, Option<AnyDevice>),
    /// It may have fewer axes than its operand, or sizes of 1 in place of larger ones.
    Tensor(Arc<AnyTensor>),
    /// A tensor of half floats that counts as one of `f32`. Its gradient has its own type.
    Upcast(Arc<AnyTensor>),
}

impl From<AnyTensor> for Source {
    fn from(tensor: AnyTensor) -> Self {
        Self::Tensor(Arc::new(tensor))
    }
}

impl Source {
    /// As it is stored.
    pub fn tensor(&self) -> Option<&Arc<AnyTensor>> {
        if let Self::Tensor(tensor) | Self::Upcast(tensor) = self { Some(tensor) } else { None }
    }

    /// The type that its tensor counts as.
    pub fn dtype(&self) -> Option<DType> {
        if let Self::Upcast(_) = self { Some(DType::F32) } else { self.tensor().map(|tensor| tensor.dtype()) }
    }

    pub fn tracked(&self) -> Option<&Arc<AnyTensor>> {
        self.tensor().filter(|tensor| backend::is_tracked(tensor))
    }

    pub fn device(&self) -> Option<Device> {
        match self {
            Self::Number(_, device) => device.clone().map(Device::new),
            Self::Tensor(tensor) | Self::Upcast(tensor) => Some(backend::device_of(tensor)),
        }
    }

    /// Another tensor, which counts as its own does.
    fn holding(&self, tensor: AnyTensor) -> Self {
        if let Self::Upcast(_) = self { Self::Upcast(tensor.into()) } else { tensor.into() }
    }

    pub fn detach(&self) -> Self {
        let detached = |tensor: &Arc<_>| self.holding(backend::detach(AnyTensor::clone(tensor)));
        self.tracked().map_or_else(|| self.clone(), detached)
    }

    pub fn to_device(&self, device: &Device) -> Self {
        match self {
            Self::Number(number, _) => Self::Number(*number, Some(device.as_dispatch().clone())),
            Self::Tensor(tensor) | Self::Upcast(tensor) => {
                self.holding(portable::to_device(AnyTensor::clone(tensor), device))
            }
        }
    }

    /// Its tensor's type and `dims`, or its number.
    pub fn describe(&self, dims: &[usize], formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number, _) if dims.iter().all(|size| *size == 1) => write!(formatter, "{number:?}"),
            Self::Number(number, _) => write!(formatter, "{number:?} in shape {dims:?}"),
            Self::Tensor(tensor) => write!(formatter, "Tensor({dims:?}, {:?})", tensor.dtype()),
            Self::Upcast(tensor) => write!(formatter, "upcast(Tensor({dims:?}, {:?}))", tensor.dtype()),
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
