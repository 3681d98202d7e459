//! One layer of either kind, on rows `[n, features]`.

use super::{
    config::Plan,
    network::{Network, fixed},
    units::Watch,
};
use crate::{
    formula::{self, Call, Operand, Real, row},
    transform::{Spline, Transform},
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

/// The logarithm of a scale stays within this, so that no step of an optimizer can overflow it.
const MOST_STRETCH: f64 = 5.0;

/// Rows, and a log-determinant `[n, 1]`.
pub type Mapped = (Tensor<2>, Tensor<2>);

/// Which features a coupling layer keeps.
#[derive(Module, Debug)]
struct Split {
    kept: Param<Tensor<1, Int>>,
    changed: Param<Tensor<1, Int>>,
    /// Each feature's place, when the kept ones come first.
    places: Param<Tensor<1, Int>>,
}

#[derive(Module, Debug)]
pub struct Layer {
    pub features: usize,
    pub context: usize,
    bound: f64,
    pub network: Network,
    /// `None` in an autoregressive layer.
    split: Option<Split>,
    #[module(skip)]
    pub watch: Watch,
}

impl Layer {
    fn new(plan: &Plan, network: Network, split: Option<Split>) -> Self {
        let Plan { features, context, bound, .. } = *plan;
        Self { features, context, bound, network, split, watch: Watch::default() }
    }

    /// Each pair of layers splits the features by the next binary digit of their places, so that every feature comes to
    /// depend on every other.
    pub fn coupling(plan: &Plan, position: usize, options: &TensorCreationOptions) -> Self {
        // With nothing to keep, the two kinds are the same.
        if plan.features == 1 {
            return Self::autoregressive(plan, position, options);
        }
        let digit = position / 2 % plan.features.next_power_of_two().ilog2() as usize;
        let (kept, changed): (Vec<_>, Vec<_>) =
            (0..plan.features).partition(|feature| (feature >> digit) % 2 == position % 2);
        let mut places = vec![0; plan.features];
        for (place, feature) in kept.iter().chain(&changed).enumerate() {
            places[*feature] = place;
        }
        let network = Network::new(plan, &vec![0; kept.len()], &vec![0; changed.len()], options);
        let [kept, changed, places] =
            [kept, changed, places].map(|list| fixed(&list, [list.len()], &options.device));
        Self::new(plan, network, Some(Split { kept, changed, places }))
    }

    pub fn autoregressive(plan: &Plan, position: usize, options: &TensorCreationOptions) -> Self {
        let mut earlier = Vec::from_iter(0..plan.features);
        if position % 2 == 1 {
            earlier.reverse();
        }
        let read = Vec::from_iter(earlier.iter().map(|count| count + 1));
        Self::new(plan, Network::new(plan, &read, &earlier, options), None)
    }

    pub fn apply(&self, input: Tensor<2>, context: Option<&Tensor<2>>, forward: bool) -> Mapped {
        self.watch.look_once(&self.network, &input, context);
        let step = |read: Tensor<2>, input| self.map_each(input, &self.network.apply(read, context), forward);
        match &self.split {
            Some(Split { kept, changed, places }) => {
                let [kept, changed] = [kept, changed].map(|features| input.clone().select(1, features.val()));
                let (changed, log_det) = step(kept.clone(), changed);
                (Tensor::cat(vec![kept, changed], 1).select(1, places.val()), log_det)
            }
            // The network reads y. Each pass forwards gets one more of its features right.
            None => {
                let passes = if forward { self.features } else { 1 };
                (1..passes).fold(step(input.clone(), input.clone()), |(y, _), _| step(y, input.clone()))
            }
        }
    }

    /// Maps each feature, by the outputs of the network's `heads`.
    fn map_each(&self, input: Tensor<2>, heads: &[Tensor<2>], forward: bool) -> Mapped {
        let ([rows, features], [shift, stretch]) = (input.dims(), [&heads[0], &heads[1]]);
        let bend = |input: Tensor<2>| -> (Tensor<2>, Operand<2>) {
            let [_, _, widths, heights, derivatives] = heads else { return (input, 0.into()) };
            let [widths, heights, derivatives] = [widths, heights, derivatives]
                .map(|head| head.clone().reshape([rows, features, head.dims()[1] / features]));
            let spline = Spline::new(widths, heights, derivatives, self.bound);
            let (output, log_det) =
                if forward { spline.forward_and_log_det(input) } else { spline.inverse_and_log_det(input) };
            (output, log_det.into())
        };
        let affine = |input: Tensor<2>| {
            let map = |[input, shift, stretch]: [Real; 3], forward: &bool| match forward {
                true => shift + input * ln_scale(stretch).exp(),
                false => (input - shift) / ln_scale(stretch).exp(),
            };
            formula::map_with(map, [input.into(), shift.into(), stretch.into()], forward)
        };
        let (output, bent) = if forward {
            let (middle, bent) = bend(input);
            (affine(middle), bent)
        } else {
            bend(affine(input))
        };
        let terms =
            Call::new("a flow").input("", bent).input("", stretch).input("", Operand::from(&output).detach());
        let log_det = terms.along([1]).reduce_with(forward, |[bent, stretch, output], forward| {
            let term = if *forward { bent + ln_scale(stretch) } else { bent - ln_scale(stretch) };
            row::sum(term.nan_unless(!output.is_nan()))
        });
        (output, log_det)
    }
}

fn ln_scale(stretch: Real) -> Real {
    MOST_STRETCH * (stretch / MOST_STRETCH).tanh()
}
