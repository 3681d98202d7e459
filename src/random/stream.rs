//! One element's random numbers, inside a formula.

use crate::formula::{Condition, Real, Word};

/// One element's random numbers, inside a formula. They depend on the call's [`Key`](super::Key) and on the element's position.
///
/// A stream is a fixed list, so asking twice gives the same numbers. [`split`](Self::split) it for independent ones.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Key, formula::{Call, Real, repeat}, random::Stream};
///
/// /// A point of the unit disc, by rejection from a square.
/// fn in_disc(stream: Stream) -> [Real; 2] {
///     let [x, y, _] = repeat(40, [0.0; 3].map(Real::from), |[_, _, round]| {
///         let [x, y] = stream.attempt(round).uniforms().map(|u| 2.0 * u.value() - 1.0);
///         ([x, y, round + 1.0], (x * x + y * y).greater(1.0))
///     });
///     [x, y]
/// }
///
/// let call = Call::new("disc").input("shape", Tensor::<1>::zeros([10_000], &Device::flex())).key(Key::new(0));
/// let [square, product, shared] = call.along([0]).map(|[_]| {
///     let [first, second] = Stream::current().split();
///     let [x, y] = in_disc(first);
///     [x * x + y * y, x * second.uniform().value(), second.of_row().uniform().value()]
/// });
/// assert!((square.mean().into_scalar::<f32>() - 0.5).abs() < 0.01);
/// assert!(product.mean().into_scalar::<f32>().abs() < 0.01);
/// assert_eq!(shared.clone().min().into_data(), shared.max().into_data());
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Stream {
    key: [Word; 2],
    /// The number of its element, or of its row.
    index: Word,
    /// The rounds of the rejection loops that it is in, innermost first.
    rounds: [Option<Real>; 2],
    /// Tells apart the uses that one sampler makes of it.
    purpose: u32,
    /// 0, or a 1 and then a hexadecimal digit for each split. So it is never a word that a key keeps for itself.
    path: u32,
}

/// A uniform number u in (0, 1), as its distance from the nearer end. A float is coarse beside 1;
/// in this form both ends are resolved down to 2⁻⁶³.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::{Key, formula::Call, random::Stream};
/// let call = Call::new("means").input("shape", Tensor::<1>::zeros([10_000], &Device::flex())).key(Key::new(0));
/// let draws = call.map(|[_]| {
///     let u = Stream::current().uniform();
///     [u.value(), u.normal(), u.exponential()]
/// });
/// for (draws, mean) in draws.into_iter().zip([0.5, 0.0, 1.0]) {
///     assert!((draws.mean().into_scalar::<f32>() - mean).abs() < 0.03);
/// }
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct UniformDraw {
    /// min(u, 1 − u), which is never 0.
    pub tail: Real,
    /// Whether u > 1/2.
    pub upper: Condition,
}

impl Stream {
    /// That of the element in hand, under the [key](crate::formula::Call::key) of the formula's call.
    pub fn current() -> Self {
        Self { key: Word::key(), index: Word::index(), rounds: [None; 2], purpose: 0, path: 0 }
    }

    /// An independent stream that all the elements of a [`row`](crate::formula::row) share, as for the one scale of a
    /// vector's draw. Split a stream before this, or after.
    pub fn of_row(self) -> Self {
        Self { index: Word::row(), purpose: self.purpose | 1 << 31, ..self }
    }

    /// Up to 16 streams that are independent of each other and of this one.
    ///
    /// # Panics
    /// If it is the eighth split in a row.
    #[track_caller]
    pub fn split<const N: usize>(self) -> [Self; N] {
        const { assert!(N <= 16, "a stream splits into at most 16: split those in turn") };
        assert!(self.path < 1 << 28, "Stream::split: a stream can be split 7 times in a row");
        std::array::from_fn(|i| Self { path: self.path.max(1) << 4 | i as u32, ..self })
    }

    /// The stream for one round of a rejection loop, counted from 0. The rounds use this stream up, so draw nothing else
    /// from it.
    ///
    /// # Panics
    /// In a third loop inside two others. Many families draw by a loop of their own, which counts.
    #[track_caller]
    pub fn attempt(self, round: Real) -> Self {
        assert!(self.rounds[1].is_none(), "Stream::attempt: rejection loops can be nested two deep");
        Self { rounds: [Some(round), self.rounds[0]], ..self }
    }

    /// The stream for a sampler's next use.
    pub(crate) fn next(self) -> Self {
        Self { purpose: self.purpose + 1, ..self }
    }

    /// The bits that [`uniforms`](Self::uniforms) are made of.
    pub(crate) fn words(self) -> [Word; 4] {
        let round = self.rounds[0].map_or(0.into(), Word::from_real);
        let purpose = self.rounds[1]
            .map_or(self.purpose.into(), |outer| (Word::from_real(outer) + 1) * 256 + self.purpose);
        Word::philox([self.index, round, purpose, self.path.into()], self.key)
    }

    /// Two independent numbers.
    pub fn uniforms(self) -> [UniformDraw; 2] {
        let words = self.words();
        [0, 2].map(|i| {
            let [coarse, fine] = [words[i], words[i + 1]].map(|word| (word >> 1).to_real());
            UniformDraw {
                tail: (coarse + (fine + 0.5) * 0.5f64.powi(31)) * 0.5f64.powi(32),
                upper: (words[i] & 1).to_real().greater(0.0),
            }
        })
    }

    /// The first of [`uniforms`](Self::uniforms).
    pub fn uniform(self) -> UniformDraw {
        self.uniforms()[0]
    }
}

impl UniformDraw {
    /// u itself, where its last digits near 1 do not matter.
    pub fn value(self) -> Real {
        self.upper.select(1.0 - self.tail, self.tail)
    }

    /// The standard normal quantile of u.
    pub fn normal(self) -> Real {
        let size = self.tail.normal_upper_quantile();
        self.upper.select(size, -size)
    }

    /// The standard exponential quantile of u.
    pub fn exponential(self) -> Real {
        -self.upper.select(self.tail.ln(), (-self.tail).ln_1p())
    }
}
