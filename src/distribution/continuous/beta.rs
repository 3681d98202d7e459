use crate::{
    distribution::{Query, family::family},
    formula::{Real, branch, detached},
    random::{Distance, Drawn, Stream, Unrounded},
    special::{BetaDensity, LN_SQRT_TAU, Tail, UnitPoint, Wide, beta_log_density, beta_tail_at},
};

family! {
    /// The beta distribution, with density xᵃ⁻¹ (1 − x)ᵇ⁻¹/B(a, b) on [0, 1].
    ///
    /// A draw is the share of one gamma draw in the sum of two, which are compared by their logarithms
    /// if they underflow. One that would round to 0 or 1 becomes the nearest float between them, and
    /// has gradient 0, as does one below about 10⁻³³ in `f32`. `rsample` has implicit gradients (Figurnov,
    /// Mohamed and Mnih, 2018): a draw moves with the parameters as its quantile would.
    ///
    /// Where the density has a pole, `mode` is the end with the stronger one. It is NaN for a = b ≤ 1.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let beta = Beta::new(2.0, 1.0);
    /// let parameters = [beta.concentration1(), beta.concentration0()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [2.0, 1.0]);
    /// assert!((beta.cdf(0.5).into_scalar::<f32>() - 0.25).abs() < 1e-6);
    /// assert!((beta.prob(1.0).into_scalar::<f32>() - 2.0).abs() < 1e-5);
    /// ```
    pub struct Beta(BetaFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With two shapes above 0, whose sum is finite. `concentration1` pulls the mass towards 1.
    pub fn new(
        /// The first shape, a.
        concentration1: Positive,
        /// The second shape, b.
        concentration0: Positive,
    );
    support = Support::Interval(0.0.into(), 1.0.into());
}

fn complement(x: Real) -> Wide {
    (Wide::from(1.0) - x).normalized()
}

/// a/(a + b). By the quotient rule, its derivative would cancel where it is near 1.
pub(crate) fn share(a: Real, b: Real) -> Real {
    let total = a + b;
    (a / total).detach().with_partials(&[a, b], |i, _| [b, -a][i] / total / total)
}

/// The entropy of Gamma(z, 1) less that of a normal with its variance. Below 1, the pole −1/z is left out.
pub(crate) fn entropy_remainder(z: Real) -> Real {
    let small = || {
        (z + z.lgamma_1p() + (1.0 - z) * (z + 1.0).digamma_positive()) + (0.5 - LN_SQRT_TAU) - 1.5 * z.ln()
    };
    branch(z.less(1.0), small, || -z.gamma_negentropy())
}

/// ψ(z) − ln z. Below 1, the pole −1/z is left out.
pub(super) fn digamma_remainder(z: Real) -> Real {
    branch(z.less(1.0), || (z + 1.0).digamma_positive() - z.ln(), || z.stirling(1) - 0.5 / z)
}

/// What the entropy has beyond its leading logarithms: a mild part, and the poles at 0.
pub(crate) fn entropy_corrections(a: Real, b: Real) -> [Real; 2] {
    let c = a + b;
    let remainders =
        entropy_remainder(a) + entropy_remainder(b) - entropy_remainder(c) - digamma_remainder(c);
    let [in_a, in_b, in_c] = [a, b, c].map(|z| z.less(1.0).select(1.0, 0.0));
    // Taken one by one, their slopes would overflow to opposite infinities.
    let poles = detached(|| 2.0 * in_c / c - in_a / a - in_b / b).with_partials(&[a, b], |i, _| {
        let own = [a, b][i];
        ([in_a, in_b][i] - 2.0 * in_c * (own / c).powi(2)) / own / own
    });
    [remainders, poles]
}

/// At an x that moves as `logit` does. `lead` is 2x − 1.
fn log_density(a: Real, b: Real, place: UnitPoint, logit: Real, lead: Real) -> Real {
    let density = BetaDensity::new(a, b, place);
    density.ln().with_partials(&[a, b, logit], |i, _| match i {
        2 => density.shortfall().high + lead,
        _ => density.shape_slopes()[i],
    })
}

pub(super) fn tail_of_logit(a: Real, b: Real, logit: Real, tail: Tail) -> Real {
    let place = UnitPoint::from_logit(logit);
    place.tail(a, b, tail).with_gradient([a, b, logit], |[with_a, with_b, _], _| {
        place.tail_slopes(a, b, tail, [with_a, with_b])
    })
}

impl BetaFormulas {
    pub(crate) fn log_prob(self, x: Real, [a, b]: [Real; 2]) -> Real {
        let inside = beta_log_density(a, b, x.into(), complement(x));
        (x.less(0.0) | x.greater(1.0)).select(f64::NEG_INFINITY, inside)
    }

    fn at_draw(self, query: Query<2>, [a, b]: [Real; 2]) -> Real {
        let log_prob =
            |logit: Real| log_density(a, b, UnitPoint::from_logit(logit), logit, (0.5 * logit).tanh());
        query.by_logit(0.0, log_prob, |logit, tail| tail_of_logit(a, b, logit, tail))
    }

    fn draw(self, stream: Stream, [a, b]: [Real; 2]) -> Drawn {
        let shares = stream.beta(a, b);
        let ([x, y], place) = (shares.map(|share| share.value), UnitPoint::from_shares(shares));
        let logit = Real::from(0.0).with_gradient([a, b], |wanted, _| place.drift(a, b, wanted));
        let is_high = y.less(x);
        let ln =
            is_high.select(shares[1].ln(), shares[0].ln()).with_partial(logit, |_| is_high.select(-x, y));
        Unrounded::in_unit(is_high, Distance { value: x.min(y), ln }).beside(
            x.with_partial(logit, |_| x * y).clamp_within_unit(),
            log_density(a, b, place, logit, x - y),
        )
    }

    fn entropy(self, [a, b]: [Real; 2]) -> Real {
        let c = a + b;
        let normal = 0.5 * (a.ln() + b.ln()) - 1.5 * c.ln() + (LN_SQRT_TAU + 0.5);
        let [remainders, poles] = entropy_corrections(a, b);
        normal + remainders + poles
    }

    fn mean(self, [a, b]: [Real; 2]) -> Real {
        share(a, b)
    }

    fn variance(self, [a, b]: [Real; 2]) -> Real {
        share(a, b) * share(b, a) / (a + b + 1.0)
    }

    pub(crate) fn stddev(self, [a, b]: [Real; 2]) -> Real {
        (share(a, b) * share(b, a)).sqrt() / (a + b + 1.0).sqrt()
    }

    fn mode(self, [a, b]: [Real; 2]) -> Real {
        let end = a.equal(b).select(f64::NAN, a.less(b).select(0.0, 1.0));
        (a.greater(1.0) & b.greater(1.0)).select(share(a - 1.0, b - 1.0), end)
    }

    fn tail(self, x: Real, [a, b]: [Real; 2], tail: Tail) -> Real {
        let inside = beta_tail_at(a, b, x.into(), complement(x), tail);
        x.less(0.0).select(tail.certain(false), x.greater(1.0).select(tail.certain(true), inside))
    }

    fn icdf(self, p: Real, [a, b]: [Real; 2]) -> Real {
        a.betainc_inv(b, p)
    }

    fn isf(self, p: Real, [a, b]: [Real; 2]) -> Real {
        a.beta_quantile(b, p, true)
    }
}
