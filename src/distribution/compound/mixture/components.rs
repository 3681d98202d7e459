//! A tuple of distributions, whose members are reached by their position as the program runs.

use crate::{
    distribution::{
        Cdf, Distribution, Enumerate, Expand, InvalidParameter, Moments, NotEnumerable, Reparameterized,
        Support,
        compound::{Atom, Mask},
        enumerate::Points,
        interval::Interval,
    },
    formula::Operand,
    random::Key,
    special::Tail,
};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};
use std::fmt::Debug;

/// Declares methods that also take a position, or, given the positions, passes each call to that member.
macro_rules! methods {
    ([] $($method:ident $(<$rank:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method $(<const $rank: usize>)? (&self, position: usize, $($argument: $type),*) -> $result;
    )*};
    ($all:tt $($method:ident $(<$rank:ident>)? ($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[track_caller]
        fn $method $(<const $rank: usize>)? (&self, position: usize, $($argument: $type),*) -> $result {
            methods!(@member self position $all $method($($argument),*))
        }
    )*};
    (@member $self:ident $position:ident [$($each:tt)+] $method:ident $arguments:tt) => {
        match $position {
            $($each => $self.$each.$method $arguments,)+
            _ => unreachable!("a position is below the count"),
        }
    };
}

macro_rules! methods_of {
    (Distribution $all:tt) => {
        methods! {
            $all
            dims() -> [usize; D];
            device() -> Device;
            support() -> Support<D>;
            density_support() -> Support<D>;
            event_rank() -> usize;
            entry_mask() -> Option<Mask<D>>;
            reads_unrounded() -> bool;
            has_atoms() -> bool;
            validate() -> Result<(), InvalidParameter>;
            nearest_atom<E>(value: &Tensor<E>) -> Atom<E>;
            prob<E>(value: Operand<E, Self::Kind>) -> Tensor<E>;
            masked_log_prob<E>(value: Operand<E, Self::Kind>, mask: Option<&Mask<E>>) -> Tensor<E>;
            sample_with<E>(key: Key, shape: [usize; E]) -> Tensor<E, Self::Kind>;
            sample_unrounded<E>(key: Key, shape: [usize; E]) -> Operand<E, Self::Kind>;
        }
    };
    (Moments $all:tt) => {
        methods! { $all mean() -> Tensor<D>; variance() -> Tensor<D>; }
    };
    (Enumerate $all:tt) => {
        methods! { $all points<E>() -> Result<Points<E>, NotEnumerable>; }
    };
    (Cdf $all:tt) => {
        methods! {
            $all
            side<E>(value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E>;
            icdf<E>(probability: Operand<E>) -> Tensor<E>;
            isf<E>(probability: Operand<E>) -> Tensor<E>;
            log_mass<E>(interval: Interval<E>) -> Tensor<E>;
        }
    };
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of 2 to 6 distributions that share a rank and a kind of value",
    note = "a distribution of plain numbers has rank 1: `.expand([1, 1])` gives it rank 2",
    note = "for more components of one family, use `MixtureSameFamily`, which may itself be a component"
)]
pub trait Components<const D: usize>: Clone + Debug + Send + Sync {
    type Kind: Basic;
    const COUNT: usize;

    methods_of!(Distribution []);

    fn detach(&self) -> Self;
    fn to_device(&self, device: &Device) -> Self;
    fn meeting(&self, device: &Device, dtype: DType) -> Self;
    fn upcast(&self) -> Option<Self>;
}

pub trait AllMoments<const D: usize>: Components<D> {
    methods_of!(Moments []);
}

pub trait AllCdf<const D: usize>: Components<D> {
    methods_of!(Cdf []);
}

pub trait AllReparameterized<const D: usize>: Components<D, Kind = Float> {}

pub trait AllEnumerate<const D: usize>: Components<D> {
    methods_of!(Enumerate []);
}

pub trait AllExpand<const D: usize>: Components<D> {
    type Expanded<const E: usize>;

    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E>;
}

macro_rules! tuple {
    ($($member:ident $each:tt)+) => {
        impl<K: Basic, $($member: Distribution<D, Kind = K>,)+ const D: usize> Components<D> for ($($member,)+) {
            type Kind = K;
            const COUNT: usize = [$($each),+].len();

            methods_of!(Distribution [$($each)+]);

            fn detach(&self) -> Self {
                ($(self.$each.detach(),)+)
            }

            fn to_device(&self, device: &Device) -> Self {
                ($(self.$each.to_device(device),)+)
            }

            #[track_caller]
            fn meeting(&self, device: &Device, dtype: DType) -> Self {
                ($(self.$each.meeting(device, dtype),)+)
            }

            fn upcast(&self) -> Option<Self> {
                Some(($(self.$each.upcast()?,)+))
            }
        }

        impl<K: Basic, $($member: Moments<D, Kind = K>,)+ const D: usize> AllMoments<D> for ($($member,)+) {
            methods_of!(Moments [$($each)+]);
        }

        impl<$($member: Cdf<D, Kind = Float>,)+ const D: usize> AllCdf<D> for ($($member,)+) {
            methods_of!(Cdf [$($each)+]);
        }

        impl<$($member: Reparameterized<D>,)+ const D: usize> AllReparameterized<D> for ($($member,)+) {}

        impl<K: Basic, $($member: Enumerate<D, Kind = K>,)+ const D: usize> AllEnumerate<D> for ($($member,)+) {
            methods_of!(Enumerate [$($each)+]);
        }

        impl<K: Basic, $($member: Expand<D, Kind = K>,)+ const D: usize> AllExpand<D> for ($($member,)+) {
            type Expanded<const E: usize> = ($($member::Expanded<E>,)+);

            #[track_caller]
            fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
                ($(self.$each.expand(shape),)+)
            }
        }
    };
}

/// The most members of a tuple.
pub const MOST: usize = 6;

tuple!(P 0);
tuple!(P 0 Q 1);
tuple!(P 0 Q 1 R 2);
tuple!(P 0 Q 1 R 2 S 3);
tuple!(P 0 Q 1 R 2 S 3 T 4);
tuple!(P 0 Q 1 R 2 S 3 T 4 U 5);
