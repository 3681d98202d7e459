//! The transform that is a distribution function.

mod unrounded;

use super::{Cdf, Distribution, InvalidParameter, Support, compound::placement_of};
use crate::formula::check;
use crate::{
    formula::{self, Domain, Operand, Real},
    transform::{
        Monotone, Transform,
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

    #[track_caller]
    fn inverse_log_det<const E: usize>(&self, x: Operand<E>, y: Tensor<E>) -> Tensor<E> {
        let log_det = |[log_prob, y]: [Real; 2]| {
            (Domain::Probability.holds(y) | y.is_nan()).select(-log_prob, f64::NEG_INFINITY)
        };
        formula::map(log_det, [self.0.log_prob::<E>(x).into(), Operand::from(y).detach()])
    }
}

fn unit<const D: usize>() -> Support<D> {
    Support::Interval(0.into(), 1.into())
}

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> Transform for CumulativeDistribution<P, D> {
    #[track_caller]
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        (self.forward(x.clone()), self.0.log_prob(x))
    }

    #[track_caller]
    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        let x = self.inverse(y.clone());
        (x.clone(), self.inverse_log_det(x.into(), y))
    }

    #[track_caller]
    fn of_draw<const E: usize>(&self, input: Operand<E>, forward: bool) -> (Operand<E>, Tensor<E>) {
        if forward {
            let stored = carry(
                (&input.tensor(), &self.0.support().unsqueeze()),
                (self.0.cdf::<E>(input.clone()), &unit()),
                Towards::Image,
            );
            return (unrounded::forward(&self.0, &input, stored), self.0.log_prob::<E>(input));
        }
        let x = unrounded::inverse(&self.0, &input, self.inverse(input.tensor()));
        (x.clone(), self.inverse_log_det(x, input.tensor()))
    }

    #[track_caller]
    fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        carry((&x, &self.0.support().unsqueeze()), (self.0.cdf(&x), &unit()), Towards::Image)
    }

    #[track_caller]
    fn inverse<const E: usize>(&self, y: Tensor<E>) -> Tensor<E> {
        carry((&y, &unit()), (self.0.icdf(&y), &self.0.support().unsqueeze()), Towards::Image)
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        let own = Operand::<D>::from(0).expand(self.0.dims()).unsqueeze::<E>();
        let value = Operand::<E>::from(0).expand(dims);
        let shape =
            check::broadcast(&"CumulativeDistribution", &[own.named("distribution"), value.named("value")]);
        std::array::from_fn(|axis| shape[axis])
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

    /// The defaults are left out, since they are also what plain numbers give.
    fn placement(&self) -> Option<(Device, DType)> {
        let (device, dtype) = placement_of(&self.0);
        let is_default = device == Device::default() && dtype == device.settings().float_dtype.into();
        (!is_default).then_some((device, dtype))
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

    fn marks_outside(&self) -> bool {
        true
    }
}

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> Monotone for CumulativeDistribution<P, D> {}
