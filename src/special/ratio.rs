//! ln(y/k) and y − k − k ln(y/k), which every density of the gamma and Poisson kind is made of,
//! computed so that neither cancels when y is near k.

use super::coefficients::ATANH;
use crate::formula::{Condition, Real, detached, precision, when};

#[derive(Clone, Copy)]
enum Origin {
    Exact,
    Product(Real, Real),
    Logarithm(Real),
}

/// A number in [0, ∞] of which more is known than a float holds: the error of its rounding, and
/// its logarithm even where it underflows or overflows.
#[derive(Clone, Copy)]
pub struct Extended {
    pub value: Real,
    error: Option<Real>,
    origin: Origin,
}

fn is_normal(x: Real) -> Condition {
    x.greater_equal(precision().min_positive()) & x.less(f64::INFINITY)
}

impl Extended {
    pub fn exact(value: Real) -> Self {
        Self { value, error: None, origin: Origin::Exact }
    }

    pub fn product(a: Real, b: Real) -> Self {
        let (value, error) = a.exact_product(b);
        Self {
            value,
            error: Some(value.less(f64::INFINITY).select(error, 0.0)),
            origin: Origin::Product(a, b),
        }
    }

    /// a·b/c.
    pub fn scaled_ratio(a: Real, b: Real, c: Real) -> Self {
        let (quotient, rest) = Self::quotient(b, c);
        let Self { value, error, .. } = Self::product(a, quotient);
        let ln = detached(|| a.ln() + b.ln() - c.ln());
        let [value, error] = [value, error.unwrap_or(0.0.into()) + a * rest];
        let [value, error] =
            when(!(is_normal(quotient) & is_normal(value)), || [ln.exp(), 0.0.into()], [value, error]);
        Self { value, error: Some(error), origin: Origin::Logarithm(ln) }
    }

    /// a/b as the rounded quotient and the rest.
    pub fn quotient(a: Real, b: Real) -> (Real, Real) {
        let rest = detached(|| {
            let (product, error) = (a / b).exact_product(b);
            ((a - product) - error) / b
        });
        (a / b, rest)
    }

    /// `value` is the rounded exp(`ln`).
    pub fn with_ln(value: Real, ln: Real) -> Self {
        Self { value, error: None, origin: Origin::Logarithm(ln) }
    }

    /// y − k, which is accurate however near they are.
    pub fn minus(self, k: Real) -> Real {
        self.error.map_or(self.value - k, |error| (self.value - k) + error)
    }

    pub fn ln(self) -> Real {
        match self.origin {
            Origin::Exact => self.value.ln(),
            Origin::Product(a, b) => when(!is_normal(self.value), || a.ln() + b.ln(), self.value.ln()),
            Origin::Logarithm(ln) => ln,
        }
    }
}

/// How y stands to k, for k ≥ 0.
#[derive(Clone, Copy)]
pub struct Ratio {
    /// ln(y/k).
    pub ln: Real,
    /// y − k − k ln(y/k), which is never negative.
    pub deviance: Real,
}

impl Ratio {
    pub fn of(y: Real, k: Real) -> Self {
        Self::new(Extended::exact(y), k, y - k)
    }

    /// `excess` is y − k. Near 1, ln(y/k) = 2 atanh t with t = (y − k)/(y + k), and the first term
    /// of that series is the one that would cancel (Loader, 2000).
    pub fn new(y: Extended, k: Real, excess: Real) -> Self {
        let t = detached(|| 0.5 * excess / (k + 0.5 * excess));
        let (near, rest) = (t.abs().less_equal(0.5), t * (t * t) * (t * t).fitted(&ATANH));
        let far = detached(|| {
            let quotient = y.value / k;
            let usable = match y.origin {
                Origin::Exact => is_normal(quotient),
                _ => is_normal(quotient) & y.value.greater_equal(precision().min_positive()),
            };
            when(!usable, || y.ln() - k.ln(), quotient.ln())
        });
        let ln = near
            .select(2.0 * t + rest, far)
            .with_partials(&[y.value, k], |i, _| [1.0, -1.0][i] / [y.value, k][i]);
        let deviance = detached(|| {
            // It is NaN only as 0·∞ or ∞ − ∞, where the limit is y − k.
            let far = excess - k * far;
            let far = far.equal(far).select(far, excess);
            near.select(excess * t - k * rest, far)
        });
        Self {
            ln,
            deviance: deviance
                .with_partials(&[y.value, k], |i, _| if i == 0 { excess / y.value } else { -ln }),
        }
    }
}
