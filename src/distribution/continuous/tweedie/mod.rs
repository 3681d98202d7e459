mod cdf;
mod density;
mod place;
mod tail;
mod weights;

use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, precision, when},
    random::{Drawn, Stream, Unrounded},
    special::WithLog,
};
use place::{Place, Process};

family! {
    /// The Tweedie distribution with mean μ and variance φμᵖ, for a power p between 1 and 2: the total of a Poisson
    /// number of gamma amounts, such as a year's insurance claims or a day's rain.
    ///
    /// The number has the rate λ = μ²⁻ᵖ/(φ(2 − p)). Each amount has the shape (2 − p)/(p − 1) and the scale φ(p − 1)μᵖ⁻¹.
    /// So 0 has the mass exp(−λ), and the numbers above it have a density. `log_prob` gives whichever applies.
    ///
    /// The density and the distribution function are sums over the number of amounts, whose cost is bounded however large
    /// λ is. A quantile is found by bisection, and costs 37 such sums, or 69 in `f64`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// // Two claims are expected, each exponential with a mean of 200.
    /// let claims = Tweedie::new(400.0, 20.0, 1.5);
    /// assert_eq!([claims.dispersion(), claims.power()].map(Tensor::into_scalar::<f32>), [20.0, 1.5]);
    /// assert!((claims.stddev().into_scalar::<f32>() - 400.0).abs() < 1e-3);
    /// assert!((claims.log_prob(0.0).into_scalar::<f32>() + 2.0).abs() < 1e-6);
    /// assert_eq!(claims.icdf(0.1).into_scalar::<f32>(), 0.0);
    /// let reserve = claims.isf(0.005);
    /// assert!((claims.sf(reserve).into_scalar::<f32>() - 0.005).abs() < 1e-7);
    /// ```
    #[doc(alias = "CompoundPoissonGamma")]
    pub struct Tweedie(TweedieFormulas): Moments;
    /// With `mean` > 0, `dispersion` > 0, and `power` strictly between 1 and 2.
    pub fn new(mean: Positive, dispersion: Positive, power: BetweenOneAndTwo) -> Mean;
    support = Support::Positive;
    atom = 0.0;
    /// φ.
    get dispersion;
    /// p.
    get power;
}

/// The log density at a positive y. `moving` carries the derivatives of y, and is `stretch` times as fast as ln y.
fn log_density(
    y: WithLog,
    [moving, stretch]: [Real; 2],
    parameters @ [mean, dispersion, power]: [Real; 3],
) -> Real {
    let process = Process::new(parameters);
    let (ln, slopes) = density::log_density(&Place::new(process, y));
    ln.with_gradient([mean, dispersion, power, moving], |_, _| slopes.in_parameters(process, stretch))
}

impl TweedieFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 3]) -> Real {
        let elsewhere = || {
            let process = Process::new(parameters);
            let ln = -process.rate().value;
            let slopes = process.slopes_by_rate(ln).in_parameters(process, 1.0.into());
            x.equal(0.0).select(ln, f64::NEG_INFINITY).with_partials(&parameters, |i, _| slopes[i])
        };
        let inside = || log_density(WithLog::exact(x.detach()), [x, x.detach()], parameters);
        branch(x.greater(0.0) & x.is_finite(), inside, elsewhere)
    }

    fn at_draw(self, query: Query<3>, parameters: [Real; 3]) -> Real {
        let at_ln = |ln: Real| {
            log_density(WithLog::with_ln(ln.detach().exp(), ln.detach()), [ln, 1.0.into()], parameters)
        };
        query.by_log(1.0, at_ln, |_, _| unreachable!("the tails are not among the formulas"))
    }

    /// Beside p = 2 an amount often underflows, and must still be told from the atom.
    fn draw(self, stream: Stream, parameters: [Real; 3]) -> Drawn {
        let process @ Process { mean, shape, .. } = Process::new(parameters);
        let ([for_count, for_total], rate) = (stream.split(), process.rate());
        // Beyond this, the standard deviation is far less than the gap between floats.
        let is_certain = (rate.value * shape.max(1.0)).greater(precision().pick(1e30, 1e290));
        let count = for_count.poisson(is_certain.select(0.0, rate.value));
        let amounts = || {
            let total = for_total.gamma(count * shape);
            let (share, ln) =
                (total.value / (rate.value * shape), total.ln() - rate.ln() - shape.ln() + mean.ln());
            [total.is_normal().select(mean * share, ln.exp()), ln]
        };
        let none = [is_certain.select(mean, 0.0), is_certain.select(mean.ln(), f64::NEG_INFINITY)];
        let [y, ln] = when(count.greater(0.0), amounts, none);
        let stored = (count.greater(0.0) | is_certain).select(y.clamp_positive(), 0.0);
        Unrounded::positive(y, ln).beside(stored, detached(|| self.log_prob(stored, parameters)))
    }

    fn mean(self, [mean, ..]: [Real; 3]) -> Real {
        mean
    }

    fn variance(self, [mean, dispersion, power]: [Real; 3]) -> Real {
        dispersion * mean.powf(power - 1.0) * mean
    }

    fn stddev(self, [mean, dispersion, power]: [Real; 3]) -> Real {
        dispersion.sqrt() * mean.powf(0.5 * power)
    }
}
