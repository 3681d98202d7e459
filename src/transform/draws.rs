//! What the transforms of vectors and matrices share when they take back a draw that knows more than its floats.

use super::Transform;
use crate::formula::{self, Operand, PartsOf, Real, working_dtype};
use burn::Tensor;

/// The inverse of the draw's floats tells whether they are in the image. Where they are, `exact` takes its place. That
/// gets the draw's [`logs`](Operand::logs), and stays in the working type.
#[track_caller]
pub fn inverse_of_draw<const E: usize>(
    transform: &impl Transform,
    y: &Operand<E>,
    of: PartsOf,
    exact: impl FnOnce([Tensor<E>; 2]) -> (Tensor<E>, Operand<E>),
) -> (Operand<E>, Tensor<E>) {
    let Some(logs) = y.logs(of) else {
        let (x, log_det) = transform.inverse_and_log_det(y.tensor());
        return (x.into(), log_det);
    };
    let (rounded, exact) = (transform.inverse_and_log_det(y.rounded().detach().tensor()), exact(logs));
    let (device, dtype) = (rounded.0.device(), rounded.0.dtype());
    let entered = |x: Operand<E>| x.to_device(&device).cast(&device, working_dtype(dtype));
    let [x, log_det] = [rounded.0, rounded.1].map(|x| entered(x.into()));
    let pick = |[exact, rounded, log_det]: [Real; 3]| log_det.is_finite().select(exact, rounded);
    let [x, log_det] = [(exact.0.into(), x), (exact.1, log_det.clone())]
        .map(|(exact, rounded)| formula::map(pick, [entered(exact), rounded, log_det.clone()]));
    let parts = Operand::<E>::from(&x).entry_parts();
    (Operand::from(x.cast(dtype)).with_parts(PartsOf::Entries, parts), log_det.cast(dtype))
}
