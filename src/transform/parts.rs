//! Lists of transforms.

use super::{Monotone, Transform};
use crate::formula::Operand;

/// One of two transforms, so that a list can hold several types. [`Parts`] makes it from a tuple.
///
/// ```
/// use burn_prob::transform::{Either, Exp, StickBreaking, Transform};
/// assert_eq!(Either::<Exp, _>::Second(StickBreaking).event_rank(), 1);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Either<A, B> {
    /// One of the first type.
    First(A),
    /// One of the second type.
    Second(B),
}

delegate!([A: Transform, B: Transform] Either<A, B>: Either::First, Either::Second);

impl<A: Monotone, B: Monotone> Monotone for Either<A, B> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        match self {
            Self::First(first) => first.direction(),
            Self::Second(second) => second.direction(),
        }
    }
}

/// Some transforms in order: a tuple of up to eight, or an array or `Vec` of one type.
///
/// ```
/// use burn_prob::transform::{Exp, Parts, Tanh};
/// assert_eq!((Exp, Tanh, Exp).into_parts().len(), 3);
/// ```
pub trait Parts {
    /// A type that can hold each of them.
    type Part: Transform;

    /// The transforms, in order.
    fn into_parts(self) -> Vec<Self::Part>;
}

impl<T: Transform> Parts for Vec<T> {
    type Part = T;

    fn into_parts(self) -> Self {
        self
    }
}

impl<T: Transform, const N: usize> Parts for [T; N] {
    type Part = T;

    fn into_parts(self) -> Vec<T> {
        self.into()
    }
}

macro_rules! tuples {
    ($last:ident $value:ident) => {
        impl<$last: Transform> Parts for ($last,) {
            type Part = $last;

            fn into_parts(self) -> Vec<$last> {
                vec![self.0]
            }
        }
    };
    ($first:ident $head:ident, $($rest:ident $tail:ident),*) => {
        impl<$first: Transform, $($rest: Transform),*> Parts for ($first, $($rest),*) {
            type Part = Either<$first, <($($rest,)*) as Parts>::Part>;

            fn into_parts(self) -> Vec<Self::Part> {
                let ($head, $($tail),*) = self;
                let rest = ($($tail,)*).into_parts().into_iter().map(Either::Second);
                std::iter::once(Either::First($head)).chain(rest).collect()
            }
        }

        tuples!($($rest $tail),*);
    };
}
tuples!(A a, B b, C c, D d, E e, F f, G g, H h);

/// The methods of [`Transform`] that only gather what the `parts()` say, or change each by `with_each`.
macro_rules! from_parts {
    () => {
        $crate::transform::directions!();

        fn is_elementwise(&self) -> bool {
            self.parts().iter().all(T::is_elementwise)
        }

        fn placement(&self) -> Option<(Device, burn::tensor::DType)> {
            self.parts().iter().find_map(T::placement)
        }

        fn detach(&self) -> Self {
            self.with_each(T::detach)
        }

        fn to_device(&self, device: &Device) -> Self {
            self.with_each(|part| part.to_device(device))
        }

        fn validate(&self) -> Result<(), $crate::formula::validation::InvalidParameter> {
            self.parts().iter().try_for_each(T::validate)
        }

        fn is_built_in(&self) -> bool {
            self.parts().iter().all(T::is_built_in)
        }

        fn has_exact_image(&self) -> bool {
            self.parts().iter().all(T::has_exact_image)
        }
    };
}

pub(super) use from_parts;
