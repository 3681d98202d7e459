//! The density or mass of a mixture, and the entries that it counts.

use super::{Mixed, atoms::heaviest, components::Components, each::Each};
use crate::{
    distribution::{
        Distribution,
        compound::{Mask, zero_mass::slope_at_zero},
    },
    formula::{Array, Operand, Real},
};
use burn::prelude::*;

impl<T> Mixed<T> {
    /// `masked_log_prob`, or its exponential.
    #[track_caller]
    pub(super) fn score<const D: usize, const E: usize>(
        &self,
        method: &'static str,
        value: Operand<E, T::Kind>,
        mask: Option<&Mask<E>>,
        log: bool,
    ) -> Tensor<E>
    where
        T: Components<D>,
    {
        self.check_axis(self.method(method), "`value` has shape", value.dims());
        let has_both = self.has_atoms() && !self.is_discrete();
        let (mut members, mut masks) = (Vec::new(), Vec::new());
        for (i, [ln_weight, weight]) in self.in_both_forms().into_iter().enumerate() {
            let mut ln = self.fitted(self.components.masked_log_prob(i, value.clone(), mask).into());
            let mask = Mask::both(self.components.entry_mask(i).map(|own| own.unsqueeze()), mask.cloned());
            let plain = match mask.is_none() && self.has_slope_at_zero(i, &ln) {
                true => self.fitted(self.components.prob(i, value.clone()).into()),
                false => 0.into(),
            };
            let [hits, is_discrete] = match has_both && self.components.has_atoms(i) {
                true => self.claim(i, &mut ln, Operand::from(&value), mask.as_ref()),
                false => [0.into(), 0.into()],
            };
            members.push([ln_weight, ln, weight, plain, hits, is_discrete]);
            masks.push(mask);
        }
        let total = self.across(method, members).run([], (log, has_both), |each, [], &(log, has_both)| {
            weighted_sum(&if has_both { heaviest(&each) } else { each.map(|[terms @ .., _, _]| terms) }, log)
        });
        let Some([some, disputed]) = self.counted(&masks) else { return total };
        let total = disputed.any(E - self.event_rank..E).spoil(total);
        some.any(E - self.event_rank..E).filled(self.name(), total.into(), u32::from(!log).into())
    }

    /// Whether a member's mass may be exactly 0 and yet have a slope, which its logarithm `ln` cannot pass on.
    pub(super) fn has_slope_at_zero<const D: usize, const E: usize>(
        &self,
        position: usize,
        ln: &Operand<E>,
    ) -> bool
    where
        T: Components<D>,
    {
        Array::from(ln).is_tracked() && self.components.has_atoms(position)
    }

    /// From the members' masks, the entries that some component keeps, and those that only some do.
    pub(super) fn counted<const E: usize>(&self, masks: &[Option<Mask<E>>]) -> Option<[Mask<E>; 2]> {
        masks.iter().flatten().next()?;
        let members = masks.iter().map(|mask| [mask.as_ref().map_or(1.into(), |mask| mask.0.clone())]);
        let flags = self.across("log_prob", members.collect()).run([], (), |each, [], ()| {
            let some = each.max(|[kept]| kept);
            [some, some.min(each.max(|[kept]| 1.0 - kept))]
        });
        Some(flags.map(Mask::of))
    }
}

/// ln Σ wᵢ exp lᵢ, or its exponential, from ln wᵢ, lᵢ, wᵢ and exp lᵢ. The last two serve only for their slopes at 0. A
/// weight of 0 removes its term, whatever that is.
pub fn weighted_sum(each: &Each<4>, log: bool) -> Real {
    let is_removed = |ln_weight: Real| ln_weight.equal(f64::NEG_INFINITY);
    let ln_total = each
        .log_sum_exp(|[ln_weight, ln, ..]| is_removed(ln_weight).select(f64::NEG_INFINITY, ln_weight + ln));
    let (total, ln_unit) = if log { (ln_total, ln_total.detach()) } else { (ln_total.exp(), 0.0.into()) };
    // No slope passes through the logarithm of a weight or a mass of 0, so terms of value 0 bring it.
    let zero = each.sum(|[ln_weight, ln, weight, plain]| {
        let in_weight =
            |_| (is_removed(ln_weight) & (ln - ln_unit).is_finite()).select((ln - ln_unit).exp(), 0.0);
        slope_at_zero(ln, plain, ln_weight - ln_unit) + Real::from(0.0).with_partial(weight, in_weight)
    });
    (total + zero).with_value(total)
}
