//! Logits that have not been computed yet.

use crate::{
    formula::{Operand, Placement, check},
    loss::check::one_per_row,
};
use burn::{nn::Linear, prelude::*};

/// A class's number passes through formulas, and `f32` counts no further.
pub const MAX_CLASSES: usize = 1 << 24;
/// A chunk may have this many logits, however small the weights are.
const SMALL_CHUNK: usize = 1 << 25;
/// A chunk has no more than this many, however large they are.
const LARGE_CHUNK: usize = 1 << 29;
/// Matrix kernels work on tiles, whose sides divide this.
const TILE: usize = 128;

/// The logits `hidden` · `weight` + `bias` of an output layer, which are never held whole.
///
/// Each axis of `hidden` but the last counts *tokens*, so it may be `[tokens, size]` or `[batch, position, size]`.
/// [`LinearCrossEntropyLoss`](super::LinearCrossEntropyLoss),
/// [`DistillationLoss::forward_linear`](crate::loss::DistillationLoss::forward_linear) and [`log_prob`](Self::log_prob)
/// compute the logits for one chunk of tokens at a time, as `Linear` would. Gradients reach whichever of the three tensors
/// are tracked, in their own type. From `bf16` or `f16`, the results are `f32`, and so are the sums over chunks.
///
/// ```
/// # use burn::{nn::{EmbeddingConfig, LinearConfig}, prelude::*};
/// use burn_prob::loss::LinearLogits;
///
/// let device = Device::flex();
/// let hidden = Tensor::<3>::zeros([1, 3, 16], &device);
/// let targets = Tensor::<2, Int>::from_data([[7, 900, -100]], &device);
/// let head = LinearConfig::new(16, 1000).init(&device);
/// let logits = LinearLogits::new(hidden.clone(), &head).with_mask(targets.clone().greater_equal_elem(0));
/// assert_eq!(logits.log_prob(targets.clone(), 1.0).narrow(1, 2, 1).into_scalar::<f32>(), 0.0);
///
/// // With weights that are tied to an embedding.
/// let embedding = EmbeddingConfig::new(1000, 16).init(&device);
/// let tied = LinearLogits::from_weight(hidden, embedding.weight.val().transpose());
/// let tied = tied.with_bias(Tensor::ones([1000], &device)).with_chunk_size(2);
/// let first: f32 = tied.log_prob(targets, 1.0).narrow(1, 0, 1).into_scalar();
/// assert!((first + 1000f32.ln()).abs() < 1e-6);
/// ```
#[doc(alias = "lm_head")]
#[derive(Clone, Debug)]
#[must_use]
pub struct LinearLogits<const D: usize> {
    pub(super) hidden: Tensor<D>,
    pub(super) weight: Tensor<2>,
    pub(super) bias: Option<Tensor<1>>,
    pub(super) mask: Option<Tensor<D, Bool>>,
    pub(super) chunk_size: Option<usize>,
}

impl<const D: usize> LinearLogits<D> {
    /// What `head.forward(hidden)` would give.
    ///
    /// # Panics
    /// If the sizes, dtypes or devices do not match, or unless there are from 1 to 2²⁴ − 1 classes.
    #[track_caller]
    pub fn new(hidden: Tensor<D>, head: &Linear) -> Self {
        let bias = head.bias.as_ref().map(|bias| bias.val());
        Self { hidden, weight: head.weight.val(), bias, mask: None, chunk_size: None }
            .checked("LinearLogits::new")
    }

    /// With a `weight` of shape `[size, classes]`, as `Linear` has it, and no bias. It panics as [`new`](Self::new) does.
    #[track_caller]
    pub fn from_weight(hidden: Tensor<D>, weight: Tensor<2>) -> Self {
        Self { hidden, weight, bias: None, mask: None, chunk_size: None }.checked("LinearLogits::from_weight")
    }

    /// Sets the bias of each class. One of −∞ masks its class.
    ///
    /// # Panics
    /// If its size, dtype or device is not that of the weights.
    #[track_caller]
    pub fn with_bias(self, bias: Tensor<1>) -> Self {
        Self { bias: Some(bias), ..self }.checked("LinearLogits::with_bias")
    }

