//! Reads a block of an input, whatever its type and strides.

use super::{BLOCK, vector::Scalar};
use crate::backend::{
    Argument, MAX_RANK,
    geometry::{Access, Strided, Walk},
};
use burn::tensor::{BoolStore, DType, TensorData, bf16, f16};
use std::marker::PhantomData;

const SHORT_ROW: usize = 16;

/// A borrowed tensor.
#[derive(Clone, Copy)]
pub struct View<'a> {
    first: *const u8,
    pub dtype: DType,
    pub strided: Strided,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: a view only reads, like the shared slice that it stands for.
unsafe impl Sync for View<'_> {}

impl<'a> View<'a> {
    /// # Safety
    /// Every element of the tensor, reached from `first` by its strides, is a value of `dtype`
    /// that nothing changes during `'a`.
    pub unsafe fn new(first: *const u8, dtype: DType, strided: Strided) -> Self {
        assert!(first.addr().is_multiple_of(dtype.size()), "a tensor's bytes are not aligned for {dtype:?}");
        Self { first, dtype, strided, borrow: PhantomData }
    }

    pub fn of_data(data: &'a TensorData) -> Self {
        // SAFETY: tensor data is in row-major order, and stays borrowed.
        unsafe { Self::new(data.as_bytes().as_ptr(), data.dtype(), Strided::row_major(data.shape())) }
    }

    /// Where the strides start from, in a view of the working type.
    pub fn first<F: Scalar>(&self) -> *const F {
        assert_eq!(self.dtype, F::DTYPE);
        self.first.cast()
    }
}

/// One input of a job. The walk was planned for these views, so it stays inside them.
#[derive(Clone, Copy)]
pub struct InputReader<'a> {
    pub walk: &'a Walk,
    pub sizes: &'a [usize],
    pub views: &'a [View<'a>],
}

