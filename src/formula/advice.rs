//! Compile errors that say what to do.
//!
//! rustc reports a failed constant once, beside the call of the first function that names it. So each function
//! that users call names the constant itself, and the error shows their line and not one of ours.

use super::Real;
use std::{cmp::Ordering, marker::PhantomData};

#[doc(hidden)]
pub struct Ranks<const GIVEN: usize, const NEEDED: usize>;

impl<const GIVEN: usize, const NEEDED: usize> Ranks<GIVEN, NEEDED> {
    pub const SUFFICE: () = assert!(
        GIVEN >= NEEDED,
        "too few axes for the parameters that this meets.\n\
         - A value: call `.unsqueeze::<N>()` on it, or `.unsqueeze_dim::<N>(1)` if it has one entry for each row.\n\
         - A shape: give the whole result's, as in `[draws, batch, k]`.\n\
         - The `p` of a divergence: `.expand(shape)` it, or the family that it wraps, to as many axes as `q` has."
    );
}

/// Fails to compile unless the first rank is at least the second.
macro_rules! check_rank {
    ($given:ident >= $needed:ident) => {
        let () = $crate::formula::Ranks::<$given, $needed>::SUFFICE;
    };
}

pub(crate) use check_rank;

pub struct Closure<F>(PhantomData<F>);

impl<F> Closure<F> {
    pub const CAPTURES_NOTHING: () = assert!(
        size_of::<F>() == 0,
        "a formula is cached, so it cannot capture anything or be a function pointer: pass numbers as inputs, and \
         other settings as options to `map_with` or `reduce_with`"
    );
}

/// Stands for `N: Number`. rustc would not show a message of that trait's under the `Into<Operand>` that needs it.
#[diagnostic::on_unimplemented(
    message = "`{N}` is neither a number nor a tensor of this call's rank",
    note = "the tensors of one call share a rank: call `.unsqueeze()` on the one with fewer axes",
    note = "make a tensor of a `Vec` or an array with `Tensor::from_floats`"
)]
pub trait TakesNumber<N> {
    fn read(number: N) -> [f64; 2];
}

/// Nothing implements it. It is there to give `x < 0.0` this message.
#[diagnostic::on_unimplemented(
    message = "a `Real` stands for every element at once, so Rust's comparisons and `if` cannot look at it",
    note = "write `x.less(y).select(yes, no)`, or `formula::branch(x.less(y), || yes, || no)`"
)]
pub trait ComparesWithReal {
    fn order(&self) -> Option<Ordering>;
}

#[doc(hidden)]
impl<T: ComparesWithReal> PartialEq<T> for Real {
    fn eq(&self, other: &T) -> bool {
        other.order() == Some(Ordering::Equal)
    }
}

#[doc(hidden)]
impl<T: ComparesWithReal> PartialOrd<T> for Real {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        other.order()
    }
}
