//! The backward pass of a formula: one more program, summed over the axes that were broadcast.
//!
//! That sum is our own blocked fold. Burn's `sum_dim` can be several percent off along a long axis.

use super::{Formula, OldCall, Operand, Real, cache, trace};
use crate::backend::{self, AnyTensor, Argument, Combine, Launch};
use burn::{
    Tensor,
    backend::TensorMetadata,
    tensor::{DType, Device, Shape},
};

/// A tensor that needs a gradient.
pub struct Target {
    /// The program's output that gives it.
    output: usize,
    shape: Shape,
    dtype: DType,
}

impl Target {
    pub fn new(tensor: &AnyTensor, output: usize) -> Self {
        Self { output, shape: tensor.shape(), dtype: tensor.dtype() }
    }

    /// A bit for each axis of `shape` along which the tensor was broadcast.
    fn broadcast_axes(&self, shape: &[usize]) -> u32 {
        let own = |axis: usize| {
            (axis + self.shape.len()).checked_sub(shape.len()).map_or(1, |axis| self.shape[axis])
        };
        (0..shape.len()).filter(|axis| own(*axis) != shape[*axis]).map(|axis| 1 << axis).sum()
    }
}

pub struct Backward {
    /// Its outputs and fold are filled in for each group of targets.
    pub launch: Launch,
    /// All that the launch reads, but for the upstream gradient, which comes last.
    pub tensors: Vec<AnyTensor>,
    pub targets: Vec<Target>,
    pub device: Device,
}

impl Backward {
    /// Targets that were broadcast alike share a launch.
    pub fn run(mut self, upstream: AnyTensor) -> Vec<AnyTensor> {
        self.tensors.push(upstream);
        let axes: Vec<u32> =
            self.targets.iter().map(|target| target.broadcast_axes(&self.launch.shape)).collect();
        let mut gradients = vec![None; axes.len()];
        while let Some(first) = gradients.iter().position(Option::is_none) {
            let group: Vec<usize> = (first..axes.len()).filter(|i| axes[*i] == axes[first]).collect();
            let launch = Launch {
                program: self
                    .launch
                    .program
                    .select(&Vec::from_iter(group.iter().map(|i| self.targets[*i].output))),
                outputs: group.iter().map(|i| self.targets[*i].dtype).collect(),
                fold: (axes[first] != 0).then_some((Combine::Sum, axes[first])),
                ..self.launch.clone()
            };
            for (i, gradient) in
                group.into_iter().zip(backend::launch(launch, self.tensors.clone(), &self.device))
            {
                gradients[i] = Some(backend::reshape(gradient, &self.targets[i].shape));
            }
        }
        gradients.into_iter().flatten().collect()
    }
}

impl OldCall<'_> {
    /// Makes a `value` that has no gradients one autodiff node. `pullback` takes the call's inputs, then
    /// the upstream gradient. It returns the gradients of the first inputs, and no other may be tracked.
    pub fn with_pullback<const D: usize>(self, value: Operand<D>, pullback: Formula) -> Tensor<D> {
        let tracked = self.tracked();
        let gradients = Vec::from_iter((0..tracked.len()).filter(|i| tracked[*i]).map(|i| (i, i)));
        let value = backend::without_autodiff(value.into_tensor(self.device()).into_dispatch());
        self.finish(value, &gradients, || {
            let program = cache::get(&pullback, None, self.dtype(), vec![false; tracked.len()], |_| {
                trace::record(self.dtype(), tracked.len() + 1, |ids| {
                    let gradients = pullback.trace(&Vec::from_iter(ids.into_iter().map(Real::plain)));
                    self.program(gradients.into_iter().map(Real::id).collect())
                })
            });
            let (mut arguments, tensors) = (self.arguments.clone(), self.plain_tensors());
            arguments.push(Argument::Tensor(tensors.len()));
            ((*program).clone(), arguments, tensors)
        })
    }
}
