//! What the bijections onto sets of whole vectors and matrices share.

use super::{Applied, Request};
use crate::formula::{self, Operand, PartsOf, Placement, Real};
use burn::Tensor;

/// Where the results belong, and the value as a tensor that is ready for the first call.
#[track_caller]
pub fn enter<const E: usize>(name: &str, value: &Operand<E>) -> (Placement, Tensor<E>) {
    let placement = Placement::of(&name, &[value.named("value")]);
    let value = placement.enter_operand(&value.widened()).tensor();
    (placement, value)
}

/// The `inverse` of a draw's floats tells whether they are in the image. Where they are, `exact` takes its place. That
/// gets the draw's [`logs`](Operand::logs), and stays in the working type.
#[track_caller]
pub fn inverse_of_draw<const E: usize>(
    y: &Operand<E>,
    request: Request,
    of: PartsOf,
    inverse: impl FnOnce(Operand<E>) -> [Tensor<E>; 2],
    exact: impl FnOnce([Tensor<E>; 2]) -> [Tensor<E>; 2],
) -> Applied<E> {
    let Some(logs) = y.logs(of) else {
        let [x, log_det] = inverse(y.rounded());
        return Applied { value: x.into(), log_det: request.log_det.then_some(log_det) };
    };
    let ([x, log_det], [exact_x, exact_log_det]) = (inverse(y.rounded().detach()), exact(logs));
    let (dtype, working) = (x.dtype(), exact_x.dtype());
    let log_det = log_det.cast(working);
    let picked = |exact: Tensor<E>, rounded: Tensor<E>| {
        let pick = |[exact, rounded, log_det]: [Real; 3]| log_det.is_finite().select(exact, rounded);
        formula::map(pick, [exact.into(), rounded.into(), (&log_det).into()])
    };
    let x = picked(exact_x, x.cast(working));
    let parts = Operand::<E>::from(&x).entry_parts();
    Applied {
        value: Operand::from(x.cast(dtype)).with_parts(PartsOf::Entries, parts),
        log_det: request.log_det.then(|| picked(exact_log_det, log_det.clone()).cast(dtype)),
    }
}

/// The methods of `Transform` for a bijection onto a `Support` whose draws have these `PartsOf`. It takes the forward
/// direction, and the two inverses of [`inverse_of_draw`].
macro_rules! onto_events {
    ($support:ident, $of:ident: $forward:ident, $inverse:ident, $exact:ident) => {
        $crate::transform::directions!();

        #[track_caller]
        fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
            if request.forward {
                return $forward(input, request);
            }
            self.inverse_dims(input.dims());
            $crate::transform::event::inverse_of_draw(&input, request, PartsOf::$of, $inverse, $exact)
        }

        fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
            if domain.is_discrete() { domain.into_image() } else { Support::$support }
        }

        fn is_built_in(&self) -> bool {
            true
        }
    };
}

pub(super) use onto_events;
