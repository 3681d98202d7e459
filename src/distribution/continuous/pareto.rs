use super::sides::{Hazard, ln_over};
use crate::{
    distribution::{Query, family::family},
    formula::Real,
    random::{Drawn, Stream, Unrounded, rounding::without_overflow},
    special::{Tail, Wide},
};

family! {
    /// The Pareto distribution, with density α sᵅ/xᵅ⁺¹ for x ≥ s.
    ///
    /// The mean is ∞ for α ≤ 1, and the variance for α ≤ 2. Draws are by inversion. With α far below 1
    /// many overflow, and become the greatest float. A draw's gradient is 0 where it would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let pareto = Pareto::new(1.0, 3.0);
    /// assert_eq!([pareto.scale(), pareto.alpha()].map(Tensor::into_scalar::<f32>), [1.0, 3.0]);
    /// assert!((pareto.sf(2.0).into_scalar::<f32>() - 0.125).abs() < 1e-7);
    /// ```
    pub struct Pareto(ParetoFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `scale` > 0 and `alpha` > 0.
    pub fn new(
        /// The least value, s.
        scale: Positive,
        /// The tail index, α.
        alpha: Positive,
    );
    support = |[scale, _]| Support::GreaterThan(scale);
}

/// The value at which the cumulative hazard is `hazard`.
fn quantile(hazard: impl Into<Wide>, [scale, alpha]: [Real; 2]) -> Real {
    hazard.into().over(alpha).exp_times(scale)
}

impl ParetoFormulas {
    fn log_prob(self, x: Real, [scale, alpha]: [Real; 2]) -> Real {
        let inside = (ln_over(alpha, x) - ln_over(x, scale) * alpha).value();
        x.less(scale).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<2>, [scale, alpha]: [Real; 2]) -> Real {
        let x = query.x.above(0.0, 0.0);
        let excess = query.x.minus(scale) / scale;
        let is_near = excess.less(0.5);
        let hazard = alpha * is_near.select(excess.ln_1p(), x.ln - scale.ln());
        query.either(
            (x.is_extreme() | is_near) & hazard.greater(0.0),
            || alpha.ln() - x.ln - hazard,
            |tail| Hazard { value: hazard.into(), ln: hazard.ln() }.tail(tail),
            || query.rounded(),
        )
    }

    fn draw(self, stream: Stream, parameters @ [scale, alpha]: [Real; 2]) -> Drawn {
        let hazard = stream.uniform().exponential();
        let x = without_overflow(parameters, |parameters| quantile(hazard, parameters));
        let (growth, far) = (hazard / alpha, Unrounded::positive(x, scale.ln() + hazard / alpha));
        Unrounded::select(growth.less(0.5), Unrounded::sum(scale, scale * growth.exp_m1()), far)
            .beside(x.clamp_at_least(scale).clamp_finite(), alpha.ln() - scale.ln() - hazard / alpha - hazard)
    }

    fn entropy(self, [scale, alpha]: [Real; 2]) -> Real {
        (ln_over(scale, alpha) + Wide::from(1.0).over(alpha) + 1.0).value()
    }

    fn mean(self, [scale, alpha]: [Real; 2]) -> Real {
        alpha.greater(1.0).select(scale + scale / (alpha - 1.0), f64::INFINITY)
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [scale, alpha]: [Real; 2]) -> Real {
        alpha.greater(2.0).select(scale / (alpha - 1.0) * (1.0 + 2.0 / (alpha - 2.0)).sqrt(), f64::INFINITY)
    }

    fn mode(self, [scale, _]: [Real; 2]) -> Real {
        scale
    }

    fn tail(self, x: Real, [scale, alpha]: [Real; 2], tail: Tail) -> Real {
        let ln = ln_over(x, scale);
        let inside = Hazard { value: ln * alpha, ln: alpha.ln() + ln.high.ln() }.tail(tail);
        x.less(scale).select(tail.certain(false), inside)
    }

    fn icdf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(-(-p).ln_1p(), parameters)
    }

    fn isf(self, p: Real, parameters @ [_, alpha]: [Real; 2]) -> Real {
        // The exponential magnifies the rounding of ln p.
        quantile(-Wide::from(p.detach()).ln(), parameters).with_partials(&[p], |_, x| -(x / alpha) / p)
    }
}
