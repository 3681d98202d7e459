//! Write the mathematics for one element, and get a fused, differentiable tensor operation.
//!
//! Arithmetic on [`Real`] records a small program with its derivatives. [`map`] runs that program
//! on every element, as vector loops on the CPU or as one kernel on a GPU, and adds one node to the
//! autodiff graph. [`reduce`] also combines the results along an axis. Both are short forms of a [`Call`], whose
//! formula may also read sums and maxima along its [`row`].
//!
//! ```
//! use burn::prelude::*;
//! use burn_prob::formula::{self, Real};
//!
//! fn softplus(x: Real) -> Real {
//!     let value = x.max(0.0) + (-x.abs()).exp().ln_1p();
//!     value.detach().with_partial(x, |x| x.expit())
//! }
//!
//! let x = Tensor::<1>::from_floats([-100.0, 0.0, 1.5], &Device::flex().autodiff()).require_grad();
//! let y = formula::map(|[x, b]| softplus(b * x) / b, [(&x).into(), 2.0.into()]);
//! let slope = x.grad(&y.clone().sum().backward()).unwrap();
//!
//! // ln(1 + e^2x) / 2, and its derivative 1 / (1 + e^−2x).
//! let close = burn::tensor::Tolerance::<f32>::absolute(2e-7).set_relative(0.0);
//! y.into_data().assert_approx_eq(&[0.0f32, 0.34657359, 1.5242937].into(), close);
//! slope.into_data().assert_approx_eq(&[0.0f32, 0.5, 0.95257413].into(), close);
//! ```
//!
//! A formula runs once, to be recorded, and its program is cached. So it may capture nothing:
//! pass numbers as inputs, and anything that changes its structure as options to [`map_with`].
//!
//! ```compile_fail,E0080
//! # use burn::prelude::*;
//! let scale = 2.0;
//! let x = Tensor::<1>::ones([3], &Device::flex());
//! burn_prob::formula::map(|[x]| x * scale, [x.into()]);
//! ```

mod advice;
mod arguments;
mod array;
mod backward;
mod binding;
mod cache;
mod call;
pub(crate) mod check;
mod condition;
mod control;
mod cuts;
mod derivative;
mod domain;
mod execution;
mod integers;
mod map;
mod operand;
mod parameters;
mod placement;
mod plan;
mod real;
pub mod row;
mod scan;
mod signature;
mod source;
mod tape;
mod trace;
mod unrounded;
mod upcast;
pub(crate) mod validation;
mod word;

#[doc(hidden)]
pub use advice::Ranks;
pub use cache::Options;
pub use call::Call;
pub use condition::Condition;
pub use control::{Reals, branch, repeat, when};
pub use derivative::jvp;
pub use domain::Domain;
pub use map::{Fold, map, map_with, reduce, reduce_with};
pub use operand::{Number, Operand, Value};
pub use parameters::Parameters;
pub use trace::{Real, epsilon};
pub use upcast::upcast;
pub use word::element_index;

pub(crate) use advice::check_rank;
pub(crate) use array::Array;
pub(crate) use check::{LINE_UP, Method};
pub(crate) use control::{record_branch, record_loop, scattered};
pub(crate) use derivative::{detached, partials};
pub(crate) use integers::index_dtype;
pub(crate) use operand::WHOLE_SHAPE;
pub(crate) use parameters::{rank, ranked};
pub(crate) use placement::Placement;
pub(crate) use scan::scan;
pub(crate) use source::{NamedOperand, PARTS, PartsOf, working_dtype};
pub(crate) use tape::Tape;
pub(crate) use trace::{precision, storage};
pub(crate) use word::{KEY_PIECES, Word};
