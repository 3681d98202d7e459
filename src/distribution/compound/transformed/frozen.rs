//! Applies the transform. Once the distribution is detached, no gradient reaches the transform's parameters, even
//! if the transform's own `detach` is the default, which cannot find them.

use super::Transformed;
use crate::{
    distribution::compound::atom::detached,
    formula::{self, Array, Operand, Real},
    transform::{Support, Transform},
};
use burn::prelude::*;

fn is_tracked<const E: usize>(tensor: &Tensor<E>) -> bool {
    Array::from(tensor.clone()).is_tracked()
}

/// `map(x)`, with gradients in `x` alone. The parameters get the same gradient through `map(x)` as through
/// `map(x.detach())`, so the one is taken from the other.
#[track_caller]
fn frozen<const E: usize, const N: usize>(
    x: Tensor<E>,
    map: &dyn Fn(Tensor<E>) -> [Tensor<E>; N],
) -> [Tensor<E>; N] {
    let fixed = map(detached(&x));
    if !is_tracked(&x) {
        return fixed.each_ref().map(detached);
    }
    let mut results = map(x);
    for (result, fixed) in results.iter_mut().zip(fixed).filter(|(_, fixed)| is_tracked(fixed)) {
        let cancelled = |[result, fixed]: [Real; 2]| result.with_partial(fixed, |_| (-1.0).into());
        *result = formula::map(cancelled, [(&*result).into(), fixed.into()]);
    }
    results
}

impl<P, T: Transform> Transformed<P, T> {
    /// The crate's own transforms detach themselves, and one of no size has no parameters.
    fn may_leak(&self) -> bool {
        self.is_detached && size_of::<T>() > 0 && !self.transform.marks_outside()
    }

    #[track_caller]
    pub(super) fn forward<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        if !self.may_leak() {
            return self.transform.forward(x);
        }
        let [y] = frozen(x, &|x| [self.transform.forward(x)]);
        y
    }

    /// Either direction, of a draw. The points of a discrete base are known by their floats alone.
    #[track_caller]
    pub(super) fn of_draw<const E: usize>(
        &self,
        input: Operand<E>,
        forward: bool,
        domain: &Support<E>,
    ) -> (Operand<E>, Tensor<E>) {
        if !self.may_leak() && !domain.is_discrete() {
            return self.transform.of_draw(input, forward);
        }
        let (value, log_det) = if forward {
            self.forward_and_log_det(input.tensor())
        } else {
            self.inverse_and_log_det(input.tensor())
        };
        (value.into(), log_det)
    }

    #[track_caller]
    pub(super) fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        match self.may_leak() {
            true => frozen(x, &|x| self.transform.forward_and_log_det(x).into()).into(),
            false => self.transform.forward_and_log_det(x),
        }
    }

    #[track_caller]
    pub(super) fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        match self.may_leak() {
            true => frozen(y, &|y| self.transform.inverse_and_log_det(y).into()).into(),
            false => self.transform.inverse_and_log_det(y),
        }
    }
}
