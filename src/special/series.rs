//! Series that several functions share. Most are what is left beyond the first terms, which would cancel beside 0.

use super::coefficients::ATANH;
use crate::formula::{Condition, Real, detached, precision};

/// A polynomial in `outer` whose coefficients are polynomials in `inner`.
pub fn surface(rows: &[&[f64]], outer: Real, inner: Real) -> Real {
    let rows = rows.iter().rev().map(|row| inner.polynomial(row));
    rows.reduce(|sum, row| sum * outer + row).expect("the table has rows")
}

/// So many terms of Taylor's series of sin(x)/x, from the `square` of x. Its derivatives keep their digits beside 0.
pub fn sine_over_x(square: Real, terms: usize) -> Real {
    let mut coefficients = vec![1.0];
    for k in 1..terms {
        coefficients.push(-coefficients[k - 1] / (2 * k * (2 * k + 1)) as f64);
    }
    square.polynomial(&coefficients)
}

impl Real {
    /// Whether t is in the range of [`Self::atanh_rest`].
    pub(crate) fn is_near_zero(self) -> Condition {
        (self * self).less_equal(0.25)
    }

    /// 2 (atanh(t)/t − 1), for |t| ≤ 1/2. It has no derivative.
    pub(crate) fn atanh_rest(self) -> Self {
        detached(|| (self * self).polynomial(&[&[0.0], ATANH.of(precision())].concat()))
    }

    /// Σ (sign·x)ᵏ/(k + skipped)! over k ≥ 0, for |x| ≤ 1.
    pub(crate) fn exp_without(self, skipped: u32, sign: f64) -> Self {
        let coefficient = |n: u32| sign.powi((n - skipped) as i32) / (1..=n).map(f64::from).product::<f64>();
        self.polynomial(&Vec::from_iter((skipped..=precision().pick(11, 18)).map(coefficient)))
    }

    /// eˣ − 1 − x, which is never negative.
    pub(crate) fn exp_rest(self) -> Self {
        detached(|| {
            let far = self.equal(f64::INFINITY).select(self, self.exp_m1() - self);
            self.abs().less_equal(1.0).select(self * self * self.exp_without(2, 1.0), far)
        })
        .with_partial(self, Self::exp_m1)
    }
}
