//! Probability distributions, with the names and parameter order of `torch.distributions`.
//!
//! A parameter is a tensor, a reference to one, a `&Param` or a number. `D` is the rank that the
//! tensors share; numbers alone give 1, and `expand` gives any other. Axes of size 1 broadcast.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::prelude::*;
//!
//! let device = Device::flex().autodiff();
//! let concentration = Tensor::<2>::full([4, 10], 2.0, &device).require_grad();
//! let q = Gamma::new(&concentration, 3.0);
//!
//! let z = q.rsample_shaped([64, 4, 10]); // carries gradients
//! assert_eq!(q.log_prob(&z).dims(), [64, 4, 10]);
//! assert!(concentration.grad(&z.sum().backward()).is_some());
//!
//! let prior = Gamma::new(2.0, 3.0).to_device(&device).expand([4, 10]); // from rank 1 to rank 2
//! assert_eq!(prior.sample().dims(), [4, 10]);
//! ```
//!
//! An element whose parameter is outside its domain gives NaN, and no other element does: checking
//! would stall a GPU. [`Distribution::validate`] does check. A plain number outside its domain panics
//! in the constructor, as do shapes, dtypes or devices that do not match.

#[macro_use]
mod forwarding;

mod cdf;
pub(crate) mod chance;
pub(crate) mod classes;
pub(crate) mod compound;
pub(crate) mod continuous;
mod cumulative;
pub(crate) mod discrete;
pub(crate) mod enumerate;
pub(crate) mod expand;
pub(crate) mod family;
mod interval;
mod inversion;
#[doc(hidden)]
pub(crate) mod markers;
pub(crate) mod missing;
pub(crate) mod multivariate;
mod traits;

pub use crate::{formula::validation::InvalidParameter, transform::Support};
pub use cdf::Cdf;
pub use compound::*;
pub use continuous::*;
pub use cumulative::CumulativeDistribution;
pub use discrete::*;
pub use enumerate::{Enumerate, NotEnumerable};
pub use expand::Expand;
pub use family::{Family, Member, Query};
pub use multivariate::*;
pub use traits::{Distribution, Entropy, Mode, Moments, Reparameterized};

#[doc(hidden)]
pub use family::expansion;

pub(crate) use family::Batch;
