use super::{
    pareto_score::{ParetoScore, before_end, end, from_power, unrounded},
    power_moments,
    sides::{Hazard, may_cancel, wide_exp},
};
use crate::{
    distribution::{Query, Support, family::family},
    formula::{self, Operand, Real, branch, detached, precision, when},
    random::{Drawn, Stream, UniformDraw, rounding::without_overflow},
    special::{LGAMMA_AT_TWO, Tail, Wide},
};
use std::f64::consts::EULER_GAMMA;

family! {
    /// The generalized extreme value distribution of a maximum. Its distribution function is exp(−t), and its density
    /// t^(1 + ξ) exp(−t)/σ, where t = (1 + ξz)^(−1/ξ) and z = (x − μ)/σ.
    ///
    /// ξ has the sign of [`GeneralizedPareto`](super::GeneralizedPareto)'s, which is the opposite of SciPy's `c`. At
    /// ξ = 0 it is [`Gumbel`](super::Gumbel), and every method and gradient is smooth through that point. The support
    /// begins at μ − σ/ξ for ξ > 0, and ends there for ξ < 0. With ξ in a tensor, `support` is always an interval, with
    /// one or both ends infinite. The mean is ∞ for ξ ≥ 1, and the variance for ξ ≥ 1/2. For ξ ≤ −1 the mode is the
    /// upper end.
    ///
    /// Draws are by inversion, and stay inside the support. A draw's gradient is 0 where it would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let flood = GeneralizedExtremeValue::new(3.0, 2.0, -0.5);
    /// let parameters = [flood.loc(), flood.scale(), flood.concentration()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [3.0, 2.0, -0.5]);
    /// assert_eq!(flood.log_cdf(3.0).into_scalar::<f32>(), -1.0);
    /// assert_eq!(flood.icdf(1.0).into_scalar::<f32>(), 7.0);
    /// ```
    #[doc(alias = "genextreme", alias = "GEV", alias = "Frechet")]
    pub struct GeneralizedExtremeValue(GeneralizedExtremeValueFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0, and a finite `concentration` of either sign.
    pub fn new(
        /// The location, μ, below which lies 1/e of the probability.
        loc: Location,
        /// The scale, σ.
        scale: Positive,
        /// The shape, ξ, which is positive for a heavy upper tail.
        concentration: Finite,
    );
    support = |parameters| support_of(parameters);
}

fn support_of<const D: usize>(parameters: [Operand<D>; 3]) -> Support<D> {
    let ends = |parameters @ [.., shape]: [Real; 3]| {
        let end = end(parameters).high;
        [shape.greater(0.0).select(end, f64::NEG_INFINITY), shape.less(0.0).select(end, f64::INFINITY)]
    };
    let numbers = parameters.each_ref().map(Operand::number);
    let [low, high] = match numbers {
        [_, _, Some(0.0)] => return Support::Real,
        [Some(loc), Some(scale), Some(shape)] => {
            [(); 2].map(|()| Operand::<D>::from(loc - scale / shape).expand(parameters[0].dims()))
        }
        _ => formula::map(ends, parameters).map(Operand::from),
    };
    match numbers[2] {
        Some(shape) if shape > 0.0 => Support::GreaterThan(low),
        Some(_) => Support::LessThan(high),
        None => Support::Interval(low, high),
    }
}

/// (eˣ − 1)/x, for |x| ≤ 1.
fn exprel(x: Real) -> Real {
    x.exp_without(1, 1.0)
}

/// The log density inside the support. −ln t is the hazard of the Pareto distribution with these parameters.
fn log_density(x: Real, [loc, scale, shape]: [Real; 3], place: ParetoScore, t: Wide, value: Real) -> Real {
    let (hazard, power) = (place.hazard.high, 1.0 + shape);
    let inside = value.with_gradient([x, loc, scale, shape], |_, _| {
        let (ratio, slope) = (place.ratio(), place.shape_slope());
        let rise = hazard.abs().less(1.0).select(-hazard * exprel(-hazard), t.high - 1.0);
        // The second form of each cancels beside the upper end for ξ near −1, and the first for large ξ.
        let closes = shape.less(-0.5) & hazard.greater(0.0);
        let pull = closes.select(t.high - power, rise - shape);
        let in_x = pull.equal(0.0).select(0.0, place.over_base(pull));
        let in_scale = closes.select(1.0 + pull.mul_or_zero(ratio), place.over_base(scale) + rise * ratio);
        [
            in_x,
            -in_x,
            -in_scale / scale,
            closes.select(pull.mul_or_zero(slope) - hazard, rise * slope - ratio),
        ]
    });
    (place.is_beyond() | !t.high.is_finite()).select(f64::NEG_INFINITY, inside)
}

/// The value at which t is this. Beside the end it is measured from there, which may be far nearer to 0 than μ is.
fn quantile(t: Wide, parameters @ [_, scale, shape]: [Real; 3]) -> Real {
    let hazard = -t.ln();
    let (x, growth) = (from_power(t, hazard.high, parameters), hazard.mul_or_zero(shape));
    let from_end = detached(|| (end(parameters) + growth.exp_times(scale / shape)).value());
    x.with_value((growth.high.less(-2.0) & from_end.is_finite()).select(from_end, x))
}

/// (ln Γ(2 − x) + (1 − γ) x)/x², for |x| ≤ 1. The moments need Γ(1 − x), whose pole this leaves out.
fn lgamma_rest(x: Real) -> Real {
    x.polynomial(LGAMMA_AT_TWO.of(precision()))
}

/// ln Γ(2 − x)/x, for |x| ≤ 1.
fn lgamma_quotient(x: Real) -> Real {
    (EULER_GAMMA - 1.0) + x * lgamma_rest(x)
}

/// ln Γ(1 − nξ), for ξ < 0. The moments overflow long before the limit on ξ.
fn ln_moment(n: f64, shape: Real) -> Real {
    (1.0 - n * shape.max(-1e4)).lgamma_positive()
}

impl GeneralizedExtremeValueFormulas {
    fn log_prob(self, x: Real, parameters @ [_, scale, shape]: [Real; 3]) -> Real {
        let rough = ParetoScore::rough(x, parameters);
        let usual = || {
            let t = (-rough.hazard.high).exp();
            let value = detached(|| -scale.ln() - (1.0 + shape) * rough.hazard.high - t);
            log_density(x, parameters, rough, t.into(), value)
        };
        // A large t magnifies the rounding of its logarithm.
        let careful = || {
            let place = ParetoScore::new(x, parameters);
            let (t, power) = (wide_exp(-place.hazard, may_cancel), Wide::from(shape) + 1.0);
            let value = detached(|| -(power.mul_or_zero(place.hazard) + Wide::from(scale).ln() + t).value());
            log_density(x, parameters, place, t, value)
        };
        branch(rough.hazard.high.greater(-2.0) & rough.hazard.high.is_finite(), usual, careful)
    }

    fn at_draw(self, query: Query<3>, parameters @ [loc, scale, shape]: [Real; 3]) -> Real {
        let (is_capped, end, unit) = (shape.less(0.0), end(parameters), (scale / shape).abs());
        let (below, above) = (query.x.below(end, unit), query.x.above(end, unit));
        let (is_below, away) = query.x.away_from(loc);
        let ln_rate = shape.abs().ln() - scale.ln();
        let (closing, opening) =
            (is_capped.select(below.ln, above.ln) + ln_rate, (away.ln + ln_rate).softplus());
        let is_open_side = is_capped & is_below | !is_capped & !is_below;
        let growth = is_open_side.select(opening, closing);
        let is_far = growth.less(-1.0) | away.is_extreme() & growth.greater(1.0);
        let hazard = growth / shape;
        // The draw may lie beyond the end by less than that end's rounding.
        let is_beyond = !shape.equal(0.0) & is_capped.select(below.value, above.value).less_equal(0.0);
        query.either(
            is_far & hazard.is_finite(),
            || -scale.ln() - (hazard + growth) - (-hazard).exp(),
            |tail| {
                Hazard { value: (-hazard).exp().into(), ln: -hazard }
                    .tail(Tail { upper: !tail.upper, ..tail })
            },
            || branch(is_beyond, || query.rounded(), || query.centred(&[0])),
        )
    }

    fn draw(self, stream: Stream, parameters @ [loc, scale, shape]: [Real; 3]) -> Drawn {
        let u = stream.uniform();
        let t = UniformDraw { upper: !u.upper, ..u }.exponential();
        let hazard = -t.ln();
        let x = without_overflow(parameters, |parameters| from_power(t.into(), hazard, parameters));
        // A lower end is the upper end of the mirror image.
        let sign = -shape.side_of_zero();
        let bounded = || sign * before_end(sign * x, shape * hazard, [sign * loc, scale, sign * shape]);
        let x = when((scale / shape).is_finite(), bounded, x).clamp_finite_about(loc);
        unrounded(t.into(), hazard, parameters).beside(x, -scale.ln() - (1.0 + shape) * hazard - t)
    }

    fn entropy(self, [_, scale, shape]: [Real; 3]) -> Real {
        (Wide::from(scale).ln() + EULER_GAMMA * (shape + 1.0) + 1.0).value()
    }

    /// μ + σ (Γ(1 − ξ) − 1)/ξ.
    fn mean(self, [loc, scale, shape]: [Real; 3]) -> Real {
        let near = || {
            let quotient = lgamma_quotient(shape);
            scale * ((1.0 + quotient * exprel(shape * quotient)) / (1.0 - shape))
        };
        let far = || {
            let ln = ln_moment(1.0, shape);
            Wide::from(ln).exp_times(-scale / shape * (-ln).exp_m1())
        };
        shape.less(1.0).select(loc + branch(shape.less(-1.0), far, near), f64::INFINITY)
    }

    fn variance(self, parameters: [Real; 3]) -> Real {
        self.stddev(parameters).powi(2)
    }

    /// σ √(Γ(1 − 2ξ) − Γ(1 − ξ)²)/|ξ|.
    fn stddev(self, [_, scale, shape]: [Real; 3]) -> Real {
        let near = || {
            // ln(Γ(2 − 2ξ)/Γ(2 − ξ)²)/ξ².
            let bend = 4.0 * lgamma_rest(2.0 * shape) - 2.0 * lgamma_rest(shape);
            let square = (1.0 - shape).powi(-2) + bend * exprel(shape * shape * bend);
            scale * ((shape * lgamma_quotient(shape)).exp() * (square / (1.0 - 2.0 * shape)).sqrt())
        };
        let far = || {
            let ln = ln_moment(1.0, shape);
            power_moments::stddev(-scale / shape, ln, ln_moment(2.0, shape) - 2.0 * ln)
        };
        shape.less(0.5).select(branch(shape.less(-0.5), far, near), f64::INFINITY)
    }

    fn mode(self, parameters @ [.., shape]: [Real; 3]) -> Real {
        branch(shape.greater(-1.0), || quantile(Wide::from(shape) + 1.0, parameters), || end(parameters).high)
    }

    /// t is the cumulative hazard of −X.
    fn tail(self, x: Real, parameters @ [loc, ..]: [Real; 3], tail: Tail) -> Real {
        let place = ParetoScore::new(x, parameters);
        let ln = -place.moving_hazard(x, parameters);
        let t = Hazard { value: wide_exp(ln, |t| t.greater(1.0)), ln: ln.value() };
        let outside = x.greater(loc).select(tail.certain(true), tail.certain(false));
        (place.is_beyond() | !ln.high.is_finite())
            .select(outside, t.tail(Tail { upper: !tail.upper, ..tail }))
    }

    fn icdf(self, p: Real, parameters: [Real; 3]) -> Real {
        quantile(-Wide::from(p).ln(), parameters)
    }

    fn isf(self, p: Real, parameters: [Real; 3]) -> Real {
        quantile(-(Wide::from(1.0) - p).ln(), parameters)
    }
}
