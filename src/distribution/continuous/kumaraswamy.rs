use super::{
    power_moments::{log_moments, stddev},
    sides::{Hazard, wide_exp},
};
use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached, epsilon},
    random::{Distance, Drawn, Stream, Unrounded},
    special::{Tail, Wide, digamma_step},
};
use std::f64::consts::EULER_GAMMA;

family! {
    /// The Kumaraswamy distribution, with density a b xᵃ⁻¹ (1 − xᵃ)ᵇ⁻¹ for x in [0, 1].
    ///
    /// The mode is 0 or 1 where the density only falls or only rises, and NaN where it is flat or has
    /// a peak at each end. Draws are by inversion, and one that would round to 0 or 1 becomes the
    /// nearest float inside. As with [`Gamma`](super::Gamma), a draw near underflow has gradient 0.
    ///
    /// The moments are sums of about 50 terms in `f32` and 200 in `f64`, because their closed forms
    /// cancel for large a or small b.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let share = Kumaraswamy::new(2.0, 3.0);
    /// let parameters = [share.concentration1(), share.concentration0()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [2.0, 3.0]);
    /// assert!((share.sf(0.5).into_scalar::<f32>() - 27.0 / 64.0).abs() < 1e-6);
    /// ```
    pub struct Kumaraswamy(KumaraswamyFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With `concentration1` > 0 and `concentration0` > 0.
    pub fn new(
        /// The shape beside 0, a. A greater one moves the mass towards 1.
        concentration1: Positive,
        /// The shape beside 1, b. A greater one moves the mass towards 0.
        concentration0: Positive,
    );
    support = Support::Interval(0.0.into(), 1.0.into());
}

/// y = xᵃ and what is made of it, for x in [0, 1].
struct PowerTerms {
    ln_x: Wide,
    /// ln y.
    ln: Wide,
    /// ln(y/x).
    ln_lower: Wide,
    value: Real,
    /// 1 − y.
    complement: Real,
    /// ln(1 − y).
    ln_complement: Wide,
}

impl PowerTerms {
    fn new(x: Real, [a, b]: [Real; 2]) -> Self {
        let ln_x = Wide::from(x).ln();
        let ln = ln_x * a;
        // The rounding of y is magnified by 1 − y, and by b.
        let y = wide_exp(ln, |y| y.greater(0.25) | (y * b).greater(0.25)).normalized();
        let complement = (-y + 1.0).normalized();
        Self {
            ln_x,
            ln,
            ln_lower: (Wide::from(a) - 1.0).mul_or_zero(ln_x),
            value: y.high,
            complement: complement.high,
            ln_complement: complement.ln_over(1.0.into(), Some(-y)),
        }
    }
}

/// ln xᵃ at the x whose cumulative hazard is `hazard`.
fn ln_power_at(hazard: Real, b: Real) -> Real {
    Hazard { value: Wide::from(hazard).over(b), ln: hazard.ln() - b.ln() }.tail(Tail::LN_LOWER)
}

/// Beside 1, the exponential of minus this is lost in any float.
const FAR: f64 = 50.0;

impl KumaraswamyFormulas {
    fn log_prob(self, x: Real, parameters @ [a, b]: [Real; 2]) -> Real {
        let PowerTerms { ln, ln_lower, value: y, complement, ln_complement, .. } =
            PowerTerms::new(x, parameters);
        let front = Wide::from(a).ln() + Wide::from(b).ln();
        let value = (front + ln_lower + (Wide::from(b) - 1.0).mul_or_zero(ln_complement)).value().detach();
        let inside = value.with_partials(&[x, a, b], |i, _| match i {
            0 => {
                let pull = (b - 1.0).mul_or_zero(complement.recip());
                a.equal(1.0).select(-pull, ((a - 1.0) - pull * (a * y)) / x)
            }
            // With r = −ln y/(1 − y), it is (1 − r + b y r)/a, and 1 − r cancels as y nears 1.
            1 => {
                let at_one = complement.equal(0.0);
                let ratio = at_one.select(1.0, -ln.high / complement);
                let near = || at_one.select(0.0, (-complement).log1pmx() / complement);
                (branch(complement.less(0.6), near, || 1.0 - ratio) + (b * y).mul_or_zero(ratio)) / a
            }
            _ => b.recip() + ln_complement.high,
        });
        (x.less(0.0) | x.greater(1.0)).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<2>, [a, b]: [Real; 2]) -> Real {
        let ln_complement = |logit: Real| {
            let ln = a * logit.log_expit();
            logit
                .greater(FAR)
                .select(a.ln() - logit, ln.less(-1.0).select((-ln.exp()).ln_1p(), (-ln.exp_m1()).ln()))
        };
        query.by_logit(
            0.0,
            |logit| a.ln() + b.ln() + (a - 1.0) * logit.log_expit() + (b - 1.0) * ln_complement(logit),
            |logit, tail| {
                let (value, ln_power) = (-b * ln_complement(logit), a * logit.log_expit());
                Hazard { value: value.into(), ln: ln_power.less(-FAR).select(b.ln() + ln_power, value.ln()) }
                    .tail(tail)
            },
        )
    }

    fn draw(self, stream: Stream, [a, b]: [Real; 2]) -> Drawn {
        let hazard = stream.uniform().exponential();
        let ln = ln_power_at(hazard, b);
        let (ln_x, rest) = (ln / a, -(ln / a).exp_m1());
        // Where 1 − xᵃ underflows, it is a (1 − x).
        let ln_rest = (hazard / b).greater(FAR).select(-hazard / b - a.ln(), rest.ln());
        let is_high = rest.less(0.5);
        let near = Distance { value: is_high.select(rest, ln_x.exp()), ln: is_high.select(ln_rest, ln_x) };
        Unrounded::in_unit(is_high, near).beside(
            ln_x.exp().clamp_within_unit(),
            a.ln() + b.ln() + (1.0 - a.recip()) * ln - (1.0 - b.recip()) * hazard,
        )
    }

    /// 1 − 1/b + (1 − 1/a) H − ln(ab), where H is the harmonic number of b.
    fn entropy(self, [a, b]: [Real; 2]) -> Real {
        let harmonic = digamma_step(1.0.into(), 1.0 + b, b);
        (b.digamma_reduced() + (EULER_GAMMA + 1.0) - b.recip()) - (harmonic / a + a.ln())
    }

    fn mean(self, [a, b]: [Real; 2]) -> Real {
        (-log_moments(a, Some(b))[0]).exp()
    }

    fn variance(self, parameters: [Real; 2]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, [a, b]: [Real; 2]) -> Real {
        let [depth, spread] = log_moments(a, Some(b));
        stddev(1.0.into(), -depth, spread)
    }

    fn mode(self, [a, b]: [Real; 2]) -> Real {
        let inside = (-((1.0 + (a - 1.0).recip()) * (b - 1.0)).ln_1p() / a).exp();
        let rises = a.greater_equal(1.0) & b.less_equal(1.0);
        let falls = a.less_equal(1.0) & b.greater_equal(1.0);
        let at_end = (rises & !falls).select(1.0, (falls & !rises).select(0.0, f64::NAN));
        (a.greater(1.0) & b.greater(1.0)).select(inside, at_end)
    }

    fn tail(self, x: Real, parameters @ [a, b]: [Real; 2], tail: Tail) -> Real {
        let power = PowerTerms::new(x, parameters);
        // Where y is tiny it is −ln(1 − y), and may underflow before b y does.
        let (is_tiny, scaled) = (power.value.less(epsilon() / 16.0), detached(|| power.ln.exp_times(b)));
        let mut value = Wide::select(is_tiny, scaled, -power.ln_complement * b).detach();
        value.high = value.high.with_partials(&[x, a, b], |i, _| match i {
            0 => power.ln_lower.exp_times(a * b) / power.complement,
            1 => scaled.mul_or_zero(power.ln_x.high) / power.complement,
            _ => -power.ln_complement.high,
        });
        let ln = is_tiny.select(b.ln() + power.ln.high, value.high.ln());
        let inside = Hazard { value, ln }.tail(tail);
        x.less(0.0).select(tail.certain(false), x.less(1.0).select(inside, tail.certain(true)))
    }

    fn icdf(self, p: Real, [a, b]: [Real; 2]) -> Real {
        (ln_power_at(-(-p).ln_1p(), b) / a).exp()
    }

    fn isf(self, p: Real, [a, b]: [Real; 2]) -> Real {
        (ln_power_at(0.0 - p.ln(), b) / a).exp()
    }
}
