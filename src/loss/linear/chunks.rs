//! Goes over the tokens in chunks, as one autodiff node.
//!
//! The gradient of a reduced loss is one number, which only scales those of its arguments. So they are taken in the
//! forward pass, from the logits at hand: three matrix products in all. Results for each token take a fourth, since the
//! backward pass must compute the logits again.

use super::{
    LinearLogits,
    projection::{Parts, Projection, Sums, scaled, zero_unless},
};
use crate::{
    backend::{portable, reshaped},
    formula::{Array, Operand, Placement, Tape, upcast},
    loss::reduction::{reduce, reduction_divisor},
};
use burn::{nn::loss::Reduction, prelude::*, tensor::kind::Basic};
use std::ops::Range;

/// Some tokens, with their logits from each output layer.
pub struct Chunk {
    pub function: &'static str,
    pub logits: Vec<Operand<2>>,
    /// A column, if there are any.
    pub targets: Option<Tensor<2, Int>>,
    /// For a call whose first inputs are the logits.
    pub tape: Tape,
}

/// What is computed from the logits of each token.
pub trait Terms: Send + 'static {
    const COLUMNS: usize = 1;

    /// A row for each token, from one call on the chunk's tape.
    fn of(&self, chunk: &Chunk) -> Tensor<2>;

    /// The gradients of the logits that the tape wants, from that of the terms.
    fn gradients(&self, chunk: &Chunk, upstream: Tensor<2>) -> Vec<Tensor<2>> {
        self.of(chunk);
        chunk.tape.gradients(upstream)
    }
}

/// The plain tensors of a call, with a row for each token. They are on the device that computes.
struct Tokens {
    function: &'static str,
    count: usize,
    chunk_size: usize,
    layers: Vec<Projection>,
    targets: Option<Tensor<2, Int>>,
    mask: Option<Tensor<2, Bool>>,
}

/// For each layer, the gradients that are wanted.
type Gradients = Vec<Parts<Option<Tensor<2>>>>;

fn rows<K: Basic>(table: &Tensor<2, K>, tokens: &Range<usize>) -> Tensor<2, K> {
    table.clone().narrow(0, tokens.start, tokens.len())
}

impl Tokens {
    /// `visit` gets each chunk, its tokens and which of them are kept. It gives the gradients of the logits of each layer
    /// of which something is `wanted`.
    fn sweep(
        &self,
        wanted: &[Parts<bool>],
        mut visit: impl FnMut(Chunk, Range<usize>, &Operand<2>) -> Vec<Tensor<2>>,
    ) -> Gradients {
        let mut sums =
            Vec::from_iter(self.layers.iter().zip(wanted).map(|(layer, wanted)| layer.sums(*wanted)));
        for start in (0..self.count).step_by(self.chunk_size) {
            let tokens = start..self.count.min(start.saturating_add(self.chunk_size));
            let kept = self.mask.as_ref().map_or(1.into(), |mask| rows(mask, &tokens).into());
            let hidden = Vec::from_iter(self.layers.iter().map(|layer| layer.hidden(tokens.clone(), &kept)));
            let sides = 0..self.layers.len();
            let logits = |side: usize| self.layers[side].logits(hidden[side].clone(), sums[side].is_some());
            let chunk = Chunk {
                function: self.function,
                logits: sides.clone().map(logits).collect(),
                targets: self.targets.as_ref().map(|targets| rows(targets, &tokens)),
                tape: Tape::new(sides.filter(|side| sums[*side].is_some())),
            };
            // The logits are freed before the products, which need memory of the weights' size.
            let gradients = visit(chunk, tokens, &kept);
            let summed =
                sums.iter_mut().zip(hidden).filter_map(|(sums, hidden)| Some((sums.as_mut()?, hidden)));
            summed.zip(gradients).for_each(|((sums, hidden), gradient)| sums.add(hidden, gradient));
        }
        sums.into_iter().map(|sums| sums.map(Sums::finish).unwrap_or_default()).collect()
    }
}

/// Output layers whose tokens and classes match.
pub struct Chunked<const D: usize> {
    tokens: Tokens,
    /// That of one number for each token.
    shape: [usize; D],
    /// Its type is the working one.
    placement: Placement,
    /// As matrices on the device that computes.
    parents: Vec<Parts<Option<Tensor<2>>>>,
}

