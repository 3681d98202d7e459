use super::sides::{Smaller, folded, folded_from};
use crate::{
    distribution::family::family,
    formula::Real,
    random::{self, Drawn, Stream, Unrounded},
    special::{Tail, WithLog},
};

family! {
    /// The uniform distribution, with density 1/(`high` − `low`) from `low` to `high`.
    ///
    /// Both ends are in the support, as in SciPy, and a draw may round to either; torch leaves out
    /// `high`. No point is the mode, so there is no `mode`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let uniform = Uniform::new(1.0, 5.0);
    /// assert_eq!([uniform.low(), uniform.high()].map(Tensor::into_scalar::<f32>), [1.0, 5.0]);
    /// assert_eq!(uniform.cdf(2.0).into_scalar::<f32>(), 0.25);
    /// ```
    pub struct Uniform(UniformFormulas): Reparameterized, Entropy, Moments, Cdf;
    /// With finite ends, and `low` < `high`.
    pub fn new(
        /// The least value.
        low: Finite,
        /// The greatest value.
        high: Finite,
    );
    support = |[low, high]| Support::Interval(low, high);
    ordered = low < high;
    bounded = true;
}

/// The width is `length`/`shrink`, where `shrink` is 1 unless the width overflows.
struct Width {
    length: Real,
    shrink: Real,
}

impl Width {
    fn of([low, high]: [Real; 2]) -> Self {
        let shrink = (high - low).is_finite().select(1.0, 0.5);
        Self { length: shrink.less(1.0).select(high * shrink - low * shrink, high.difference(low)), shrink }
    }

    fn times(&self, share: impl Into<Real>) -> Real {
        self.length * (share.into() / self.shrink)
    }
}

/// Measured from the nearer end, so that an end at 0 is finely resolved.
fn quantile(u: random::UniformDraw, ends @ [low, high]: [Real; 2]) -> Real {
    let step = Width::of(ends).times(u.tail);
    u.upper.select(high - step, low + step)
}

impl UniformFormulas {
    fn log_prob(self, x: Real, ends @ [low, high]: [Real; 2]) -> Real {
        (x.difference(low).less(0.0) | high.difference(x).less(0.0))
            .select(f64::NEG_INFINITY, -self.entropy(ends))
    }

    fn draw(self, stream: Stream, ends @ [low, high]: [Real; 2]) -> Drawn {
        let u = stream.uniform();
        let step = Width::of(ends).times(u.tail);
        Unrounded::sum(u.upper.select(high, low), u.upper.select(-step, step))
            .beside(quantile(u, ends).clamp_at_least(low).clamp_at_most(high), -self.entropy(ends))
    }

    fn entropy(self, ends: [Real; 2]) -> Real {
        let Width { length, shrink } = Width::of(ends);
        length.ln() + shrink.less(1.0).select(std::f64::consts::LN_2, 0.0)
    }

    fn mean(self, [low, high]: [Real; 2]) -> Real {
        0.5 * low + 0.5 * high
    }

    fn variance(self, ends: [Real; 2]) -> Real {
        self.stddev(ends).powi(2)
    }

    fn stddev(self, ends: [Real; 2]) -> Real {
        Width::of(ends).times(12f64.sqrt().recip())
    }

    fn tail(self, x: Real, ends @ [low, high]: [Real; 2], tail: Tail) -> Real {
        let Width { length, shrink } = Width::of(ends);
        let (above, below) = (x.difference(low), high.difference(x));
        let upper = above.greater(below);
        let part = upper.select(below, above) * shrink;
        let ln = (part.ln() - length.ln()).with_value(WithLog::exact(part).ln_over(length));
        let inside = Smaller { upper, probability: part / length, ln }.tail(tail);
        above.less(0.0).select(tail.certain(false), below.less(0.0).select(tail.certain(true), inside))
    }

    fn icdf(self, p: Real, ends: [Real; 2]) -> Real {
        quantile(folded(p), ends)
    }

    fn isf(self, p: Real, ends: [Real; 2]) -> Real {
        quantile(folded_from(p, true), ends)
    }
}
