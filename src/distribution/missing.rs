//! Makes the call of a method that a family lacks name the trait, whose message says what to do.
//!
//! rustc would say only that there is no such method, and for `rsample` it would suggest `sample`, which has no
//! gradients. These methods take `&mut self`, so that a family's own, which take `&self`, are found first.

use super::{Cdf, Distribution, Entropy, Mode, Moments, Reparameterized, markers::HasRank};
use crate::{
    formula::Value,
    random::{Draw, Key},
};
use burn::Tensor;

macro_rules! forward {
    ($($trait:ident::$method:ident $(<$rank:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[track_caller]
        fn $method $(<const $rank: usize>)? (&mut self, $($argument: $type),*) -> $result
        where
            Self: $trait<D>,
        {
            $trait::$method(self, $($argument),*)
        }
    )*};
}

/// The methods of the traits that only some families have.
#[allow(missing_docs, reason = "each method is documented on its own trait")]
pub trait Missing<const D: usize>: Distribution<D> {
    forward! {
        Reparameterized::rsample() -> Tensor<D>;
        Reparameterized::rsample_shaped<E>(shape: [usize; E]) -> Tensor<E>;
        Reparameterized::rsample_with<E>(key: Key, shape: [usize; E]) -> Tensor<E>;
        Reparameterized::rsample_and_log_prob() -> (Draw<D>, Tensor<D>);
        Reparameterized::rsample_and_log_prob_with<E>(key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>);
        Entropy::entropy() -> Tensor<D>;
        Moments::mean() -> Tensor<D>;
        Moments::variance() -> Tensor<D>;
        Moments::stddev() -> Tensor<D>;
        Mode::mode() -> Tensor<D, Self::Kind>;
        Cdf::cdf<E>(value: impl Value<D, E>) -> Tensor<E>;
        Cdf::log_cdf<E>(value: impl Value<D, E>) -> Tensor<E>;
        Cdf::sf<E>(value: impl Value<D, E>) -> Tensor<E>;
        Cdf::log_sf<E>(value: impl Value<D, E>) -> Tensor<E>;
        Cdf::icdf<E>(probability: impl Value<D, E>) -> Tensor<E>;
        Cdf::isf<E>(probability: impl Value<D, E>) -> Tensor<E>;
        Cdf::median() -> Tensor<D>;
        Cdf::log_prob_between<E>(low: impl Value<D, E>, high: impl Value<D, E>) -> Tensor<E>;
    }
}

// Only the crate's own types and those of `family!`: on a `&mut` receiver, these would hide a user's methods of the same names.
impl<P: Distribution<D> + HasRank, const D: usize> Missing<D> for P {}