/// On the device that computes, with a row for each token.
fn column<const D: usize, K: Basic>(entries: Tensor<D, K>, worker: &Device) -> Tensor<2, K> {
    let count = entries.shape().num_elements();
    reshaped(Tensor::<D, K>::from_dispatch(portable::to_device(entries.into_dispatch(), worker)), [count, 1])
}

fn plain(tensor: &Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Array::from(tensor.clone()).plain().tensor())
}

impl<const D: usize> Chunked<D> {
    #[track_caller]
    pub fn new(function: &'static str, layers: &[(&'static str, &LinearLogits<D>)]) -> Self {
        let (first_name, first) = layers[0];
        let (shape, classes) = (first.tokens(), first.classes());
        for (name, layer) in layers {
            let (own, count) = (layer.tokens(), layer.classes());
            assert!(
                count == classes,
                "{function}: `{name}` has {count} classes, but `{first_name}` has {classes}"
            );
            assert!(
                own == shape,
                "{function}: the tokens of `{name}` have shape {:?}, but those of `{first_name}` have {:?}",
                &own[..D - 1],
                &shape[..D - 1],
            );
        }
        let widened = |(name, layer): &(&'static str, &LinearLogits<D>)| {
            [upcast(&layer.hidden), upcast(&layer.weight).with_rank()].map(|operand| (*name, operand))
        };
        let operands = Vec::from_iter(layers.iter().flat_map(widened));
        let named = Vec::from_iter(operands.iter().map(|(name, operand)| operand.named(name)));
        let placement = Placement::shared(&function, &named);
        let (worker, count) = (placement.worker(), shape.iter().product::<usize>());

        let layers = || layers.iter().map(|(_, layer)| *layer);
        let chunk_size = layers().filter_map(|layer| layer.chunk_size).min();
        let chunk_size = layers()
            .map(|layer| chunk_size.unwrap_or(layer.default_chunk_size()))
            .fold(usize::MAX, usize::min);
        placement.check(&function, &[chunk_size.min(count), classes]);

        let parents = Vec::from_iter(layers().map(|layer| {
            let hidden = reshaped(layer.hidden.clone(), [count, layer.weight.dims()[0]]);
            let bias = layer.bias.clone().map(|bias| reshaped(bias, [1, classes]));
            let moved =
                |part: Tensor<2>| Tensor::from_dispatch(portable::to_device(part.into_dispatch(), &worker));
            [Some(hidden), Some(layer.weight.clone()), bias].map(|part| part.map(moved))
        }));
        let projection =
            |parts: &Parts<Option<_>>| Projection::new(parts.each_ref().map(|part| part.as_ref().map(plain)));
        let masks = layers()
            .filter_map(|layer| layer.mask.clone())
            .map(|mask| column(mask, &worker).without_autodiff());
        let (layers, mask) = (parents.iter().map(projection).collect(), masks.reduce(Tensor::bool_and));
        Self {
            tokens: Tokens { function, count, chunk_size, layers, targets: None, mask },
            shape,
            placement,
            parents,
        }
    }

    /// For one output layer and a target for each of its tokens.
    #[track_caller]
    pub fn with_targets<const E: usize>(
        function: &'static str,
        layer: &LinearLogits<D>,
        targets: Tensor<E, Int>,
    ) -> Self {
        let (targets, mut chunked) =
            (layer.checked_targets(function, targets), Self::new(function, &[("logits", layer)]));
        chunked.tokens.targets = Some(column(targets, &chunked.placement.worker()).without_autodiff());
        chunked
    }

    /// The terms that the mask keeps, combined into shape `[1]`.
    pub fn reduced(self, terms: impl Terms, reduction: Reduction) -> Tensor<1> {
        let (function, wanted) = (self.tokens.function, self.wanted());
        let (one, mut values) = (self.filled([1, 1], 1.0), Vec::new());
        // The divisor is left to the end, so that it cannot make a half float underflow.
        let gradients = self.tokens.sweep(&wanted, |chunk, tokens, kept| {
            values.push(terms.of(&chunk));
            let upstream = || zero_unless(one.clone().expand([tokens.len(), 1]), kept);
            if wanted.as_flattened().contains(&true) { chunk.tape.gradients(upstream()) } else { Vec::new() }
        });
        let values = reshaped(self.joined(values, 1), self.shape);
        let mask = self.tokens.mask.clone().map(|mask| reshaped(mask, self.shape));
        let divisor = reduction_divisor(function, (&values).into(), mask.clone(), reduction.clone());
        let loss = reshaped(reduce(function, values, mask, reduction), [1, 1]);
        let (_, node) = self.into_node();
        node.attach(loss, [1], move |upstream| (gradients, Some(upstream / reshaped(divisor, [1, 1]))))
    }

    /// The terms of each token along the last axis, with 0 where it is masked.
    pub fn per_token<T: Terms>(self, terms: T) -> Tensor<D> {
        let (wanted, mut shape, mut values) = (self.wanted(), self.shape, Vec::new());
        shape[D - 1] = T::COLUMNS;
        self.tokens.sweep(&vec![[false; 3]; wanted.len()], |chunk, _, kept| {
            values.push(zero_unless(terms.of(&chunk), kept));
            Vec::new()
        });
        let values = self.joined(values, T::COLUMNS);
        let (all, node) = self.into_node();
        node.attach(values, shape, move |upstream| {
            let visit = |chunk, tokens, kept: &_| {
                terms.gradients(&chunk, zero_unless(rows(&upstream, &tokens), kept))
            };
            (all.sweep(&wanted, visit), None)
        })
    }

    /// With no tokens, the gradients are zeros and need no sums.
    fn wanted(&self) -> Vec<Parts<bool>> {
        let is_wanted = |part: &Tensor<2>| self.tokens.count > 0 && Array::from(part.clone()).is_tracked();
        self.parents
            .iter()
            .map(|parts| parts.each_ref().map(|part| part.as_ref().is_some_and(is_wanted)))
            .collect()
    }

    fn filled(&self, shape: [usize; 2], number: f64) -> Tensor<2> {
        Tensor::full(shape, number, (&self.placement.worker().without_autodiff(), self.placement.dtype))
    }

    fn joined(&self, chunks: Vec<Tensor<2>>, columns: usize) -> Tensor<2> {
        if chunks.is_empty() { self.filled([0, columns], 0.0) } else { Tensor::cat(chunks, 0) }
    }

    fn into_node(self) -> (Tokens, Node) {
        (self.tokens, Node { placement: self.placement, parents: self.parents })
    }
}

