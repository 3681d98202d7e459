//! The modified Bessel functions of orders 0 and 1.
//!
//! Beside 0 they are Taylor series, and further out fits of the scaled functions. The derivatives of
//! those hold a difference of the two orders, which cancels, and so has fits of its own.

use crate::{
    formula::{Real, branch, detached, precision},
    program::Table,
    special::{Wide, coefficients as table},
};

pub(in crate::special) const I_FAR: f64 = 8.0;
const K_FAR: f64 = 1.0;

functions! {
    /// I₀(x) = Σ (x/2)²ᵏ/(k!)² over k ≥ 0, for any real `x`: the modified Bessel function of the first kind
    /// and order 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::i0::<1>(1.0).into_scalar();
    /// assert!((y - 1.266_065_9).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_i0", alias = "modified_bessel_i0")]
    pub fn i0(x: Anything);

    /// I₁(x) = Σ (x/2)²ᵏ⁺¹/(k! (k + 1)!) over k ≥ 0, for any real `x`: the modified Bessel function of the
    /// first kind and order 1.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::i1::<1>(1.0).into_scalar();
    /// assert!((y - 0.565_159_1).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_i1", alias = "modified_bessel_i1")]
    pub fn i1(x: Anything);

    /// exp(−|x|) I₀(x), for any real `x`. It stays finite after [`i0`] overflows. At its corner, 0, the
    /// gradient is 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::i0e::<1>(1000.0).into_scalar();
    /// assert!((y - 0.012_617_24).abs() < 1e-8);
    /// ```
    #[doc(alias = "bessel_i0e")]
    pub fn i0e(x: Anything);

    /// exp(−|x|) I₁(x), for any real `x`. It stays finite after [`i1`] overflows.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::i1e::<1>(1000.0).into_scalar();
    /// assert!((y - 0.012_610_93).abs() < 1e-8);
    /// ```
    #[doc(alias = "bessel_i1e")]
    pub fn i1e(x: Anything);

    /// ln I₀(x), for any real `x`. It keeps its digits beside 0, and stays finite after [`i0`] overflows.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::log_i0::<1>(1e-10).into_scalar();
    /// assert!((y / 2.5e-21 - 1.0).abs() < 1e-6);
    /// ```
    pub fn log_i0(x: Anything);

    /// K₀(x) = ∫ exp(−x cosh t) dt over t ≥ 0, for `x` ≥ 0: the modified Bessel function of the second kind
    /// and order 0. It is +∞ at 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::k0::<1>(1.0).into_scalar();
    /// assert!((y - 0.421_024_44).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_k0", alias = "modified_bessel_k0")]
    pub fn k0(x: UpToInfinity);

    /// K₁(x) = ∫ exp(−x cosh t) cosh t dt over t ≥ 0, for `x` ≥ 0: the modified Bessel function of the second
    /// kind and order 1. It is +∞ at 0.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::k1::<1>(1.0).into_scalar();
    /// assert!((y - 0.601_907_2).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_k1", alias = "modified_bessel_k1")]
    pub fn k1(x: UpToInfinity);

    /// eˣ K₀(x), for `x` ≥ 0. It keeps its digits after [`k0`] underflows.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::k0e::<1>(1000.0).into_scalar();
    /// assert!((y - 0.039_628_32).abs() < 2e-8);
    /// ```
    #[doc(alias = "scaled_modified_bessel_k0")]
    pub fn k0e(x: UpToInfinity);

    /// eˣ K₁(x), for `x` ≥ 0. It keeps its digits after [`k1`] underflows.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::k1e::<1>(1000.0).into_scalar();
    /// assert!((y - 0.039_648_13).abs() < 2e-8);
    /// ```
    #[doc(alias = "scaled_modified_bessel_k1")]
    pub fn k1e(x: UpToInfinity);
}

/// A Taylor series in x². Unlike a fit, it may be differentiated.
fn even_series(x: Real, table: &Table) -> Real {
    (x * x).polynomial(table.of(precision()))
}

/// e⁻ˣ I₀(x) or e⁻ˣ I₁(x), for x ≥ 8.
fn scaled_i_far(x: Real, order: usize) -> Real {
    detached(|| (2.0 * I_FAR / x - 1.0).fitted([&table::I0_FAR, &table::I1_FAR][order]) / x.sqrt())
        .with_partials(&[x], |_, value| if order == 0 { -i_gap(x) } else { i_gap(x) - value / x })
}

/// e⁻ˣ (I₀(x) − I₁(x)), for x ≥ 0.
fn i_gap(x: Real) -> Real {
    let far = || (2.0 * I_FAR / x - 1.0).fitted(&table::I_GAP_FAR) / x.sqrt() / x;
    detached(|| x.less(I_FAR).select(x.rational(&table::I_GAP_NEAR), far()))
        .with_partials(&[x], |_, gap| i1e_over_x(x) - 2.0 * gap)
}

/// For x ≥ 0.
fn i1e_over_x(x: Real) -> Real {
    x.less(I_FAR).select(even_series(x, &table::I1_NEAR) * (-x).exp(), scaled_i_far(x, 1) / x)
}

