//! Sine, cosine and the angle of a point. Device libraries lose their digits for large arguments, and
//! WGSL's have no `f64` form.

use super::{
    Wide,
    coefficients::{ARCTANGENT, COSINE, HALF_PI, SINE, TWO_OVER_PI},
};
use crate::formula::{Condition, Real, branch, epsilon, precision, repeat, when};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

impl Real {
    /// The sine of an angle in radians, within 2 ε for every finite one. An infinite one gives NaN.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::formula::map;
    ///
    /// let angle = 2f32.powi(100);
    /// let x = Tensor::<1>::from_floats([angle], &Device::flex());
    /// let found: [Tensor<1>; 3] = map(|[x]| [x.sin(), x.cos(), x.sin_cos().0], [x.into()]);
    /// for (found, expected) in found.into_iter().zip([angle.sin(), angle.cos(), angle.sin()]) {
    ///     assert!((found.into_scalar::<f32>() - expected).abs() < 3e-7);
    /// }
    /// ```
    pub fn sin(self) -> Self {
        self.sin_cos().0
    }

    /// The cosine, on the same terms as [`sin`](Self::sin).
    pub fn cos(self) -> Self {
        self.sin_cos().1
    }

    /// The sine and the cosine, for about the cost of [`sin`](Self::sin) alone.
    #[doc(alias = "sincos")]
    pub fn sin_cos(self) -> (Self, Self) {
        let [sin, cos] = QuarterTurns::of(self.detach()).sin_cos();
        with_derivatives(self, [self.equal(0.0).select(self.detach(), sin), cos])
    }

    /// The angle of the point (`x`, `self`), in [−π, π], within 2 ε.
    ///
    /// Signed zeros and infinities follow IEEE 754. The gradient is 0 at the origin and at infinity.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let y = Tensor::<1>::from_floats([0.0, -0.0], &Device::flex());
    /// let angle = burn_prob::formula::map(|[y]| y.atan2(-1.0), [y.into()]);
    /// assert_eq!(angle.into_data(), [std::f32::consts::PI, -std::f32::consts::PI].into());
    /// ```
    #[doc(alias = "arctan2")]
    pub fn atan2(self, x: impl Into<Real>) -> Self {
        let x = x.into();
        let (height, width) = (self.detach().abs(), x.detach().abs());
        let (steep, leftward) = (height.greater(width), has_minus_sign(x));
        let slope = steep.select(width, height) / steep.select(height, width);
        let t = height.equal(width).select(height.greater(0.0).select(1.0, 0.0), slope);
        let from_axis = t + t * (t * t) * (t * t).fitted(&ARCTANGENT);
        let axis = Wide::constant(&HALF_PI).scaled(steep.select(1.0, leftward.select(2.0, 0.0)));
        let backwards = (steep & !leftward) | (leftward & !steep);
        let angle = axis.high + (axis.low() + backwards.select(-from_axis, from_axis));
        has_minus_sign(self)
            .select(-angle, angle)
            .with_partials(&[self, x], |i, _| [1.0, -1.0][i] * over_squared_norm([x, self])[i])
    }
}

pub(super) fn has_minus_sign(x: Real) -> Condition {
    x.less(0.0) | x.detach().recip().less(0.0)
}

/// A point over its squared length, which may itself overflow. It is 0 at the origin and at infinity.
pub(super) fn over_squared_norm(point: [Real; 2]) -> [Real; 2] {
    let size = point[0].steady().abs().max(point[1].steady().abs());
    let [x, y] = point.map(|part| part / size);
    let vanishes = size.equal(0.0) | size.equal(f64::INFINITY);
    [x, y].map(|part| vanishes.select(0.0, part / (x * x + y * y) / size))
}

/// Each derivative is the next of sin, cos, −sin and −cos, so none repeats the range reduction.
pub(super) fn with_derivatives(x: Real, [sin, cos]: [Real; 2]) -> (Real, Real) {
    fn wave(x: Real, value: Real, slope: Real) -> Real {
        value.with_partial(x, |x| wave(x, slope, -value))
    }
    (wave(x, sin, cos), wave(x, cos, -sin))
}

