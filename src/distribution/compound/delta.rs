use super::atom::is_stored_as;
use crate::{
    distribution::family::family,
    formula::{Condition, Domain, Real},
    random::Stream,
    special::Tail,
};

family! {
    /// All of the probability at one value: `log_prob` is 0 there, and −∞ elsewhere.
    ///
    /// A draw is that value, and carries its gradient. As a guide, it gives a point estimate.
    ///
    /// ```
    /// # use burn_prob::prelude::*;
    /// let point = Delta::new(2.5);
    /// assert_eq!(point.sample().into_data(), point.value().into_data());
    /// assert_eq!(point.log_prob(2.5).into_scalar::<f32>(), 0.0);
    /// assert_eq!(point.cdf(2.4).into_scalar::<f32>(), 0.0);
    /// ```
    #[doc(alias = "Deterministic", alias = "Dirac")]
    pub struct Delta(DeltaFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// At the finite `value`.
    pub fn new(
        /// Where the probability lies.
        value: Finite,
    );
    support = |[value]| Support::Point(value);
}

fn is_at(x: Real, value: Real) -> Condition {
    is_stored_as(x, value) & x.exactly().rests()[0].equal(value.exactly().rests()[0])
}

impl DeltaFormulas {
    fn log_prob(self, x: Real, [value]: [Real; 1]) -> Real {
        is_at(x, value).select(0.0, f64::NEG_INFINITY)
    }

    /// A draw may be infinite, as that of any location may.
    fn domains_to_draw(self) -> [Domain; 1] {
        [Domain::NotNan]
    }

    fn draw(self, _: Stream, [value]: [Real; 1]) -> [Real; 2] {
        [value, 0.0.into()]
    }

    fn entropy(self, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn mean(self, [value]: [Real; 1]) -> Real {
        value
    }

    fn variance(self, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn stddev(self, _: [Real; 1]) -> Real {
        0.0.into()
    }

    fn mode(self, [value]: [Real; 1]) -> Real {
        value
    }

    fn tail(self, x: Real, [value]: [Real; 1], tail: Tail) -> Real {
        (x.difference(value).less(0.0) & !is_at(x, value)).select(tail.certain(false), tail.certain(true))
    }

    fn icdf(self, _: Real, [value]: [Real; 1]) -> Real {
        value
    }
}
