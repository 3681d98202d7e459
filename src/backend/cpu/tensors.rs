//! Lends the memory of Flex and NdArray tensors to the CPU engine.

use super::{View, run};
use crate::backend::{Engine, Launch, geometry::Strided, in_turn, primitive};
use burn::backend::{BackendTensor, tensor::FloatTensor};
#[cfg(feature = "flex")]
use burn::backend::{Flex, flex::FlexTensor};
use smallvec::SmallVec;

/// A tensor in the host's memory.
pub trait Lend {
    fn view(&self) -> View<'_>;
}

#[cfg(feature = "flex")]
impl Lend for FlexTensor {
    fn view(&self) -> View<'_> {
        let (layout, dtype) = (self.layout(), self.dtype());
        let first = self.bytes().as_ptr().wrapping_add(layout.start_offset() * dtype.size());
        // SAFETY: a Flex tensor's layout stays within its bytes, which stay borrowed.
        unsafe { View::new(first, dtype, Strided::new(layout.shape(), layout.strides().iter().copied())) }
    }
}

#[cfg(feature = "flex")]
impl Engine for Flex {
    fn launch(
        passes: Vec<Launch>,
        tensors: Vec<BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>> {
        in_turn::<Self>(&passes, tensors.into_iter().map(primitive).collect(), device, |launch, tensors| {
            let views: SmallVec<[_; 8]> = tensors.iter().map(Lend::view).collect();
            run(launch, &views).into_iter().map(FlexTensor::from_data).collect()
        })
    }
}

#[cfg(feature = "ndarray")]
impl Lend for burn::backend::ndarray::NdArrayTensor {
    fn view(&self) -> View<'_> {
        use burn::backend::TensorMetadata;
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

#[cfg(feature = "ndarray")]
impl Engine for burn::backend::NdArray {
    fn launch(
        passes: Vec<Launch>,
        tensors: Vec<BackendTensor<Self>>,
        device: &Self::Device,
    ) -> Vec<FloatTensor<Self>> {
        in_turn::<Self>(&passes, tensors.into_iter().map(primitive).collect(), device, |launch, tensors| {
            let views: SmallVec<[_; 8]> = tensors.iter().map(Lend::view).collect();
            run(launch, &views).into_iter().map(burn::backend::ndarray::NdArrayTensor::from_data).collect()
        })
    }
}
