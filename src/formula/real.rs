//! Arithmetic and the elementary functions of [`Real`], each with its derivative.

use super::{Number, Real, cuts::cuts_of, trace};
use crate::program::{Op, Table};
use std::ops;

impl<N: Number> From<N> for Real {
    fn from(number: N) -> Self {
        Self::plain(trace::float(number.split()[0]))
    }
}

/// `partial` takes an argument's position and the result.
fn primitive(op: Op, args: &[Real], partial: impl Fn(usize, Real) -> Real) -> Real {
    flat(op, args).with_partials(args, partial).with_cuts(cuts_of(args))
}

/// For an operation whose derivative is zero.
fn flat(op: Op, args: &[Real]) -> Real {
    Real::plain(trace::apply(op, &Vec::from_iter(args.iter().map(|arg| arg.id()))))
}

macro_rules! operator {
    ($name:ident, $method:ident, $assign_name:ident, $assign:ident, |$a:ident, $b:ident, $result:pat_param| $da:expr, $db:expr) => {
        impl<T: Into<Real>> ops::$name<T> for Real {
            type Output = Real;
            fn $method(self, other: T) -> Real {
                let ($a, $b) = (self, other.into());
                primitive(Op::$name, &[$a, $b], |arg, $result| if arg == 0 { $da.into() } else { $db.into() })
            }
        }

        impl ops::$name<Real> for f64 {
            type Output = Real;
            fn $method(self, other: Real) -> Real {
                ops::$name::$method(Real::from(self), other)
            }
        }

        impl<T: Into<Real>> ops::$assign_name<T> for Real {
            fn $assign(&mut self, other: T) {
                *self = ops::$name::$method(*self, other);
            }
        }
    };
}
operator!(Add, add, AddAssign, add_assign, |a, b, _| 1.0, 1.0);
operator!(Sub, sub, SubAssign, sub_assign, |a, b, _| 1.0, -1.0);
operator!(Mul, mul, MulAssign, mul_assign, |a, b, _| b, a);
operator!(Div, div, DivAssign, div_assign, |a, b, quotient| b.recip(), -(quotient / b));

impl ops::Neg for Real {
    type Output = Real;
    fn neg(self) -> Real {
        primitive(Op::Neg, &[self], |_, _| Real::from(-1.0))
    }
}

impl Real {
    /// |x|. Its derivative at 0 is 0.
    pub fn abs(self) -> Self {
        primitive(Op::Abs, &[self], |_, _| self.less(0.0).select(-1.0, self.greater(0.0).select(1.0, 0.0)))
    }

    /// 1/x.
    pub fn recip(self) -> Self {
        1.0 / self
    }

    /// √x, for x ≥ 0.
    pub fn sqrt(self) -> Self {
        primitive(Op::Sqrt, &[self], |_, root| 0.5 / root)
    }

    /// xⁿ, by repeated squaring.
    pub fn powi(self, n: i32) -> Self {
        // Inverting last would overflow the derivative, which holds the power's square.
        let base = if n < 0 { self.recip() } else { self };
        let (mut power, mut square, mut rest) = (Self::from(1.0), base, n.unsigned_abs());
        while rest > 0 {
            if rest & 1 == 1 {
                power *= square;
            }
            (square, rest) = (square * square, rest >> 1);
        }
        power
    }

    /// The greatest whole number that is at most x. Its derivative is 0.
    pub fn floor(self) -> Self {
        flat(Op::Floor, &[self])
    }

    /// The nearest whole number, with ties going to the even one. Its derivative is 0.
    pub fn round(self) -> Self {
        flat(Op::Round, &[self])
    }

    /// The natural logarithm, for x ≥ 0. Beside 1, prefer [`ln_1p`](Self::ln_1p).
    pub fn ln(self) -> Self {
        primitive(Op::Ln, &[self], |_, _| self.recip())
    }

    /// ln(1 + x), for x ≥ −1, accurate for small x.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::formula::map;
    /// // To first order, each of these is x. But 1 + x rounds to 1.
    /// let x = Tensor::<1>::from_floats([1e-10], &Device::flex());
    /// let careful = map(|[x]| [x.ln_1p(), x.exp_m1()], [(&x).into()]);
    /// let naive = map(|[x]| [(1.0 + x).ln(), x.exp() - 1.0], [x.into()]);
    /// assert_eq!(careful.map(|y| y.into_scalar::<f32>()), [1e-10; 2]);
    /// assert_eq!(naive.map(|y| y.into_scalar::<f32>()), [0.0; 2]);
    /// ```
    #[doc(alias = "log1p")]
    pub fn ln_1p(self) -> Self {
        primitive(Op::Ln1p, &[self], |_, _| (1.0 + self).recip())
    }

