//! Branches and loops over whole structures of [`Real`]s.

use crate::{
    formula::{Condition, Real, record_branch, record_loop},
    special::Wide,
};
use std::cell::Cell;

/// Two values that meet in a choice or a loop must visit as many `Real`s.
pub trait State: Copy {
    /// The same structure, with each `Real` passed through `change`, in a fixed order.
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self;

    fn reals(self) -> Vec<Real> {
        let mut reals = Vec::new();
        self.each(&mut |real| {
            reals.push(real);
            real
        });
        reals
    }

    /// The same structure, holding these.
    fn holding(self, reals: impl IntoIterator<Item = Real>) -> Self {
        let mut reals = reals.into_iter();
        self.each(&mut |_| reals.next().expect("both have the same structure"))
    }

    /// `other` where `condition` holds. Both are computed.
    fn unless(self, condition: Condition, other: Self) -> Self {
        self.holding(other.reals().into_iter().zip(self.reals()).map(|(yes, no)| condition.select(yes, no)))
    }

    /// `other()` where `condition` holds, which is computed only there.
    fn unless_rare(self, condition: Condition, other: impl Fn() -> Self) -> Self {
        self.holding(record_branch(condition, true, &mut || other().reals(), &mut || self.reals()))
    }

    /// See [`repeat`](crate::formula::repeat).
    fn repeat(self, limit: u32, step: impl Fn(Self) -> (Self, Condition)) -> Self {
        self.holding(record_loop(limit, self.reals(), &|reals| {
            let (next, again) = step(self.holding(reals));
            (next.reals(), again)
        }))
    }
}

/// `rare()` where `condition` holds and `usual()` elsewhere. Each is computed only there.
pub fn either<S: State>(condition: Condition, rare: impl Fn() -> S, usual: impl Fn() -> S) -> S {
    let structure = Cell::new(None);
    let record = |state: S| {
        structure.set(Some(state));
        state.reals()
    };
    let reals = record_branch(condition, true, &mut || record(rare()), &mut || record(usual()));
    structure.get().expect("an arm was recorded").holding(reals)
}

impl State for Real {
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
        change(self)
    }
}

impl State for Wide {
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
        Self::new(change(self.high), change(self.low()))
    }
}

impl<T: State> State for Option<T> {
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
        self.map(|part| part.each(change))
    }
}

impl<T: State, const N: usize> State for [T; N] {
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
        self.map(|part| part.each(change))
    }
}

impl<T: State, U: State> State for (T, U) {
    fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
        (self.0.each(change), self.1.each(change))
    }
}

/// Declares a structure that is a [`State`].
macro_rules! state {
    ($(#[$doc:meta])* $shown:vis struct $name:ident { $($(#[$about:meta])* $seen:vis $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        $shown struct $name { $($(#[$about])* $seen $field: $type,)* }

        impl State for $name {
            fn each(self, change: &mut dyn FnMut(Real) -> Real) -> Self {
                Self { $($field: self.$field.each(change),)* }
            }
        }
    };
}
pub(super) use state;
