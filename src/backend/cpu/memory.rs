//! Memory for outputs.
//!
//! The system allocator hands large blocks back to the kernel, and faulting their pages in again
//! can cost more than the formula that fills them. So the latest few are kept for reuse.

use crate::program::columns::Chunk;
use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty};
use std::{
    collections::VecDeque,
    mem::MaybeUninit,
    sync::{Mutex, PoisonError},
};

/// Smaller blocks are left to the allocator, which reuses them well.
const LEAST_KEPT_BYTES: usize = 128 << 10;
const MOST_KEPT_BYTES: usize = 128 << 20;

type Block = Vec<MaybeUninit<Chunk>>;

/// The oldest comes first.
static KEPT: Mutex<VecDeque<Block>> = Mutex::new(VecDeque::new());

pub struct Memory(Block);

impl Memory {
    pub fn new(bytes: usize) -> Self {
        let chunks = bytes.div_ceil(size_of::<Chunk>());
        let reuse = || {
            let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
            let latest = kept.iter().rposition(|block| block.len() == chunks)?;
            kept.remove(latest)
        };
        Self(
            (bytes >= LEAST_KEPT_BYTES)
                .then(reuse)
                .flatten()
                .unwrap_or_else(|| Box::new_uninit_slice(chunks).into_vec()),
        )
    }

    /// The address stays the same when `self` moves.
    pub fn first(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if (LEAST_KEPT_BYTES..=MOST_KEPT_BYTES).contains(&size_of_val(&*self.0)) {
            let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
            kept.push_back(std::mem::take(&mut self.0));
            while kept.iter().map(|block| size_of_val(&**block)).sum::<usize>() > MOST_KEPT_BYTES {
                kept.pop_front();
            }
        }
    }
}

impl AllocationController for Memory {
    fn alloc_align(&self) -> usize {
        align_of::<u64>()
    }

    /// Anything but `Native`, which would make NdArray copy it into a `Vec`.
    fn property(&self) -> AllocationProperty {
        AllocationProperty::Other
    }

    unsafe fn memory_mut(&mut self, _: AccessPolicy) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        // SAFETY: the same block, as bytes that may be uninitialized.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.first().cast(), size_of_val(&*self.0)) })
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: as above.
        Ok(unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&*self.0)) })
    }
}