/// An angle as a whole number of quarter turns, known modulo 4, and a rest of at most 0.8.
struct QuarterTurns {
    quarters: Real,
    rest: Wide,
}

impl QuarterTurns {
    fn of(x: Real) -> Self {
        let parts = |turns: Self| [turns.quarters, turns.rest.high, turns.rest.low()];
        // From here on, three floats of π/2 are too few for the arguments nearest to its multiples.
        let huge = x.abs().greater(precision().pick(1 << 15, 1 << 26)) & x.is_finite();
        let [quarters, high, low] =
            when(huge, || parts(Self::of_huge(x)), parts(Self::of_moderate(x.into())));
        Self { quarters, rest: Wide::new(high, low) }
    }

    /// Cody and Waite, 1980.
    fn of_moderate(x: Wide) -> Self {
        let (half_pi, quarters) = (HALF_PI.of(precision()), (x.high * FRAC_2_PI).round());
        let head = Wide::new(-quarters.mul_sub_exact(half_pi[0], x.high), x.low());
        let rest = head - Wide::new(half_pi[1].into(), half_pi[2].into()) * quarters;
        Self { quarters, rest: rest.normalized() }
    }

    /// Payne and Hanek, 1983: x times each digit of 2/π is exactly two floats, and whole turns are
    /// dropped from each before it is added.
    fn of_huge(x: Real) -> Self {
        let (digits, zero) = (TWO_OVER_PI.of(precision()), Real::from(0.0));
        let first = [zero, zero, zero, x, zero];
        let [quarters, high, low, ..] =
            repeat(digits.len() as u32, first, |[mut quarters, high, low, x, place]| {
                let digit =
                    (0..).zip(digits).fold(zero, |found, (k, digit)| place.equal(k).select(*digit, found));
                let (mut fraction, product) = (Wide::new(high, low), Wide::from(x) * digit);
                for part in [product.high, product.low()] {
                    let sum = fraction + part.centred_modulo(4.0);
                    let whole = sum.high.round();
                    (quarters, fraction) = (quarters + whole, Wide::from(sum.high - whole) + sum.low());
                }
                let next = x * epsilon();
                (
                    [quarters, fraction.high, fraction.low(), next, place + 1.0],
                    next.abs().greater(epsilon().powi(3)),
                )
            });
        Self { quarters, rest: (Wide::new(high, low) * Wide::constant(&HALF_PI)).normalized() }
    }

    fn sin_cos(self) -> [Real; 2] {
        let (r, low) = (self.rest.high, self.rest.low());
        let sin = r + (r * (r * r) * (r * r).fitted(&SINE) + low);
        let cos = 1.0 + ((r * r) * (r * r).fitted(&COSINE) - r * low);
        self.turned([sin, cos])
    }

    /// Taylor's series of the sine, whose first terms are in pairs of floats, with whole coefficients over 7!.
    fn wide_sin_cos(self) -> [[Real; 2]; 2] {
        let (r, square) = (self.rest, self.rest * self.rest);
        let mut later = vec![1.0 / 72.0];
        for k in 5..precision().pick(8, 12) {
            later.push(-later[later.len() - 1] / f64::from(2 * k * (2 * k + 1)));
        }
        let tail = Wide::from(square.high * square.high.polynomial(&later));
        let sum = [-1.0, 42.0, -840.0].into_iter().fold(tail, |sum, term| (sum + term) * square);
        let sin = (r + r * sum.over(5040.0.into())).normalized();
        let cos = (Wide::from(1.0) - sin * sin).sqrt();
        [self.turned([sin.high, cos.high]), self.turned([sin.low(), cos.low()])]
    }

