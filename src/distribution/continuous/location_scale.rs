//! The formulas of a family whose members are loc + scale · Z, for one standard variable Z.

use super::sides::{folded, folded_from};
use crate::{
    formula::{Condition, Real, precision, when},
    random::{self, Drawn, Stream, Unrounded},
    special::{Tail, Wide},
};

/// Where a value stands in the standard distribution.
#[derive(Clone, Copy)]
pub struct Score {
    /// (x − loc)/scale. A light tail magnifies its rounding, so it has twice the precision.
    pub z: Wide,
    /// x − loc and the scale, for where their quotient overflows or underflows.
    pub gap: Real,
    pub scale: Real,
}

impl Score {
    fn of<const N: usize>(x: Real, parameters: [Real; N]) -> Self {
        let gap = if N == 1 { x.into() } else { Wide::from(x) - parameters[0] };
        Self { z: gap.over(parameters[N - 1]), gap: gap.high, scale: parameters[N - 1] }
    }

    /// Whether the value is above the location, and |z| with the slope of that side, even at 0.
    pub fn side(self) -> (Condition, Wide) {
        let upper = self.gap.greater(0.0);
        (upper, self.z.scaled(upper.select(1.0, -1.0)))
    }
}

/// The parameters are a location and a scale, or else a scale alone, and then Z is at least 0.
/// The constants and the required functions describe Z, whose mode is 0.
pub trait LocationScale<const N: usize>: Copy {
    const ENTROPY: f64;
    const MEAN: f64;
    const VARIANCE: f64;
    /// The logarithm of the integral of exp(`kernel`).
    const LN_NORMALIZER: f64;

    /// The log density, but for a constant.
    fn kernel(score: Score) -> Wide;

    fn standard_tail(score: Score, tail: Tail) -> Real;

    fn quantile(u: random::UniformDraw) -> Real;

    fn log_prob(self, x: Real, parameters: [Real; N]) -> Real {
        let inside = log_density::<Self, N>(Score::of(x, parameters), parameters[N - 1]);
        if N == 1 { x.less(0.0).select(f64::NEG_INFINITY, inside) } else { inside }
    }

    fn draw(self, stream: Stream, parameters: [Real; N]) -> Drawn {
        let z = Self::quantile(stream.uniform());
        let score = Score { z: z.into(), gap: z, scale: 1.0.into() };
        let (x, scale) = (placed(z, parameters), parameters[N - 1]);
        let loc = if N == 1 { 0.0.into() } else { parameters[0] };
        Unrounded::sum(loc, scale * z).beside(x.clamp_finite_about(loc), log_density::<Self, N>(score, scale))
    }

    fn entropy(self, parameters: [Real; N]) -> Real {
        parameters[N - 1].ln() + Self::ENTROPY
    }

    fn mean(self, parameters: [Real; N]) -> Real {
        placed(Self::MEAN.into(), parameters)
    }

    fn variance(self, parameters: [Real; N]) -> Real {
        Self::VARIANCE * parameters[N - 1] * parameters[N - 1]
    }

    fn stddev(self, parameters: [Real; N]) -> Real {
        Self::VARIANCE.sqrt() * parameters[N - 1]
    }

    fn mode(self, parameters: [Real; N]) -> Real {
        placed(0.0.into(), parameters)
    }

    fn tail(self, x: Real, parameters: [Real; N], tail: Tail) -> Real {
        let inside = Self::standard_tail(Score::of(x, parameters), tail);
        if N == 1 { x.less(0.0).select(tail.certain(false), inside) } else { inside }
    }

    fn icdf(self, p: Real, parameters: [Real; N]) -> Real {
        quantile::<Self, N>(folded(p), parameters)
    }

    fn isf(self, p: Real, parameters: [Real; N]) -> Real {
        quantile::<Self, N>(folded_from(p, true), parameters)
    }
}

fn quantile<F: LocationScale<N>, const N: usize>(u: random::UniformDraw, parameters: [Real; N]) -> Real {
    let z = F::quantile(u);
    // Only a tail that falls as 1/z gets so far. Its slope, about z², would overflow before it met a small scale.
    let is_far = z.abs().greater(precision().pick(1e18, 1e150)) & z.is_finite();
    let far = || placed(z.detach(), parameters).with_partial(u.tail, |tail| -(parameters[N - 1] * z) / tail);
    when(is_far, far, placed(z, parameters))
}

fn placed<const N: usize>(z: Real, parameters: [Real; N]) -> Real {
    if N == 1 { parameters[0] * z } else { parameters[0] + parameters[1] * z }
}

/// The constant comes last, after the two terms that may be large have cancelled.
fn log_density<F: LocationScale<N>, const N: usize>(score: Score, scale: Real) -> Real {
    let kernel = F::kernel(score);
    Wide::new(kernel.high - scale.ln(), kernel.low()).value() - F::LN_NORMALIZER
}
