//! Draws that move with the parameters as their quantiles would (Graves, 2016).

use super::{
    Mixed,
    components::{AllCdf, AllReparameterized, Components},
    each::if_live,
    support::span,
};
use crate::{
    distribution::{Cdf, Distribution, Reparameterized},
    formula::{Call, Condition, Operand, Real, precision},
    random::{Distance, Draw, Key, Unrounded},
    transform::beside,
};
use burn::prelude::*;

impl<T: AllCdf<D> + AllReparameterized<D>, const D: usize> Reparameterized<D> for Mixed<T> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        self.rsample_unrounded(key, shape).tensor()
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        let x = self.rsample_unrounded(key, shape);
        (Draw::of(x.clone()), self.log_prob::<E>(x))
    }

    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        let method = self.method("rsample");
        assert!(
            !self.is_discrete(),
            "{method}: a mixture of points has no differentiable draws: use `sample`"
        );
        let x = self.sample_unrounded(key, shape);
        let stored = x.tensor();
        if !stored.device().is_autodiff() {
            return x;
        }
        let logs = [
            self.log_cdf::<E>(x.clone()),
            self.log_sf::<E>(x.clone()),
            self.detach().log_prob::<E>(x.clone()),
        ];
        let call =
            Call::of(method).draw("value", &x).inputs(logs).input("weights", self.across_gaps(&stored));
        let moving = call.map_draw(|[stored, logs @ .., unknown]: [Real; 5]| {
            let x = Unrounded::parts_of(stored);
            let (has_gap, is_below) = (!x.gap.equal(0.0), x.gap.less(0.0));
            let shift = drift(logs, has_gap.select(x.ln, 0.0)).0 + unknown;
            let ln = x.ln + is_below.select(-shift, shift);
            let mut plain = x;
            plain.anchor.high += shift;
            let moving = Unrounded::select(
                has_gap,
                Unrounded::new(x.anchor, is_below, Distance { value: x.gap.abs(), ln }),
                plain,
            );
            (moving, moving.rounded().with_value(stored))
        });
        // The quantile at an atom moves with the atom alone.
        if self.has_atoms() { self.atom_near(&stored).of_draw(&x).or_draw(moving) } else { moving }
    }
}

impl<T> Mixed<T> {
    /// 0, with a gradient of NaN in the weights where the members' supports leave a gap. A weight then moves mass across it,
    /// which no small move of a draw can show.
    fn across_gaps<const D: usize, const E: usize>(&self, like: &Tensor<E>) -> Operand<E>
    where
        T: Components<D>,
    {
        if self.has_axis || !self.weights.is_tracked() {
            return 0.into();
        }
        let member = |(i, ln_weight): (usize, Operand<E>)| {
            let [low, high] =
                span(&self.components.support(i)).map(|end| beside(&end.detach().unsqueeze(), like));
            [ln_weight, low, high]
        };
        let call = self.across("rsample", self.lined_up(true).into_iter().enumerate().map(member).collect());
        let zero = call.run([], (), |each, [], ()| {
            let top = each.max(|[ln_weight, _, high]| if_live(ln_weight, high));
            let stops_short = each.max(|[ln_weight, _, end]| {
                let reach = each
                    .max(|[ln_weight, low, high]| if_live(ln_weight, low.less_equal(end).select(high, end)));
                if_live(ln_weight, (reach.equal(end) & end.less(top)).select(1.0, 0.0))
            });
            let slope = stops_short.greater(0.0).select(f64::NAN, 0.0);
            each.sum(|[ln_weight, ..]| Real::from(0.0).with_partial(ln_weight, |_| slope))
        });
        zero.into()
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
