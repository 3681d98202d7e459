//! The moments, about a first estimate of the mean. Nothing cancels, however far that is from 0.

use super::{MixtureSameFamily, term};
use crate::{
    distribution::{Moments, family::deviation},
    formula::{Call, Real, row},
};
use burn::Tensor;

/// How far a component's mean is from the `estimate`. An infinite estimate is the mean itself.
fn gap(mean: Real, estimate: Real) -> Real {
    estimate.is_finite().select(mean - estimate, 0.0)
}

/// The estimate, which has no gradient, and what it lacks.
fn mean_in_parts(weight: Real, mean: Real) -> [Real; 2] {
    let estimate = row::sum(term(weight, mean).detach());
    [estimate, row::sum(term(weight, gap(mean, estimate)))]
}

impl<P> MixtureSameFamily<P> {
    /// A call over the weights and the components' means.
    fn means<const D: usize>(&self, method: &'static str) -> Call<D>
    where
        P: Moments<D>,
    {
        let call = Call::new(method).input("weights", self.lined_up(false));
        call.input("components", self.components.mean()).along([self.axis::<D>()])
    }

    fn spread<const D: usize>(&self, method: &'static str, root: bool) -> Tensor<D>
    where
        P: Moments<D>,
    {
        let call = self.means(method).input("components", self.components.variance());
        call.reduce_with(root, |[weight, mean, variance], root| {
            // The variance is least about the mean, so it has no slope in these.
            let [estimate, rest] = mean_in_parts(weight.detach(), mean.detach());
            let square = variance + (gap(mean, estimate) - rest).powi(2);
            let variance = row::sum(term(weight, square).checked_result(true.into()));
            if *root { deviation(variance) } else { variance }.checked_result(true.into())
        })
    }
}

impl<P: Moments<D>, const D: usize> Moments<D> for MixtureSameFamily<P> {
    fn mean(&self) -> Tensor<D> {
        self.means("MixtureSameFamily::mean").reduce(|[weight, mean]| {
            let [estimate, rest] = mean_in_parts(weight, mean);
            estimate + rest
        })
    }

    fn variance(&self) -> Tensor<D> {
        self.spread("MixtureSameFamily::variance", false)
    }

    fn stddev(&self) -> Tensor<D> {
        self.spread("MixtureSameFamily::stddev", true)
    }
}
