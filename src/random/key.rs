//! Keys, and how one reaches a formula.

use crate::{
    backend::{self, portable},
    formula::{Call, KEY_PIECES},
    program::philox::{Host, philox},
};
use burn::{
    prelude::*,
    tensor::{DType, Distribution},
};

/// The last word of the generator's counter, which keeps its uses apart. Draws take 0.
const SPLIT: u32 = 1;
const FOLD_IN: u32 = 2;
const SHUFFLE: u32 = 3;

/// The source of one reproducible draw.
///
/// The same key and shape give the same draws, to rounding, on every device and in every dtype.
/// So use a key once, and make more with [`split`](Self::split) or [`fold_in`](Self::fold_in). It is
/// not `Copy`, so that a second use is a visible `clone`.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let normal = Normal::new(0.0, 1.0).to_device(&Device::flex());
/// let draw = |key| normal.sample_with(key, [3]).into_data();
/// let [left, right] = Key::new(7).split();
/// assert_eq!(draw(left.clone()), draw(left.clone()));
/// assert_ne!(draw(left), draw(right.clone()));
/// assert_ne!(draw(right.fold_in(0)), draw(right.fold_in(1)));
/// ```
#[derive(Clone, Debug)]
pub struct Key {
    host: u64,
    /// Pieces that are added to those of `host`, and that the host never waits to see.
    device: Option<Tensor<1, Int>>,
}

impl Key {
    /// The key for this seed. Different seeds give independent draws.
    pub fn new(seed: u64) -> Self {
        Self { host: seed, device: None }
    }

    /// The next key of the stream that `Device::seed` sets. It does not wait for a GPU.
    ///
    /// Called inside a graph that `burn::tensor::capture` records, it gives a new key at each replay.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::prelude::*;
    ///
    /// let device = Device::flex();
    /// let draw = || {
    ///     device.seed(3);
    ///     Normal::new(0.0, 1.0).to_device(&device).sample_with(Key::random(&device), [4]).into_data()
    /// };
    /// assert_eq!(draw(), draw());
    /// ```
    #[track_caller]
    pub fn random(device: &Device) -> Self {
        portable::refuse_capture(device);
        let plain = device.clone().without_autodiff();
        let pieces =
            Tensor::<1, Int>::random([KEY_PIECES], Distribution::Uniform(0.0, 65536.0), (&plain, DType::I32));
        if portable::is_asynchronous(device) {
            let pieces = Tensor::from_dispatch(backend::fresh_on_replay(pieces.into_dispatch()));
            return Self { host: 0, device: Some(pieces) };
        }
        Self::new(joined(&pieces))
    }

    /// `N` keys that are independent of each other and of this one.
    pub fn split<const N: usize>(self) -> [Key; N] {
        std::array::from_fn(|position| self.derive(SPLIT, position as u64))
    }

    /// An independent key for each value of `data`, such as a step or a worker's number.
    #[must_use]
    pub fn fold_in(&self, data: u64) -> Key {
        self.derive(FOLD_IN, data)
    }

    fn derive(&self, purpose: u32, data: u64) -> Self {
        let words = |value: u64| [value as u32, (value >> 32) as u32];
        let ([data_low, data_high], [key_low, key_high]) = (words(data), words(self.host));
        let [low, high, ..] = philox(Host, [data_low, data_high, 0, purpose, key_low, key_high]);
        Self { host: u64::from(high) << 32 | u64::from(low), device: self.device.clone() }
    }

    /// A key with no part on a device. It waits for the device, if this one has such a part.
    pub(crate) fn on_host(&self) -> Self {
        let Some(pieces) = &self.device else { return self.clone() };
        Self::new(self.host).fold_in(joined(pieces))
    }

    /// The numbers below `length` in a random order, by the Fisher–Yates shuffle.
    pub(crate) fn permutation(&self, length: u32) -> Vec<u32> {
        let (key, mut order) = (self.on_host(), Vec::from_iter(0..length));
        for last in 1..order.len() {
            let bits = key.derive(SHUFFLE, last as u64).host;
            order.swap(last, ((u128::from(bits) * (last as u128 + 1)) >> 64) as usize);
        }
        order
    }

    /// Random words for the host's own use. This waits for the device, if part of the key is there.
    #[cfg(feature = "autodiff")]
    pub(crate) fn words(self) -> impl Iterator<Item = u64> {
        let key = self.on_host();
        (0..).map(move |position| key.fold_in(position).host)
    }
}

impl<const D: usize> Call<D> {
    /// Gives each element random numbers of its own, which the formula reads from [`Stream::current`](super::Stream::current).
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{Key, formula::Call, random::Stream};
    ///
    /// let x = Tensor::<1>::zeros([3], &Device::flex());
    /// let jitter = |key| Call::new("jitter").input("x", &x).key(key).map(|[x]| x + Stream::current().uniform().normal());
    /// assert_eq!(jitter(Key::new(7)).into_data(), jitter(Key::new(7)).into_data());
    /// assert_ne!(jitter(Key::new(7)).into_data(), jitter(Key::new(8)).into_data());
    /// ```
    pub fn key(self, key: Key) -> Self {
        self.with_key(key.host, key.device.map(Tensor::into_dispatch))
    }
}

/// The seed that these pieces make. It waits for their device.
fn joined(pieces: &Tensor<1, Int>) -> u64 {
    pieces.to_data().iter::<u64>().fold(0, |seed, piece| seed << 16 | piece)
}
