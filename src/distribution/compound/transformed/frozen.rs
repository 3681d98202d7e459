//! Applies the transform. Once the distribution is detached, no gradient reaches the transform's parameters, even
//! if the transform's own `detach` is the default, which cannot find them.

use super::Transformed;
use crate::{
    distribution::compound::atom::untracked,
    formula::{self, Array, Operand, Real},
    transform::{Applied, Request, Transform},
};
use burn::prelude::*;

impl<P, T: Transform> Transformed<P, T> {
    #[track_caller]
    pub(super) fn apply<const E: usize>(&self, x: Operand<E>, request: Request) -> Applied<E> {
        // The crate's own transforms detach themselves, and one of no size has no parameters.
        if !self.is_detached || size_of::<T>() == 0 || self.transform.is_built_in() {
            return self.transform.apply_to(if request.unrounded { x } else { x.rounded() }, request);
        }
        // The parameters get the same gradient through f(x) as through f(x.detach()), so the one is taken from the other.
        let (x, request) = (x.rounded(), Request { unrounded: false, ..request });
        let fixed = self.transform.apply_to(x.detach(), request);
        if !Array::from(&x).is_tracked() {
            return Applied { value: fixed.value.detach(), log_det: fixed.log_det.as_ref().map(untracked) };
        }
        let Applied { value, log_det } = self.transform.apply_to(x, request);
        Applied {
            value: cancelled(value.tensor(), fixed.value.tensor()).into(),
            log_det: log_det.zip(fixed.log_det).map(|(log_det, fixed)| cancelled(log_det, fixed)),
        }
    }
}

/// `result`, less the gradient of `fixed`.
fn cancelled<const E: usize>(result: Tensor<E>, fixed: Tensor<E>) -> Tensor<E> {
    if !Array::from(fixed.clone()).is_tracked() {
        return result;
    }
    let formula = |[result, fixed]: [Real; 2]| result.with_partial(fixed, |_| (-1.0).into());
    formula::map(formula, [result.into(), fixed.into()])
}
