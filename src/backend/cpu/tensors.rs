//! Lends the memory of Flex and NdArray tensors to the CPU engine.

use super::{View, run};
use crate::backend::{Launch, geometry::Strided};
use burn::backend::{Backend, TensorMetadata, tensor::FloatTensor};
use smallvec::SmallVec;

/// A tensor in the host's memory.
pub trait Lend: TensorMetadata {
    fn view(&self) -> View<'_>;
}

pub fn launch<B: Backend<FloatTensorPrimitive: Lend>>(
    passes: &[Launch],
    tensors: impl Iterator<Item = FloatTensor<B>>,
    device: &B::Device,
) -> Vec<FloatTensor<B>> {
    let mut given = SmallVec::<[_; 4]>::new();
    given.extend(tensors);
    let mut written = Vec::with_capacity(passes.iter().map(|launch| launch.outputs.len()).sum());
    for launch in passes {
        if launch.elements() == 0 {
            written.extend(launch.of_nothing::<B>(device));
        } else {
            let outputs =
                run(launch, &given.iter().chain(&written).map(Lend::view).collect::<SmallVec<[_; 8]>>());
            written.extend(outputs.into_iter().map(|data| B::float_from_data(data, device)));
        }
    }
    written
}

#[cfg(feature = "flex")]
impl Lend for burn::backend::flex::FlexTensor {
    fn view(&self) -> View<'_> {
        let (layout, dtype) = (self.layout(), self.dtype());
        let first = self.bytes().as_ptr().wrapping_add(layout.start_offset() * dtype.size());
        // SAFETY: a Flex tensor's layout stays within its bytes, which stay borrowed.
        unsafe { View::new(first, dtype, Strided::new(layout.shape(), layout.strides().iter().copied())) }
    }
}

#[cfg(feature = "ndarray")]
impl Lend for burn::backend::ndarray::NdArrayTensor {
    fn view(&self) -> View<'_> {
        macro_rules! view {
            ($($variant:ident)*) => {
                match self {$(
                    Self::$variant(storage) => {
                        let array = storage.view();
                        (array.as_ptr().cast(), Strided::new(array.shape(), array.strides().iter().copied()))
                    }
                )*}
            };
        }
        let (first, strided) = view!(F64 F32 I64 I32 I16 I8 U64 U32 U16 U8 Bool);
        // SAFETY: an array's strides stay within its storage, which stays borrowed.
        unsafe { View::new(first, self.dtype(), strided) }
    }
}
