//! Joins a result to Burn's autodiff graph.

use super::{AnyTensor, Pullback, unwrap};
use burn::{
    backend::{
        Autodiff, AutodiffBackend, Backend, BackendTensor, Dispatch, DispatchAutodiffContext,
        DispatchKindConversion, DispatchTensorKind, TensorMetadata,
        autodiff::{
            NodeId,
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, NodeGuard, Ops},
        },
        tensor::FloatTensor,
    },
    tensor::Device,
};
use std::fmt;

/// Burn fixes the number of a node's parents at compile time. A node with fewer is padded with
/// an untracked one, and any more are reached through relays.
const PARENTS: usize = 8;

pub fn is_tracked(tensor: &AnyTensor) -> bool {
    let DispatchTensorKind::Autodiff(inner) = &tensor.kind else { return false };
    match &**inner {
        #[cfg(feature = "flex")]
        DispatchTensorKind::Flex(tensor) => tensor.as_autodiff().is_tracked(),
        #[cfg(feature = "ndarray")]
        DispatchTensorKind::NdArray(tensor) => tensor.as_autodiff().is_tracked(),
        #[cfg(cube)]
        DispatchTensorKind::Cube(tensor) => tensor.as_autodiff().is_tracked(),
        // Asked only to decide on detaching, which does an untracked tensor no harm.
        _ => true,
    }
}

pub fn without_autodiff(tensor: AnyTensor) -> AnyTensor {
    match tensor.kind {
        DispatchTensorKind::Autodiff(_) => Dispatch::inner(tensor),
        kind => AnyTensor { kind, autodiff: DispatchAutodiffContext::Disabled },
    }
}

/// Makes a plain `value` an untracked tensor of `device`, if that device has autodiff.
pub fn with_autodiff_of(value: AnyTensor, device: &Device) -> AnyTensor {
    match device.gradient_checkpointing_strategy() {
        Some(strategy) => {
            AnyTensor { autodiff: DispatchAutodiffContext::Enabled(strategy), ..Dispatch::from_inner(value) }
        }
        None => value,
    }
}

/// Makes a plain `value` a node whose `pullback` gives the gradients of `parents`, all tracked.
pub fn attach<'a>(
    value: AnyTensor,
    parents: impl Iterator<Item = &'a AnyTensor> + Clone,
    pullback: Pullback,
) -> AnyTensor {
    let autodiff = parents
        .clone()
        .fold(DispatchAutodiffContext::Disabled, |context, parent| context.merge(parent.autodiff));
    macro_rules! on {
        ($variant:ident, $backend:ty) => {{
            let guards = parents.map(|parent| match &parent.kind {
                DispatchTensorKind::Autodiff(inner) => match &**inner {
                    DispatchTensorKind::$variant(tensor) => tensor.as_autodiff().node(),
                    _ => unreachable!("the call has checked that its tensors share a device"),
                },
                _ => unreachable!("every parent is tracked"),
            });
            let node = record::<$backend>(unwrap::<$backend>(value).float(), guards.collect(), pullback);
            DispatchTensorKind::$variant(BackendTensor::Autodiff(node))
        }};
    }
    let kind = match &value.kind {
        #[cfg(feature = "flex")]
        DispatchTensorKind::Flex(_) => on!(Flex, burn::backend::Flex),
        #[cfg(feature = "ndarray")]
        DispatchTensorKind::NdArray(_) => on!(NdArray, burn::backend::NdArray),
        #[cfg(cube)]
        DispatchTensorKind::Cube(_) => on!(Cube, burn::backend::Cube),
        _ => unreachable!("{:?} takes the portable route", value.device()),
    };
    AnyTensor { kind: DispatchTensorKind::Autodiff(Box::new(kind)), autodiff }
}

fn record<B: Backend>(
    value: FloatTensor<B>,
    mut guards: Vec<NodeGuard>,
    pullback: Pullback,
) -> FloatTensor<Autodiff<B>>
where
    AnyTensor: DispatchKindConversion<B>,
{
    let node = GraphNode::Result { parents: guards.iter().map(NodeGuard::id).collect(), pullback };
    while guards.len() > PARENTS {
        let relayed = guards.split_off(guards.len() - PARENTS);
        guards.push(register::<B, PARENTS>(GraphNode::Relay, value.clone(), relayed).node());
    }
    match guards.len() {
        1 => register::<B, 1>(node, value, guards),
        2 => register::<B, 2>(node, value, guards),
        3 => register::<B, 3>(node, value, guards),
        _ => register::<B, PARENTS>(node, value, guards),
    }
}

fn register<B: Backend, const N: usize>(
    node: GraphNode,
    value: FloatTensor<B>,
    mut guards: Vec<NodeGuard>,
) -> FloatTensor<Autodiff<B>>
where
    AnyTensor: DispatchKindConversion<B>,
{
    guards.resize_with(N, || Autodiff::<B>::from_inner(value.clone()).node());
    let guards = guards.try_into().expect("resized to fit");
    // A compute-bound node is kept under every checkpointing strategy, so the one named is idle.
    Backward::<B, N>::prepare::<NoCheckpointing>(node, guards).compute_bound().stateless(value)
}

enum GraphNode {
    Result {
        parents: Vec<NodeId>,
        pullback: Pullback,
    },
    /// Only keeps its parents in the graph: their gradients come straight from the result.
    Relay,
}

impl fmt::Debug for GraphNode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Formula")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for GraphNode
where
    AnyTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let Self::Result { parents, pullback } = self else { return };
        let upstream = AnyTensor::from_backend(BackendTensor::<B>::Float(grads.consume::<B>(&ops.node)));
        for (parent, gradient) in parents.into_iter().zip(pullback(upstream)) {
            grads.register::<B>(parent, unwrap::<B>(gradient).float());
        }
    }
}
