//! Lends the memory of Flex and NdArray tensors to the CPU engine.

use super::{View, run};
use crate::backend::{Engine, Launch, geometry::Strided, of_nothing, primitive};
#[cfg(feature = "flex")]
use burn::backend::{Flex, flex::FlexTensor};
use burn::{
    backend::{Backend, BackendTensor, tensor::FloatTensor},
    tensor::TensorData,
};
use smallvec::SmallVec;

/// A tensor in the host's memory.
pub trait Lend {
    fn view(&self) -> View<'_>;
}

fn in_turn<B: Backend<FloatTensorPrimitive: Lend>>(
    passes: &[Launch],
    mut tensors: Vec<FloatTensor<B>>,
    device: &B::Device,
    from_data: fn(TensorData) -> FloatTensor<B>,
) -> Vec<FloatTensor<B>> {
    let given = tensors.len();
    for launch in passes {
        if launch.elements() == 0 {
            tensors.extend(of_nothing::<B>(launch, device));
        } else {
            let outputs = run(launch, &tensors.iter().map(Lend::view).collect::<SmallVec<[_; 8]>>());
            tensors.extend(outputs.into_iter().map(from_data));
        }
    }
    tensors.drain(..given);
    tensors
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
        in_turn::<Self>(&passes, tensors.into_iter().map(primitive).collect(), device, FlexTensor::from_data)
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
        in_turn::<Self>(
            &passes,
            tensors.into_iter().map(primitive).collect(),
            device,
            burn::backend::ndarray::NdArrayTensor::from_data,
        )
    }
}
