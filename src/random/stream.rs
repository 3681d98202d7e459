//! One element's random numbers, inside a formula.

use crate::formula::{Condition, Real, Word};

#[derive(Clone, Copy)]
pub struct Stream {
    key: [Word; 2],
    /// Counter words that tell apart the uses that one element makes of the stream.
    attempt: Word,
    purpose: u32,
}

/// A uniform number u in (0, 1), as its distance from the nearer end. A float is coarse beside 1;
/// in this form both ends are resolved down to 2⁻⁶³.
#[derive(Clone, Copy)]
pub struct UniformDraw {
    /// min(u, 1 − u), which is never 0.
    pub tail: Real,
    /// Whether u > 1/2.
    pub upper: Condition,
}

impl Stream {
    /// That of the element in hand, under the key of the formula's call.
    pub fn current() -> Self {
        Self { key: Word::key(), attempt: 0.into(), purpose: 0 }
    }

    /// The stream for one round of a rejection loop.
    pub fn attempt(self, round: Real) -> Self {
        Self { attempt: Word::from_real(round), ..self }
    }

    /// An independent stream.
    pub fn next(self) -> Self {
        Self { purpose: self.purpose + 1, ..self }
    }

    /// Two independent numbers. Asking again gives the same two.
    pub fn uniforms(self) -> [UniformDraw; 2] {
        let words = Word::philox([Word::index(), self.attempt, self.purpose.into(), 0.into()], self.key);
        [0, 2].map(|i| {
            let [coarse, fine] = [words[i], words[i + 1]].map(|word| (word >> 1).to_real());
            UniformDraw {
                tail: (coarse + (fine + 0.5) * 0.5f64.powi(31)) * 0.5f64.powi(32),
                upper: (words[i] & 1).to_real().greater(0.0),
            }
        })
    }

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
