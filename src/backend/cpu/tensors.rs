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
    mut tensors: Vec<FloatTensor<B>>,
    device: &B::Device,
) -> Vec<FloatTensor<B>> {
    let given = tensors.len();
    for launch in passes {
        if launch.elements() == 0 {
            tensors.extend(launch.of_nothing::<B>(device));
        } else {
            let outputs = run(launch, &tensors.iter().map(Lend::view).collect::<SmallVec<[_; 8]>>());
            tensors.extend(outputs.into_iter().map(|data| B::float_from_data(data, device)));
        }
    }
    tensors.drain(..given);
    tensors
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
