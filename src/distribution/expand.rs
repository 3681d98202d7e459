//! Broadcasting a distribution to a larger shape.

use super::Distribution;
use crate::formula::{Method, Operand};

/// A distribution that can be repeated to a larger shape, of the same rank or a higher one.
///
/// Every family has it, and so does a wrapper whose base does. Each element then draws independently, and the
/// gradients of all of them reach the parameters that they share.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let visits = ZeroInflated::from_probs(Poisson::new(4.0), 0.25).scaled(2.0);
/// let weeks = visits.expand([8, 7]).to_event(1); // from rank 1 to rank 2
/// assert_eq!(weeks.mean().into_data(), [[6.0f32; 7]; 8].into());
/// assert_eq!(weeks.expand([3, 8, 7]).log_prob(0).dims(), [3, 8, 1]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be expanded",
    note = "implement `Expand` for it, or give its parameters the larger shape"
)]
pub trait Expand<const D: usize>: Distribution<D> {
    /// The same type, at rank `E`. Generic code names the traits that it needs of this in a `where` clause.
    type Expanded<const E: usize>;

    /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
    ///
    /// # Panics
    /// If an axis, lined up from the right, has neither size 1 nor the size asked for.
    #[doc(alias = "expand_by", alias = "broadcast")]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E>;
}

/// Panics, in the name of a `wrapper`, unless its draws broadcast to `shape`.
#[track_caller]
pub(crate) fn check_expands<const D: usize, const E: usize>(
    wrapper: &'static str,
    dims: [usize; D],
    shape: [usize; E],
) {
    check_draws(Method(wrapper, "expand"), dims, shape);
}

/// The same, in the name of any `method`.
#[track_caller]
pub(crate) fn check_draws<const D: usize, const E: usize>(
    method: Method,
    dims: [usize; D],
    shape: [usize; E],
) {
    Operand::<D>::from(0).expand(dims).expand_in(method, "a draw", shape);
}
