//! Bartlett's decomposition (1933): a Wishart matrix is L A Aᵀ Lᵀ, where L Lᵀ is the scale and A is lower
//! triangular with independent entries. Those below the diagonal are standard normal. In row i, counted
//! from 0, half the square of the diagonal entry is Gamma((ν − i)/2).
//!
//! The log density is a sum over these entries, in which nothing of the size of ν is ever formed.
//!
//! An inverse Wishart matrix is L B⁻¹ B⁻ᵀ Lᵀ, where B is A reflected in its antidiagonal. So Bᵀ B is a standard Wishart
//! matrix, and L B⁻¹ is the Cholesky factor (Axen, "Efficiently generating inverse-Wishart matrices and their Cholesky
//! factors", 2023). Inversion has the Jacobian det(X)⁻ⁿ⁻¹, which only changes the power of each gamma variable.

use crate::{
    formula::{Condition, Real, branch, when},
    random::Stream,
    special::{GammaArgs, WithLog, gamma_log_density},
};
use std::f64::consts::{LN_2, PI};

/// One entry of A.
#[derive(Clone, Copy)]
pub struct BartlettEntry {
    df: Real,
    row: Real,
    column: Real,
    /// The [`power`](Self::power) in the first row.
    top: Real,
}

/// Which of the two families is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Plain,
    Inverse,
}

impl Variant {
    pub fn name(self) -> &'static str {
        if self == Self::Plain { "Wishart" } else { "InverseWishart" }
    }

    /// What the log density has besides its entries' terms and the determinant.
    pub fn ln_constant(self, size: usize) -> f64 {
        let (n, half) = (size as f64, if self == Self::Plain { -0.5 } else { 0.5 });
        half * n * (n + 1.0) * LN_2 - 0.25 * n * (n - 1.0) * PI.ln()
    }

    /// The power of the first row's gamma variable in the Jacobian.
    pub fn top_power(self, size: usize) -> f64 {
        0.5 * if self == Self::Plain { size as f64 - 1.0 } else { -3.0 - size as f64 }
    }
}

impl BartlettEntry {
    pub fn new([df, row, column, top]: [Real; 4]) -> Self {
        Self { df, row, column, top }
    }

    fn shape(self) -> Real {
        0.5 * (self.df - self.row)
    }

    /// The power of the gamma variable in the Jacobian.
    fn power(self) -> Real {
        self.top - 0.5 * self.row
    }

    /// Its term of the log density, where its value is x. On the diagonal, `ln` is that of x if it is given, and then
    /// has the derivatives.
    pub fn log_density(self, x: Real, ln: Option<Real>) -> Real {
        let diagonal = || {
            let (a, mut y) = (self.shape(), WithLog::product(0.5 * x.detach(), x.detach()));
            let excess = y.minus(a.detach());
            if let Some(ln) = ln {
                y = WithLog::with_ln(y.value, 2.0 * ln.detach() - LN_2);
            }
            let [standard, shape_slope] = gamma_log_density(a.detach(), y, excess);
            let (term, slope) = (
                (standard - self.power() * y.ln()).with_partial(a, |_| shape_slope),
                -2.0 * (excess + (1.0 + self.power())),
            );
            ln.map_or_else(|| term.with_partial(x, |x| slope / x), |ln| term.with_partial(ln, |_| slope))
        };
        let term =
            when(self.column.equal(self.row), diagonal, self.column.less(self.row).select(-0.5 * x * x, 0.0));
        // With valid arguments, x is NaN only where infinities have met.
        (0.5 * x * x).is_finite().select(term, f64::NEG_INFINITY)
    }

    /// Its value, that value's logarithm on the diagonal, and its term of the log density.
    pub fn draw(self, stream: Stream) -> [Real; 3] {
        let diagonal = || {
            let a = self.shape();
            let point = GammaArgs::new(a.detach(), stream.gamma(a));
            let (y, ln_slope) = (point.x, point.ln_draw_slope());
            let x = y.is_normal().select((2.0 * y.value).sqrt(), (0.5 * (y.ln() + LN_2)).exp());
            let [standard, shape_slope] = gamma_log_density(point.a, y, point.excess);
            [
                x.with_partial(a, |_| 0.5 * x.mul_or_zero(ln_slope)),
                (0.5 * (y.ln() + LN_2)).with_partial(a, |_| 0.5 * ln_slope),
                (standard - self.power() * y.ln())
                    .with_partial(a, |_| shape_slope - (point.excess + (1.0 + self.power())) * ln_slope),
            ]
        };
        let other = || {
            let z = self.column.less(self.row).select(stream.uniform().normal(), 0.0);
            [z, 0.0.into(), -0.5 * z * z]
        };
        branch(self.column.equal(self.row), diagonal, other)
    }

    /// Minus the mean of the terms of its whole row.
    pub fn row_entropy(self) -> Real {
        let a = self.shape();
        a.gamma_entropy() + self.power() * a.digamma_positive() + 0.5 * self.row
    }
}

/// Whether ν is finite and above n − 1.
pub fn is_valid(df: Real, size: Real) -> Condition {
    df.greater(size - 1.0) & df.is_finite()
}
