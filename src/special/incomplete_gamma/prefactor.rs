//! xᵏ e⁻ˣ/Γ(k + 1): the Poisson probability, the gamma density, and the prefactor of P and Q.

use crate::{
    formula::{Real, branch},
    special::{LN_SQRT_TAU, Ratio, WithLog},
};

#[derive(Clone, Copy)]
pub struct GammaPrefactor {
    /// The factor is `scale · exp(exponent)`. Keeping them apart keeps the exponent small.
    exponent: Real,
    scale: Real,
    pub ln: Real,
    /// The derivative of `ln` in k: ln x − ψ(k + 1).
    pub ln_slope: Real,
}

impl GammaPrefactor {
    /// For k ≥ 0. `ratio` is that of x to k.
    pub fn new(k: Real, x: WithLog, ratio: Ratio) -> Self {
        let small = || {
            let exponent = k.mul_or_zero(x.ln()) - x.value - k.lgamma_1p();
            let exponent = x.value.equal(f64::INFINITY).select(f64::NEG_INFINITY, exponent);
            [exponent, 1.0.into(), exponent, x.ln() - (k + 1.0).digamma_positive()]
        };
        // In this form (Loader, 2000) no term is larger than the result.
        let large = || {
            let exponent = -ratio.deviance - k.stirling(0);
            let ln = exponent - (0.5 * k.ln() + LN_SQRT_TAU);
            [exponent, (-LN_SQRT_TAU).exp() / k.sqrt(), ln, ratio.ln - (k.stirling(1) + 0.5 / k)]
        };
        let [exponent, scale, ln, ln_slope] = branch(k.less(1.0), small, large);
        Self { exponent, scale, ln, ln_slope }
    }

    /// The logarithm of its product with a `factor` as for [`Self::times`], and a `weight` that may be tiny.
    pub fn ln_times(self, factor: Real, weight: Real) -> Real {
        self.exponent + WithLog::product(self.scale * factor, weight).ln()
    }

    /// Underflows only if the whole product does, for a `factor` that is at most about 1/`scale`.
    pub fn times(self, factor: Real) -> Real {
        self.exponent.exp().mul_or_zero(self.scale * factor)
    }
}

/// The log density of Gamma(a, 1) at x, and its derivative in a. `excess` is x − a.
pub fn gamma_log_density(a: Real, x: WithLog, excess: Real) -> [Real; 2] {
    let ratio = Ratio::new(x, a, excess);
    [-(ratio.deviance_plus_ln + a.lgamma_reduced()), ratio.ln - a.digamma_minus_ln()]
}
