use super::{
    gamma::{log_prob_of_ln, tail_of_ln},
    sides::{both_quantiles, ln_over, rise},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, when},
    random::{Drawn, Stream, Unrounded, rounding::without_overflow},
    special::{GammaArgs, GammaQuantile, LN_SQRT_TAU, Tail, Wide, WithLog, gamma_log_density},
};

family! {
    /// The distribution of 1/Y, where Y is [`Gamma`](super::Gamma)(a, β). Its density is
    /// βᵃ x⁻ᵃ⁻¹ exp(−β/x)/Γ(a) for x > 0.
    ///
    /// The mean is ∞ for a ≤ 1, and the variance for a ≤ 2. `rsample` has the implicit gradients of
    /// `Gamma`. With a far below 1 most draws overflow, and become the greatest float. A draw's
    /// gradient is 0 where it would overflow.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let prior = InverseGamma::new(3.0, 4.0);
    /// assert_eq!([prior.concentration(), prior.rate()].map(Tensor::into_scalar::<f32>), [3.0, 4.0]);
    /// assert_eq!(prior.mean().into_scalar::<f32>(), 4.0 / (3.0 - 1.0));
    /// ```
    #[doc(alias = "invgamma")]
    pub struct InverseGamma(InverseGammaFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With shape `concentration` > 0, and `rate` > 0.
    pub fn new(
        /// The shape, a.
        concentration: Positive,
        /// The rate of the gamma variable, β, and so the scale of this one.
        rate: Positive,
    );
    support = Support::Positive;
}

/// The standard gamma variable β/x. It has no derivatives.
fn standard(x: Real, rate: Real) -> WithLog {
    let (x, rate) = (x.detach(), rate.detach());
    let y = Wide::from(rate).over(x);
    let rest = y.low().is_finite().select(y.low(), 0.0);
    WithLog::with_ln_and_rest(y.high, WithLog::exact(rate).ln_over(x), rest)
}

/// β/y at a point that stays at one quantile as the parameters move.
fn inverted(point: GammaArgs, [a, rate]: [Real; 2]) -> Real {
    let y = point.x;
    let x = detached(|| when(!y.is_normal(), || (rate.ln() - y.ln()).exp(), rate / y.value));
    x.with_partial(a, |_| -x.mul_or_zero(point.ln_draw_slope())).with_partial(rate, |rate| x / rate)
}

impl InverseGammaFormulas {
    /// ln(a/x) less the deviance of y = β/x from a, and a function of a alone. Far out, the first two
    /// cancel, so they have twice the precision.
    fn log_prob(self, x: Real, [a, rate]: [Real; 2]) -> Real {
        let (y, rough) = (Wide::from(rate).over(x), standard(x, rate));
        let ln = Wide::select(rough.is_normal(), y.ln_over(a.into(), None), rough.ln() - a.ln());
        let excess = y - a;
        let value = detached(|| (ln_over(a, x) - (excess - ln * a) - a.lgamma_reduced()).value());
        let inside = value.with_partials(&[a, rate, x], |i, _| match i {
            0 => ln.high - a.digamma_minus_ln(),
            1 => -excess.value() / rate,
            _ => (excess - 1.0).value() / x,
        });
        (x.greater(0.0) & x.is_finite() & y.high.is_finite()).select(inside, f64::NEG_INFINITY)
    }

    fn at_draw(self, query: Query<2>, [a, rate]: [Real; 2]) -> Real {
        query.by_log(
            rate,
            |ln| log_prob_of_ln(a, rate.ln() - ln) - ln,
            |ln, tail| tail_of_ln(a, rate.ln() - ln, Tail { upper: !tail.upper, ..tail }),
        )
    }

    fn draw(self, stream: Stream, parameters @ [a, rate]: [Real; 2]) -> Drawn {
        let point = GammaArgs::new(a.detach(), stream.gamma(a));
        let [standard, shape_slope] = gamma_log_density(point.a, point.x, point.excess);
        let in_shape = |_| shape_slope - (point.excess - 1.0) * point.ln_draw_slope();
        let x = without_overflow(parameters, |parameters| inverted(point, parameters));
        Unrounded::positive(x, rate.ln() - point.x.ln().with_partial(a, |_| point.ln_draw_slope()))
            .beside(x.clamp_positive(), (standard + 2.0 * point.x.ln()).with_partial(a, in_shape) - rate.ln())
    }

    /// a + ln β + ln Γ(a) − (1 + a) ψ(a), with the terms that may be large taken out of the functions.
    fn entropy(self, [a, rate]: [Real; 2]) -> Real {
        let (is_small, ln) = (a.less(1.0), Wide::from(a).ln());
        let small = || (1.0 + a) * (1.0 - (1.0 + a).digamma_positive()) + a.lgamma_1p();
        let large = || (LN_SQRT_TAU + 0.5) - a.gamma_negentropy() - 2.0 * a.digamma_minus_ln();
        let leading = Wide::select(is_small, Wide::from(1.0).over(a) - ln, ln * -1.5);
        (leading + Wide::from(rate).ln() + branch(is_small, small, large)).value()
    }

    fn mean(self, [a, rate]: [Real; 2]) -> Real {
        a.greater(1.0).select(rate / (a - 1.0), f64::INFINITY)
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [a, rate]: [Real; 2]) -> Real {
        a.greater(2.0).select(rate / (a - 1.0) / (a - 2.0).sqrt(), f64::INFINITY)
    }

    fn mode(self, [a, rate]: [Real; 2]) -> Real {
        rate / (a + 1.0)
    }

    fn tail(self, x: Real, [a, rate]: [Real; 2], tail: Tail) -> Real {
        let (point, of_gamma) = (GammaArgs::new(a, standard(x, rate)), Tail { upper: !tail.upper, ..tail });
        let inside = point.tail(of_gamma).with_gradient([rate, x], |_, _| {
            let slope = point.tail_ln_x_slope(of_gamma);
            [slope / rate, -slope / x]
        });
        x.greater(0.0).select(x.is_finite().select(inside, tail.certain(true)), tail.certain(false))
    }

    fn quantile(self, p: Real, parameters @ [a, _]: [Real; 2], upper: bool) -> Real {
        let point = GammaArgs::new(a.detach(), GammaQuantile::new(a, p, !upper).x);
        let x = inverted(point, parameters);
        x.with_partial(p, |_| {
            rise(upper) * x.equal(0.0).select(f64::INFINITY, x / point.tail_ln_x_slope(Tail::LOWER))
        })
    }

    both_quantiles!(2);
}
