//! Asks for the next block's memory a little at each step of this one.
//!
//! A block reads each input in one step, so the wait for memory would otherwise overlap no work.

const LINE: usize = 64;
const LINES_PER_STEP: usize = 4;

#[derive(Default)]
pub struct Prefetcher {
    /// Where the next block starts in each tensor. Past the last block, these point to nothing.
    starts: Vec<*const u8>,
    done: usize,
    bytes: usize,
}

impl Prefetcher {
    /// `blocks` are the current ones, each of this many bytes.
    pub fn aim(&mut self, blocks: impl Iterator<Item = *const u8>, bytes: usize) {
        self.starts.clear();
        self.starts.extend(blocks.map(|block| block.wrapping_add(bytes)));
        (self.done, self.bytes) = (0, bytes);
    }

    #[inline(always)]
    pub fn step(&mut self) {
        if self.done < self.bytes {
            for start in &self.starts {
                (0..LINES_PER_STEP).for_each(|line| prefetch(start.wrapping_add(self.done + line * LINE)));
            }
            self.done += LINES_PER_STEP * LINE;
        }
    }
}

/// Stable Rust has this instruction only for x86.
#[inline(always)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, and cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
