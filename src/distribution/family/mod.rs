//! What [`family!`] builds a family from.
//!
//! The macro declares two types. One holds the family's formulas. The other is the distribution, whose one field is a
//! [`Batch`] of parameters. A batch runs formulas on tensors, and gives each element to them as a [`Member`].

#[doc(hidden)]
mod batch;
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

use crate::formula::{Condition, Domain, Real};
use std::hash::Hash;

/// What the expansion of [`family!`] names, in whichever crate it is.
pub mod expansion {
    pub use super::{Values, batch::*, declaration::family, formulas::*};
    pub use crate::{
        distribution::markers::{HasRank, Rank, Unmasked},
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

    /// Two parameters of which the second must be the greater, and that rule in words.
    #[doc(hidden)]
    const ORDERED: Option<([&'static str; 2], &'static str)> = None;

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

    /// The first `N` inputs, and whether they are valid.
    #[doc(hidden)]
    fn read(self, inputs: &[Real]) -> ([Real; N], Condition) {
        let member = Member::first(self, inputs);
        (member.parameters, member.is_valid())
    }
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
    /// From which parameters of each constructor are vectors, and the `extra` of a support that is `classes`.
    pub const fn new<const N: usize>(constructors: &[[bool; N]], classes: Option<usize>) -> Self {
        let (mut at, mut with_vectors) = (0, 0);
        while at < constructors.len() * N {
            (at, with_vectors) = match constructors[at / N][at % N] {
                true => ((at / N + 1) * N, with_vectors + 1),
                false => (at + 1, with_vectors),
            };
        }
        match classes {
            None if with_vectors == 0 => Self::Number,
            _ if with_vectors < constructors.len() => {
                panic!("each constructor of a family over classes needs a vector, as in `logits: [Logits]`")
            }
            None => Self::Vector,
            Some(extra) => Self::Class { extra },
        }
    }
}
