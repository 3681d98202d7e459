//! An output tensor while threads fill it. Its memory is untouched until then.

use super::vector::Scalar;
use burn::tensor::{DType, Element, TensorData, bf16, f16};

enum Storage {
    F64(Vec<f64>),
    F32(Vec<f32>),
    F16(Vec<f16>),
    BF16(Vec<bf16>),
}

pub struct Output {
    storage: Storage,
    first: *mut u8,
    dtype: DType,
}

// SAFETY: the methods that write are unsafe, and ask that threads write to different elements.
unsafe impl Sync for Output {}

impl Output {
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        fn allocate<T>(shape: &[usize], wrap: fn(Vec<T>) -> Storage) -> (*mut u8, Storage) {
            let mut values = Vec::<T>::with_capacity(shape.iter().product());
            (values.as_mut_ptr().cast(), wrap(values))
        }
        let (first, storage) = match dtype {
            DType::F64 => allocate(shape, Storage::F64),
            DType::F16 => allocate(shape, Storage::F16),
            DType::BF16 => allocate(shape, Storage::BF16),
            _ => allocate(shape, Storage::F32),
        };
        Self { storage, first, dtype }
    }

    /// Where a program can write the elements from `start` on, if they need no conversion.
    pub fn in_place<F: Scalar>(&self, start: usize) -> Option<*mut F> {
        (self.dtype == F::DTYPE).then(|| self.first.cast::<F>().wrapping_add(start))
    }

    /// # Safety
    /// The elements from `start` on exist, and no other thread writes them.
    pub unsafe fn write<F: Scalar>(&self, start: usize, values: &[F]) {
        macro_rules! write_as {
            ($type:ty, $convert:expr) => {
                for (k, value) in values.iter().enumerate() {
                    // SAFETY: the caller's promise; the storage holds this type.
                    unsafe { self.first.cast::<$type>().add(start + k).write($convert(value.widen())) }
                }
            };
        }
        match self.storage {
            Storage::F64(_) => write_as!(f64, |x| x),
            Storage::F32(_) => write_as!(f32, |x| x as f32),
            Storage::F16(_) => write_as!(f16, |x| f16::from_f32(x as f32)),
            Storage::BF16(_) => write_as!(bf16, |x| bf16::from_f32(x as f32)),
        }
    }

    /// # Safety
    /// `shape` is the one given to `new`, and every element has been written.
    pub unsafe fn into_data(self, shape: &[usize]) -> TensorData {
        fn finish<T: Element>(mut values: Vec<T>, shape: &[usize]) -> TensorData {
            // SAFETY: the promise of the caller of `into_data`.
            unsafe { values.set_len(shape.iter().product()) };
            TensorData::new(values, shape.to_vec())
        }
        match self.storage {
            Storage::F64(values) => finish(values, shape),
            Storage::F32(values) => finish(values, shape),
            Storage::F16(values) => finish(values, shape),
            Storage::BF16(values) => finish(values, shape),
        }
    }
}
