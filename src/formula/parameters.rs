//! Infers a distribution's rank from a mix of tensors and numbers.

use super::{Number, Operand};
use burn::{Tensor, module::Param};
use rank::{Any, Gives, Join, Ranked};

pub(crate) mod rank {
    use super::Operand;

    pub struct Any;
    pub struct Exactly<const D: usize>;

    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be a parameter of a distribution",
        note = "pass a float tensor, a reference to one, a `&Param` or a number; `Tensor::from_floats` takes a slice"
    )]
    pub trait Ranked {
        type Rank;
        /// `D` is the rank of `Self`, if it has one.
        fn into_rank<const D: usize>(self) -> Operand<D>;
    }

    #[diagnostic::on_unimplemented(
        message = "the tensors among a distribution's parameters must have one rank",
        note = "call `.unsqueeze()` on the one with fewer axes"
    )]
    pub trait Join<R> {
        type Rank;
    }

    impl<R> Join<R> for Any {
        type Rank = R;
    }

    impl<const D: usize> Join<Any> for Exactly<D> {
        type Rank = Self;
    }

    impl<const D: usize> Join<Self> for Exactly<D> {
        type Rank = Self;
    }

    #[diagnostic::on_unimplemented(
        message = "these parameters do not have rank {D}",
        note = "numbers alone give rank 1; `.expand(shape)` gives any other"
    )]
    pub trait Gives<const D: usize> {}
    impl Gives<1> for Any {}
    impl<const D: usize> Gives<D> for Exactly<D> {}
}

#[diagnostic::do_not_recommend]
impl<N: Number> Ranked for N {
    type Rank = Any;
    fn into_rank<const D: usize>(self) -> Operand<D> {
        self.into()
    }
}

/// Lets these types, which have rank `E`, stand as parameters.
macro_rules! ranked {
    ($($type:ty),*) => {$(
        impl<const E: usize> $crate::formula::rank::Ranked for $type {
            type Rank = $crate::formula::rank::Exactly<E>;
            fn into_rank<const D: usize>(self) -> Operand<D> {
                Operand::<E>::from(self).unsqueeze()
            }
        }
    )*};
}
pub(crate) use ranked;

ranked!(Tensor<E>, &Tensor<E>, &Param<Tensor<E>>, Operand<E>, &Operand<E>);

/// A tuple of `N` parameters. `D` is the rank of its tensors, or 1 if it has only numbers.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::Parameters;
///
/// let loc = Tensor::<2>::zeros([4, 3], &Device::flex());
/// let [loc, scale] = (&loc, 1.0).into_operands();
/// assert_eq!((loc.dims(), scale.dims()), ([4, 3], [1, 1]));
/// ```
pub trait Parameters<const D: usize, const N: usize> {
    /// Each parameter, at the common rank.
    fn into_operands(self) -> [Operand<D>; N];
}

macro_rules! tuple {
    ($count:literal: $($type:ident $position:tt),* where $($bound:tt)*) => {
        impl<$($type: Ranked,)* const D: usize> Parameters<D, $count> for ($($type,)*)
        where
            $($bound)*
        {
            fn into_operands(self) -> [Operand<D>; $count] {
                [$(self.$position.into_rank()),*]
            }
        }
    };
}
tuple!(1: A 0 where A::Rank: Gives<D>);
tuple!(2: A 0, B 1 where A::Rank: Join<B::Rank, Rank: Gives<D>>);
tuple!(3: A 0, B 1, C 2 where A::Rank: Join<B::Rank, Rank: Join<C::Rank, Rank: Gives<D>>>);
tuple!(4: A 0, B 1, C 2, F 3 where A::Rank: Join<B::Rank, Rank: Join<C::Rank, Rank: Join<F::Rank, Rank: Gives<D>>>>);
tuple!(5: A 0, B 1, C 2, F 3, G 4 where A::Rank: Join<B::Rank, Rank: Join<C::Rank, Rank: Join<F::Rank, Rank: Join<G::Rank, Rank: Gives<D>>>>>);
tuple!(6: A 0, B 1, C 2, F 3, G 4, H 5 where
    A::Rank: Join<B::Rank, Rank: Join<C::Rank, Rank: Join<F::Rank, Rank: Join<G::Rank, Rank: Join<H::Rank, Rank: Gives<D>>>>>>);
