//! Half floats that count as `f32`.

use super::{Operand, Placement, source::Source};
use burn::tensor::DType;

/// A `bf16` or `f16` tensor as an argument of type `f32`, with no copy. Any other argument stays as it is.
///
/// Every function, distribution and loss takes it as it would take `x.cast(DType::F32)`. So the results are `f32`, it may
/// meet `f32` tensors, and its gradient has the type of `x`. Without it a `bf16` log-probability is rounded to three
/// digits, which can put a ratio of two probabilities off by several percent.
///
/// ```
/// # use burn::{prelude::*, tensor::DType};
/// use burn_prob::prelude::*;
///
/// let logits = Tensor::<2>::zeros([1, 50_000], (&Device::flex().autodiff(), DType::BF16)).require_grad();
/// assert_eq!(Categorical::from_logits(&logits).log_prob(7).into_scalar::<f32>(), -10.8125);
///
/// let log_prob = Categorical::from_logits(upcast(&logits)).log_prob(7);
/// assert_eq!(logits.grad(&log_prob.backward()).unwrap().dtype(), DType::BF16);
/// assert!((log_prob.into_scalar::<f32>() + 10.819778).abs() < 1e-6);
/// ```
///
/// # Panics
/// If the tensor's device does not support its dtype.
#[doc(alias = "mixed_precision", alias = "out_dtype")]
#[track_caller]
pub fn upcast<const D: usize>(x: impl Into<Operand<D>>) -> Operand<D> {
    let x = x.into();
    match (&x.source, x.source.dtype()) {
        (Source::Tensor(tensor), Some(DType::BF16 | DType::F16)) => {
            // No later check sees the stored type.
            Placement::of(&"upcast", &[x.named("x")]);
            Operand::new(Source::Upcast(tensor.clone()), x.dims())
        }
        _ => x,
    }
}
