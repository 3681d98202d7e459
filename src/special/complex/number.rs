//! Complex arithmetic. It keeps the digits of a part that is much smaller than the other.

use crate::formula::{Real, precision};
use std::ops;

#[derive(Clone, Copy)]
pub struct Complex {
    pub re: Real,
    pub im: Real,
}

impl ops::Add for Complex {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl ops::Sub for Complex {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl ops::Mul for Complex {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.product(other, Real::mul)
    }
}

impl Complex {
    pub fn new(re: impl Into<Real>, im: impl Into<Real>) -> Self {
        Self { re: re.into(), im: im.into() }
    }

    pub fn map(self, change: impl Fn(Real) -> Real) -> Self {
        Self::new(change(self.re), change(self.im))
    }

    pub fn scaled(self, factor: impl Into<Real>) -> Self {
        let factor = factor.into();
        self.map(|part| part * factor)
    }

    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    /// The product, in which a part that is zero counts for nothing, even against ∞.
    pub fn mul_or_zero(self, other: Self) -> Self {
        self.product(other, Real::mul_or_zero)
    }

    fn product(self, other: Self, times: fn(Real, Real) -> Real) -> Self {
        Self::new(
            times(self.re, other.re) - times(self.im, other.im),
            times(self.re, other.im) + times(self.im, other.re),
        )
    }

    /// c₀ + c₁z + c₂z² + …
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let [lower @ .., next, last] = coefficients else { unreachable!("there are at least two terms") };
        lower.iter().rfold(Self::new(self.re * *last + *next, self.im * *last), |sum, c| {
            let product = sum * self;
            Self::new(product.re + *c, product.im)
        })
    }

    /// 1/z, for a finite z that is not 0.
    pub fn recip(self) -> Self {
        let (z, scale, _) = self.moderated();
        let inverse = z.squared_norm().recip();
        Self::new(z.re, -z.im).map(|part| (part * inverse).rounded() * scale)
    }

    /// The principal logarithm.
    pub fn ln(self) -> Self {
        let (z, _, ln_scale) = self.moderated();
        Self::new(0.5 * z.squared_norm().ln() - ln_scale, self.im.atan2(self.re))
    }

    pub fn squared_norm(self) -> Real {
        self.re * self.re + self.im * self.im
    }

    /// z times a power of two that makes its square a normal number, then that power, and its logarithm.
    fn moderated(self) -> (Self, Real, Real) {
        let (size, bits) = (self.re.steady().abs() + self.im.steady().abs(), precision().pick(60, 480));
        let (large, small) = (size.greater(2f64.powi(bits)), size.less(2f64.powi(-bits)));
        let power = 2f64.powi(bits * 3 / 2);
        let scale = large.select(power.recip(), small.select(power, 1.0));
        let ln_scale = large.select(-power.ln(), small.select(power.ln(), 0.0));
        (self.scaled(scale).map(Real::rounded), scale, ln_scale)
    }

    /// This value of a holomorphic function at `z`, with the partials that follow from its complex derivative.
    #[track_caller]
    pub fn with_slope(self, z: Self, slope: impl Fn() -> Self) -> Self {
        let inputs = [z.re, z.im];
        let along_axes = || {
            let slope = slope();
            [slope, slope.times_i()]
        };
        Self::new(
            self.re.detach().with_gradient(inputs, |_, _| along_axes().map(|slope| slope.re)),
            self.im.detach().with_gradient(inputs, |_, _| along_axes().map(|slope| slope.im)),
        )
    }
}

/// The value and the complex derivative, as a branch returns them. What is not wanted of them is never computed.
pub type Parts = [Real; 4];

pub fn pack(value: Complex, slope: Complex) -> Parts {
    [value.re, value.im, slope.re, slope.im]
}

pub fn unpack([a, b, c, d]: Parts) -> (Complex, Complex) {
    (Complex::new(a, b), Complex::new(c, d))
}