    /// Keeps only the tokens where `mask` is true, and a mean divides by their number. The others give 0 and get gradient
    /// 0, whatever their hidden states and targets hold, NaN and −100 included. After several calls, a token counts if
    /// every mask keeps it.
    ///
    /// # Panics
    /// Unless `mask` is on the same device, and has the shape of `hidden` without the last axis, or with size 1 there.
    #[doc(alias = "ignore_index")]
    #[track_caller]
    pub fn with_mask<const E: usize>(self, mask: Tensor<E, Bool>) -> Self {
        let function = "LinearLogits::with_mask";
        let mask = one_per_row(function, "mask", mask, self.tokens());
        let (earlier, mut logits) = (self.mask.clone(), Self { mask: Some(mask), ..self }.checked(function));
        logits.mask = logits.mask.into_iter().chain(earlier).reduce(Tensor::bool_and);
        logits
    }

    /// Sets the number of tokens in a chunk. Larger chunks are faster on a GPU, and take more memory.
    ///
    /// By default a chunk has about half as many logits as there are weights, but from 2²⁵ to 2²⁹. Between a student and a
    /// teacher, a size that was set wins over a default, and otherwise the smaller one does.
    ///
    /// # Panics
    /// If `tokens` is 0.
    #[track_caller]
    pub fn with_chunk_size(self, tokens: usize) -> Self {
        assert!(tokens > 0, "LinearLogits::with_chunk_size: `tokens` must be at least 1, found 0");
        Self { chunk_size: Some(tokens), ..self }
    }

    /// The shape of one number for each token.
    pub(super) fn tokens(&self) -> [usize; D] {
        let mut dims = self.hidden.dims();
        dims[D - 1] = 1;
        dims
    }

    pub(super) fn classes(&self) -> usize {
        self.weight.dims()[1]
    }

    /// Each chunk reads the weights and adds to their gradient. With this many tokens, that costs little beside its
    /// products.
    pub(super) fn default_chunk_size(&self) -> usize {
        let [size, classes] = self.weight.dims();
        let tokens = (size / 2).clamp(SMALL_CHUNK / classes, LARGE_CHUNK / classes);
        if tokens < TILE { tokens } else { tokens - tokens % TILE }
    }

    #[track_caller]
    fn checked(self, function: &str) -> Self {
        let (dims, shape @ [size, classes]) = (self.hidden.dims(), self.weight.dims());
        assert!(
            dims[D - 1] == size && size > 0,
            "{function}: `hidden` has shape {dims:?} and `weight` {shape:?}, but they must be [.., size] and \
             [size, classes], with a size of at least 1: an embedding's weight needs `.transpose()`",
        );
        assert!(
            (1..MAX_CLASSES).contains(&classes),
            "{function}: `weight` must have from 1 to {} classes, found shape {shape:?}",
            MAX_CLASSES - 1,
        );
        if let Some([found]) = self.bias.as_ref().map(Tensor::dims) {
            assert!(found == classes, "{function}: `bias` has {found} classes, but `weight` has {classes}");
        }
        let (hidden, weight) = (Operand::from(&self.hidden), Operand::from(&self.weight));
        let (bias, mask) = (self.bias.as_ref().map(Operand::from), self.mask.as_ref().map(Operand::from));
        let optional =
            [bias.as_ref().map(|bias| bias.named("bias")), mask.as_ref().map(|mask| mask.named("mask"))];
        let floats = [hidden.named("hidden"), weight.named("weight")];
        Placement::of(&function, &Vec::from_iter(floats.into_iter().chain(optional.into_iter().flatten())));
        self
    }

    /// Panics unless there is one for each token, on the same device.
    #[track_caller]
    pub(super) fn checked_targets<const E: usize>(
        &self,
        function: &str,
        targets: Tensor<E, Int>,
    ) -> Tensor<D, Int> {
        let targets = one_per_row(function, "targets", targets, self.tokens());
        check::tensors(
            &function,
            &[Operand::from(&self.hidden).named("hidden"), Operand::from(&targets).named("targets")],
        );
        targets
    }
}
