//! Tables whose keys the program makes itself, which need no defence against chosen collisions.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
};

pub type QuickMap<K, V> = HashMap<K, V, QuickHash>;
pub type QuickHash = BuildHasherDefault<QuickHasher>;

/// Multiplies each word in by 2⁶⁴ over the golden ratio (Knuth, *The Art of Computer Programming*, §6.4).
#[derive(Default)]
pub struct QuickHasher(u64);

impl Hasher for QuickHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.write_u64(u64::from_ne_bytes(*word)));
        rest.iter().for_each(|byte| self.write_u64((*byte).into()));
    }

    /// A product mixes best into its high bits, and a table reads the low ones.
    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