impl InputReader<'_> {
    /// Where the elements from `start` on already lie, in order and in the working type.
    pub fn in_place<F: Scalar>(self, start: usize) -> Option<*const F> {
        let Argument::Tensor(tensor) = self.walk.argument else { return None };
        let view = self.views[tensor];
        (self.walk.access == Access::Dense && view.dtype == F::DTYPE)
            .then(|| view.first.cast::<F>().wrapping_add(start))
    }

    /// Whether it has one number for each row along the last axis.
    pub fn is_constant_in_rows(self) -> bool {
        self.walk.access == Access::Strided && self.walk.strides[self.sizes.len() - 1] == 0
    }

    /// # Safety
    /// The input is uniform, or the job has `start + column.len()` elements or more.
    pub unsafe fn gather<F: Scalar>(self, start: usize, column: &mut [F]) {
        // Run by run, short rows would cost more than the program that reads them.
        let row = self.sizes[self.sizes.len() - 1];
        let is_short = self.walk.access == Access::Strided && 4 * row <= column.len();
        // SAFETY: the caller's promise.
        unsafe {
            match self.walk.strides[..self.sizes.len()] {
                [0, _] if is_short => self.repeat_row(start, row, column),
                [_, 0] if is_short && row <= SHORT_ROW => self.spread_over_rows(start, row, column),
                _ => self.gather_runs(start, column),
            }
        }
    }

    /// For an input that is the same in every row. It has the contract of `gather`, and so have the next two.
    unsafe fn repeat_row<F: Scalar>(self, start: usize, row: usize, column: &mut [F]) {
        // SAFETY: the caller's promise.
        unsafe { self.gather_runs(start, &mut column[..row]) };
        let mut done = row;
        while done < column.len() {
            let count = done.min(column.len() - done);
            column.copy_within(..count, done);
            done += count;
        }
    }

    /// For an input with one number for each short row.
    unsafe fn spread_over_rows<F: Scalar>(self, start: usize, row: usize, column: &mut [F]) {
        let (first, end) = (start / row, (start + column.len()).div_ceil(row));
        let numbers = &mut [F::of(0.0); BLOCK / 2 + 1][..end - first];
        // SAFETY: those rows exist, and the first axis alone walks through them.
        unsafe { InputReader { sizes: &self.sizes[..1], ..self }.gather_runs(first, numbers) };
        let (mut done, mut length) = (0, row - start % row);
        for number in numbers {
            // A store of fixed length is quicker, and the next row overwrites its excess.
            match column[done..].first_chunk_mut::<SHORT_ROW>() {
                Some(slots) => *slots = [*number; SHORT_ROW],
                None => column[done..].fill(*number),
            }
            (done, length) = (done + length, row);
        }
    }

    unsafe fn gather_runs<F: Scalar>(self, start: usize, column: &mut [F]) {
        let view = match self.walk.argument {
            Argument::Number(number) => return column.fill(F::of(number)),
            Argument::Index(_) => {
                return self.for_each_run(start, column, |run, offset, stride| {
                    for (k, slot) in run.iter_mut().enumerate() {
                        *slot = F::from_word(
                            (offset as u32).wrapping_add((k as u32).wrapping_mul(stride as u32)),
                        );
                    }
                });
            }
            Argument::Tensor(tensor) | Argument::Entry { tensor, .. } => self.views[tensor],
        };
        macro_rules! read {
            ($type:ty, $convert:expr) => {
                self.for_each_run(start, column, |run, offset, stride| {
                    // SAFETY: the walk reaches only elements of the view, which holds this type.
                    unsafe { copy_run(view.first.cast::<$type>().offset(offset), stride, run, $convert) }
                })
            };
        }
        match view.dtype {
            DType::F64 => read!(f64, F::of),
            DType::F32 | DType::Flex32 => read!(f32, F::of_single),
            DType::F16 => read!(f16, |x| F::of_single(x.to_f32())),
            // `to_f32` would test each number for NaN.
            DType::BF16 => read!(bf16, |x| F::of_single(f32::from_bits(u32::from(x.to_bits()) << 16))),
            DType::I64 => read!(i64, |x| F::of(x as f64)),
            DType::I32 => read!(i32, |x| F::of(x.into())),
            DType::I16 => read!(i16, |x| F::of(x.into())),
            DType::I8 => read!(i8, |x| F::of(x.into())),
            DType::U64 => read!(u64, |x| F::of(x as f64)),
            DType::U32 | DType::Bool(BoolStore::U32) => read!(u32, |x| F::of(x.into())),
            DType::U16 => read!(u16, |x| F::of(x.into())),
            DType::U8 | DType::Bool(_) => read!(u8, |x| F::of(x.into())),
            DType::QFloat(_) => unreachable!("the call refuses quantized tensors"),
        }
    }

    /// Cuts `column` into runs along the last axis, each with its first offset and its stride.
    #[inline(always)]
    fn for_each_run<F>(
        self,
        start: usize,
        mut column: &mut [F],
        mut visit: impl FnMut(&mut [F], isize, isize),
    ) {
        let Walk { access, mut offset, strides, .. } = *self.walk;
        match access {
            Access::Uniform => return visit(column, offset, 0),
            Access::Dense => return visit(column, start as isize, 1),
            Access::Strided => {}
        }
        let (mut place, mut rest, last) = ([0; MAX_RANK], start, self.sizes.len() - 1);
        for axis in (0..=last).rev() {
            (place[axis], rest) = (rest % self.sizes[axis], rest / self.sizes[axis]);
            offset += place[axis] as isize * strides[axis];
        }
        while !column.is_empty() {
            let length = column.len().min(self.sizes[last] - place[last]);
            let run;
            (run, column) = column.split_at_mut(length);
            visit(run, offset, strides[last]);
            offset -= std::mem::take(&mut place[last]) as isize * strides[last];
            for axis in (0..last).rev() {
                place[axis] += 1;
                offset += strides[axis];
                if place[axis] < self.sizes[axis] {
                    break;
                }
                offset -= std::mem::take(&mut place[axis]) as isize * strides[axis];
            }
        }
    }
}

/// # Safety
/// `run.len()` values, `stride` apart, can be read from `first`.
#[inline(always)]
unsafe fn copy_run<T: Copy, F: Copy>(
    first: *const T,
    stride: isize,
    run: &mut [F],
    convert: impl Fn(T) -> F,
) {
    // SAFETY: `k` is below `run.len()`.
    let read = |k: usize, stride: isize| convert(unsafe { *first.offset(k as isize * stride) });
    match stride {
        0 => run.fill(read(0, 0)),
        // A constant stride lets the loop vectorize.
        1 => run.iter_mut().enumerate().for_each(|(k, slot)| *slot = read(k, 1)),
        _ => run.iter_mut().enumerate().for_each(|(k, slot)| *slot = read(k, stride)),
    }
}
