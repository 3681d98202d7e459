mod quantile;
mod tail;

use crate::{
    distribution::family::family,
    formula::{Condition, Real, detached},
    random::Stream,
    special::{Phase, Stretch, Wide},
};
use std::f64::consts::{PI, TAU};

family! {
    /// The von Mises distribution of an angle, with density exp(κ cos(x − μ))/(2π I₀(κ)).
    ///
    /// Draws, `mean`, `mode` and `icdf` lie in [−π, π], whatever `loc` is, and `cdf` is measured from −π.
    /// `log_prob` is periodic, and takes any finite angle. The moments are circular, as in torch: the
    /// variance is 1 − I₁(κ)/I₀(κ).
    ///
    /// Draws are by the method of Best and Fisher (1979). `rsample` has implicit gradients (Figurnov,
    /// Mohamed and Mnih, 2018), and a draw turns with `loc`. So its gradients are unbiased for a
    /// function that is continuous on the circle, which x itself is not.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let angle = VonMises::new(0.0, 1e8);
    /// assert_eq!([angle.loc(), angle.concentration()].map(Tensor::into_scalar::<f32>), [0.0, 1e8]);
    /// // It is all but normal, with variance 1/κ. The textbook formula has no correct digit here in `f32`.
    /// let log_prob: f32 = angle.log_prob(1e-4).into_scalar();
    /// assert!((log_prob - (0.5 * (1e8 / std::f32::consts::TAU).ln() - 0.5)).abs() < 1e-5);
    /// ```
    #[doc(alias = "CircularNormal")]
    pub struct VonMises(VonMisesFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// About the finite angle `loc`, in radians, with `concentration` ≥ 0. At 0 it is uniform.
    pub fn new(
        /// The mean direction, μ, as it was given.
        loc: Finite,
        /// The concentration, κ.
        concentration: NonNegative,
    );
    support = Support::Interval((-PI).into(), PI.into());
    bounded = true;
}

/// 1 over the density at the mode. It has no derivative.
fn normalizer(kappa: Real) -> Real {
    detached(|| TAU * kappa.i0e())
}

/// κ (1 − cos θ), from sin(θ/2): how far the log density is below that of the mode.
fn depth(sin: Real, kappa: Real) -> Real {
    2.0 * (kappa * sin * sin)
}

fn log_density(sin: Real, kappa: Real) -> Real {
    -depth(sin, kappa) - normalizer(kappa).ln().with_partial(kappa, |kappa| -kappa.circular_variance())
}

/// `loc` as an angle strictly inside (−π, π), with no derivative. In `f32`, `PI` itself is outside.
fn direction(loc: Real) -> Wide {
    let angle = Phase::of(loc.detach()).0;
    let side = angle.high.less(0.0).select(-1.0, 1.0);
    let beyond = (angle.scaled(side) - Wide::pi()).value().greater(0.0);
    (angle - Wide::pi().scaled(beyond.select(2.0 * side, 0.0))).normalized()
}

/// What lies on one side of an angle θ in [0, π] from the mode. Nothing here has derivatives.
struct CircleArc {
    /// sin(θ/2).
    sin: Real,
    /// Whether the side is the one towards the mode.
    inner: Condition,
    mass: Real,
    /// ∂θ/∂κ, at a fixed mass.
    slope: Real,
}

impl CircleArc {
    fn at(angle: Wide, kappa: Real) -> Self {
        let ([sin, cos], kappa) = (angle.half_sin_cos(), kappa.detach());
        // The integrand of the slope changes sign once, so on one side of θ it cannot cancel.
        let inner = (2.0 * sin * sin).less(kappa.circular_variance());
        let start = [inner.select(0.0, sin), inner.select(1.0, cos)];
        let length = inner.select(angle.value(), (Wide::pi() - angle).value());
        let [ratio, slope] = Stretch { start, length }.integrals(kappa);
        let density = (-depth(sin, kappa)).exp();
        let mass = inner.select(1.0, density) * (ratio / normalizer(kappa));
        Self { sin, inner, mass, slope: inner.select(-slope / density, slope) }
    }
}

/// ∂θ/∂κ for an angle of either sign.
fn draw_slope(angle: Real, kappa: Real) -> Real {
    angle.less(0.0).select(-1.0, 1.0) * CircleArc::at(angle.abs().into(), kappa).slope
}

impl VonMisesFormulas {
    fn log_prob(self, x: Real, [loc, kappa]: [Real; 2]) -> Real {
        let (sin, _) = Phase::of(x).sin_cos_from(Phase::of(loc), 0.5);
        x.is_finite().select(log_density(sin, kappa), f64::NEG_INFINITY)
    }

    fn draw(self, stream: Stream, [loc, kappa]: [Real; 2]) -> [Real; 2] {
        let plain = stream.von_mises(kappa);
        let angle = plain.with_partial(kappa, |kappa| draw_slope(plain, kappa));
        let [sin, cos] = Wide::from(plain).half_sin_cos();
        [Phase::of(loc).turned(angle), log_density(sin.with_partial(angle, |_| 0.5 * cos), kappa)]
    }

    fn entropy(self, [_, kappa]: [Real; 2]) -> Real {
        detached(|| normalizer(kappa).ln() + kappa * kappa.circular_variance())
            .with_partial(kappa, |kappa| -kappa.min(1.0) * kappa.scaled_cosine_variance())
    }

    fn mean(self, [loc, _]: [Real; 2]) -> Real {
        Phase::of(loc).0.high
    }

    fn variance(self, [_, kappa]: [Real; 2]) -> Real {
        kappa.circular_variance()
    }

    fn mode(self, parameters: [Real; 2]) -> Real {
        self.mean(parameters)
    }
}
