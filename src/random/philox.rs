//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

use crate::formula::Word;
use std::ops::BitXor;

const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// A 32-bit integer, on the host or in a formula.
pub trait Bits: Copy + BitXor<Output = Self> {
    fn plus(self, other: u32) -> Self;
    /// The high and the low half of the product.
    fn times(self, other: u32) -> (Self, Self);
}

impl Bits for u32 {
    fn plus(self, other: u32) -> Self {
        self.wrapping_add(other)
    }

    fn times(self, other: u32) -> (Self, Self) {
        let product = u64::from(self) * u64::from(other);
        ((product >> 32) as u32, product as u32)
    }
}

impl Bits for Word {
    fn plus(self, other: u32) -> Self {
        self + other
    }

    fn times(self, other: u32) -> (Self, Self) {
        (self.mul_high(other), self * other)
    }
}

pub fn philox<B: Bits>(counter: [B; 4], key: [B; 2]) -> [B; 4] {
    (0..10u32).fold(counter, |[a, b, c, d], round| {
        let [first, second] = [0, 1].map(|i| key[i].plus(KEY_STEPS[i].wrapping_mul(round)));
        let ((a_high, a_low), (c_high, c_low)) = (a.times(MULTIPLIERS[0]), c.times(MULTIPLIERS[1]));
        [c_high ^ b ^ first, c_low, a_high ^ d ^ second, a_low]
    })
}