    /// The sine and cosine of the angle, from those of its rest.
    fn turned(&self, [sin, cos]: [Real; 2]) -> [Real; 2] {
        let quadrant = self.quarters.modulo_four();
        let odd = quadrant.equal(1.0) | quadrant.equal(3.0);
        let (sin, cos) = (odd.select(cos, sin), odd.select(-sin, cos));
        [sin, cos].map(|value| quadrant.less(2.0).select(value, -value))
    }
}

impl Wide {
    pub fn pi() -> Self {
        Self::constant(&HALF_PI).scaled(2.0)
    }

    /// The sine and cosine of half of an angle of a few turns at most. They have no derivatives.
    pub fn half_sin_cos(self) -> [Real; 2] {
        QuarterTurns::of_moderate(self.detach().normalized().scaled(0.5)).sin_cos()
    }

    /// The sine and cosine of π/2 times a normalized number of any size. Whole turns drop out exactly.
    pub fn sin_cos_of_quarter_turns(self) -> (Real, Real) {
        let [high, low] = [self.high.detach(), self.low()].map(|part| part.centred_modulo(4.0));
        let quarters = (high + low).round();
        let rest = Self::from(((high - quarters) + low) * FRAC_PI_2);
        with_derivatives(self.high * FRAC_PI_2, QuarterTurns { quarters, rest }.sin_cos())
    }
}

impl Real {
    /// The sine and the cosine to about 10⁻⁵ ε, with their derivatives.
    pub(crate) fn wide_sin_cos(self) -> [Wide; 2] {
        let [highs, [sin_low, cos_low]] = QuarterTurns::of(self.detach()).wide_sin_cos();
        let (sin, cos) = with_derivatives(self, highs);
        [Wide::new(sin, sin_low), Wide::new(cos, cos_low)]
    }

    /// The sine and cosine of an angle in [0, π/2], with no range reduction and no derivatives. Only
    /// the sine keeps its relative accuracy.
    pub(crate) fn acute_sin_cos(self) -> [Self; 2] {
        let r = 0.5 * self.detach();
        let (sin, cos) = (r + r * (r * r) * (r * r).fitted(&SINE), 1.0 + (r * r) * (r * r).fitted(&COSINE));
        [2.0 * sin * cos, 1.0 - 2.0 * sin * sin]
    }
}

/// An angle in [−π, π], to twice the precision.
#[derive(Clone, Copy)]
pub(crate) struct Phase(pub Wide);

impl Phase {
    /// Its derivative in `angle` is 1.
    pub fn of(angle: Real) -> Self {
        let x = angle.detach();
        let wrap = || {
            let QuarterTurns { quarters, rest } = QuarterTurns::of(x);
            let quarters = quarters.centred_modulo(4.0);
            let quarters =
                quarters.abs().equal(2.0).select(rest.high.greater(0.0).select(-2.0, 2.0), quarters);
            let wrapped = (Wide::constant(&HALF_PI).scaled(quarters) + rest).normalized();
            [wrapped.high, wrapped.low()]
        };
        let [high, low] = branch(x.abs().greater(PI), wrap, || [x, 0.0.into()]);
        Self(Wide::new(angle.with_value(high), low))
    }

    /// The sine and cosine of `scale` times the angle from `origin`. `scale` is 1 or 1/2.
    pub fn sin_cos_from(self, origin: Self, scale: f64) -> (Real, Real) {
        let angle = (self.0 - origin.0).scaled(scale);
        with_derivatives(angle.high, QuarterTurns::of_moderate(angle.detach()).sin_cos())
    }

    /// This phase after a turn by an `angle` in [−π, π], brought back into that range.
    pub fn turned(self, angle: Real) -> Real {
        let sum = self.0 + angle;
        let half_turn = Wide::constant(&HALF_PI).scaled(2.0 * sum.high.side_of_zero());
        let is_beyond = ((sum - half_turn).value() * half_turn.high).greater(0.0);
        (sum - half_turn.scaled(is_beyond.select(2.0, 0.0))).value()
    }
}
