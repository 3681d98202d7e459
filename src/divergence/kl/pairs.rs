//! From the table of pairs to implementations of [`Kl`].

use super::{gamma, poisson, trials::Coin, *};
use crate::{
    distribution::{Family, Univariate},
    formula::{Formula, OldCall, Operand, Ranks, Real},
    prelude::*,
};

/// The parameters as formulas take them. A special case of another family has that family's.
#[rustfmt::skip]
macro_rules! form {
    (Exponential, $family:expr, $given:expr) => { [1.0.into(), $given[0]] };
    (Chi2, $family:expr, $given:expr) => { [0.5 * $given[0], 0.5.into()] };
    (HalfNormal, $family:expr, $given:expr) => { [0.0.into(), $given[0]] };
    (HalfCauchy, $family:expr, $given:expr) => { [0.0.into(), $given[0]] };
    (Bernoulli, $family:expr, $given:expr) => { Coin::new($family.0, $given[0]) };
    (ContinuousBernoulli, $family:expr, $given:expr) => { Coin::new($family.0, $given[0]) };
    (Geometric, $family:expr, $given:expr) => { Coin::new($family.0, $given[0]) };
    (Binomial, $family:expr, $given:expr) => { ($given[0].detach(), Coin::new($family.0, $given[1])) };
    (Poisson, $family:expr, $given:expr) => { ($family, $given[0]) };
    ($name:ident, $family:expr, $given:expr) => { $given };
}

/// [`Kl::at_certainty`], for the pairs in which p has an entropy, and a probability that may be 0.
macro_rules! at_certainty {
    (Bernoulli Bernoulli) => { at_certainty!(@coin Bernoulli, |q: Coin| -q.trial.logit); };
    (Bernoulli Poisson) => { at_certainty!(@coin Poisson, |(form, q): poisson::Given| -form.rate(q).ln()); };
    (Geometric Geometric) => { at_certainty!(@coin Geometric, |q: Coin| q.trial.ln_q); };
    (Categorical $q:ident) => { at_certainty!(@classes $q, false); };
    (OneHotCategorical $q:ident) => { at_certainty!(@classes $q, true); };
    (OneHotCategoricalStraightThrough $q:ident) => { at_certainty!(@classes $q, true); };
    ($p:ident $q:ident) => {};
    (@coin $q:ident, $slope:expr) => {
        #[track_caller]
        fn at_certainty(&self, q: &$q<E>) -> Option<Tensor<D>> {
            Some(between(&self.0, &q.0, |families, p, q| {
                Coin::new(families.0.0, p[0]).at_certainty($slope(form!($q, families.1, q)))
            }))
        }
    };
    (@classes $q:ident, $draws_vectors:literal) => {
        #[track_caller]
        fn at_certainty(&self, q: &$q<E>) -> Option<Tensor<D>> {
            classes::at_certainty(&self.0, &q.0, $draws_vectors)
        }
    };
}

macro_rules! pairs {
    ($($kind:ident [$($p:ident)*] $qs:tt $($how:path)?;)*) => {$(
        pairs!(@lines $kind [$($p)*] $qs ($($how)?));
    )*};
    (@lines $kind:ident [$($p:ident)*] $qs:tt $how:tt) => {$(
        pairs!(@line $kind $p $qs $how);
    )*};
    (@line $kind:ident $p:ident [$($q:ident)*] $how:tt) => {$(
        impl<const D: usize, const E: usize> Kl<$q<E>, D> for $p<D> {
            const RANKS_FIT: () = Ranks::<D, E>::SUFFICE;

            #[track_caller]
            fn kl(&self, q: &$q<E>) -> Tensor<D> {
                pairs!(@$kind $p $q, self, q, $how)
            }

            at_certainty!($p $q);

            fn beside(&self, q: &$q<E>) -> Self {
                // A beta and a Dirichlet distribution do not line up on the last axis.
                let mut shape = q.dims();
                if self.event_rank() != q.event_rank() {
                    shape[E - 1] = 1;
                }
                self.expand(joint(NAME, self.dims(), shape))
            }
        }
    )*};
    (@formula $p:ident $q:ident, $own:expr, $other:expr, ($how:path)) => {
        between(&$own.0, &$other.0, |_families, p, q| $how(form!($p, _families.0, p), form!($q, _families.1, q)))
    };
    (@infinite $p:ident $q:ident, $own:expr, $other:expr, ()) => {
        between(&$own.0, &$other.0, |_, _, _| f64::INFINITY.into())
    };
    (@function $p:ident $q:ident, $own:expr, $other:expr, ($how:path)) => {
        $how($own, $other)
    };
}

include!("table.rs");

/// Runs a pair's formula, which may assume that the parameters are valid.
#[track_caller]
fn between<P, Q, const D: usize, const E: usize, const M: usize, const N: usize>(
    p: &Univariate<P, D, M>,
    q: &Univariate<Q, E, N>,
    formula: impl Fn((P, Q), [Real; M], [Real; N]) -> Real,
) -> Tensor<D>
where
    P: Family<M>,
    Q: Family<N>,
{
    let others = q.operands.each_ref().map(Operand::unsqueeze::<D>);
    let names = (p.family.parameters().map(|(name, _)| ["p.", name].concat()).into_iter())
        .chain(q.family.parameters().map(|(name, _)| ["q.", name].concat()))
        .collect::<Vec<_>>();
    let inputs: Vec<_> =
        p.operands.iter().chain(&others).zip(&names).map(|(operand, name)| operand.named(name)).collect();
    OldCall::new(&NAME, &inputs).map_one(Formula::new((p.family, q.family), move |&(p, q), inputs| {
        let ((own, own_valid), (other, other_valid)) = (p.read(inputs), q.read(&inputs[M..]));
        clamp_kl(formula((p, q), own, other), own_valid & other_valid)
    }))
}
