//! Lends the memory of Flex and NdArray tensors to the CPU engine.

use super::{View, run};
use crate::backend::{Engine, Launch, geometry::Strided, primitive};
use burn::backend::{BackendTensor, Flex, flex::FlexTensor, tensor::FloatTensor};

impl Engine for Flex {
    fn run(launch: Launch, tensors: Vec<BackendTensor<Self>>, _: &Self::Device) -> Vec<FloatTensor<Self>> {
        let tensors: Vec<_> = tensors.into_iter().map(primitive).collect();
        let views = tensors.iter().map(|tensor| {
            let (layout, dtype) = (tensor.layout(), tensor.dtype());
            let first = tensor.bytes().as_ptr().wrapping_add(layout.start_offset() * dtype.size());
            // SAFETY: a Flex tensor's layout stays within its bytes, and `tensors` outlives the run.
            unsafe { View::new(first, dtype, Strided::new(layout.shape(), layout.strides().iter().copied())) }
        });
        run(&launch, &views.collect::<Vec<_>>()).into_iter().map(FlexTensor::from_data).collect()
    }
}

#[cfg(feature = "ndarray")]
impl Engine for burn::backend::NdArray {
    fn run(launch: Launch, tensors: Vec<BackendTensor<Self>>, _: &Self::Device) -> Vec<FloatTensor<Self>> {
        use burn::backend::{TensorMetadata, ndarray::NdArrayTensor};
        let tensors: Vec<_> = tensors.into_iter().map(primitive).collect();
        let views = tensors.iter().map(|tensor| {
            macro_rules! view {
                ($($variant:ident)*) => {
                    match tensor {$(
                        NdArrayTensor::$variant(storage) => {
                            let array = storage.view();
                            (array.as_ptr().cast(), Strided::new(array.shape(), array.strides().iter().copied()))
                        }
                    )*}
                };
            }
            let (first, strided) = view!(F64 F32 I64 I32 I16 I8 U64 U32 U16 U8 Bool);
            // SAFETY: an array's strides stay within its storage, and `tensors` outlives the run.
            unsafe { View::new(first, tensor.dtype(), strided) }
        });
        run(&launch, &views.collect::<Vec<_>>()).into_iter().map(NdArrayTensor::from_data).collect()
    }
}
