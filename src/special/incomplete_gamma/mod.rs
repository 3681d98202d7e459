//! The regularized incomplete gamma functions P(a, x) and Q(a, x) = 1 − P(a, x).
//!
//! One of the two, far enough from 1 that the other keeps its digits, is computed as xᵃ e⁻ˣ/Γ(a + 1)
//! times a moderate sum. The other, both logarithms and all the derivatives come from those two factors,
//! and so stay accurate after the value itself underflows.

mod draw_slope;
mod inverse;
mod prefactor;
mod sum;
mod tails;

pub use inverse::{igamma_inv, igammac_inv};

pub(crate) use inverse::GammaQuantile;
pub(crate) use prefactor::{GammaPrefactor, gamma_log_density};

use super::{Tail, WithLog};
use crate::formula::{Condition, Real, detached, jvp};

/// Arguments with a ≥ 0 and x ≥ 0.
#[derive(Clone, Copy)]
pub(crate) struct GammaArgs {
    pub a: Real,
    pub x: WithLog,
    /// x − a. For large a, the result depends on more of its digits than x and a hold.
    pub excess: Real,
}

functions! {
    /// P(a, x) = ∫₀ˣ tᵃ⁻¹ e⁻ᵗ dt / Γ(a), for `a` ≥ 0 and `x` ≥ 0.
    ///
    /// It is NaN where both are 0 or both are ∞. The work is bounded, whatever the size of `a`.
    ///
    /// ```
    /// let p: f32 = burn_prob::special::igamma::<1>(1.0, 2.0).into_scalar();
    /// assert!((p - (1.0 - (-2f32).exp())).abs() < 2e-7);
    /// ```
    #[doc(alias = "gammainc")]
    pub fn igamma(a: UpToInfinity, x: UpToInfinity);

    /// Q(a, x) = 1 − P(a, x), on the domain of [`igamma`]. It is accurate where it is small.
    ///
    /// ```
    /// let q: f32 = burn_prob::special::igammac::<1>(1.0, 50.0).into_scalar();
    /// assert!((q / (-50f32).exp() - 1.0).abs() < 1e-5);
    /// ```
    #[doc(alias = "gammaincc")]
    pub fn igammac(a: UpToInfinity, x: UpToInfinity);

    /// ln P(a, x), on the domain of [`igamma`]. It stays finite after that underflows.
    ///
    /// ```
    /// let ln_p: f32 = burn_prob::special::log_igamma::<1>(1000.0, 1.0).into_scalar();
    /// assert!((ln_p + 5913.127).abs() < 2e-3);
    /// ```
    #[doc(alias = "log_gammainc")]
    pub fn log_igamma(a: UpToInfinity, x: UpToInfinity);

    /// ln Q(a, x), on the domain of [`igamma`]. It stays finite after [`igammac`] underflows.
    ///
    /// ```
    /// let ln_q: f32 = burn_prob::special::log_igammac::<1>(1.0, 5000.0).into_scalar();
    /// assert!((ln_q + 5000.0).abs() < 1e-3);
    /// ```
    #[doc(alias = "log_gammaincc")]
    pub fn log_igammac(a: UpToInfinity, x: UpToInfinity);

    /// ∂P(a, x)/∂a, on the domain of [`igamma`].
    ///
    /// ```
    /// let slope: f32 = burn_prob::special::igamma_grad_a::<1>(1.0, 2.0).into_scalar();
    /// assert!((slope + 0.220_825_43).abs() < 2e-7);
    /// ```
    pub fn igamma_grad_a(a: UpToInfinity, x: UpToInfinity);

    /// How a draw `x` from Gamma(`a`, 1) moves with `a` when its quantile is held fixed:
    /// −(∂P/∂a)/(∂P/∂x), on the domain of [`igamma`]. It stays finite after both of those underflow.
    ///
    /// This is the implicit reparameterization gradient of Figurnov, Mohamed and Mnih (2018).
    ///
    /// ```
    /// let slope: f32 = burn_prob::special::random_gamma_grad::<1>(1e6, 1e6).into_scalar();
    /// assert!((slope - 1.0).abs() < 1e-6);
    /// ```
    pub fn random_gamma_grad(a: UpToInfinity, x: UpToInfinity);
}

fn in_domain(a: Real, x: Real) -> Condition {
    let corner = a.equal(x) & (a.equal(0.0) | a.equal(f64::INFINITY));
    a.greater_equal(0.0) & x.greater_equal(0.0) & !corner
}

impl Real {
    fn at(self, x: impl Into<Real>, function: impl FnOnce(GammaArgs) -> Real) -> Self {
        let x = x.into();
        // The sum turns −0 into 0.
        let point = GammaArgs { a: self + 0.0, x: WithLog::exact(x + 0.0), excess: x.difference(self) + 0.0 };
        function(point)
            .first_order_where(x.equal(0.0) & self.less_equal(2.0), &[x])
            .checked_result(in_domain(self, x))
    }

    /// P(`self`, `x`). See [`igamma`].
    pub fn igamma(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail::LOWER))
    }

    /// Q(`self`, `x`). See [`igammac`].
    pub fn igammac(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail::UPPER))
    }

    /// ln P(`self`, `x`). See [`log_igamma`].
    pub fn log_igamma(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail::LN_LOWER))
    }

    /// ln Q(`self`, `x`). See [`log_igammac`].
    pub fn log_igammac(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| point.tail(Tail::LN_UPPER))
    }

    /// ∂P/∂a at a = `self`. See [`igamma_grad_a`].
    pub fn igamma_grad_a(self, x: impl Into<Real>) -> Self {
        self.at(x, |point| {
            let in_shape = |[a, excess]: [Real; 2]| GammaArgs { a, excess, ..point }.shape_slope();
            detached(|| point.shape_slope())
                .with_partial(point.a, |a| jvp(in_shape, [a, point.excess], [1.0, -1.0].map(Real::from)).1)
                .with_partial(point.x.value, |_| point.mixed_slope())
        })
    }

    /// ∂x/∂a at a = `self`. See [`random_gamma_grad`].
    pub fn random_gamma_grad(self, x: impl Into<Real>) -> Self {
        self.at(x, GammaArgs::draw_slope)
    }
}
