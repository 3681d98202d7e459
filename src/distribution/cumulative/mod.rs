//! The transform that is a distribution function.

pub(super) mod unrounded;

use super::{Cdf, Distribution, InvalidParameter, Support, compound::chosen_placement};
use crate::{
    formula::{self, Domain, Operand, Real, check},
    transform::{
        Applied, Monotone, Request, Transform, directions,
        rounding::{Towards, carry},
    },
};
use burn::{prelude::*, tensor::DType};

/// y = P(X ≤ x), from a continuous distribution's support onto (0, 1).
///
/// The log-determinant is the distribution's `log_prob`, and the inverse its `icdf`.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{CumulativeDistribution, prelude::*, transform::Transform};
///
/// let probit = CumulativeDistribution::new(Normal::new(0.0, 1.0).to_device(&Device::flex()));
/// assert_eq!(probit.forward(probit.distribution().mean()).into_scalar::<f32>(), 0.5);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "CumulativeDistributionTransform")]
pub struct CumulativeDistribution<P, const D: usize>(P);

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> CumulativeDistribution<P, D> {
    /// From a continuous `distribution`.
    ///
    /// # Panics
    /// If `distribution` is discrete.
    #[track_caller]
    pub fn new(distribution: P) -> Self {
        assert!(
            !distribution.has_atoms(),
            "CumulativeDistribution::new: `distribution` is discrete, or has a point with a mass, so its `cdf` is not a bijection"
        );
        Self(distribution)
    }

    /// The distribution of X.
    pub fn distribution(&self) -> &P {
        &self.0
    }
}

fn unit<const D: usize>() -> Support<D> {
    Support::Interval(0.into(), 1.into())
}

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> Transform for CumulativeDistribution<P, D> {
    directions!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let (float, support) = (input.tensor(), self.0.support().unsqueeze());
        if request.forward {
            let y = carry((&float, &support), (self.0.cdf::<E>(input.clone()), &unit()), Towards::Image);
            let value = if request.unrounded { unrounded::forward(&self.0, &input, y) } else { y.into() };
            return Applied { value, log_det: request.log_det.then(|| self.0.log_prob::<E>(input)) };
        }
        let x = carry((&float, &unit()), (self.0.icdf(&float), &support), Towards::Image);
        let value = if request.unrounded { unrounded::inverse(&self.0, &input, x) } else { x.into() };
        let negated = |[log_prob, y]: [Real; 2]| {
            (Domain::Probability.holds(y) | y.is_nan()).select(-log_prob, f64::NEG_INFINITY)
        };
        let log_det =
            || formula::map(negated, [self.0.log_prob::<E>(value.clone()).into(), input.rounded().detach()]);
        Applied { log_det: request.log_det.then(log_det), value }
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        let own = Operand::<D>::from(0).expand(self.0.dims()).unsqueeze::<E>();
        check::joint_shape(&"CumulativeDistribution", &[("distribution", own.dims()), ("value", dims)])
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.forward_dims(dims)
    }

    fn image<const E: usize>(&self, domain: Support<E>) -> Support<E> {
        if domain.ends().is_some() { unit() } else { domain.into_image() }
    }

    fn preimage<const E: usize>(&self, image: Support<E>) -> Support<E> {
        if image.ends().is_some() { self.0.support().unsqueeze() } else { image.into_image() }
    }

    fn placement(&self) -> Option<(Device, DType)> {
        chosen_placement(&self.0)
    }

    fn detach(&self) -> Self {
        Self(self.0.detach())
    }

    fn to_device(&self, device: &Device) -> Self {
        Self(self.0.to_device(device))
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()
    }

    fn is_built_in(&self) -> bool {
        true
    }
}

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> Monotone for CumulativeDistribution<P, D> {}
