use super::{
    pareto_score::{ParetoScore, before_end, end as upper_end, from_power, unrounded},
    sides::{Hazard, both_quantiles, folded_from},
};
use crate::{
    distribution::{Query, Support, family::family},
    formula::{self, Operand, Real, branch, detached, epsilon, when},
    random::{self, Drawn, Stream, rounding::without_overflow},
    special::{Tail, Wide},
};

family! {
    /// The generalized Pareto distribution, with density (1 + ξz)^(−1 − 1/ξ)/σ for z = (x − μ)/σ ≥ 0.
    ///
    /// At ξ = 0 it is exponential, and every method and gradient is smooth through that point. For
    /// ξ < 0 the support ends at μ − σ/ξ. With ξ in a tensor, `support` is always an interval, whose
    /// upper end is ∞ where ξ ≥ 0. The mean is ∞ for ξ ≥ 1, and the variance for ξ ≥ 1/2. The mode is
    /// μ, or for ξ < −1 the upper end, where the density is infinite.
    ///
    /// Draws are by inversion, and stay below the upper end. A draw's gradient is 0 where it would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let excess = GeneralizedPareto::new(1.0, 2.0, 0.0);
    /// let parameters = [excess.loc(), excess.scale(), excess.concentration()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [1.0, 2.0, 0.0]);
    /// assert_eq!(excess.log_sf(7.0).into_scalar::<f32>(), -3.0);
    /// ```
    #[doc(alias = "genpareto", alias = "GPD")]
    pub struct GeneralizedPareto(GeneralizedParetoFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0, and a finite `concentration` of either sign.
    pub fn new(
        /// The least value, μ.
        loc: Location,
        /// The scale, σ.
        scale: Positive,
        /// The shape, ξ.
        concentration: Finite,
    );
    support = |parameters| support_of(parameters);
}

fn support_of<const D: usize>(parameters: [Operand<D>; 3]) -> Support<D> {
    let low = parameters[0].clone();
    let high = match parameters.each_ref().map(Operand::number) {
        [_, _, Some(shape)] if shape >= 0.0 => return Support::GreaterThan(low),
        [Some(loc), Some(scale), Some(shape)] => Operand::<D>::from(loc - scale / shape).expand(low.dims()),
        _ => {
            let end = |parameters: [Real; 3]| {
                parameters[2].less(0.0).select(upper_end(parameters).high, f64::INFINITY)
            };
            formula::map(end, parameters).into()
        }
    };
    Support::Interval(low, high)
}

/// 1 − u.
fn survival(u: random::UniformDraw) -> Wide {
    Wide::select(u.upper, u.tail, Wide::from(1.0) - u.tail)
}

fn quantile(u: random::UniformDraw, parameters: [Real; 3]) -> Real {
    from_power(survival(u), u.exponential(), parameters)
}

impl GeneralizedParetoFormulas {
    fn log_prob(self, x: Real, parameters @ [loc, scale, shape]: [Real; 3]) -> Real {
        let (place, power) = (ParetoScore::new(x, parameters), Wide::from(shape.detach()) + 1.0);
        let value = detached(|| -(power.mul_or_zero(place.hazard) + Wide::from(scale).ln()).value());
        let in_x = || -power.high.equal(0.0).select(0.0, place.over_base(power.high));
        let inside = value.with_partials(&[x, loc, scale, shape], |i, _| match i {
            0 => in_x(),
            1 => -in_x(),
            2 => shape.equal(-1.0).select(-1.0, place.over_base((place.gap - scale).value())) / scale,
            // The first form cancels for large ξ, and the second beside −1.
            _ => {
                let slope = place.shape_slope();
                -shape
                    .less(0.0)
                    .select(place.hazard.high + power.high.mul_or_zero(slope), slope + place.ratio())
            }
        });
        (x.less(loc) | place.is_beyond()).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<3>, parameters @ [loc, scale, shape]: [Real; 3]) -> Real {
        let (above, below) = (query.x.above(loc, 0.0), query.x.below(upper_end(parameters), -scale / shape));
        let ln_rate = shape.abs().ln() - scale.ln();
        let growth = shape.less(0.0).select(below.ln + ln_rate, (above.ln + ln_rate).softplus());
        let is_far = shape.less(0.0) & growth.less(-1.0)
            | shape.greater(0.0) & above.is_extreme() & growth.greater(1.0);
        let hazard = growth / shape;
        // The draw may lie beyond an end by less than that end's rounding.
        let near = || {
            branch(
                above.value.less(0.0) | shape.less(0.0) & below.value.less_equal(0.0),
                || query.rounded(),
                || query.centred(&[0]),
            )
        };
        query.either(
            is_far & growth.is_finite(),
            || -scale.ln() - (hazard + growth),
            |tail| Hazard { value: hazard.into(), ln: hazard.ln() }.tail(tail),
            near,
        )
    }

    fn draw(self, stream: Stream, parameters @ [loc, scale, shape]: [Real; 3]) -> Drawn {
        let u = stream.uniform();
        let x = without_overflow(parameters, |parameters| quantile(u, parameters));
        let bounded = || before_end(x, shape * u.exponential(), parameters);
        let x = when(shape.less(0.0), bounded, x).clamp_at_least(loc).clamp_finite_about(loc);
        unrounded(survival(u), u.exponential(), parameters)
            .beside(x, -scale.ln() - (1.0 + shape) * u.exponential())
    }

    fn entropy(self, [_, scale, shape]: [Real; 3]) -> Real {
        (Wide::from(scale).ln() + shape + 1.0).value()
    }

    fn mean(self, [loc, scale, shape]: [Real; 3]) -> Real {
        shape.less(1.0).select(loc + scale / (1.0 - shape), f64::INFINITY)
    }

    fn variance(self, parameters: [Real; 3]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [_, scale, shape]: [Real; 3]) -> Real {
        shape.less(0.5).select(scale / (1.0 - shape) / (1.0 - 2.0 * shape).sqrt(), f64::INFINITY)
    }

    fn mode(self, parameters @ [loc, _, shape]: [Real; 3]) -> Real {
        shape.less(-1.0).select(upper_end(parameters).high, loc)
    }

    fn tail(self, x: Real, parameters @ [loc, scale, shape]: [Real; 3], tail: Tail) -> Real {
        let place = ParetoScore::new(x, parameters);
        let value = place.moving_hazard(x, parameters);
        // H = z (1 − ξz/2 + …), so the slope of ln H in ξ is −z/2 after H² has underflowed.
        let (z, is_tiny) = ((x - loc) / scale, (shape * (x - loc) / scale).abs().less(epsilon()));
        let ln = branch(is_tiny, || (x - loc).ln() - scale.ln() - 0.5 * shape * z, || value.high.ln());
        let inside = Hazard { value, ln }.tail(tail);
        let ended = place.is_beyond() | place.base.equal(0.0);
        x.less(loc).select(tail.certain(false), ended.select(tail.certain(true), inside))
    }

    fn quantile(self, p: Real, parameters @ [.., shape]: [Real; 3], upper: bool) -> Real {
        let (u, end) = (folded_from(p, upper), upper_end(parameters).high);
        let x = quantile(u, parameters);
        let x = when(shape.less(0.0), || before_end(x, shape * u.exponential(), parameters), x);
        x.with_value(
            (shape.less(0.0) & (x.greater(end) | p.equal(if upper { 0.0 } else { 1.0 }))).select(end, x),
        )
    }

    both_quantiles!(3);
}
