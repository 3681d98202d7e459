//! What [`family!`] builds a family from.
//!
//! The macro declares two types. One holds the family's formulas. The other is the distribution, whose one field is a
//! [`Batch`] of parameters. A batch runs formulas on tensors, and gives each element to them as a [`Member`].

#[doc(hidden)]
mod batch;
#[doc(hidden)]
mod between;
#[doc(hidden)]
mod calls;
mod declaration;
#[doc(hidden)]
mod formulas;
mod member;
mod query;

pub(crate) use batch::{Batch, Declared};
pub(crate) use declaration::family;
pub(crate) use formulas::*;
pub use member::Member;
pub use query::Query;

use crate::formula::Domain;
use std::hash::Hash;

/// What the expansion of [`family!`] names, in whichever crate it is.
pub mod expansion {
    pub use super::{Order, Values, batch::*, declaration::family, formulas::*};
    pub use crate::{
        distribution::{
            compound::atom::Atom,
            interval::Interval,
            inversion::upper_quantile,
            markers::{HasRank, Rank, Unmasked},
        },
        formula::Ranks,
    };
    pub use burn::{
        Tensor,
        tensor::{DType, Device, Float, Int},
    };
}

/// The type that holds the formulas of a family with `N` parameters. [`family!`](crate::family!) declares and implements it.
///
/// Its value says which constructor was called.
///
/// ```
/// use burn_prob::{Family, formula::Domain, prelude::*};
///
/// assert_eq!(Normal::formulas().parameters(), [("loc", Domain::Location), ("scale", Domain::Positive)]);
/// ```
pub trait Family<const N: usize>: Copy + Eq + Hash + Send + Sync + 'static {
    /// The family's name, as messages give it.
    const NAME: &'static str;

    #[doc(hidden)]
    const VALUES: Values = Values::Number;

    #[doc(hidden)]
    const BOUNDED: bool = false;

    #[doc(hidden)]
    const ORDERED: &'static [Order] = &[];

    /// The name and the domain of each parameter, in the constructor's order.
    fn parameters(self) -> [(&'static str, Domain); N];

    /// Which of them have an entry for each class.
    #[doc(hidden)]
    fn vectors(self) -> [bool; N] {
        [false; N]
    }

    #[doc(hidden)]
    fn position(self, name: &str) -> Option<usize> {
        self.parameters().iter().position(|(own, _)| *own == name)
    }

    /// The positions of the parameters that shift each entry of a value.
    #[doc(hidden)]
    fn locations(self) -> Vec<usize> {
        let all = Vec::from_iter((0..N).filter(|i| self.parameters()[*i].1 == Domain::Location));
        let by_entry = Self::VALUES == Values::Vector && all.iter().all(|i| self.vectors()[*i]);
        if by_entry || Self::VALUES == Values::Number { all } else { Vec::new() }
    }
}

/// Two parameters, of which the second must be the greater.
#[doc(hidden)]
pub struct Order {
    pub names: [&'static str; 2],
    pub may_tie: bool,
    /// What the second must be, in words.
    pub rule: &'static str,
}

impl Order {
    fn contains(&self, low: f64, high: f64) -> bool {
        low < high || (self.may_tie && low == high)
    }
}

/// `shape`, with this size on its last axis.
pub(crate) fn ending<const D: usize>(mut shape: [usize; D], size: usize) -> [usize; D] {
    shape[D - 1] = size;
    shape
}

/// What a family draws.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// A number for each element.
    Number,
    /// The number of a class, for each row. There are `extra` more classes than a row has entries.
    Class { extra: usize },
    /// An entry for each class.
    Vector,
}

impl Values {
    /// From whether `any` constructor takes a vector and whether `all` do, and the `extra` of a support that is `classes`.
    pub const fn new(any: bool, all: bool, classes: Option<usize>) -> Self {
        match classes {
            None if !any => Self::Number,
            _ if !all => {
                panic!("each constructor of a family over classes needs a vector, as in `logits: [Logits]`")
            }
            None => Self::Vector,
            Some(extra) => Self::Class { extra },
        }
    }

    pub(crate) const fn extra(self) -> usize {
        if let Self::Class { extra } = self { extra } else { 0 }
    }

    /// Whether the parameters have rows. What has a number for each event then has one for each row.
    pub(crate) const fn has_classes(self) -> bool {
        !matches!(self, Self::Number)
    }
}
