//! The moments, about a first estimate of the mean. Nothing cancels, however far that is from 0.

use super::{MixtureSameFamily, term};
use crate::{
    distribution::Moments,
    formula::{Fold, Operand, Real, Stages},
};
use burn::Tensor;

/// How far a component's mean is from the `estimate`. An infinite estimate is the mean itself.
fn gap(mean: Real, estimate: Real) -> Real {
    estimate.is_finite().select(mean - estimate, 0.0)
}

/// The estimate, which has no gradient, and what it lacks.
fn mean_in_parts<const D: usize>(
    stages: &Stages<D>,
    weights: &Operand<D>,
    means: &Operand<D>,
) -> [Operand<D>; 2] {
    let [estimate] =
        stages.reduce(Fold::Sum, [&weights.detach(), &means.detach()], |[weight, mean]| [term(weight, mean)]);
    let [rest] = stages.reduce(Fold::Sum, [weights, means, &estimate], |[weight, mean, estimate]| {
        [term(weight, gap(mean, estimate))]
    });
    [estimate, rest]
}

impl<P> MixtureSameFamily<P> {
    fn spread<const D: usize>(&self, method: &'static str, root: bool) -> Tensor<D>
    where
        P: Moments<D>,
    {
        let inputs = [
            ("weights", self.lined_up(false)),
            ("components", self.components.mean().into()),
            ("components", self.components.variance().into()),
        ];
        let (stages, [weights, means, variances]) = Stages::new(method, inputs, &[self.axis::<D, D>()]);
        // The variance is least about the mean, so it has no slope in these.
        let [estimate, rest] = mean_in_parts(&stages, &weights.detach(), &means.detach());
        let inputs = [&weights, &means, &variances, &estimate, &rest];
        let [variance] = stages.reduce(Fold::Sum, inputs, |[weight, mean, variance, estimate, rest]| {
            [term(weight, variance + (gap(mean, estimate) - rest).powi(2)).checked_result(true.into())]
        });
        let [result] = match root {
            true => stages.map([&variance], |[variance]| {
                [variance.equal(0.0).select(0.0, variance.sqrt()).checked_result(true.into())]
            }),
            false => stages.map([&variance], |[variance]| [variance.checked_result(true.into())]),
        };
        stages.finish(result)
    }
}

impl<P: Moments<D>, const D: usize> Moments<D> for MixtureSameFamily<P> {
    fn mean(&self) -> Tensor<D> {
        let inputs = [("weights", self.lined_up(false)), ("components", self.components.mean().into())];
        let (stages, [weights, means]) =
            Stages::new("MixtureSameFamily::mean", inputs, &[self.axis::<D, D>()]);
        let [mean] = stages
            .map(mean_in_parts(&stages, &weights, &means).each_ref(), |[estimate, rest]| [estimate + rest]);
        stages.finish(mean)
    }

    fn variance(&self) -> Tensor<D> {
        self.spread("MixtureSameFamily::variance", false)
    }

    fn stddev(&self) -> Tensor<D> {
        self.spread("MixtureSameFamily::stddev", true)
    }
}
