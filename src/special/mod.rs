//! Special functions of tensors, differentiable in every real argument.
//!
//! Each is also a method of [`Real`], for use in formulas. Names and argument order follow
//! `jax.lax`, or else SciPy. Arguments are [`Operand`]s, and broadcast.
//!
//! An element outside a function's domain gives NaN. A plain number outside it panics, as do shapes,
//! dtypes or devices that do not match.

mod coefficients;
mod extended;
mod gamma;
mod incomplete_gamma;
mod log_space;
mod normal;
mod polygamma;
mod ratio;

pub use gamma::{digamma, lgamma};
pub use incomplete_gamma::{igamma, igamma_grad_a, igammac, random_gamma_grad};
pub use log_space::{rel_entr, xlogy};
pub use polygamma::polygamma;

pub(crate) use {
    coefficients::GAUSS,
    extended::Extended,
    incomplete_gamma::{Front, Point, gamma_log_density, gamma_quantile},
    ratio::Ratio,
};

use crate::formula::{Call, Domain, Formula, Operand, Real, Reals};
use burn::Tensor;

/// ln √(2π).
pub(crate) const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// Which side of a distribution function is wanted, and whether as a logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tail {
    pub upper: bool,
    pub log: bool,
}

impl Tail {
    /// Whether the side grows or falls with the value.
    pub fn sign(self) -> f64 {
        if self.upper { -1.0 } else { 1.0 }
    }

    /// The result where the lower side's probability is exactly 0 or 1.
    pub fn certain(self, all_below: bool) -> f64 {
        let probability = f64::from(u8::from(all_below != self.upper));
        if self.log { probability.ln() } else { probability }
    }
}

#[track_caller]
fn apply<const D: usize, const N: usize>(
    function: &str,
    arguments: [(&str, Domain, Operand<D>); N],
    formula: impl Fn([Real; N]) -> Real,
) -> Tensor<D> {
    for (name, domain, operand) in &arguments {
        domain.check(function, name, operand.number());
    }
    let call = Call::new(&function, &arguments.each_ref().map(|(name, _, operand)| operand.named(name)));
    call.map_one(Formula::new((), move |(), inputs| formula(Reals::from_reals(inputs.to_vec()))))
}
