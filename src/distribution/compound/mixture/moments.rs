//! The moments, about a first estimate of the mean. Nothing cancels, however far that is from 0.

use super::{
    Mixed,
    components::AllMoments,
    each::{Each, term},
};
use crate::{
    distribution::{Moments, family::deviation},
    formula::{Operand, Real},
};
use burn::Tensor;

/// How far a component's mean is from the `estimate`. An infinite estimate is the mean itself.
fn gap(mean: Real, estimate: Real) -> Real {
    estimate.is_finite().select(mean - estimate, 0.0)
}

/// The estimate, which has no gradient, and what it lacks.
fn mean_in_parts(each: &Each<2>) -> [Real; 2] {
    let estimate = each.sum(|[weight, mean]| term(weight, mean).detach());
    [estimate, each.sum(|[weight, mean]| term(weight, gap(mean, estimate)))]
}

impl<T> Mixed<T> {
    /// Each member's weights and means.
    fn means<const D: usize>(&self) -> impl Iterator<Item = [Operand<D>; 2]>
    where
        T: AllMoments<D>,
    {
        let weights = self.lined_up(false).into_iter().enumerate();
        weights.map(|(i, weight)| [weight, self.fitted(self.components.mean(i).into())])
    }

    fn spread<const D: usize>(&self, method: &'static str, root: bool) -> Tensor<D>
    where
        T: AllMoments<D>,
    {
        let member = |(i, [weight, mean]): (usize, [Operand<D>; 2])| {
            [weight, mean, self.fitted(self.components.variance(i).into())]
        };
        self.across(method, self.means().enumerate().map(member).collect()).run([], root, |each, [], root| {
            // The variance is least about the mean, so it has no slope in these.
            let [estimate, rest] =
                mean_in_parts(&each.map(|[weight, mean, _]| [weight.detach(), mean.detach()]));
            let variance = each.sum(|[weight, mean, variance]| {
                term(weight, variance + (gap(mean, estimate) - rest).powi(2)).checked_result(true.into())
            });
            if *root { deviation(variance) } else { variance }.checked_result(true.into())
        })
    }
}

impl<T: AllMoments<D>, const D: usize> Moments<D> for Mixed<T> {
    fn mean(&self) -> Tensor<D> {
        self.across("mean", self.means().collect()).run([], (), |each, [], ()| {
            let [estimate, rest] = mean_in_parts(&each);
            estimate + rest
        })
    }

    fn variance(&self) -> Tensor<D> {
        self.spread("variance", false)
    }

    fn stddev(&self) -> Tensor<D> {
        self.spread("stddev", true)
    }
}
