use crate::{
    distribution::family::family,
    formula::{Real, branch, detached, epsilon},
    random::Stream,
    special::{Tail, WithLog},
};
use std::f64::consts::LN_2;

family! {
    /// The exponential distribution, with density λ exp(−λx) for x ≥ 0.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let wait = Exponential::new(2.0);
    /// assert_eq!([wait.rate(), wait.mean()].map(Tensor::into_scalar::<f32>), [2.0, 0.5]);
    /// assert_eq!(wait.log_sf(500.0).into_scalar::<f32>(), -1000.0);
    /// ```
    pub struct Exponential(ExponentialFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `rate` > 0, which is 1 over the mean.
    pub fn new(
        /// The rate, λ.
        rate: Positive,
    );
    support = Support::Positive;
    bounded = true;
}

impl ExponentialFormulas {
    fn log_prob(self, x: Real, [rate]: [Real; 1]) -> Real {
        let value = detached(|| x.less(0.0).select(f64::NEG_INFINITY, rate.ln() - rate * x));
        value
            .with_partial(x, |_| -rate)
            .with_partial(rate, |rate| -WithLog::product(rate, x).minus(1.0.into()) / rate)
    }

    fn draw(self, stream: Stream, [rate]: [Real; 1]) -> [Real; 2] {
        let standard = stream.uniform().exponential();
        [(standard / rate).clamp_finite(), rate.ln() - standard]
    }

    fn entropy(self, [rate]: [Real; 1]) -> Real {
        1.0 - rate.ln()
    }

    fn mean(self, [rate]: [Real; 1]) -> Real {
        rate.recip()
    }

    fn variance(self, [rate]: [Real; 1]) -> Real {
        rate.recip().powi(2)
    }

    fn stddev(self, [rate]: [Real; 1]) -> Real {
        rate.recip()
    }

    fn mode(self, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn tail(self, x: Real, [rate]: [Real; 1], tail: Tail) -> Real {
        let y = rate * x;
        let inside = match tail {
            Tail { upper: true, log: true } => -y,
            Tail { upper: true, log: false } => (-y).exp(),
            Tail { upper: false, log: false } => -(-y).exp_m1(),
            Tail { upper: false, log: true } => {
                let small = || y.less(epsilon()).select(rate.ln() + x.ln(), (-(-y).exp_m1()).ln());
                branch(y.less(LN_2), small, || (-(-y).exp()).ln_1p())
            }
        };
        x.less(0.0).select(tail.certain(false), inside)
    }

    fn icdf(self, p: Real, [rate]: [Real; 1]) -> Real {
        -(-p).ln_1p() / rate
    }

    fn isf(self, p: Real, [rate]: [Real; 1]) -> Real {
        (0.0 - p.ln()) / rate
    }
}
