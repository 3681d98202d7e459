mod passage;

use super::sides::{folded, folded_from};
use crate::{
    distribution::{Query, family::family},
    formula::{Condition, Real, branch, detached, precision, when},
    random::{Drawn, Stream, Unrounded},
    special::{LN_SQRT_TAU, Tail, Wide},
};
use passage::{Passage, mills_fall, quantile};
use std::f64::consts::LN_2;

family! {
    /// The inverse Gaussian distribution, with density √(λ/(2πx³)) exp(−λ (x − μ)²/(2μ²x)) for x > 0.
    ///
    /// It is the time at which a Brownian motion with drift first reaches a level. Its mean is μ, which
    /// [`Moments::mean`](crate::Moments::mean) gives, and its variance μ³/λ. A draw's gradients are implicit: it stays at
    /// one quantile.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let time = InverseGaussian::new(4.0, 16.0);
    /// assert_eq!([time.mean(), time.concentration(), time.stddev()].map(Tensor::into_scalar::<f32>), [4.0, 16.0, 2.0]);
    /// // Far out, the logarithm of the upper tail falls at the rate λ/(2μ²).
    /// assert!((time.log_sf(1e12).into_scalar::<f32>() / 1e12 + 0.5).abs() < 1e-6);
    /// ```
    #[doc(alias = "Wald", alias = "invgauss", alias = "InverseNormal")]
    pub struct InverseGaussian(InverseGaussianFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `mean` μ > 0, and shape `concentration` λ > 0. Both have the units of x.
    pub fn new(mean: Positive, concentration: Positive) -> Mean;
    support = Support::Positive;
    bounded = true;
    /// The shape, λ.
    get concentration;
}

fn is_normal(size: Real) -> Condition {
    size.greater_equal(precision().min_positive()) & size.is_finite()
}

/// At x, which is `gap` above the mean.
fn log_density(x: Real, gap: Wide, parameters @ [mean, concentration]: [Real; 2]) -> Real {
    let Passage { s, t, u, .. } = Passage::at(x, gap, parameters);
    let value = detached(|| {
        let ln = when(!is_normal(s / x), || s.ln() - x.ln(), (s / x).ln());
        ln - 0.5 * u * u - LN_SQRT_TAU
    });
    let inside = value.with_partials(&[x, mean, concentration], |i, _| match i {
        0 => -(1.5 + 0.5 * u * (s + t)) / x,
        1 => u * t / mean,
        _ => (0.5 - 0.5 * u * u) / concentration,
    });
    (x.greater(0.0) & u.is_finite()).select(inside, f64::NEG_INFINITY)
}

fn tail_at(x: Real, gap: Wide, parameters: [Real; 2], tail: Tail) -> Real {
    let inside = Passage::at(x, gap, parameters).tail(x, parameters, tail);
    x.greater(0.0).select(x.is_finite().select(inside, tail.certain(true)), tail.certain(false))
}

impl InverseGaussianFormulas {
    fn log_prob(self, x: Real, parameters @ [mean, _]: [Real; 2]) -> Real {
        log_density(x, Wide::from(x) - mean, parameters)
    }

    /// For a large λ/μ, the draws may be narrower than the floats beside the mean.
    fn at_draw(self, query: Query<2>, parameters @ [mean, _]: [Real; 2]) -> Real {
        let (x, gap) = (query.x.value(), query.x.minus(mean).into());
        query.tail.map_or_else(|| log_density(x, gap, parameters), |tail| tail_at(x, gap, parameters, tail))
    }

    /// u² is the square of a normal variable, and u is positive with probability s/(s + t) there (Michael, Schucany
    /// and Haas, 1976).
    fn draw(self, stream: Stream, parameters @ [_, concentration]: [Real; 2]) -> Drawn {
        let [size, choice] = stream.uniforms();
        let size = size.normal().abs();
        let late = Passage::of_score(size, parameters);
        let is_late = (choice.value() * (late.s + late.t)).less(late.s);
        let passage @ Passage { s, t, u, .. } = Passage::of_score(is_late.select(size, -size), parameters);

        let (place, elasticities) = (passage.value(parameters), passage.elasticities());
        let x = place.high.with_partials(&parameters, |i, _| place.high / parameters[i] * elasticities[i]);
        let ln = detached(|| when(!is_normal(x), || concentration.ln() - 2.0 * s.ln(), x.ln()));
        // At a fixed quantile, u has the derivative −t M′(s + t) in ln(λ/μ).
        let log_prob = (s.ln() - ln - 0.5 * u * u - LN_SQRT_TAU).with_partials(&parameters, |i, _| {
            let deepening = u * t * mills_fall(s + t);
            ([deepening, 0.5 - deepening][i] - 1.5 * elasticities[i]) / parameters[i]
        });
        let from_zero =
            Unrounded::positive(x, ln.with_partials(&parameters, |i, _| elasticities[i] / parameters[i]));
        Unrounded::select((u / s).abs().less(0.5), Unrounded::plain(Wide::new(x, place.low())), from_zero)
            .beside(x.clamp_positive(), log_prob)
    }

    /// ½ ln(2πe μ³/λ) − (3/2) eʸ E₁(y), for y = 2λ/μ. For small y, ln μ cancels against the logarithm in E₁.
    fn entropy(self, parameters: [Real; 2]) -> Real {
        let [mean, concentration] = parameters.map(Real::detach);
        let (y, ln) = (2.0 * (concentration / mean), Wide::from(concentration).ln());
        let skewed = || {
            let integral = y.exp1_plus_ln() - y.ln();
            let rest = LN_2 - y.exp1_plus_ln() - y.exp_m1().mul_or_zero(integral);
            [(ln + 1.5 * rest).value(), (y * y.exp()).mul_or_zero(integral)]
        };
        let narrow = || {
            let scaled = y.scaled_exp1();
            [(Wide::from(mean).ln() * 1.5 - ln.scaled(0.5) - 1.5 * scaled / y).value(), scaled]
        };
        let [value, scaled] = branch(y.less(1.0), skewed, narrow);
        (value + (LN_SQRT_TAU + 0.5))
            .with_partials(&parameters, |i, _| [1.5 * scaled, 1.0 - 1.5 * scaled][i] / parameters[i])
    }

    fn mean(self, [mean, _]: [Real; 2]) -> Real {
        mean
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [mean, concentration]: [Real; 2]) -> Real {
        mean * (mean.sqrt() / concentration.sqrt())
    }

    /// μ (√(1 + k²) − k), for k = 3μ/(2λ).
    fn mode(self, [mean, concentration]: [Real; 2]) -> Real {
        let third = concentration / 3.0;
        let narrow = |k: Real| mean / ((1.0 + k * k).sqrt() + k);
        let skewed = |inverse: Real| third / (0.5 + (0.25 + inverse * inverse).sqrt());
        branch(mean.less(third), || narrow(0.5 * mean / third), || skewed(third / mean))
    }

    fn tail(self, x: Real, parameters @ [mean, _]: [Real; 2], tail: Tail) -> Real {
        tail_at(x, Wide::from(x) - mean, parameters, tail)
    }

    fn icdf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(folded(p), parameters)
    }

    fn isf(self, p: Real, parameters: [Real; 2]) -> Real {
        quantile(folded_from(p, true), parameters)
    }
}
