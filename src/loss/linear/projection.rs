//! The matrix products of one output layer, and the sums of their gradients over chunks.

use crate::formula::{Call, Operand, row, upcast, working_dtype};
use burn::{prelude::*, tensor::DType};
use std::ops::Range;

/// The hidden states, the weights and the bias, or something of each. The bias is a matrix of one row.
pub type Parts<T> = [T; 3];

/// Plain tensors on the device that computes.
pub struct Projection {
    hidden: Tensor<2>,
    weight: Tensor<2>,
    bias: Option<Tensor<2>>,
}

impl Projection {
    pub fn new([hidden, weight, bias]: Parts<Option<Tensor<2>>>) -> Self {
        let (hidden, weight) = hidden.zip(weight).expect("only the bias is optional");
        Self { hidden, weight, bias }
    }

    /// With zeros for the tokens that are not `kept`: a NaN would reach the weights' gradient through a product with 0.
    pub fn hidden(&self, tokens: Range<usize>, kept: &Operand<2>) -> Tensor<2> {
        let hidden = self.hidden.clone().narrow(0, tokens.start, tokens.len());
        if kept.number().is_some() { hidden } else { zero_unless(hidden, kept) }
    }

    /// As an operand of the working type.
    pub fn logits(&self, hidden: Tensor<2>, has_gradient: bool) -> Operand<2> {
        let product = hidden.matmul(self.weight.clone());
        let logits = if let Some(bias) = &self.bias { product + bias.clone() } else { product };
        upcast(if has_gradient { logits.cast(self.gradient_dtype()) } else { logits })
    }

    /// That of the logits' gradient. Most probabilities of a large vocabulary would underflow in `f16`.
    fn gradient_dtype(&self) -> DType {
        if self.weight.dtype() == DType::F16 { DType::F32 } else { self.weight.dtype() }
    }

    /// `None` if nothing is `wanted`.
    pub fn sums(&self, [hidden, weight, bias]: Parts<bool>) -> Option<Sums> {
        (hidden || weight || bias).then(|| Sums {
            transposed: hidden.then(|| self.weight.clone().cast(self.gradient_dtype()).transpose()),
            hidden: Vec::new(),
            weight: weight.then_some(None),
            bias: bias.then_some(None),
        })
    }
}

pub fn zero_unless(x: Tensor<2>, kept: &Operand<2>) -> Tensor<2> {
    Call::new("a mask").input("", x).input("", kept).map(|[x, kept]| kept.equal(0.0).select(0.0, x))
}

/// The gradients that the chunks have given so far.
pub struct Sums {
    /// The weights, if the gradient of the hidden states is wanted.
    transposed: Option<Tensor<2>>,
    hidden: Vec<Tensor<2>>,
    /// For each of these that is wanted, its sum from the first chunk on.
    weight: Option<Option<Tensor<2>>>,
    bias: Option<Option<Tensor<2>>>,
}

impl Sums {
    /// Takes a chunk's hidden states, and the gradient of its logits.
    pub fn add(&mut self, hidden: Tensor<2>, gradient: Tensor<2>) {
        self.hidden.extend(self.transposed.clone().map(|weight| gradient.clone().matmul(weight)));
        if let Some(sum) = &mut self.bias {
            add_to(
                sum,
                Call::new("a bias").input("", upcast(&gradient)).along([0]).reduce(|[x]| row::sum(x)),
            );
        }
        if let Some(sum) = &mut self.weight {
            add_to(sum, hidden.cast(gradient.dtype()).transpose().matmul(gradient));
        }
    }

    /// Those that are wanted, of at least one chunk.
    pub fn finish(self) -> Parts<Option<Tensor<2>>> {
        let hidden = self.transposed.map(|_| Tensor::cat(self.hidden, 0));
        [hidden, self.weight.flatten(), self.bias.flatten()]
    }
}

/// The sum is in the working type.
fn add_to(sum: &mut Option<Tensor<2>>, term: Tensor<2>) {
    *sum = Some(match sum.take() {
        None => term,
        // Burn adds in place.
        Some(sum) if term.dtype() == working_dtype(term.dtype()) => sum + term,
        Some(sum) => {
            Call::new("a sum of chunks").inputs([upcast(sum), upcast(term)]).map(|[sum, term]| sum + term)
        }
    });
}

/// A gradient times a `factor` of the working type, in its parent's type.
pub fn scaled(gradient: Tensor<2>, factor: Option<&Tensor<2>>, dtype: DType) -> Tensor<2> {
    match factor {
        Some(factor) => gradient.cast(factor.dtype()) * factor.clone(),
        None => gradient,
    }
    .cast(dtype)
}
