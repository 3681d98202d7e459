pub(crate) mod decay;

use crate::{
    distribution::{
        chance::{Trials, chance_getters},
        family::family,
    },
    formula::{Condition, Domain, Real, branch, detached, when},
    random::Stream,
    special::{Tail, Wide, WithLog},
};

family! {
    /// The continuous Bernoulli distribution (Loaiza-Ganem and Cunningham, 2019), with density proportional
    /// to pˣ (1 − p)¹⁻ˣ for x in [0, 1]. In the logit t, the density is t exp(tx)/(exp(t) − 1). It is a
    /// likelihood for values such as grey pixels.
    ///
    /// At p = 1/2 it is uniform, and `mode` is NaN. Beside that point every method keeps its digits, so
    /// there is no `lims` argument as in torch. Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let flat = ContinuousBernoulli::from_probs(0.5);
    /// assert_eq!([flat.probs(), flat.logits()].map(Tensor::into_scalar::<f32>), [0.5, 0.0]);
    /// let mean: f32 = ContinuousBernoulli::from_logits(0.001).mean().into_scalar();
    /// assert!((mean - (0.5 + 0.001 / 12.0)).abs() < 1e-7);
    /// ```
    pub struct ContinuousBernoulli(ContinuousBernoulliFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `probs` strictly between 0 and 1. A sigmoid can round to either: pass its argument to
    /// [`from_logits`](Self::from_logits).
    pub fn from_probs(probs: OpenProbability) -> Probs;
    /// With finite `logits`, the slope of the log density.
    pub fn from_logits(logits: Finite) -> Logits;
    support = Support::Interval(0.into(), 1.into());
    bounded = true;
}

chance_getters!(ContinuousBernoulli);

/// The part of [0, 1] on one side of a point, with no derivatives.
#[derive(Clone, Copy)]
struct Segment {
    length: Real,
    /// 1 − `length`.
    rest: Real,
    /// The size of the logit.
    t: Real,
    /// Whether the density grows from the side's end towards the point.
    rises: Condition,
}

impl Segment {
    fn new(logit: Real, [x, rest]: [Real; 2], upper: Condition) -> Self {
        let [logit, x, rest] = [logit, x, rest].map(Real::detach);
        let rises = upper.select(-logit, logit).greater(0.0);
        Self { length: upper.select(rest, x), rest: upper.select(x, rest), t: logit.abs(), rises }
    }

    fn mass(self) -> WithLog {
        let exponent = self.rises.select(-self.t * self.rest, 0.0);
        let stretch = decay::height(self.t) / decay::height(self.t * self.length);
        let ln = exponent + WithLog::product(self.length, stretch).ln();
        WithLog::with_ln(exponent.exp() * (self.length * stretch), ln)
    }

    /// The density at the point, over the side's mean density.
    fn steepness(self) -> Real {
        let reach = self.t * self.length;
        decay::height(reach) * self.rises.select(1.0, (-reach).exp())
    }

    /// The side's mean less the whole mean, measured from the side's end. For the lower side, it is the
    /// derivative of the log mass in the logit. It would cancel for a side that holds most of the mass.
    fn shift(self) -> Real {
        let gap = self.length * decay::mean(self.t * self.length) - decay::mean(self.t);
        self.rises.select(-self.rest - gap, gap)
    }
}

/// At x, whose distance from 1 is `rest`.
pub(crate) fn log_density(logit: Real, x: Real, rest: Wide) -> Real {
    let (t, rises) = (logit.detach().abs(), logit.greater(0.0));
    let distance = Wide::select(rises, rest, x).detach();
    // The two terms cancel where the density is 1, and the first is then large.
    let steep = || (Wide::from(t).ln() - distance * t).value();
    let value = when(t.greater(64.0), steep, decay::height(t).ln() - t * distance.high);
    value.with_partial(x, |_| logit).with_partial(logit, |_| {
        let beyond_mean = distance.high - decay::mean(t);
        rises.select(-beyond_mean, beyond_mean)
    })
}

/// The point with these masses below and above it, and its distance from 1, which has no derivatives.
fn quantile(logit: Real, below: Real, above: Real) -> [Real; 2] {
    let (t, rises) = (logit.detach().abs(), logit.greater(0.0));
    let (near, far) = (rises.select(above, below).detach(), rises.select(below, above).detach());
    let ends = [decay::from_high_end(t, near, far), decay::from_low_end(t, far)];
    // Only the lesser distance is sure of its last digits.
    let high_is_nearer = ends[0].less(ends[1]);
    let ends = [high_is_nearer.select(ends[0], 1.0 - ends[1]), high_is_nearer.select(1.0 - ends[0], ends[1])];
    let point @ [x, rest] = [rises.select(ends[1], ends[0]), rises.select(ends[0], ends[1])];
    let x = x.with_partials(&[logit, below], |i, _| match i {
        0 => {
            let side = Segment::new(logit, point, above.less(below));
            -side.shift() * (side.length / side.steepness())
        }
        _ => (decay::height(t) * (far + near * (-t).exp())).recip(),
    });
    [x, rest]
}

impl ContinuousBernoulliFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 1]) -> Real {
        let inside = log_density(self.trial(parameters).logit, x, Wide::from(1.0) - x);
        Domain::Probability.holds(x).select(inside, f64::NEG_INFINITY)
    }

    fn draw(self, stream: Stream, parameters: [Real; 1]) -> [Real; 2] {
        let (logit, u) = (self.trial(parameters).logit, stream.uniform());
        let [x, rest] = quantile(logit, u.value(), u.upper.select(u.tail, 1.0 - u.tail));
        [x, log_density(logit, x, rest.into())]
    }

    pub(crate) fn entropy(self, parameters: [Real; 1]) -> Real {
        let logit = self.trial(parameters).logit;
        detached(|| decay::entropy(logit.abs())).with_partial(logit, |logit| {
            let stddev = decay::stddev(logit.abs());
            -logit * stddev * stddev
        })
    }

    pub(crate) fn mean(self, parameters: [Real; 1]) -> Real {
        let logit = self.trial(parameters).logit;
        let from_high_end = detached(|| decay::mean(logit.abs()));
        let mean = logit.greater(0.0).select(1.0 - from_high_end, from_high_end);
        mean.with_partial(logit, |_| self.variance(parameters))
    }

    fn variance(self, parameters: [Real; 1]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, parameters: [Real; 1]) -> Real {
        decay::stddev(self.trial(parameters).logit.abs())
    }

    fn mode(self, parameters: [Real; 1]) -> Real {
        let logit = self.trial(parameters).logit;
        logit.less(0.0).select(0.0, logit.greater(0.0).select(1.0, f64::NAN))
    }

    /// The lesser side is computed, and the greater is 1 less that.
    fn tail(self, x: Real, parameters: [Real; 1], tail: Tail) -> Real {
        let (logit, point) = (self.trial(parameters).logit, [x, 1.0 - x]);
        let upper = Segment::new(logit, point, false.into()).mass().value.greater(0.5);
        let (side, sign) = (Segment::new(logit, point, upper), upper.select(-1.0, 1.0));
        let mass = side.mass();
        let density = || {
            detached(|| decay::height(side.t) * logit.greater(0.0).select(-logit * point[1], logit * x).exp())
        };
        let lesser = mass.value.with_partials(&[logit, x], |i, _| {
            sign * if i == 0 { mass.value * side.shift() } else { density() }
        });
        let ln_lesser = || {
            mass.ln().with_partials(&[logit, x], |i, _| {
                sign * if i == 0 { side.shift() } else { side.steepness() / side.length }
            })
        };
        let is_lesser = if tail.upper { upper } else { !upper };
        let inside = if tail.log {
            branch(is_lesser, ln_lesser, || (-lesser).ln_1p())
        } else {
            is_lesser.select(lesser, 1.0 - lesser)
        };
        x.less(0.0).select(tail.certain(false), x.greater(1.0).select(tail.certain(true), inside))
    }

    fn icdf(self, probability: Real, parameters: [Real; 1]) -> Real {
        quantile(self.trial(parameters).logit, probability, 1.0 - probability)[0]
    }

    fn isf(self, probability: Real, parameters: [Real; 1]) -> Real {
        quantile(self.trial(parameters).logit, 1.0 - probability, probability)[0]
    }
}
