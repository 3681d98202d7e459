use super::quantile::{Counted, least_count, least_count_above};
use crate::{
    distribution::family::family,
    formula::{Domain, Real, epsilon},
    random::Stream,
    special::{Tail, Wide},
};

family! {
    /// Each of the n whole numbers from `low` to `high`, both included, with mass 1/n.
    ///
    /// The ends and the values are floats, or integers of any size. Any other value has `log_prob` −∞. Draws are floats,
    /// so from 2²⁴ on they need `f64` to reach every number. Nothing is differentiable, and `mode` gives `high`.
    ///
    /// A probability that is a rounded multiple of 1/n counts as that multiple, so `icdf` undoes `cdf`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let digit = DiscreteUniform::new(0, 9);
    /// assert_eq!([digit.low(), digit.high(), digit.mean()].map(Tensor::into_scalar::<f32>), [0.0, 9.0, 4.5]);
    /// assert_eq!(digit.cdf(2).into_scalar::<f32>(), 0.3);
    /// assert_eq!(digit.icdf(digit.cdf(2)).into_scalar::<f32>(), 2.0);
    /// // `f32` holds neither end.
    /// assert_eq!(DiscreteUniform::new(1_000_000_001, 1_000_000_004).sf(1_000_000_001).into_scalar::<f32>(), 0.75);
    /// ```
    #[doc(alias = "randint", alias = "discrete_range")]
    pub struct DiscreteUniform(DiscreteUniformFormulas): Entropy, Moments, Mode, Cdf;
    /// With whole numbers `low` ≤ `high`.
    pub fn new(
        /// The least value.
        low: Whole,
        /// The greatest value. SciPy's `randint` takes 1 more.
        high: Whole,
    );
    support = |[low, high]| Support::Integers(low, high);
    ordered = low <= high;
    icdf = least_count;
    isf = least_count_above;
}

/// `high` − `low`. It is NaN for integers out of order, which may have rounded to one float.
fn width([low, high]: [Real; 2]) -> Wide {
    let width = high.detach().exactly().minus(low.detach());
    Wide::new(width.high.nan_unless(Domain::NonNegative.holds(width.high)), width.low())
}

fn size(ends: [Real; 2]) -> Wide {
    (width(ends) + 1.0).normalized()
}

/// The greatest whole number that is at most x, and what is left.
pub(super) fn whole_part(x: Wide) -> (Wide, Real) {
    let rest = (x.high - x.high.floor()) + x.low();
    ((Wide::from(x.high.floor()) + rest.floor()).normalized(), rest - rest.floor())
}

/// A draw as the nearest float between the ends.
pub(super) fn rounded_within(draw: Wide, [low, high]: [Wide; 2]) -> Real {
    let inwards = |end: Wide, sign: f64| {
        // Just over half of the gap between floats, so that the sum rounds to the next one.
        (end.low() * sign)
            .greater(0.0)
            .select(end.high + end.high.abs() * (0.51 * sign * epsilon()), end.high)
    };
    draw.value().clamp_at_least(inwards(low, 1.0)).clamp_at_most(inwards(high, -1.0)).clamp_finite()
}

impl DiscreteUniformFormulas {
    fn log_prob(self, x: Real, ends @ [low, high]: [Real; 2]) -> Real {
        let is_inside = x.difference(low).greater_equal(0.0) & high.difference(x).greater_equal(0.0);
        let ln_mass = 0.0 - self.entropy(ends);
        (ln_mass.is_nan() | (Domain::Whole.holds(x) & is_inside)).select(ln_mass, f64::NEG_INFINITY)
    }

    /// The uniform number has twice a float's digits, since with fewer some values would get more of them than others.
    fn draw(self, stream: Stream, ends: [Real; 2]) -> Real {
        let pieces =
            stream.words().into_iter().zip(1..).map(|(word, i)| (word >> 8).to_real() * 0.5f64.powi(24 * i));
        let u = pieces.fold(Wide::from(0.0), |sum, piece| sum + piece).normalized();
        let [low, high] = ends.map(|end| end.detach().exactly().wide());
        rounded_within(low + whole_part((size(ends) * u).normalized()).0, [low, high])
    }

    fn entropy(self, ends: [Real; 2]) -> Real {
        size(ends).high.ln()
    }

    fn mean(self, ends @ [low, _]: [Real; 2]) -> Real {
        (width(ends).scaled(0.5) + low.detach().exactly().wide()).value()
    }

    fn variance(self, ends: [Real; 2]) -> Real {
        width(ends).high * ((width(ends).high + 2.0) / 12.0)
    }

    fn stddev(self, ends: [Real; 2]) -> Real {
        width(ends).high.sqrt() * ((width(ends).high + 2.0) / 12.0).sqrt()
    }

    fn mode(self, [_, high]: [Real; 2]) -> Real {
        high.detach()
    }

    fn tail(self, x: Real, ends: [Real; 2], tail: Tail) -> Real {
        let ([low, high], k, size) = (ends.map(Real::detach), x.detach().exactly().floor(), size(ends).high);
        let [below, above] =
            [k.minus(low) + 1.0, high.exactly().minus(k)].map(|n| n.value().max(0.0).min(size));
        let (own, other) =
            if tail.upper { (above / size, below / size) } else { (below / size, above / size) };
        if tail.log { own.less(other).select(own.ln(), (0.0 - other).ln_1p()) } else { own }
    }
}

impl Counted<2> for DiscreteUniformFormulas {
    fn guess(self, probability: Real, upper: bool, ends: [Real; 2]) -> Real {
        self.quantile(probability, upper, epsilon().into(), ends)
    }

    fn least(self, [low, _]: [Real; 2]) -> Real {
        low
    }

    fn greatest(self, [_, high]: [Real; 2]) -> Real {
        high
    }

    fn quantile(self, probability: Real, upper: bool, resolution: Real, ends: [Real; 2]) -> Real {
        let (size, [low, high]) = (size(ends), ends.map(|end| end.detach().exactly().wide()));
        let position = (size * probability.detach()).normalized();
        let nearest = position.high.round();
        // Unless rounding blurs one step into the next.
        let is_step = (size.high * resolution).less(0.25)
            & (position - nearest).value().abs().less(0.5 * resolution * nearest);
        let position = Wide::select(is_step, nearest, position);
        let count = if upper { high - whole_part(position).0 } else { low - whole_part(-position).0 - 1.0 };
        count.value().max(low.high).min(high.high)
    }
}
