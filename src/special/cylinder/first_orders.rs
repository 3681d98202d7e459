//! The Bessel functions J and Y of orders 0 and 1.
//!
//! Beside 0 they are Taylor series. Further out, J + iY is eⁱˣ/√x times a complex amplitude that hardly changes, and is
//! fitted. So the phase is that of x itself, which is reduced exactly.

use crate::{
    formula::{Real, precision},
    program::Table,
    special::{coefficients as table, wave::Wave},
};
use std::f64::consts::FRAC_2_PI;

/// Where the power series end, for every order.
pub const FAR: f64 = 2.0;

functions! {
    /// J₀(x) = Σ (−x²/4)ᵏ/(k!)² over k ≥ 0, for any real `x`: the Bessel function of the first kind and order 0.
    /// It is 0 at ±∞.
    ///
    /// Where it oscillates, its error is a few ε of the envelope √(J₀² + Y₀²), however large x is.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::j0::<1>(1.0).into_scalar();
    /// assert!((y - 0.765_197_7).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_j0")]
    pub fn j0(x: Anything);

    /// J₁(x) = −J₀′(x), for any real `x`: the Bessel function of the first kind and order 1. See [`j0`].
    ///
    /// ```
    /// let y: f32 = burn_prob::special::j1::<1>(1.0).into_scalar();
    /// assert!((y - 0.440_050_6).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_j1")]
    pub fn j1(x: Anything);

    /// Y₀(x) = −(2/π) ∫ cos(x cosh t) dt over t ≥ 0, for `x` ≥ 0: the Bessel function of the second kind and
    /// order 0. It is −∞ at 0, and 0 at ∞. Its error is as for [`j0`].
    ///
    /// ```
    /// let y: f32 = burn_prob::special::y0::<1>(2.0).into_scalar();
    /// assert!((y - 0.510_375_7).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_y0")]
    pub fn y0(x: UpToInfinity);

    /// Y₁(x) = −Y₀′(x), for `x` ≥ 0: the Bessel function of the second kind and order 1. See [`y0`].
    ///
    /// ```
    /// let y: f32 = burn_prob::special::y1::<1>(1.0).into_scalar();
    /// assert!((y + 0.781_212_8).abs() < 2e-7);
    /// ```
    #[doc(alias = "bessel_y1")]
    pub fn y1(x: UpToInfinity);
}

/// A Taylor series in x². Unlike a fit, it may be differentiated.
fn even_series(x: Real, table: &Table) -> Real {
    (x * x).polynomial(table.of(precision()))
}

/// J and Y of order 0 or 1, for x ≥ 2 and its wave.
pub fn hankel(order: usize, x: Real, Wave { sin, cos }: Wave) -> [Real; 2] {
    let fits = [[&table::HANKEL0_RE, &table::HANKEL0_IM], [&table::HANKEL1_RE, &table::HANKEL1_IM]];
    let scale = x.sqrt().recip();
    let [re, im] = fits[order].map(|fit| (2.0 * FAR * (scale * scale) - 1.0).fitted(fit));
    [re * cos - im * sin, re * sin + im * cos].map(|part| x.equal(f64::INFINITY).select(0.0, scale * part))
}

/// J and Y at |x| ≥ 2.
fn far(order: usize, x: Real) -> [Real; 2] {
    hankel(order, x.steady().abs(), Wave::of_size(x))
}

impl Real {
    /// See [`j0`].
    pub fn j0(self) -> Self {
        let x = self.steady();
        x.abs()
            .less(FAR)
            .select(even_series(x, &table::J0_NEAR), far(0, self)[0])
            .with_partial(self, |x| -x.j1())
    }

    /// See [`j1`].
    pub fn j1(self) -> Self {
        let (x, is_near) = (self.steady(), self.abs().less(FAR));
        let value = is_near.select(x * even_series(x, &table::J1_NEAR), x.side_of_zero() * far(1, self)[0]);
        value.with_partials(&[self], |_, value| {
            self.j0() - is_near.select(even_series(self, &table::J1_NEAR), value / self)
        })
    }

    /// See [`y0`].
    pub fn y0(self) -> Self {
        let x = self.steady();
        // DLMF 10.8.2.
        let near = even_series(x, &table::Y0_NEAR) + FRAC_2_PI * x.ln() * even_series(x, &table::J0_NEAR);
        x.less(FAR).select(near, far(0, self)[1]).with_partial(self, |x| -x.y1())
    }

    /// See [`y1`].
    pub fn y1(self) -> Self {
        let x = self.steady();
        // DLMF 10.8.1.
        let rest = even_series(x, &table::Y1_NEAR) + FRAC_2_PI * x.ln() * even_series(x, &table::J1_NEAR);
        let near = x.equal(0.0).select(f64::NEG_INFINITY, x * rest - FRAC_2_PI / x);
        x.less(FAR)
            .select(near, far(1, self)[1])
            .with_partials(&[self], |_, value| x.equal(0.0).select(f64::INFINITY, self.y0() - value / self))
    }
}
