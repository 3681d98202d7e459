//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

pub const ROUNDS: usize = 10;
const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Arithmetic on 32-bit words: on the host, in a SIMD register or in a kernel.
pub trait Words: Copy {
    type Word: Copy;

    fn xor(self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn plus(self, a: Self::Word, b: u32) -> Self::Word;
    /// The high and the low half of the product.
    fn times(self, a: Self::Word, b: u32) -> (Self::Word, Self::Word);
}

#[derive(Clone, Copy)]
pub struct Host;

impl Words for Host {
    type Word = u32;

    fn xor(self, a: u32, b: u32) -> u32 {
        a ^ b
    }

    fn plus(self, a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    fn times(self, a: u32, b: u32) -> (u32, u32) {
        let product = u64::from(a) * u64::from(b);
        ((product >> 32) as u32, product as u32)
    }
}

/// Four random words, from the four words of a counter and the two of a key.
#[inline(always)]
pub fn philox<W: Words>(w: W, [a, b, c, d, first, second]: [W::Word; 6]) -> [W::Word; 4] {
    let (mut words, mut key) = ([a, b, c, d], [first, second]);
    for _ in 0..ROUNDS {
        (words, key) = (round(w, words, key), next_key(w, key));
    }
    words
}

#[inline(always)]
pub fn round<W: Words>(w: W, [a, b, c, d]: [W::Word; 4], [first, second]: [W::Word; 2]) -> [W::Word; 4] {
    let ((a_high, a_low), (c_high, c_low)) = (w.times(a, MULTIPLIERS[0]), w.times(c, MULTIPLIERS[1]));
    [w.xor(c_high, w.xor(b, first)), c_low, w.xor(a_high, w.xor(d, second)), a_low]
}

#[inline(always)]
pub fn next_key<W: Words>(w: W, [first, second]: [W::Word; 2]) -> [W::Word; 2] {
    [w.plus(first, KEY_STEPS[0]), w.plus(second, KEY_STEPS[1])]
}
