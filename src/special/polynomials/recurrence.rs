//! The recurrences in the degree, and their two drivers.
//!
//! The three-term recurrences carry two neighbouring polynomials. Beside an end of the interval those are nearly equal, and
//! each rounding grows n-fold. These carry a polynomial and its derivative, in which a rounding stays the size that it was,
//! as in Reinsch's form. Unlike that form they also keep the parity, so an odd polynomial keeps its digits beside 0.

use crate::{
    formula::{Condition, Real, Reals, precision, repeat, when},
    special::Wide,
};
use std::ops::{Add, Mul, Sub};

/// A recurrence is a loop, and every loop has a bound.
pub const MAX_DEGREE: u32 = 10_000;
/// Up to this degree, plain floats lose only a few ε.
pub const LOW_DEGREE: u32 = 20;
/// The low degrees are unrolled in runs of this many, which lower ones skip.
const RUN: u32 = 5;

/// Plain floats, or pairs of them.
pub trait Arithmetic:
    Copy + From<Real> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Mul<Real, Output = Self>
{
    /// A true division, so that a quotient that a float holds is exact.
    fn over(self, divisor: Real) -> Self;
}

impl Arithmetic for Real {
    fn over(self, divisor: Real) -> Self {
        self / divisor
    }
}

impl Arithmetic for Wide {
    fn over(self, divisor: Real) -> Self {
        Wide::over(self, divisor)
    }
}

/// A family at one point. Its state is the polynomial p and its derivative q. Each starts from p = 1.
#[derive(Clone, Copy)]
pub enum Recurrence<T> {
    /// Here q is no derivative: each step multiplies q + p √(x² − 1) by x + √(x² − 1). The kinds differ in their `first` state.
    Chebyshev {
        x: T,
        square_less_one: T,
        first: [T; 2],
    },
    /// Legendre's polynomials are those with 2λ = 1.
    Gegenbauer {
        x: T,
        square_less_one: T,
        twice_lambda: Real,
    },
    /// The polynomials that begin with (`lead` · x)ⁿ.
    Hermite {
        lead: f64,
        lead_times_x: T,
    },
    Laguerre {
        x: T,
    },
}

impl<T: Arithmetic> Recurrence<T> {
    /// The state at degree 1. A step from degree 0 would multiply an infinite x by 0.
    fn first(self) -> [T; 2] {
        let number = |value: f64| T::from(value.into());
        match self {
            Self::Chebyshev { first, .. } => first,
            Self::Gegenbauer { x, twice_lambda, .. } => [x * twice_lambda, twice_lambda.into()],
            Self::Hermite { lead, lead_times_x } => [lead_times_x, number(lead)],
            Self::Laguerre { x } => [number(1.0) - x, number(-1.0)],
        }
    }

    /// From degree k to k + 1.
    fn step(self, k: Real, [p, q]: [T; 2]) -> [T; 2] {
        match self {
            Self::Chebyshev { x, square_less_one, .. } => [x * p + q, x * q + square_less_one * p],
            Self::Gegenbauer { x, square_less_one, twice_lambda } => {
                let raised = p * (k + twice_lambda);
                [(x * raised + square_less_one * q).over(k + 1.0), x * q + raised]
            }
            Self::Hermite { lead, lead_times_x } => [lead_times_x * p - q, p * (lead * (k + 1.0))],
            Self::Laguerre { x } => [p + (x * (q - p)).over(k + 1.0), q - p],
        }
    }
}

/// Whether [`Recurrence::unrolled`] serves. Nothing in it may overflow for an x within `reach` of 0.
pub fn is_low(n: Real, x: Real, reach: f64) -> Condition {
    n.equal(n.floor().abs()) & n.less_equal(LOW_DEGREE) & x.abs().less_equal(reach)
}

/// Applies `step` for each k from 1 to below `end`, but for the runs that begin at `count` or later.
pub fn in_runs<R: Reals + Copy>(count: Real, end: u32, first: R, step: impl Fn(R, u32) -> R) -> R {
    let run = |state, start: u32| (start.max(1)..end.min(start + RUN)).fold(state, &step);
    let later = |state, start| when(count.greater(start), || run(state, start), state);
    (RUN..end).step_by(RUN as usize).fold(run(first, 0), later)
}

impl Recurrence<Real> {
    /// The state at a degree from 0 to `greatest`, with no loop.
    pub fn unrolled(self, n: Real, greatest: u32) -> [Real; 2] {
        let [p, q] = self.first();
        let first = [p, q, n.greater(0.0).select(p, 1.0), n.greater(0.0).select(q, 0.0)];
        let [.., value, slope] = in_runs(n, greatest, first, |[p, q, value, slope], k| {
            let ([p, q], is_wanted) = (self.step(k.into(), [p, q]), n.greater(k));
            [p, q, is_wanted.select(p, value), is_wanted.select(q, slope)]
        });
        [value, slope]
    }
}

/// The bound for a loop of `count` rounds. A fixed degree leaves the rest of a formula's iterations to its other terms.
pub fn most_rounds(count: Real) -> u32 {
    count.known().map_or(MAX_DEGREE, |count| (count as u32).clamp(1, MAX_DEGREE))
}

impl Recurrence<Wide> {
    /// The state at a degree from 0 to [`MAX_DEGREE`], and the power of two that it must be multiplied by.
    ///
    /// No error grows, so the low parts stay below about nε, and need not be normalized. If |x| is past every zero by so far
    /// that the scaling falls behind, a part may be infinite or NaN, but only where its true value overflows.
    pub fn compensated(self, n: Real) -> ([Wide; 2], Real) {
        // A state that has been scaled stays above 2 to this power. So p does not underflow where it is only x·q.
        let shift = precision().pick(30, 250);
        let parts = |[p, q]: [Wide; 2], power: Real, k: Real| [p.high, p.low(), q.high, q.low(), power, k];
        let [p, q] = self.first();
        let first = [(p, 1.0), (q, 0.0)].map(|(part, before)| Wide::select(n.greater(0.0), part, before));
        let first = parts(first, 0.0.into(), 1.0.into());
        let step = |[p, p_low, q, q_low, power, k]: [Real; 6]| {
            let is_large = (p.abs() + q.abs()).greater(2f64.powi(2 * shift));
            let factor = is_large.select(2f64.powi(-shift), 1.0);
            let state = [Wide::new(p, p_low), Wide::new(q, q_low)].map(|part| part.scaled(factor));
            (parts(self.step(k, state), power + is_large.select(shift, 0.0), k + 1.0), (k + 1.0).less(n))
        };
        let [p, p_low, q, q_low, power, _] =
            when(n.greater(1.0), || repeat(most_rounds(n), first, step), first);
        ([Wide::new(p, p_low), Wide::new(q, q_low)].map(Wide::normalized), power)
    }
}
