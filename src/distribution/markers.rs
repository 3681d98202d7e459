//! What the compiler must know of every family, for the KL pairs that take any.

use super::{family::family, *};

/// A rank as a type. An `impl` can take a const parameter from an associated type, but not from a bound.
pub struct Rank<const D: usize>;

pub trait HasRank {
    type Rank;
}

/// Keeps the pair of a masked distribution with a plain one apart from the pair of two masked ones.
pub trait Unmasked {}

family!(@mark LKJCholesky LogisticNormal LowRankMultivariateNormal MultivariateNormal MultivariateStudentT Wishart);
family!(@mark InverseWishart LKJ MatrixNormal PlackettLuce);

macro_rules! wrappers {
    ($($name:ident<P $(, $other:ident)?>)*) => {$(
        impl<P: HasRank $(, $other)?> HasRank for $name<P $(, $other)?> {
            type Rank = P::Rank;
        }
        impl<P $(, $other)?> Unmasked for $name<P $(, $other)?> {}
    )*};
}

wrappers!(Affine<P> Independent<P> Mixture<P> MixtureSameFamily<P> Transformed<P, T>);

impl<P, const D: usize> HasRank for Masked<P, D> {
    type Rank = Rank<D>;
}

macro_rules! ranked_wrappers {
    ($($name:ident)*) => {$(
        impl<P, const D: usize> HasRank for $name<P, D> {
            type Rank = Rank<D>;
        }
        impl<P, const D: usize> Unmasked for $name<P, D> {}
    )*};
}

ranked_wrappers!(Censored Discretized Folded Truncated ZeroInflated);

/// The components of a mixture share a rank.
macro_rules! tuples {
    ($(($($other:ident)+))*) => {$(
        impl<P: HasRank, $($other),+> HasRank for (P, $($other),+) {
            type Rank = P::Rank;
        }
    )*};
}

tuples!((Q) (Q R) (Q R S) (Q R S T) (Q R S T U));