    /// eˣ. To undo [`ln_1p`](Self::ln_1p), prefer [`exp_m1`](Self::exp_m1).
    pub fn exp(self) -> Self {
        primitive(Op::Exp, &[self], |_, power| power)
    }

    /// eˣ − 1, accurate for small x: the inverse of [`ln_1p`](Self::ln_1p).
    #[doc(alias = "expm1")]
    pub fn exp_m1(self) -> Self {
        primitive(Op::ExpM1, &[self], |_, _| self.exp())
    }

    /// The greater of the two, or NaN if either is. A tie shares the derivative equally.
    pub fn max(self, other: impl Into<Real>) -> Self {
        let other = other.into();
        self.unless(self.less(other), other)
    }

    /// The lesser of the two, or NaN if either is. A tie shares the derivative equally.
    pub fn min(self, other: impl Into<Real>) -> Self {
        let other = other.into();
        self.unless(self.greater(other), other)
    }

    fn unless(self, beaten: super::Condition, other: Real) -> Self {
        let takes_other = beaten | other.is_nan();
        takes_other.select(other.detach(), self.detach()).with_partials(&[self, other], |arg, _| {
            let own = [0.0, 1.0][arg];
            takes_other.select(own, self.equal(other).select(0.5, 1.0 - own))
        })
    }

    /// c₀ + c₁x + c₂x² + …, in one step. Its derivative is the polynomial's own, which is poor if
    /// the polynomial is a fit: then [`detach`](Self::detach) it and state the true one.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let x = self.id();
        Self::plain(trace::with(|trace| trace.builder.polynomial(x, coefficients))).with_partial(self, |x| {
            x.polynomial(&Vec::from_iter(coefficients.iter().zip(0..).skip(1).map(|(c, k)| c * f64::from(k))))
        })
    }

    /// x·`factor` − `subtrahend`, from the exact product, so that it keeps its digits however much
    /// cancels. With the rounded product as `subtrahend`, it gives that product's error.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// // (2¹² + 1)² = 2²⁴ + 2¹³ + 1, and an `f32` has no room for the last 1.
    /// let x = Tensor::<1>::from_floats([4097.0], &Device::flex());
    /// let error = burn_prob::formula::map(|[x]| x.mul_sub_exact(x, (x * x).rounded()), [x.into()]);
    /// assert_eq!(error.into_scalar::<f32>(), 1.0);
    /// ```
    pub fn mul_sub_exact(self, factor: impl Into<Real>, subtrahend: impl Into<Real>) -> Self {
        let factor = factor.into();
        primitive(Op::ExactMulSub, &[self, factor, subtrahend.into()], |arg, _| {
            [factor, self, (-1.0).into()][arg]
        })
    }

    /// The same value, rounded here: no compiler may fuse or fold it into the steps that read it.
    /// See [`mul_sub_exact`](Self::mul_sub_exact).
    pub fn rounded(self) -> Self {
        primitive(Op::Barrier, &[self], |_, _| 1.0.into())
    }

    /// Its value, if that is already known while the formula is recorded.
    pub(crate) fn known(self) -> Option<f64> {
        trace::constant(self.id())
    }

    /// Exactly 2ⁿ, for a whole n in the range of normal numbers. It has no derivative.
    pub(crate) fn power_of_two(self) -> Self {
        flat(Op::PowerOfTwo, &[self])
    }

    /// The product, but zero if either factor is, even against ∞ or NaN. It is the chain rule's product.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let p = Tensor::<1>::from_floats([0.0, 1.0], &Device::flex());
    /// let terms = burn_prob::formula::map(|[p]| p.mul_or_zero(p.ln()).abs(), [p.into()]);
    /// assert_eq!(terms.into_data(), [0.0f32, 0.0].into());
    /// ```
    pub fn mul_or_zero(self, other: Real) -> Self {
        primitive(Op::Chain, &[self, other], |arg, _| [other, self][arg])
    }

    /// A generated polynomial. It is a fit, so the caller must state the derivative.
    pub(crate) fn fitted(self, table: &Table) -> Self {
        assert_eq!(self.parts().len(), 1, "a fitted polynomial must not be differentiated");
        self.polynomial(table.of(trace::precision()))
    }

    /// A generated rational function, on the same terms.
    pub(crate) fn rational(self, [numerator, denominator]: &[Table; 2]) -> Self {
        self.fitted(numerator) / self.fitted(denominator)
    }
}
