//! The regularized incomplete gamma functions P(a, x) and Q(a, x) = 1 − P(a, x).
//!
//! One of the two, never much above 1/2, is computed as xᵃ e⁻ˣ/Γ(a + 1) times a moderate sum. The
//! other, both logarithms and all the derivatives come from those two factors, and so stay
//! accurate after the value itself underflows.

mod draw_slope;
mod front;
mod inverse;
mod point;
mod sum;

pub use front::{Front, gamma_log_density};
pub use inverse::gamma_quantile;
pub use point::Point;

use super::{Extended, Tail, apply};
use crate::formula::{Condition, Domain, Operand, Real};
use burn::Tensor;

#[track_caller]
fn apply_at<const D: usize>(
    function: &str,
    a: Operand<D>,
    x: Operand<D>,
    formula: impl Fn(Real, Real) -> Real,
) -> Tensor<D> {
    let arguments = [("a", Domain::UpToInfinity, a), ("x", Domain::UpToInfinity, x)];
    apply(function, arguments, move |[a, x]| formula(a, x))
}

/// P(a, x) = ∫₀ˣ tᵃ⁻¹ e⁻ᵗ dt / Γ(a), for `a` ≥ 0 and `x` ≥ 0.
///
/// It is NaN where both are 0 or both are ∞. The work is bounded, whatever the size of `a`.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([2.0], &Device::flex());
/// let p: f32 = burn_prob::special::igamma(1.0, x).into_scalar();
/// assert!((p - (1.0 - (-2f32).exp())).abs() < 2e-7);
/// ```
#[doc(alias = "gammainc")]
#[track_caller]
pub fn igamma<const D: usize>(a: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply_at("igamma", a.into(), x.into(), Real::igamma)
}

/// Q(a, x) = 1 − P(a, x), accurate where it is small. See [`igamma`].
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([50.0], &Device::flex());
/// let q: f32 = burn_prob::special::igammac(1.0, x).into_scalar();
/// assert!((q / (-50f32).exp() - 1.0).abs() < 1e-5);
/// ```
#[doc(alias = "gammaincc")]
#[track_caller]
pub fn igammac<const D: usize>(a: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply_at("igammac", a.into(), x.into(), Real::igammac)
}

/// ∂P(a, x)/∂a, on the domain of [`igamma`].
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([2.0], &Device::flex());
/// let slope: f32 = burn_prob::special::igamma_grad_a(1.0, x).into_scalar();
/// assert!((slope + 0.220_825_43).abs() < 2e-7);
/// ```
#[track_caller]
pub fn igamma_grad_a<const D: usize>(a: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply_at("igamma_grad_a", a.into(), x.into(), Real::igamma_grad_a)
}

/// How a draw `x` from Gamma(`a`, 1) moves with `a` when its quantile is held fixed:
/// −(∂P/∂a)/(∂P/∂x), on the domain of [`igamma`]. It stays finite after both of those underflow.
///
/// This is the implicit reparameterization gradient of Figurnov, Mohamed and Mnih (2018).
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<1>::from_floats([1e6], &Device::flex());
/// let slope: f32 = burn_prob::special::random_gamma_grad(1e6, x).into_scalar();
/// assert!((slope - 1.0).abs() < 1e-6);
/// ```
#[track_caller]
pub fn random_gamma_grad<const D: usize>(a: impl Into<Operand<D>>, x: impl Into<Operand<D>>) -> Tensor<D> {
    apply_at("random_gamma_grad", a.into(), x.into(), Real::random_gamma_grad)
}

fn in_domain(a: Real, x: Real) -> Condition {
    let corner = a.equal(x) & (a.equal(0.0) | a.equal(f64::INFINITY));
    a.greater_equal(0.0) & x.greater_equal(0.0) & !corner
}

impl Real {
    fn at(self, x: impl Into<Real>, function: impl FnOnce(Point) -> Real) -> Self {
        let x = x.into();
        function(Point::new(self, Extended::exact(x))).nan_unless(in_domain(self, x))
    }

    /// P(`self`, `x`). See [`igamma`].
    #[must_use]
    pub fn igamma(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail { upper: false, log: false }))
    }

    /// Q(`self`, `x`). See [`igammac`].
    #[must_use]
    pub fn igammac(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail { upper: true, log: false }))
    }

    /// ∂P/∂a at a = `self`. See [`igamma_grad_a`].
    #[must_use]
    pub fn igamma_grad_a(self, x: impl Into<Real>) -> Self {
        self.at(x, Point::shape_slope)
    }

    /// ∂x/∂a at a = `self`. See [`random_gamma_grad`].
    #[must_use]
    pub fn random_gamma_grad(self, x: impl Into<Real>) -> Self {
        self.at(x, Point::draw_slope)
    }
}
