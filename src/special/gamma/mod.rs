//! The gamma function, its logarithmic derivatives, and what is made of them.

mod argument;
mod beta;
mod binomial;
mod difference;
mod factorial;
mod log;
mod multivariate;
mod polygamma;
mod product;
mod sequences;
mod student;
mod zeta;

pub use beta::{beta, lbeta, lchoose};
pub use binomial::comb;
pub use factorial::{gamma, gammasgn, poch};
pub use log::{digamma, lgamma};
pub use multivariate::multigammaln;
pub use polygamma::polygamma;
pub use sequences::{bernoulli, factorial};
pub use zeta::zeta;

pub(crate) use argument::{ReducedArgument, is_pole};
pub(crate) use difference::{digamma_difference, digamma_minus_ln_step, digamma_step, lgamma_step};
pub(crate) use product::Product;
pub(crate) use student::{student_constant, student_constant_slope};
