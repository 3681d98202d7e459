//! The gradients of one call, outside Burn's autodiff graph.

use super::Call;
use crate::backend::Pullback;
use burn::Tensor;
use std::sync::{Arc, Mutex};

/// Keeps the backward pass of a call on plain tensors, which has one result. It is for work that needs a gradient before
/// Burn's backward pass, or inside it.
#[derive(Clone, Default)]
pub struct Tape {
    /// The positions of the inputs whose gradients are wanted.
    wanted: Vec<usize>,
    pullback: Arc<Mutex<Option<Pullback>>>,
}

impl Tape {
    pub fn new(wanted: impl IntoIterator<Item = usize>) -> Self {
        Self { wanted: wanted.into_iter().collect(), ..Self::default() }
    }

    pub(super) fn wants(&self, input: usize) -> bool {
        self.wanted.contains(&input)
    }

    pub(super) fn keep(&self, pullback: Pullback) {
        let earlier = self.pullback.lock().expect("no one panics with the lock").replace(pullback);
        assert!(earlier.is_none(), "a tape takes one result");
    }

    /// From the gradient of the call's result, those of the wanted inputs, in the call's order.
    pub fn gradients<const D: usize>(&self, upstream: Tensor<D>) -> Vec<Tensor<D>> {
        let pullback = self.pullback.lock().expect("no one panics with the lock").take();
        let gradients = pullback.expect("a call has run on the tape")(upstream.into_dispatch());
        gradients.into_iter().map(Tensor::from_dispatch).collect()
    }
}

impl<const D: usize> Call<D> {
    /// Leaves its backward pass on `tape`, if that wants any gradient.
    pub(crate) fn on(mut self, tape: &Tape) -> Self {
        self.0.tape = (!tape.wanted.is_empty()).then(|| tape.clone());
        self
    }
}
