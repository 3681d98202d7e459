//! Chebyshev's polynomials of the four kinds, on [−1, 1] and on [0, 1].
//!
//! With w = √(x² − 1), the nth power of x + w is Tₙ + Uₙ₋₁ w. Each kind is Tₙ + c Uₙ₋₁, where its *offset* c is 0, x, x − 1 or
//! x + 1. So a high degree is a power, by repeated squaring. The derivatives follow those steps, which do not cancel.

use super::recurrence::{Arithmetic, LOW_DEGREE, Recurrence, is_low};
use crate::{
    formula::{Domain, Operand, Placement, Real, branch, epsilon, precision, repeat, when},
    special::{Wide, order::is_order},
};
use burn::tensor::DType;
use std::f64::consts::LOG2_E;

/// In `f32` and `f64`. A greater float may be a degree that has been rounded.
const MAX_DEGREES: [f64; 2] = [((1u64 << 24) - 1) as f64, ((1u64 << 53) - 1) as f64];
/// Within this, no low degree overflows.
const REACH: f64 = 16.0;

polynomials! {
    max_degree;

    /// The Chebyshev polynomial of the first kind, Tₙ(cos θ) = cos nθ, for any real `x`.
    ///
    /// `n` is a whole number with gradient 0, and T₋ₙ = Tₙ. Its size must be below 2²⁴, or 2⁵³ in `f64`. A result that overflows
    /// is the infinity of its sign.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let degrees = Tensor::<1, Int>::from_data([0, 1, 2, 3, 6_000_000], &Device::flex());
    /// let y = burn_prob::special::eval_chebyt(degrees, 0.5);
    /// assert_eq!(y.into_data(), [1.0f32, 0.5, -0.5, -1.0, 1.0].into());
    /// ```
    #[doc(alias = "chebyshev_polynomial_t")]
    pub fn eval_chebyt(n: Whole) = Chebyshev { kind: Kind::First, is_shifted: false };

    /// The Chebyshev polynomial of the second kind, Uₙ(cos θ) = sin (n + 1)θ / sin θ, on the terms of [`eval_chebyt`].
    ///
    /// U₋₁ = 0, and U₋ₙ = −Uₙ₋₂.
    ///
    /// ```
    /// // U₂(x) = 4x² − 1.
    /// assert_eq!(burn_prob::special::eval_chebyu::<1>(2, 3.0).into_scalar::<f32>(), 35.0);
    /// ```
    #[doc(alias = "chebyshev_polynomial_u")]
    pub fn eval_chebyu(n: Whole) = Chebyshev { kind: Kind::Second, is_shifted: false };

    /// The Chebyshev polynomial of the third kind, Vₙ(cos θ) = cos (n + ½)θ / cos ½θ, on the terms of [`eval_chebyt`].
    ///
    /// V₋ₙ = Vₙ₋₁.
    ///
    /// ```
    /// // V₂(x) = 4x² − 2x − 1.
    /// assert_eq!(burn_prob::special::eval_chebyv::<1>(2, 3.0).into_scalar::<f32>(), 29.0);
    /// ```
    #[doc(alias = "chebyshev_polynomial_v")]
    pub fn eval_chebyv(n: Whole) = Chebyshev { kind: Kind::Third, is_shifted: false };

    /// The Chebyshev polynomial of the fourth kind, Wₙ(cos θ) = sin (n + ½)θ / sin ½θ, on the terms of [`eval_chebyt`].
    ///
    /// W₋ₙ = −Wₙ₋₁.
    ///
    /// ```
    /// // W₂(x) = 4x² + 2x − 1.
    /// assert_eq!(burn_prob::special::eval_chebyw::<1>(2, 3.0).into_scalar::<f32>(), 41.0);
    /// ```
    #[doc(alias = "chebyshev_polynomial_w")]
    pub fn eval_chebyw(n: Whole) = Chebyshev { kind: Kind::Fourth, is_shifted: false };

    /// Tₙ(2x − 1): [`eval_chebyt`] shifted to [0, 1]. A small `x` keeps the digits that 2x − 1 would round away.
    ///
    /// ```
    /// // Beside 0 it is cos 2n√x, for an even n.
    /// let y: f32 = burn_prob::special::eval_sh_chebyt::<1>(50_000, 1e-10).into_scalar();
    /// assert!((y - 1f32.cos()).abs() < 2e-7);
    /// ```
    #[doc(alias = "shifted_chebyshev_polynomial_t")]
    pub fn eval_sh_chebyt(n: Whole) = Chebyshev { kind: Kind::First, is_shifted: true };

    /// Uₙ(2x − 1): [`eval_chebyu`] shifted to [0, 1], on the terms of [`eval_sh_chebyt`].
    ///
    /// ```
    /// assert_eq!(burn_prob::special::eval_sh_chebyu::<1>(2, 2.0).into_scalar::<f32>(), 35.0);
    /// ```
    #[doc(alias = "shifted_chebyshev_polynomial_u")]
    pub fn eval_sh_chebyu(n: Whole) = Chebyshev { kind: Kind::Second, is_shifted: true };

    /// Vₙ(2x − 1): [`eval_chebyv`] shifted to [0, 1], on the terms of [`eval_sh_chebyt`].
    ///
    /// ```
    /// assert_eq!(burn_prob::special::eval_sh_chebyv::<1>(2, 2.0).into_scalar::<f32>(), 29.0);
    /// ```
    #[doc(alias = "shifted_chebyshev_polynomial_v")]
    pub fn eval_sh_chebyv(n: Whole) = Chebyshev { kind: Kind::Third, is_shifted: true };

    /// Wₙ(2x − 1): [`eval_chebyw`] shifted to [0, 1], on the terms of [`eval_sh_chebyt`].
    ///
    /// ```
    /// assert_eq!(burn_prob::special::eval_sh_chebyw::<1>(2, 2.0).into_scalar::<f32>(), 41.0);
    /// ```
    #[doc(alias = "shifted_chebyshev_polynomial_w")]
    pub fn eval_sh_chebyw(n: Whole) = Chebyshev { kind: Kind::Fourth, is_shifted: true };
}

