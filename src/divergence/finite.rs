//! The exact Jensen–Shannon divergence of two distributions with finitely many values.

use super::{
    setting::{RANK, Setting},
    weights::Pair,
};
use crate::{
    distribution::{
        classes::weight_form,
        compound::{Mask, mask::kept},
        family::{Declared, ending},
        *,
    },
    formula::{Operand, working_dtype},
    special::WeightForm,
};
use burn::{prelude::*, tensor::DType};

const NAME: &str = "jensen_shannon";

/// A family whose values are 0, 1, … up to some bound, or one-hot vectors. [`jensen_shannon`] sums over them.
///
/// It is sealed: only this crate's families implement it, and [`Masked`] ones of those.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{divergence::{FiniteSupport, jensen_shannon}, prelude::*};
///
/// fn from_fair_coin(p: &impl FiniteSupport<1, Kind = Float>) -> f32 {
///     jensen_shannon(p, &Bernoulli::from_probs(0.5)).into_scalar()
/// }
/// assert!(from_fair_coin(&Binomial::from_probs(1, 0.5)) < 1e-7);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no finite list of values to sum over",
    note = "estimate the divergence with `js_monte_carlo`, or with `js_monte_carlo_scored` for a discrete family"
)]
pub trait FiniteSupport<const D: usize>: sealed::Listed<D> {}

mod sealed {
    pub trait Listed<const D: usize>: super::Distribution<D> {
        /// One more than the greatest value in the batch.
        fn count(&self) -> usize;

        /// The weights of the values below `count`, along the first axis.
        fn weights(&self, count: usize) -> (super::WeightForm, super::Tensor<{ super::RANK }>);
    }
}

/// ½ KL(p ‖ m) + ½ KL(q ‖ m) with m = (p + q)/2, in nats, as a sum over every value. It is 0 where either
/// is [`Masked`].
///
/// It takes memory for the batch times the number of values, and at most 6 axes. For a `total_count` that is a
/// tensor, it waits for the device to find the greatest.
///
/// ```
/// use burn_prob::{divergence::jensen_shannon, prelude::*};
///
/// let js: f32 = jensen_shannon(&Bernoulli::from_probs(0.0), &Binomial::from_probs(3, 1.0)).into_scalar();
/// assert_eq!(js, std::f32::consts::LN_2);
/// ```
///
/// Any other family is a compile error:
///
/// ```compile_fail,E0277
/// # use burn_prob::{divergence::jensen_shannon, prelude::*};
/// jensen_shannon(&Poisson::new(1.0), &Poisson::new(2.0));
/// ```
///
/// # Panics
/// If the shapes, events, dtypes or devices do not match.
#[track_caller]
pub fn jensen_shannon<P: FiniteSupport<D>, const D: usize, const E: usize>(
    p: &P,
    q: &(impl FiniteSupport<E> + Distribution<E, Kind = P::Kind>),
) -> Tensor<D> {
    let (p, q, setting) = Setting::new(NAME, p, q, 1);
    let (shape, dtype) = (setting.shape, setting.placement.dtype);
    let count = p.count().max(q.count());
    let mut shape = if p.event_rank() == 1 { ending(shape, 1) } else { shape };
    shape[0] = count;
    setting.placement.check(&NAME, &shape);
    let sides = [p.weights(count), q.weights(count)].map(|(form, weights)| {
        (form, Operand::<RANK>::from(weights.cast(working_dtype(dtype))).expand(shape))
    });
    let mask =
        Mask::both(p.entry_mask().map(|own| own.unsqueeze()), q.entry_mask().map(|own| own.unsqueeze()));
    setting.placement.finish(kept(mask.as_ref(), NAME, Pair::new(NAME, sides, 0).js(0.5, 1.0, false), 0))
}

fn by_scoring<P: Distribution<D>, const D: usize>(p: &P, count: usize) -> (WeightForm, Tensor<RANK>) {
    let mut shape = [1; RANK];
    shape[0] = count;
    let values = Tensor::<1, Int>::arange(0..count as i64, (&p.device(), DType::I32)).reshape(shape);
    (WeightForm::Logits, p.log_prob(Operand::<RANK>::from(values).with_kind::<P::Kind>()))
}

/// The entries as they were given, since normalized ones would be rounded.
fn by_entries<const D: usize>(p: &impl Declared<D, 1>, count: usize) -> (WeightForm, Tensor<RANK>) {
    let (batch, device) = (p.batch(), p.device());
    let (form, entries) = (weight_form(batch.family), batch.operands[0].unsqueeze::<RANK>());
    let entries = entries.into_tensor(&device).swap_dims(0, RANK - 1);
    if count == batch.length() || batch.fits_any_length() {
        return (form, entries);
    }
    let mut shape = entries.dims();
    shape[0] = count - batch.length();
    let masked = if form == WeightForm::Logits { f64::NEG_INFINITY } else { 0.0 };
    let rest = Tensor::full(shape, masked, (&device, entries.dtype()));
    (form, Tensor::cat(vec![entries, rest], 0))
}

/// An invalid `total_count` is passed over here, and gives NaN when it is scored.
fn count_of<const D: usize>(p: &impl Distribution<D>) -> usize {
    let Support::Integers(_, greatest) = p.support() else { return p.dims()[D - 1] };
    let counts = match greatest.number() {
        Some(number) => vec![number],
        None => greatest.into_tensor(&p.device()).into_data().iter::<f64>().collect(),
    };
    (counts.into_iter().filter(|count| count.is_finite()).fold(0.0, f64::max) as usize).saturating_add(1)
}

impl<P: FiniteSupport<D>, const D: usize> FiniteSupport<D> for Masked<P, D> {}

impl<P: FiniteSupport<D>, const D: usize> sealed::Listed<D> for Masked<P, D> {
    fn count(&self) -> usize {
        self.base().count()
    }

    fn weights(&self, count: usize) -> (WeightForm, Tensor<RANK>) {
        self.base().weights(count)
    }
}

macro_rules! listed {
    ($weights:ident: $($name:ident),*) => {$(
        impl<const D: usize> FiniteSupport<D> for $name<D> {}

        impl<const D: usize> sealed::Listed<D> for $name<D> {
            fn count(&self) -> usize {
                count_of(self)
            }

            fn weights(&self, count: usize) -> (WeightForm, Tensor<RANK>) {
                $weights(self, count)
            }
        }
    )*};
}

listed!(by_scoring: Bernoulli, BetaBinomial, Binomial, Hypergeometric, OrderedLogistic);
listed!(by_entries: Categorical, OneHotCategorical, OneHotCategoricalStraightThrough);
