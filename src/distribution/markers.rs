//! What the compiler must know of every family, for the KL pairs that take any.

use super::*;

/// A rank as a type. An `impl` can take a const parameter from an associated type, but not from a bound.
pub struct Rank<const D: usize>;

pub trait HasRank {
    type Rank;
}

/// Keeps the pair of a masked distribution with a plain one apart from the pair of two masked ones.
pub trait Unmasked {}

/// Marks families whose only generic parameter is their rank. The macros that declare families call it.
macro_rules! mark {
    ($($name:ident),*) => {$(
        impl<const D: usize> $crate::distribution::markers::HasRank for $name<D> {
            type Rank = $crate::distribution::markers::Rank<D>;
        }
        impl<const D: usize> $crate::distribution::markers::Unmasked for $name<D> {}
    )*};
}

pub(super) use mark;

mark!(LKJCholesky, LogisticNormal, Wishart);

macro_rules! wrappers {
    ($($name:ident<P $(, $other:ident)?>)*) => {$(
        impl<P: HasRank $(, $other)?> HasRank for $name<P $(, $other)?> {
            type Rank = P::Rank;
        }
        impl<P $(, $other)?> Unmasked for $name<P $(, $other)?> {}
    )*};
}

wrappers!(Affine<P> Independent<P> MixtureSameFamily<P> Transformed<P, T>);

impl<P, const D: usize> HasRank for Masked<P, D> {
    type Rank = Rank<D>;
}

impl<P, const D: usize> HasRank for ZeroInflated<P, D> {
    type Rank = Rank<D>;
}

impl<P, const D: usize> Unmasked for ZeroInflated<P, D> {}