#[track_caller]
fn max_degree<const D: usize>(function: &str, n: &Operand<D>, x: &Operand<D>) -> f64 {
    let dtype = Placement::shared(&function, &[n.named("n"), x.named("x")]).dtype;
    MAX_DEGREES[usize::from(dtype == DType::F64)]
}

#[derive(Clone, Copy)]
enum Kind {
    First,
    Second,
    Third,
    Fourth,
}

#[derive(Clone, Copy)]
struct Chebyshev {
    kind: Kind,
    is_shifted: bool,
}

impl Chebyshev {
    fn at(self, n: Real, x: Real) -> Real {
        branch(is_low(n, x, REACH), || self.at_low(n, x), || self.at_any(n, x))
    }

    fn at_low(self, n: Real, x: Real) -> Real {
        let y: Wide = self.argument_plus(x, 0.0);
        let square_less_one =
            if self.is_shifted { 4.0 * x.mul_sub_exact(x, x) } else { x.mul_sub_exact(x, 1.0) };
        // Each of the n factors lacks the low part of y. To first order, the first can make up for them all.
        let start = if self.is_shifted { y.high + n * y.low() } else { x };
        let first = match self.offset::<Real>(x) {
            Some(offset) => [start + offset, start * offset + square_less_one],
            None => [start, square_less_one],
        };
        Recurrence::Chebyshev { x: y.high, square_less_one, first }.unrolled(n, LOW_DEGREE)[0]
    }

    /// The argument on [−1, 1], plus a whole number, in one addition.
    fn argument_plus<T: Arithmetic>(self, x: Real, whole: f64) -> T {
        let (scaled, whole) = if self.is_shifted { (2.0 * x, whole - 1.0) } else { (x, whole) };
        if whole == 0.0 { scaled.into() } else { T::from(scaled) + T::from(whole.into()) }
    }

    fn offset<T: Arithmetic>(self, x: Real) -> Option<T> {
        match self.kind {
            Kind::First => None,
            Kind::Second => Some(self.argument_plus(x, 0.0)),
            Kind::Third => Some(self.argument_plus(x, -1.0)),
            Kind::Fourth => Some(self.argument_plus(x, 1.0)),
        }
    }

    fn at_any(self, n: Real, x: Real) -> Real {
        let is_valid = is_order(n, Domain::Whole, precision().pick(MAX_DEGREES[0], MAX_DEGREES[1]));
        let (gap, sign) = match self.kind {
            Kind::First => (0.0, 1.0),
            Kind::Second => (2.0, -1.0),
            Kind::Third => (1.0, 1.0),
            Kind::Fourth => (1.0, -1.0),
        };
        let degree = is_valid.select(n.less(0.0).select(-n - gap, n), 0.0);

        let y: Wide = self.argument_plus(x, 0.0);
        let product = if self.is_shifted { ((Wide::from(x) - 1.0) * x).scaled(4.0) } else { y * y - 1.0 };
        // The derivative of the square keeps its digits beside y = 0.
        let product = product.normalized();
        let square_less_one = Wide::new((y.high * y.high).with_value(product.high), product.low());
        // Just outside the interval, U overflows long before T does.
        let scale = product.high.greater(0.0).select(epsilon(), 1.0);
        let [t, u] = power(y, square_less_one, degree, scale);
        let value = self.offset::<Wide>(x).map_or(t, |offset| t + offset * u).value() / scale;
        // Only the second kind is left with a negative degree, which is −1.
        let value = degree.greater(0.0).select(value, degree + 1.0);
        (n.less(0.0).select(sign, 1.0) * value).nan_unless(is_valid & !x.is_nan())
    }
}

/// Tₙ and Uₙ₋₁, for n ≥ 1, each times a power of two. The digits of n are taken from the first on.
///
/// Each squaring doubles the error so far, so it ends near nε².
fn power(x: Wide, square_less_one: Wide, n: Real, scale: Real) -> [Wide; 2] {
    let nearest = (n.max(1.0).ln() * LOG2_E).round().power_of_two();
    let place = nearest.greater(n).select(0.5 * nearest, nearest);
    let parts = |[t, u]: [Wide; 2], rest: Real, place: Real| [t.high, t.low(), u.high, u.low(), rest, place];
    let step = |[t, t_low, u, u_low, rest, place]: [Real; 6]| {
        let (t, u, place) = (Wide::new(t, t_low), Wide::new(u, u_low), 0.5 * place);
        let [true_t, true_u] = [t, u].map(|part| part.scaled(scale.recip()));
        let (t, u) = (true_t * t + square_less_one * true_u * u, (true_t * u).scaled(2.0));
        let is_set = rest.greater_equal(place);
        let next = [(x * t + square_less_one * u, t), (x * u + t, u)];
        let next = next.map(|(raised, squared)| Wide::select(is_set, raised, squared).normalized());
        (parts(next, is_set.select(rest - place, rest), place), place.greater(1.0))
    };
    let first = parts([x.scaled(scale), scale.into()], n - place, place);
    let [t, t_low, u, u_low, ..] =
        when(n.greater(1.0), || repeat(precision().pick(23, 52), first, step), first);
    [Wide::new(t, t_low), Wide::new(u, u_low)]
}
