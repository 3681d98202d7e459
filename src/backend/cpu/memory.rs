//! Memory for outputs.
//!
//! The system allocator hands large blocks back to the kernel, and faulting their pages in again
//! can cost more than the formula that fills them. So the latest few are kept for reuse.

use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty};
use std::{
    collections::VecDeque,
    mem::MaybeUninit,
    ops::Range,
    sync::{Mutex, PoisonError},
};

/// Smaller blocks are left to the allocator, which reuses them well.
const LEAST_KEPT_BYTES: usize = 128 << 10;
const MOST_KEPT_BYTES: usize = 256 << 20;

const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

type Block = Vec<MaybeUninit<u8>>;

/// The oldest comes first.
static KEPT: Mutex<VecDeque<Block>> = Mutex::new(VecDeque::new());

pub struct Memory {
    block: Block,
    usable: Range<usize>,
}

impl Memory {
    pub fn new(bytes: usize) -> Self {
        let alignment = if bytes >= LEAST_KEPT_BYTES { PAGE } else { CACHE_LINE };
        let length = bytes + alignment;
        let reuse = || {
            let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
            let latest = kept.iter().rposition(|block| block.len() == length)?;
            kept.remove(latest)
        };
        let reused = (bytes >= LEAST_KEPT_BYTES).then(reuse).flatten();
        let is_fresh = reused.is_none();
        let mut block = reused.unwrap_or_else(|| Box::new_uninit_slice(length).into_vec());
        // Aligning by hand is quicker than asking the allocator to. A long output fills faster from the start of a page.
        let [skipped, before_pages] =
            [alignment, HUGE_PAGE].map(|size| block.as_ptr().addr().wrapping_neg() % size);
        if is_fresh && bytes >= 2 * HUGE_PAGE {
            ask_for_huge_pages(block[before_pages..].as_chunks_mut::<HUGE_PAGE>().0.as_flattened_mut());
        }
        Self { block, usable: skipped..skipped + bytes }
    }

    /// The address stays the same when `self` moves.
    pub fn first(&mut self) -> *mut u8 {
        self.block[self.usable.clone()].as_mut_ptr().cast()
    }
}

/// A huge page is one fault in place of 512. Many systems give them only to memory that asks.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(pages: &mut [MaybeUninit<u8>]) {
    // SAFETY: the memory is ours, and the advice changes no contents. A refusal does no harm.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [MaybeUninit<u8>]) {}

impl Drop for Memory {
    fn drop(&mut self) {
        if (LEAST_KEPT_BYTES..=MOST_KEPT_BYTES).contains(&self.block.len()) {
            let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
            kept.push_back(std::mem::take(&mut self.block));
            while kept.iter().map(Vec::len).sum::<usize>() > MOST_KEPT_BYTES {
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
        Ok(&mut self.block[self.usable.clone()])
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        Ok(&self.block[self.usable.clone()])
    }
}
