//! The gamma function itself, and the rising factorial.

use super::{argument::ReducedArgument, difference::digamma_difference, product::Product};
use crate::{
    formula::{Domain, Real, detached, precision, repeat, when},
    special::{Wide, sinc::Turns},
};

functions! {
    /// Γ(x) = ∫ tˣ⁻¹ e⁻ᵗ dt over t > 0, extended to any real `x` by Γ(x + 1) = x Γ(x).
    ///
    /// It is ±∞ at ±0, and NaN at the negative whole numbers and at −∞.
    ///
    /// Γ(n + 1) is the [`factorial`](crate::special::factorial()) n!, and is exact up to 13! in `f32` and 22! in `f64`.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::gamma::<1>(11.0).into_scalar::<f32>(), 3_628_800.0);
    /// ```
    #[doc(alias = "tgamma")]
    pub fn gamma(x: Anything);

    /// The sign of [`gamma`], for any real `x`: ±1, or NaN where Γ is. [`lgamma`](crate::special::lgamma)
    /// leaves it out.
    ///
    /// ```
    /// assert_eq!(burn_prob::special::gammasgn::<1>(-0.5).into_scalar::<f32>(), -1.0);
    /// ```
    pub fn gammasgn(x: Anything);

    /// The rising factorial Γ(x + m)/Γ(x), for any real `x` and `m`.
    ///
    /// It is +∞ where only the numerator has a pole, 0 where only the denominator has, and its limit in
    /// `x` where both have: `poch(−3, 2)` is (−3)(−2).
    ///
    /// ```
    /// let y: f32 = burn_prob::special::poch::<1>(1e12, 0.5).into_scalar();
    /// assert!((y - 1e6).abs() < 0.2);
    /// ```
    #[doc(alias = "pochhammer", alias = "rising_factorial")]
    pub fn poch(x: Anything, m: Anything);
}

impl Real {
    /// See [`gamma`].
    pub fn gamma(self) -> Self {
        let product = Product::new(&[ReducedArgument::new(self)], &[], self);
        let value = detached(|| {
            let factorial = || {
                repeat(23, [1.0, 1.0].map(Self::from), |[p, k]| ([p * k, k + 1.0], (k + 1.0).less(self)))[0]
            };
            let is_exact = Domain::Count.holds(self - 1.0)
                & self.equal(self.floor())
                & self.less_equal(precision().pick(14.0, 23.0));
            let regular = when(is_exact, factorial, product.value());
            (product.has_pole() | self.equal(f64::INFINITY)).select(self.gammasgn() * f64::INFINITY, regular)
        });
        value.with_partials(&[self], |_, value| value * self.digamma())
    }

    /// See [`gammasgn`].
    pub fn gammasgn(self) -> Self {
        detached(|| {
            let left = self.greater(self.floor()).select(self.floor().minus_one_to_it(), f64::NAN);
            self.greater_equal(0.0).select(self.recip().side_of_zero(), left)
        })
    }

    /// Γ(`self` + `m`)/Γ(`self`). See [`poch`].
    pub fn poch(self, m: impl Into<Real>) -> Self {
        let m = m.into();
        let x = self.exactly().wide();
        let (start, end) = (ReducedArgument::new(x), (x + m.exactly().wide()).normalized());
        let product = Product::new(&[ReducedArgument::new(end)], &[start], m);
        let value = detached(|| {
            let is_whole = self.equal(self.floor()) & Domain::Count.holds(m);
            m.equal(0.0).select(1.0, is_whole.select(product.value().round(), product.value()))
        });
        let finite = value.with_partials(&[self, m], |i, value| match i {
            0 => product.slope(value, digamma_difference(x, end, m.into()), true),
            _ => product.slope(value, digamma_of(end), false),
        });
        // As |x| grows it is xᵐ, and as m grows, Γ(x + m)/Γ(x) with x fixed.
        let (leftwards, is_whole) = (self.equal(f64::NEG_INFINITY), m.is_finite() & m.equal(m.floor()));
        let limit = detached(|| {
            let sign = leftwards.select(m.minus_one_to_it(), start.is_pole.select(0.0, self.gammasgn()));
            m.equal(0.0).select(1.0, m.less(0.0).select(0.0, sign.mul_or_zero(f64::INFINITY.into())))
        });
        let stays_zero = start.is_pole & self.is_finite() & m.equal(m);
        let is_defined = end.high.greater(f64::NEG_INFINITY) | (leftwards & is_whole) | stays_zero;
        let finite = finite.first_order_where(product.has_zero(), &[self]);
        end.high.is_finite().select(finite, limit.steady()).nan_unless(is_defined)
    }
}

/// ψ, where the distance to a pole may be in the low part. At a pole it is 0.
fn digamma_of(z: Wide) -> Real {
    let left = z.high.less_equal(0.0);
    let right = left.select(1.0 - z.high, z.high).digamma_positive();
    let reflected = || {
        let turns = Turns::of(z);
        turns.is_whole().select(0.0, right - turns.pi_cot())
    };
    when(left, reflected, right)
}