/// Where a result joins the autodiff graph.
struct Node {
    placement: Placement,
    parents: Vec<Parts<Option<Tensor<2>>>>,
}

impl Node {
    /// `pullback` gives the gradients, and perhaps a factor for all of them.
    fn attach<const E: usize>(
        self,
        value: Tensor<2>,
        shape: [usize; E],
        pullback: impl FnOnce(Tensor<2>) -> (Gradients, Option<Tensor<2>>) + Send + 'static,
    ) -> Tensor<E> {
        let given = self.parents.into_iter().flatten().enumerate().filter_map(|(at, part)| Some((at, part?)));
        let (layouts, parents): (Vec<_>, Vec<Array>) =
            given.map(|(at, part)| ((at, part.dims(), part.dtype()), part.into())).unzip();
        let node = Array::from(value).with_pullback(&Vec::from_iter(&parents), move |upstream, tracked| {
            let upstream = Tensor::<2>::from_dispatch(upstream.tensor());
            let (device, (gradients, factor)) = (upstream.device(), pullback(upstream));
            let mut gradients = gradients.into_flattened();
            let mut gradient = |(at, dims, dtype): (usize, _, _)| match gradients[at].take() {
                Some(sum) => scaled(sum, factor.as_ref(), dtype),
                None => Tensor::zeros(dims, (&device, dtype)),
            };
            Vec::from_iter(
                layouts.into_iter().zip(tracked).map(|(layout, is)| is.then(|| gradient(layout).into())),
            )
        });
        self.placement.finish(node.reshape(&shape))
    }
}
