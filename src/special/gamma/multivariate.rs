//! The multivariate gamma function.

use crate::{
    formula::{Domain, Operand, Real, repeat},
    special::apply,
};
use burn::Tensor;
use std::f64::consts::PI;

/// The sum is a loop, and every loop has a bound.
const MAX_DIMENSION: u32 = 8192;

/// ln Γ_d(a) = d (d − 1)/4 · ln π + Σ ln Γ(a − j/2), over j from 0 to d − 1.
///
/// `d` is a whole number from 1 to 8,192, with gradient 0, and `a` > (d − 1)/2.
///
/// ```
/// // Γ₂(3/2) = π/2.
/// let y: f32 = burn_prob::special::multigammaln::<1>(1.5, 2).into_scalar();
/// assert!((y - std::f32::consts::FRAC_PI_2.ln()).abs() < 1e-6);
/// ```
#[doc(alias = "mvlgamma", alias = "lmgamma")]
#[track_caller]
pub fn multigammaln<const D: usize>(a: impl Into<Operand<D>>, d: impl Into<Operand<D>>) -> Tensor<D> {
    let (a, d) = (a.into(), d.into());
    if let Some(d) = d.number() {
        assert!(
            d.fract() == 0.0 && (1.0..=MAX_DIMENSION.into()).contains(&d),
            "multigammaln: `d` must be a whole number from 1 to {MAX_DIMENSION}, found {d}",
        );
        if let Some(a) = a.number() {
            let least = (d - 1.0) / 2.0;
            assert!(a > least, "multigammaln: `a` must be above (d - 1)/2 = {least}, found {a}");
        }
    }
    apply("multigammaln", [("a", Domain::UpToInfinity, a), ("d", Domain::Count, d)], |[a, d]| {
        a.multigammaln(d)
    })
}

impl Real {
    /// ln Γ_d(`self`). See [`multigammaln`].
    pub fn multigammaln(self, d: impl Into<Real>) -> Self {
        let d = d.into().steady();
        let in_range = Domain::Count.holds(d - 1.0) & d.equal(d.floor()) & d.less_equal(MAX_DIMENSION);
        let valid = in_range & self.greater(0.5 * (d - 1.0));
        // Kahan's summation. Its steps are linear, so they compensate the derivatives too.
        let first = [0.25 * PI.ln() * (d * (d - 1.0)), 0.0.into(), 0.0.into()];
        let [sum, ..] = repeat(MAX_DIMENSION, first, |[sum, lost, j]| {
            let term = ((self - 0.5 * j).lgamma_positive() + lost).rounded();
            let next = sum + term;
            ([next, next.is_finite().select(term - (next - sum), 0.0), j + 1.0], valid & (j + 1.0).less(d))
        });
        sum.nan_unless(valid)
    }
}
