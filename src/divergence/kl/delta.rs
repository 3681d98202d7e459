//! A point mass against any of the crate's distributions.

use super::Kl;
use crate::{
    distribution::{
        Delta, Distribution,
        compound::{is_float, mask::kept},
        markers::{HasRank, Rank, Unmasked},
    },
    formula::{self, Domain, Operand, Ranks},
    transform::log_det::sum_last,
};
use burn::{prelude::*, tensor::IntDType};

/// −`q.log_prob(value)`, by convention, for any of the crate's distributions. It may be negative.
impl<Q, const D: usize, const E: usize> Kl<Q, D> for Delta<D>
where
    Q: HasRank<Rank = Rank<E>> + Unmasked + Distribution<E>,
{
    const RANKS_FIT: () = Ranks::<D, E>::SUFFICE;

    #[track_caller]
    fn kl(&self, q: &Q) -> Tensor<D> {
        let [value] = &self.0.operands;
        if !is_float::<Q::Kind>() {
            return at_class(value.clone().into_tensor(&q.device()), q);
        }
        let value = match value.number() {
            Some(_) => value.clone(),
            None => formula::map(|[x]| x.nan_unless(x.is_finite()), [value.clone()]).into(),
        };
        formula::map(|[log_prob]| 0.0 - log_prob, [q.log_prob::<D>(value.with_kind::<Q::Kind>()).into()])
    }
}

/// For a family that draws `Int` tensors. −1 stands for whatever is not the number of a class.
#[track_caller]
fn at_class<Q: Distribution<E>, const D: usize, const E: usize>(value: Tensor<D>, q: &Q) -> Tensor<D> {
    let [class, spoiler] = formula::map(
        |[x]| {
            [(Domain::Count.holds(x) & x.less(1 << 24)).select(x, -1.0), x.is_finite().select(0.0, f64::NAN)]
        },
        [Operand::from(value).detach()],
    );
    let log_prob = q.log_prob::<D>(Operand::<D>::from(class.cast(IntDType::I32)).with_kind::<Q::Kind>());
    let spoiler = kept(q.entry_mask().map(|mask| mask.unsqueeze()).as_ref(), super::NAME, spoiler, 0);
    let spoiler = sum_last(spoiler.cast(log_prob.dtype()).into(), q.event_rank());
    formula::map(|[log_prob, spoiler]| spoiler - log_prob, [log_prob.into(), spoiler.into()])
}
