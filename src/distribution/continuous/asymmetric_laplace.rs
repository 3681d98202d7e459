use super::sides::folded;
use crate::{
    distribution::family::family,
    formula::{Real, branch, detached, precision, when},
    random::{self, Drawn, Stream, Unrounded},
    special::{Tail, Wide, WithLog},
};

family! {
    /// The asymmetric Laplace distribution, whose density falls from 1/(σ (κ + 1/κ)) at μ, as exp(−(μ − x)/(σκ)) below
    /// it and as exp(−(x − μ) κ/σ) above it.
    ///
    /// The probability below μ is τ = κ²/(1 + κ²). So with κ = √(τ/(1 − τ)), −`log_prob` is a multiple of the pinball loss
    /// for the quantile τ, plus a term that μ does not change. At x = μ, the gradient of `log_prob` in either is 0. Draws
    /// are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let skewed = AsymmetricLaplace::new(1.0, 2.0, 0.5);
    /// let parameters = [skewed.loc(), skewed.scale(), skewed.asymmetry(), skewed.mean()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [1.0, 2.0, 0.5, 4.0]);
    /// assert!((skewed.cdf(1.0).into_scalar::<f32>() - 0.2).abs() < 1e-7);
    /// ```
    #[doc(alias = "laplace_asymmetric", alias = "SkewDoubleExponential")]
    pub struct AsymmetricLaplace(AsymmetricLaplaceFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite `loc`, `scale` > 0 and `asymmetry` > 0. An asymmetry of 1 gives [`Laplace`](crate::Laplace).
    pub fn new(
        /// The mode, μ.
        loc: Location,
        /// The geometric mean of the two sides' scales, σ.
        scale: Positive,
        /// κ. Above 1, the lower tail is the longer.
        asymmetry: Positive,
    );
    support = Support::Real;
    bounded = true;
}

/// κ or 1/κ, whichever is at most 1.
fn lesser(kappa: Real) -> Real {
    kappa.greater(1.0).select(kappa.recip(), kappa)
}

/// The probability below the mode less that above it, (κ² − 1)/(κ² + 1).
fn tilt(kappa: Real) -> Real {
    let (ratio, unit) = (lesser(kappa), kappa.greater(1.0).select(kappa.recip(), 1.0));
    (kappa - 1.0) * unit * (1.0 + ratio) / (1.0 + ratio * ratio)
}

/// ln(σ (κ + 1/κ)).
fn ln_normalizer(scale: Real, kappa: Real) -> Real {
    let value = detached(|| {
        let total = WithLog::exact(scale * (kappa + kappa.recip()));
        let apart = || scale.ln() + kappa.ln().abs() + lesser(kappa).powi(2).ln_1p();
        when(!total.is_normal(), apart, total.ln())
    });
    value.with_partial(scale, Real::recip).with_partial(kappa, |kappa| tilt(kappa) / kappa)
}

/// The standard quantile, and how far the log density has fallen there.
///
/// It is found from the nearer tail, in a mirror if that is the upper one. There the asymmetry is `k`.
fn quantile(u: random::UniformDraw, kappa: Real) -> [Real; 2] {
    let (k, p) = (u.upper.select(kappa.recip(), kappa), u.tail);
    let share = detached(|| p + p / k / k);
    let is_before = share.less(1.0);
    let fall = detached(|| -is_before.select(share.ln(), (k * k * (1.0 - p) - p).ln_1p()));
    let [below, above] = AsymmetricLaplaceFormulas::masses(k);
    let fall = fall
        .with_partial(p, |p| is_before.select(-p, 1.0 - p).recip())
        .with_partial(kappa, |kappa| u.upper.select(-2.0, 2.0) * is_before.select(above, -below) / kappa);
    let is_below = (is_before & !u.upper) | (!is_before & u.upper);
    [is_below.select(-fall * kappa, fall / kappa), fall]
}

impl AsymmetricLaplaceFormulas {
    /// The probabilities below and above the mode.
    pub(crate) fn masses(kappa: Real) -> [Real; 2] {
        let (odds, leans_left) = (lesser(kappa).powi(2), kappa.greater(1.0));
        let [less, more] = [odds / (1.0 + odds), (1.0 + odds).recip()];
        [leans_left.select(more, less), leans_left.select(less, more)]
    }

    fn log_prob(self, x: Real, [loc, scale, kappa]: [Real; 3]) -> Real {
        let gap = x - loc;
        let rate = gap.greater(0.0).select(kappa, -kappa.recip());
        let fall = gap / scale * rate;
        let kernel = (-fall).detach().with_gradient([gap, scale, kappa], |_, _| {
            let in_kappa = gap.greater(0.0).select(-fall, fall) * kappa.recip();
            [gap.equal(0.0).select(0.0, -rate / scale), fall / scale, in_kappa]
        });
        kernel - ln_normalizer(scale, kappa)
    }

    fn draw(self, stream: Stream, [loc, scale, kappa]: [Real; 3]) -> Drawn {
        let [z, fall] = quantile(stream.uniform(), kappa);
        Unrounded::sum(loc, scale * z)
            .beside((loc + scale * z).clamp_finite_about(loc), -fall - ln_normalizer(scale, kappa))
    }

    fn entropy(self, [_, scale, kappa]: [Real; 3]) -> Real {
        1.0 + ln_normalizer(scale, kappa)
    }

    fn mean(self, [loc, scale, kappa]: [Real; 3]) -> Real {
        loc + scale * ((1.0 - kappa) * (1.0 + kappa.recip()))
    }

    fn variance(self, [_, scale, kappa]: [Real; 3]) -> Real {
        (scale * kappa).powi(2) + (scale / kappa).powi(2)
    }

    fn stddev(self, [_, scale, kappa]: [Real; 3]) -> Real {
        kappa.greater(1.0).select(scale * kappa, scale / kappa) * (1.0 + lesser(kappa).powi(4)).sqrt()
    }

    fn mode(self, [loc, ..]: [Real; 3]) -> Real {
        loc
    }

    /// Either side may be the small one, since nearly all of the mass may lie to one side of the mode.
    fn tail(self, x: Real, [loc, scale, kappa]: [Real; 3], tail: Tail) -> Real {
        let gap = Wide::from(x) - loc;
        let upper = gap.high.greater(0.0);
        let (z, k) = (gap.over(scale), upper.select(kappa, kappa.recip()));
        let (fall, [below, above]) = (Wide::select(upper, z * kappa, -z.over(kappa)), Self::masses(kappa));
        let [own, other] = [upper.select(above, below), upper.select(below, above)];
        let ln_own = detached(|| -(lesser(kappa).powi(2).ln_1p() + 2.0 * k.greater(1.0).select(k, 1.0).ln()))
            .with_partial(kappa, |kappa| upper.select(-2.0, 2.0) * other / kappa);
        // Away from the mode, and towards it.
        let (ln_outer, outer) = (ln_own - fall.high, own * (-fall).exp());
        let inner = other - own * (-fall.high).exp_m1();
        let is_outer = if tail.upper { upper } else { !upper };
        if !tail.log {
            let value = is_outer.select(outer, inner).detach();
            return value.with_partial(ln_outer, |_| is_outer.select(outer, -outer));
        }
        let ln_inner = detached(|| inner.less(0.5).select(inner.ln(), (-outer).ln_1p()))
            .with_partial(ln_outer, |_| -outer / inner);
        // There it is k² + `fall`, which is k (k + |z|).
        let underflowed = || k.ln() + (k + upper.select(z.high, -z.high)).ln();
        is_outer.select(ln_outer, branch(inner.less(precision().min_positive()), underflowed, || ln_inner))
    }

    fn icdf(self, p: Real, [loc, scale, kappa]: [Real; 3]) -> Real {
        loc + scale * quantile(folded(p), kappa)[0]
    }

    fn isf(self, p: Real, [loc, scale, kappa]: [Real; 3]) -> Real {
        let u = folded(p);
        loc + scale * quantile(random::UniformDraw { upper: !u.upper, ..u }, kappa)[0]
    }
}
