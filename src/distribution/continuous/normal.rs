use crate::{
    distribution::family::family,
    formula::{Real, detached},
    random::{Drawn, Stream, Unrounded},
    special::{LN_SQRT_TAU, Tail, Wide},
};

family! {
    /// The normal distribution, with density exp(−z²/2)/(σ √(2π)), where z = (x − μ)/σ.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let normal = Normal::new(3.0, 2.0);
    /// let parameters = [normal.loc(), normal.scale(), normal.variance()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [3.0, 2.0, 4.0]);
    /// let peak: f32 = normal.prob(3.0).into_scalar();
    /// assert!((peak - 0.5 / std::f32::consts::TAU.sqrt()).abs() < 1e-7);
    /// ```
    #[doc(alias = "Gaussian")]
    pub struct Normal(NormalFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With a finite mean `loc`, and a standard deviation `scale` > 0.
    pub fn new(
        /// The mean, μ.
        loc: Location,
        /// The standard deviation, σ.
        scale: Positive,
    );
    support = Support::Real;
    bounded = true;
}

fn log_density(z: Real, scale: Real) -> Real {
    -0.5 * z * z - (scale.ln() + LN_SQRT_TAU)
}

impl NormalFormulas {
    pub(super) fn log_prob(self, x: Real, [loc, scale]: [Real; 2]) -> Real {
        let z = (x - loc) / scale;
        detached(|| log_density(z, scale)).with_partials(&[x, loc, scale], |i, _| match i {
            0 => -(z / scale),
            1 => z / scale,
            _ => (z * z - 1.0) / scale,
        })
    }

    /// The tail, or else the log density plus `log_det`, of a rising function of a normal variable that is `x`.
    pub(super) fn at_preimage(
        self,
        x: Wide,
        [loc, scale]: [Real; 2],
        tail: Option<Tail>,
        log_det: Real,
    ) -> Real {
        let (offset, centred) = ((x - loc).value(), [0.0.into(), scale]);
        tail.map_or_else(|| self.log_prob(offset, centred) + log_det, |tail| self.tail(offset, centred, tail))
    }

    pub(super) fn draw(self, stream: Stream, [loc, scale]: [Real; 2]) -> Drawn {
        let z = stream.uniform().normal();
        Unrounded::sum(loc, scale * z)
            .beside((loc + scale * z).clamp_finite_about(loc), log_density(z, scale))
    }

    pub(super) fn entropy(self, [_, scale]: [Real; 2]) -> Real {
        scale.ln() + (LN_SQRT_TAU + 0.5)
    }

    fn mean(self, [loc, _]: [Real; 2]) -> Real {
        loc
    }

    fn variance(self, [_, scale]: [Real; 2]) -> Real {
        scale * scale
    }

    fn stddev(self, [_, scale]: [Real; 2]) -> Real {
        scale
    }

    fn mode(self, [loc, _]: [Real; 2]) -> Real {
        loc
    }

    pub(super) fn tail(self, x: Real, [loc, scale]: [Real; 2], tail: Tail) -> Real {
        ((x - loc) / scale).normal_tail(tail)
    }

    pub(super) fn icdf(self, p: Real, [loc, scale]: [Real; 2]) -> Real {
        loc + scale * p.ndtri()
    }

    pub(super) fn isf(self, p: Real, [loc, scale]: [Real; 2]) -> Real {
        loc - scale * p.ndtri()
    }
}
