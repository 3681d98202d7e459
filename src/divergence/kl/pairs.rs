//! From the table of pairs to implementations of [`Kl`].

use super::{gamma, pair_formula::between, poisson, trials::Coin, *};
use crate::{distribution::chance::Chance, prelude::*};

/// The parameters as formulas take them. A special case of another family has that family's.
#[rustfmt::skip]
macro_rules! form {
    (Exponential, $family:expr, $given:expr) => { [1.0.into(), $given[0]] };
    (Chi2, $family:expr, $given:expr) => { [0.5 * $given[0], 0.5.into()] };
    (HalfNormal, $family:expr, $given:expr) => { [0.0.into(), $given[0]] };
    (HalfCauchy, $family:expr, $given:expr) => { [0.0.into(), $given[0]] };
    (Bernoulli, $family:expr, $given:expr) => { Coin::new(Chance::of($family), $given[0]) };
    (ContinuousBernoulli, $family:expr, $given:expr) => { Coin::new(Chance::of($family), $given[0]) };
    (Geometric, $family:expr, $given:expr) => { Coin::new(Chance::of($family), $given[0]) };
    (Binomial, $family:expr, $given:expr) => { ($given[0].detach(), Coin::new(Chance::of($family), $given[1])) };
    (Poisson, $family:expr, $given:expr) => { ($family, $given[0]) };
    ($name:ident, $family:expr, $given:expr) => { $given };
}

/// [`Kl::at_certainty`], for the pairs in which p has an entropy, and a probability that may be 0.
macro_rules! at_certainty {
    (Bernoulli Bernoulli) => { at_certainty!(@coin Bernoulli, |q: Coin| -q.trial.logit); };
    (Bernoulli Poisson) => { at_certainty!(@coin Poisson, |(form, q): poisson::Given| -form.rate(q).ln()); };
    (Geometric Geometric) => { at_certainty!(@coin Geometric, |q: Coin| q.trial.ln_q); };
    (Categorical $q:ident) => { at_certainty!(@classes $q); };
    (OneHotCategorical $q:ident) => { at_certainty!(@classes $q); };
    (OneHotCategoricalStraightThrough $q:ident) => { at_certainty!(@classes $q); };
    ($p:ident $q:ident) => {};
    (@coin $q:ident, $slope:expr) => {
        #[track_caller]
        fn at_certainty(&self, q: &$q<E>) -> Option<Tensor<D>> {
            Some(between(self, q, |p, q| {
                form!(Bernoulli, p.family, p.parameters).at_certainty($slope(form!($q, q.family, q.parameters)))
            }))
        }
    };
    (@classes $q:ident) => {
        #[track_caller]
        fn at_certainty(&self, q: &$q<E>) -> Option<Tensor<D>> {
            classes::at_certainty(self, q)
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
        crate::kl_pair!(@impl $p $q, |p, q| pairs!(@$kind $p $q, p, q, $how), at_certainty!($p $q););
    )*};
    (@formula $p:ident $q:ident, $own:expr, $other:expr, ($how:path)) => {
        between($own, $other, |p, q| $how(form!($p, p.family, p.parameters), form!($q, q.family, q.parameters)))
    };
    (@infinite $p:ident $q:ident, $own:expr, $other:expr, ()) => {
        between($own, $other, |_, _| f64::INFINITY.into())
    };
    (@function $p:ident $q:ident, $own:expr, $other:expr, ($how:path)) => {
        $how($own, $other)
    };
}

include!("table.rs");
