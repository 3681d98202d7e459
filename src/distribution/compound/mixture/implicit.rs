//! Draws that move with the parameters as their quantiles would (Graves, 2016).

use super::MixtureSameFamily;
use crate::{
    distribution::{Cdf, Distribution, Reparameterized},
    formula::{Call, Condition, Operand, Real, check_rank, precision},
    random::{Distance, Draw, Key, Unrounded},
};
use burn::prelude::*;

impl<P: Cdf<D> + Reparameterized<D>, const D: usize> Reparameterized<D> for MixtureSameFamily<P> {
    /// # Panics
    /// If the components are points, since their mixture has no density.
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.rsample_unrounded(key, shape).tensor()
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let x = self.rsample_unrounded(key, shape);
        (Draw::of(x.clone()), self.log_prob::<E>(x))
    }

    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        assert!(
            !self.components.support().is_discrete(),
            "MixtureSameFamily::rsample: a mixture of points has no differentiable draws: use `sample`",
        );
        let x = self.sample_unrounded(key, shape);
        if !x.tensor().device().is_autodiff() {
            return x;
        }
        let logs = [
            self.log_cdf::<E>(x.clone()),
            self.log_sf::<E>(x.clone()),
            self.detach().log_prob::<E>(x.clone()),
        ];
        Call::new("MixtureSameFamily::rsample").draw("value", &x).inputs(logs).map_draw(
            |[stored, logs @ ..]: [Real; 4]| {
                let x = Unrounded::parts_of(stored);
                let (has_gap, is_below) = (!x.gap.equal(0.0), x.gap.less(0.0));
                let (shift, _) = drift(logs, has_gap.select(x.ln, 0.0));
                let ln = x.ln + is_below.select(-shift, shift);
                let mut plain = x;
                plain.anchor.high += shift;
                let moving = Unrounded::select(
                    has_gap,
                    Unrounded::new(x.anchor, is_below, Distance { value: x.gap.abs(), ln }),
                    plain,
                );
                (moving, moving.rounded().with_value(stored))
            },
        )
    }
}

/// 0, with the derivatives of a point whose CDF stays as it is, in units of exp(`ln_unit`). They are taken on the
/// smaller side. It also says whether it has any.
pub(super) fn drift([ln_cdf, ln_sf, ln_density]: [Real; 3], ln_unit: Real) -> (Real, Condition) {
    let lower = ln_cdf.less(ln_sf);
    let ln_side = lower.select(ln_cdf, ln_sf);
    let ln_run = ln_side.detach() - (ln_density + ln_unit);
    // Where a component is narrower than the gap between floats, the density at a float may all but vanish.
    let resolved = ln_run.is_finite() & ln_run.less(precision().pick(60.0, 600.0));
    (
        resolved
            .select(Real::from(0.0).with_partial(ln_side, |_| lower.select(-1.0, 1.0) * ln_run.exp()), 0.0),
        resolved,
    )
}
