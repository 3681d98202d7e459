use super::sides::{both_quantiles, rise};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, precision, when},
    random::{Drawn, Stream, Unrounded},
    special::{GammaArgs, GammaQuantile, LN_SQRT_TAU, Tail, WithLog, gamma_log_density},
};

family! {
    /// The gamma distribution, with density βᵃ xᵃ⁻¹ exp(−βx)/Γ(a) for x ≥ 0.
    ///
    /// `rsample` has implicit gradients (Figurnov, Mohamed and Mnih, 2018): a draw moves with the
    /// parameters as its quantile would. With a concentration far below 1, most draws underflow
    /// and become the least positive float. A draw below about 10⁻³³ in `f32`, or 6·10⁻⁵ in `f16`, has
    /// gradient 0, so that a later `log_prob` cannot make it infinite. A [`Draw`](crate::Draw)
    /// keeps its logarithm, with the true gradient.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let gamma = Gamma::new(1e8, 1.0);
    /// assert_eq!([gamma.concentration(), gamma.rate()].map(Tensor::into_scalar::<f32>), [1e8, 1.0]);
    /// // The textbook formula has no correct digit here in `f32`.
    /// let log_prob: f32 = gamma.log_prob(1e8).into_scalar();
    /// assert!((log_prob + 0.5 * (1e8 * std::f32::consts::TAU).ln()).abs() < 1e-5);
    /// ```
    pub struct Gamma(GammaFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With shape `concentration` > 0, and `rate` > 0, which is 1 over the scale.
    pub fn new(
        /// The shape, a.
        concentration: Positive,
        /// The rate, β.
        rate: Positive,
    );
    support = Support::Positive;
}

/// y/rate, even where y underflows.
fn unscaled(y: WithLog, rate: Real) -> Real {
    detached(|| when(y.value.less(precision().min_positive()), || (y.ln() - rate.ln()).exp(), y.value / rate))
}

fn point_of_ln(a: Real, ln: Real) -> GammaArgs {
    GammaArgs::new(a, WithLog::with_ln(ln.detach().exp(), ln.detach()))
}

/// The log density of the logarithm of a Gamma(a, 1) variable.
pub(super) fn log_prob_of_ln(a: Real, ln: Real) -> Real {
    let GammaArgs { x, excess, .. } = point_of_ln(a.detach(), ln);
    let [standard, shape_slope] = gamma_log_density(a.detach(), x, excess);
    (standard + ln.detach()).with_partial(a, |_| shape_slope).with_partial(ln, |_| -excess)
}

pub(super) fn tail_of_ln(a: Real, ln: Real, tail: Tail) -> Real {
    let point = point_of_ln(a, ln);
    point.tail(tail).with_partial(ln, |_| point.tail_ln_x_slope(tail))
}

impl GammaFormulas {
    pub(crate) fn log_prob(self, x: Real, [a, rate]: [Real; 2]) -> Real {
        let y = WithLog::product(rate.detach(), x.detach());
        let excess = y.minus(a.detach());
        let [standard, shape_slope] = gamma_log_density(a.detach(), y, excess);
        let value = x.less(0.0).select(f64::NEG_INFINITY, rate.detach().ln() + standard);
        value.with_partials(&[a, rate, x], |i, _| match i {
            0 => shape_slope,
            1 => -excess / rate,
            // For huge a, it is a − 1 that would round.
            _ => a.equal(1.0).select(-rate, -a.less(1e6).select(y.minus(a - 1.0), excess + 1.0) / x),
        })
    }

    pub(super) fn at_draw(self, query: Query<2>, [a, rate]: [Real; 2]) -> Real {
        query.by_log(
            rate.recip(),
            |ln| log_prob_of_ln(a, ln + rate.ln()) - ln,
            |ln, tail| tail_of_ln(a, ln + rate.ln(), tail),
        )
    }

    pub(super) fn draw(self, stream: Stream, [a, rate]: [Real; 2]) -> Drawn {
        let point = GammaArgs::new(a.detach(), stream.gamma(a));
        let (x, ln_slope) = (unscaled(point.x, rate), point.ln_draw_slope());
        let [standard, shape_slope] = gamma_log_density(point.a, point.x, point.excess);
        Unrounded::positive(x, point.x.ln().with_partial(a, |_| ln_slope) - rate.ln()).beside(
            x.with_partial(a, |_| x.mul_or_zero(ln_slope))
                .with_partial(rate, |rate| -(x / rate))
                .clamp_positive(),
            standard.with_partial(a, |_| shape_slope - (point.excess + 1.0) * ln_slope) + rate.ln(),
        )
    }

    pub(crate) fn entropy(self, [a, rate]: [Real; 2]) -> Real {
        a.gamma_entropy() - rate.ln()
    }

    fn mean(self, [a, rate]: [Real; 2]) -> Real {
        a / rate
    }

    fn variance(self, [a, rate]: [Real; 2]) -> Real {
        a / rate / rate
    }

    fn stddev(self, [a, rate]: [Real; 2]) -> Real {
        a.sqrt() / rate
    }

    fn mode(self, [a, rate]: [Real; 2]) -> Real {
        a.less(1.0).select(0.0, (a - 1.0) / rate)
    }

    pub(super) fn tail(self, x: Real, [a, rate]: [Real; 2], tail: Tail) -> Real {
        let point = GammaArgs::new(a, WithLog::product(rate.detach(), x.detach()));
        let slopes = |_, _| {
            let slope = point.tail_x_slope(tail);
            let from_ln = || {
                let slope = point.tail_ln_x_slope(tail);
                [slope / rate, slope / x]
            };
            // The slope in the product can overflow where those in its factors do not.
            when(!slope.is_finite() & x.greater(0.0), from_ln, [x.mul_or_zero(slope), rate * slope])
        };
        let inside = point.tail(tail).with_gradient([rate, x], slopes);
        x.less(0.0).select(tail.certain(false), inside)
    }

    fn quantile(self, p: Real, [a, rate]: [Real; 2], upper: bool) -> Real {
        let point = GammaArgs::new(a.detach(), GammaQuantile::new(a, p, upper).x);
        let x = unscaled(point.x, rate);
        x.with_partials(&[a, rate, p], |i, _| match i {
            0 => x.mul_or_zero(point.ln_draw_slope()),
            1 => -(x / rate),
            _ => rise(upper) / (point.density() * rate),
        })
    }

    both_quantiles!(2);
}

impl Real {
    /// The entropy of Gamma(a, 1).
    pub(crate) fn gamma_entropy(self) -> Self {
        let large = || 0.5 * self.ln() + (LN_SQRT_TAU + 0.5) - self.gamma_negentropy();
        branch(self.less(1.0), || self.small_gamma_entropy(), large)
    }

    /// The entropy of Gamma(a, 1), for a < 1. Above that, its terms cancel.
    pub(crate) fn small_gamma_entropy(self) -> Self {
        self + self.lgamma_positive() + (1.0 - self) * self.digamma_positive()
    }

    /// How much less entropy Gamma(a, β) has than a normal of the same variance, for a ≥ 1.
    pub(crate) fn gamma_negentropy(self) -> Self {
        0.5 / self - self.stirling(0) + (self - 1.0) * self.stirling(1)
    }
}
