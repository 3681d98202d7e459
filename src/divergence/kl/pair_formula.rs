//! A closed form between two families of `family!`, from one formula. The expansion of `kl_pair!` names its functions.

use super::{NAME, clamp_kl, joint, widened};
use crate::{
    distribution::{
        Distribution, Family, Member,
        family::{Batch, Declared, HasDefaults},
    },
    formula::{Call, Real},
};
use burn::Tensor;

/// Implements [`Kl`](crate::Kl) for two families of [`family!`](crate::family!), one of which is your own, from a formula for KL(p ‖ q).
///
/// The formula gets each as a [`Member`](crate::Member), and may assume that their parameters are valid. Its result is
/// never let below 0, and is ∞ where it overflows to NaN. Between two families over classes, it reads their
/// [`row`](crate::formula::row).
///
/// ```
/// use burn_prob::{family, formula::Real, kl_pair, prelude::*, random::Stream};
///
/// family! {
///     /// An exponential distribution, given by its mean.
///     pub struct Wait(WaitFormulas);
///     pub fn new(mean: Positive);
///     support = Support::Positive;
/// }
/// # impl WaitFormulas {
/// #     fn log_prob(self, x: Real, [mean]: [Real; 1]) -> Real {
/// #         Exponential::formulas().new(mean.recip()).log_prob(x)
/// #     }
/// #     fn draw(self, stream: Stream, [mean]: [Real; 1]) -> Real {
/// #         mean * stream.uniform().exponential()
/// #     }
/// # }
///
/// // r − 1 − ln r, where r is the ratio of the means.
/// kl_pair!(Wait, Exponential, |p, q| -(p.parameter("mean") / q.mean() - 1.0).log1pmx());
///
/// let kl: f32 = kl_divergence(&Wait::new(2.0), &Exponential::new(1.0)).into_scalar();
/// assert!((kl - (1.0 - 2f32.ln())).abs() < 1e-6);
/// ```
#[macro_export]
macro_rules! kl_pair {
    ($p:ident, $q:ident, $formula:expr $(,)?) => {
        $crate::kl_pair!(@impl $p $q, |p, q| $crate::divergence::pair_formula::between(p, q, $formula),);
    };
    (@impl $p:ident $q:ident, |$own:ident, $other:ident| $kl:expr, $($items:tt)*) => {
        impl<const D: usize, const E: usize> $crate::divergence::Kl<$q<E>, D> for $p<D> {
            const RANKS_FIT: () = $crate::distribution::expansion::Ranks::<D, E>::SUFFICE;

            #[track_caller]
            fn kl(&self, $other: &$q<E>) -> $crate::distribution::expansion::Tensor<D> {
                let $own = self;
                $kl
            }

            fn beside(&self, q: &$q<E>) -> Self {
                self.expand($crate::divergence::pair_formula::shape_beside(self, q))
            }

            $($items)*
        }
    };
}

/// Runs a pair's formula, which may assume that the parameters are valid.
#[track_caller]
pub fn between<P, Q, const D: usize, const E: usize, const M: usize, const N: usize>(
    p: &P,
    q: &Q,
    formula: impl Fn(Member<P::Formulas, M>, Member<Q::Formulas, N>) -> Real,
) -> Tensor<D>
where
    P: Declared<D, M>,
    Q: Declared<E, N>,
{
    let has_classes = const {
        let [p, q] = [P::Formulas::VALUES, Q::Formulas::VALUES];
        assert!(
            p.has_classes() == q.has_classes() && p.extra() == q.extra(),
            "one formula needs rows of one length on both sides, or on neither: write `impl Kl`"
        );
        p.has_classes()
    };
    let (p, q) = (p.batch(), q.batch());
    let inputs = (p.family.names_in_pair()[0].into_iter().zip(p.operands.clone())).chain(
        q.family.names_in_pair()[1].into_iter().zip(q.operands.iter().map(|operand| operand.unsqueeze())),
    );
    let mut call = inputs.fold(Call::new(NAME), |call, (name, operand)| call.input(name, operand));
    if has_classes {
        class_count(p, q);
        call = call.along([-1]);
    }
    let kl = call.per_row(has_classes).map_slice((p.family, q.family), move |inputs, (p, q)| {
        let (p, q) = (Member::first(*p, inputs), Member::first(*q, &inputs[M..]));
        clamp_kl(formula(p, q), p.is_valid() & q.is_valid())
    });
    if has_classes { widened(kl, p.events(), q.events()) } else { kl }
}

/// The number of entries in the rows of both. Where draws are vectors, a plain number stands for every class.
#[track_caller]
pub(super) fn class_count<const D: usize, const E: usize, const M: usize, const N: usize>(
    p: &Batch<impl Family<M>, D, M>,
    q: &Batch<impl Family<N>, E, N>,
) -> usize {
    let (own, other) = (p.length(), q.length());
    let fits = own == other || p.fits_any_length() || q.fits_any_length();
    assert!(fits, "{NAME}: `p` has {own} classes, but `q` has {other}");
    own.max(other)
}

/// That of `p`, once it is broadcast with `q`.
#[track_caller]
pub fn shape_beside<const D: usize, const E: usize>(
    p: &impl Distribution<D>,
    q: &impl Distribution<E>,
) -> [usize; D] {
    // A beta and a Dirichlet distribution do not line up on the last axis.
    let mut shape = q.dims();
    if p.event_rank() != q.event_rank() {
        shape[E - 1] = 1;
    }
    joint(NAME, p.dims(), shape)
}
