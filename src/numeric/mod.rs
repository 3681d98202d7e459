//! Small array helpers: remainders, ranges, a sparse identity, and the pieces of a quantized softmax.
//!
//! Arguments are [`Operand`](crate::formula::Operand)s, and broadcast. An element outside a function's
//! domain gives NaN. A plain number outside it panics, as do shapes, dtypes or devices that do not match.
//! An integer counts with all of its digits, even where the float type does not hold it.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::numeric::{ptp, wrap_between};
//!
//! // These headings lie on both sides of north, within 30° of each other.
//! let degrees = Tensor::<1>::from_floats([350.0, 5.0, 20.0], &Device::flex());
//! assert_eq!(ptp(wrap_between(degrees, 180.0), 0).into_scalar::<f32>(), 30.0);
//! ```

mod approximate;
mod range;
mod remainder;
mod sparse;

pub use approximate::{ApproxExp, approx_exp, approx_reciprocal};
pub use range::ptp;
pub use remainder::{divmod, wrap_between};
pub use sparse::sparse_eye;
