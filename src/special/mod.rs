//! Special functions of tensors, differentiable in every real argument.
//!
//! Each is also a method of [`Real`], for use in formulas. Names and argument order follow
//! `jax.lax`, or else SciPy. Arguments are [`Operand`]s, and broadcast.
//!
//! An element outside a function's domain gives NaN. A plain number outside it panics, as do shapes,
//! dtypes or devices that do not match. Where a function's own docs say that it is NaN, as at the poles of
//! [`gamma()`], it is NaN for plain numbers too.
//!
//! An integer counts with all of its digits, even where the float type does not hold it.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::special;
//!
//! // Iₓ(a, 1) = xᵃ. The last shape is outside the domain.
//! let a = Tensor::<1>::from_floats([1.0, 3.0, -1.0], &Device::flex());
//! let p: Vec<f32> = special::betainc(a, 1.0, 0.5).into_data().iter().collect();
//! assert!((p[0] - 0.5).abs() < 1e-6 && (p[1] - 0.125).abs() < 1e-6 && p[2].is_nan());
//!
//! // Plain numbers alone need a rank, and use the default device.
//! assert_eq!(special::gamma::<1>(5.0).into_scalar::<f32>(), 24.0);
//! ```

/// Declares tensor functions, from the methods of [`Real`] that have their names. Each argument is
/// given with its [`Domain`].
macro_rules! functions {
    ($($(#[$doc:meta])* pub fn $name:ident($($argument:ident: $domain:ident),*);)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<const D: usize>($($argument: impl Into<$crate::formula::Operand<D>>),*) -> burn::Tensor<D> {
            let arguments = [$((stringify!($argument), $crate::formula::Domain::$domain, $argument.into())),*];
            $crate::special::apply(stringify!($name), arguments, |[$($argument),*]| Real::$name($($argument),*))
        }
    )*};
}

mod airy;
mod bessel;
mod coefficients;
mod complex;
mod confluent;
mod cylinder;
mod elementary;
mod error;
mod exact;
mod gamma;
mod hypergeometric;
mod incomplete_beta;
mod incomplete_gamma;
mod integrals;
mod log_space;
mod long;
mod order;
mod polynomials;
mod ratio;
mod reduction;
mod series;
mod sinc;
mod tail;
mod tally;
mod temme;
mod trigonometry;
mod von_mises;
mod wave;
mod wide;
mod wide_exp;
mod with_log;

pub use airy::*;
pub use bessel::*;
pub use complex::*;
pub use confluent::*;
pub use cylinder::*;
pub use error::*;
pub use gamma::*;
pub use hypergeometric::*;
pub use incomplete_beta::*;
pub use incomplete_gamma::*;
pub use integrals::*;
pub use log_space::*;
pub use polynomials::*;
pub use reduction::*;
pub use sinc::sinc;
pub use tail::Tail;

pub(crate) use coefficients::{GAUSS, LGAMMA_AT_TWO, LONG_GAUSS};
pub(crate) use exact::Exact;
pub(crate) use ratio::Ratio;
pub(crate) use sinc::sin_pi_over_pi;
pub(crate) use tally::{BetaPeak, Tally, ln_binomial_peak};
pub(crate) use trigonometry::Phase;
pub(crate) use von_mises::Stretch;
pub(crate) use wide::Wide;
pub(crate) use with_log::WithLog;

use crate::formula::{Call, Domain, Operand, Real};
use burn::Tensor;

/// ln √(2π).
pub(crate) const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// The limit at 0 of a density that goes as `factor` · x^(`shape` − 1).
fn density_at_zero(shape: Real, factor: Real) -> Real {
    shape.equal(1.0).select(factor, shape.less(1.0).select(f64::INFINITY, 0.0))
}

/// Checks the plain numbers against their domains, and then maps `formula` over the arguments.
#[track_caller]
fn apply<const D: usize, const N: usize>(
    function: &'static str,
    arguments: [(&'static str, Domain, Operand<D>); N],
    formula: impl Fn([Real; N]) -> Real,
) -> Tensor<D> {
    for (name, domain, operand) in &arguments {
        domain.check(function, name, operand.number());
    }
    arguments
        .into_iter()
        .fold(Call::new(function), |call, (name, _, operand)| call.input(name, operand))
        .map(formula)
}
