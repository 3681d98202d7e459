//! The polynomials of Hermite, Laguerre and Legendre.

use super::recurrence::{Arithmetic, LOW_DEGREE, MAX_DEGREE, Recurrence, is_low};
use crate::{
    formula::{Domain, Operand, Real, branch},
    special::{Wide, order::is_order},
};

polynomials! {
    |_, _, _| MAX_DEGREE.into();

    /// The physicists' Hermite polynomial Hₙ(x) = (−1)ⁿ exp(x²) (d/dx)ⁿ exp(−x²), for any real `x`.
    ///
    /// `n` is a whole number from 0 to 10,000, with gradient 0. A result that overflows is the infinity of its sign.
    ///
    /// ```
    /// // H₃(x) = 8x³ − 12x.
    /// assert_eq!(burn_prob::special::eval_hermite::<1>(3, 2.0).into_scalar::<f32>(), 40.0);
    /// ```
    #[doc(alias = "hermite_polynomial_h")]
    pub fn eval_hermite(n: Count) = Family::Hermite { lead: 2.0 };

    /// The probabilists' Hermite polynomial Heₙ(x) = (−1)ⁿ exp(x²/2) (d/dx)ⁿ exp(−x²/2), on the terms of [`eval_hermite`].
    ///
    /// ```
    /// // He₃(x) = x³ − 3x.
    /// assert_eq!(burn_prob::special::eval_hermitenorm::<1>(3, 4.0).into_scalar::<f32>(), 52.0);
    /// ```
    #[doc(alias = "hermite_polynomial_he")]
    pub fn eval_hermitenorm(n: Count) = Family::Hermite { lead: 1.0 };

    /// The Laguerre polynomial Lₙ(x) = eˣ/n! · (d/dx)ⁿ (xⁿ e⁻ˣ), for any real `x`.
    ///
    /// `n` is a whole number of size at most 10,000, with gradient 0. A negative one gives 0, as in SciPy. A result that
    /// overflows is the infinity of its sign.
    ///
    /// ```
    /// // L₂(x) = x²/2 − 2x + 1.
    /// assert_eq!(burn_prob::special::eval_laguerre::<1>(2, 6.0).into_scalar::<f32>(), 7.0);
    /// ```
    #[doc(alias = "laguerre_polynomial_l")]
    pub fn eval_laguerre(n: Whole) = Family::Laguerre;

    /// The Legendre polynomial Pₙ(x) = (d/dx)ⁿ (x² − 1)ⁿ/(2ⁿ n!), for any real `x`.
    ///
    /// `n` is a whole number of size at most 10,000, with gradient 0, and P₋ₙ = Pₙ₋₁. A result that overflows is the infinity of
    /// its sign.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// // A row for each x, and a column for each degree.
    /// let degrees = Tensor::<1, Int>::arange(0..4, &Device::flex()).unsqueeze::<2>();
    /// let x = Tensor::<2>::from_floats([[0.5], [3.0]], &Device::flex());
    /// let basis = burn_prob::special::eval_legendre(degrees, x);
    /// assert_eq!(basis.into_data(), [[1.0f32, 0.5, -0.125, -0.4375], [1.0, 3.0, 13.0, 63.0]].into());
    /// ```
    #[doc(alias = "legendre_polynomial_p", alias = "legendre_p")]
    pub fn eval_legendre(n: Whole) = Family::Legendre;
}

#[derive(Clone, Copy)]
enum Family {
    Hermite { lead: f64 },
    Laguerre,
    Legendre,
}

impl Family {
    fn at(self, n: Real, x: Real) -> Real {
        // At the low degrees, this is past every zero and short of overflow.
        let reach = if matches!(self, Self::Laguerre) { 128.0 } else { 16.0 };
        let low = || self.recurrence(x, x.mul_sub_exact(x, 1.0)).unrolled(n, LOW_DEGREE);
        let [value, slope] = branch(is_low(n, x, reach), low, || self.at_any(n, x));
        value.detach().with_partial(x, |_| slope)
    }

    fn recurrence<T: Arithmetic>(self, x: Real, square_less_one: T) -> Recurrence<T> {
        match self {
            Self::Hermite { lead } => Recurrence::Hermite { lead, lead_times_x: (lead * x).into() },
            Self::Laguerre => Recurrence::Laguerre { x: x.into() },
            Self::Legendre => {
                Recurrence::Gegenbauer { x: x.into(), square_less_one, twice_lambda: 1.0.into() }
            }
        }
    }

    /// The value and its derivative.
    fn at_any(self, n: Real, x: Real) -> [Real; 2] {
        let (is_valid, is_negative) = (is_order(n, Domain::Whole, MAX_DEGREE.into()), n.less(0.0));
        // The degree and the factor that a negative degree stands for, and the sign of x in the leading term.
        let (mirrored, factor, lead) = match self {
            Self::Hermite { .. } => (0.0.into(), f64::NAN, 1.0),
            Self::Laguerre => (0.0.into(), 0.0, -1.0),
            Self::Legendre => (-1.0 - n, 1.0, 1.0),
        };
        let n = is_valid.select(is_negative.select(mirrored, n), 0.0);
        let ([p, q], power) = self.recurrence(x, (Wide::from(x) * x - 1.0).normalized()).compensated(n);
        let overflow = (lead * x).less(0.0).select(n.minus_one_to_it(), 1.0) * f64::INFINITY;
        [(p.high, overflow), (q.high, overflow * x.side_of_zero())].map(|(part, overflow)| {
            let part = part.is_finite().select(part.times_power_of_two(power), overflow);
            (part * is_negative.select(factor, 1.0)).nan_unless(is_valid & !x.is_nan())
        })
    }
}