/// eˣ times `scaled`, for x ≥ 0. The exponential alone overflows first.
fn unscaled(x: Real, scaled: Real) -> Real {
    x.equal(f64::INFINITY).select(x, Wide::from(x).exp_times(scaled))
}

/// K₀(x) or K₁(x), for x ≤ 1 (DLMF 10.31.1).
fn k_near(x: Real, order: usize) -> Real {
    match order {
        0 => even_series(x, &table::K0_NEAR) - x.ln() * i_short(x, &table::I0_NEAR),
        _ => {
            x.recip() + x.mul_or_zero(even_series(x, &table::K1_NEAR) + x.ln() * i_short(x, &table::I1_NEAR))
        }
    }
}

/// As many terms of an I series as x ≤ 1 needs.
fn i_short(x: Real, table: &Table) -> Real {
    (x * x).polynomial(&table.of(precision())[..table::K0_NEAR.of(precision()).len()])
}

/// eˣ K₀(x) or eˣ K₁(x), for x ≥ 1.
fn scaled_k_far(x: Real, order: usize) -> Real {
    x.recip().rational([&table::K0_FAR, &table::K1_FAR][order]) / x.sqrt()
}

/// Kₙ(x), perhaps times eˣ. It has no derivative.
fn k(x: Real, order: usize, scaled: bool) -> Real {
    // The sign of a zero would show in 1/x.
    let x = x.detach() + 0.0;
    let near = || k_near(x, order) * if scaled { x.exp() } else { 1.0.into() };
    let far = || scaled_k_far(x, order) * if scaled { 1.0.into() } else { (-x).exp() };
    branch(x.less(K_FAR), near, far)
}

/// eˣ (K₁(x) − K₀(x)).
fn k_gap(x: Real) -> Real {
    let near = || x.equal(0.0).select(f64::INFINITY, (k_near(x, 1) - k_near(x, 0)) * x.exp());
    let far = || x.recip().rational(&table::K_GAP_FAR) / x.sqrt() / x;
    detached(|| branch(x.less(K_FAR), near, far)).with_partials(&[x], |_, gap| 2.0 * gap - x.k1e() / x)
}

impl Real {
    /// See [`i0`].
    pub fn i0(self) -> Self {
        let size = self.detach().abs();
        let far = || unscaled(size, scaled_i_far(size, 0));
        branch(size.less(I_FAR), || even_series(size, &table::I0_NEAR), far).with_partial(self, Self::i1)
    }

    /// See [`i1`].
    pub fn i1(self) -> Self {
        let size = self.abs();
        let far = || {
            let slope = |x: Real| unscaled(x, scaled_i_far(x, 0) - scaled_i_far(x, 1) / x);
            self.side_of_zero() * detached(|| unscaled(size, scaled_i_far(size, 1))).with_partial(size, slope)
        };
        branch(size.less(I_FAR), || self * even_series(self, &table::I1_NEAR), far)
    }

    /// See [`i0e`].
    pub fn i0e(self) -> Self {
        let size = self.abs();
        detached(|| {
            size.less(I_FAR).select(even_series(size, &table::I0_NEAR) * (-size).exp(), scaled_i_far(size, 0))
        })
        .with_partial(size, |size| -i_gap(size))
    }

    /// See [`i1e`].
    pub fn i1e(self) -> Self {
        let size = self.abs();
        let near = || self * even_series(size, &table::I1_NEAR) * (-size).exp();
        detached(|| size.less(I_FAR).select(near(), self.side_of_zero() * scaled_i_far(size, 1)))
            .with_partial(self, |_| i_gap(size) - i1e_over_x(size))
    }

    /// See [`log_i0`].
    pub fn log_i0(self) -> Self {
        let size = self.abs();
        let near =
            || (self * self).polynomial(&[&[0.0], &table::I0_NEAR.of(precision())[1..]].concat()).ln_1p();
        let far = || size.equal(f64::INFINITY).select(size, size + scaled_i_far(size, 0).ln());
        detached(|| branch(size.less(I_FAR), near, far)).with_partial(self, |x| {
            let near = || x * even_series(x, &table::I1_NEAR) / even_series(x, &table::I0_NEAR);
            let far = || x.side_of_zero() * (1.0 - i_gap(size).mul_or_zero(scaled_i_far(size, 0).recip()));
            branch(size.less(I_FAR), near, far)
        })
    }

    /// See [`k0`].
    pub fn k0(self) -> Self {
        k(self, 0, false).with_partial(self, |x| -x.k1())
    }

    /// See [`k1`].
    pub fn k1(self) -> Self {
        k(self, 1, false).with_partials(&[self], |_, value| -self.k0() - value / self.abs())
    }

    /// See [`k0e`].
    pub fn k0e(self) -> Self {
        k(self, 0, true).with_partial(self, |x| -k_gap(x))
    }

    /// See [`k1e`].
    pub fn k1e(self) -> Self {
        k(self, 1, true).with_partials(&[self], |_, value| {
            // Both terms overflow beside 0.
            let pole = value / self.abs();
            pole.equal(f64::INFINITY).select(-pole, k_gap(self) - pole)
        })
    }
}
