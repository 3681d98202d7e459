//! The three expansions of the lower side, Iₓ(a, b).
//!
//! All of them are plain arithmetic, so their derivatives in the shapes follow from `partials`.

use super::args::{BetaArgs, Oriented, effective_shape};
use crate::{
    formula::{Real, branch, precision, repeat},
    special::{coefficients::BETA_TEMME, temme},
};

/// The series' sum where the point takes it. Elsewhere, the rate xᵃ yᵇ/(B(a, b) Iₓ(a, b)).
pub fn expansion(Oriented { point, takes_series, .. }: Oriented) -> Real {
    let size = effective_shape(point.a, point.b);
    let is_central = size.greater_equal(precision().pick(8.0, 24.0)) & point.shortfall.high.less(0.4 * size);
    let rate = || branch(is_central, || uniform_expansion(point, size), || fraction(point));
    branch(takes_series, || series(point), rate)
}

/// The s in Iₓ(a, b) = xᵃ (1 + as)/(a B(a, b)): Σ (1 − b)ₖ xᵏ/(k! (a + k)), over k ≥ 1 (DLMF 8.17.7).
fn series(BetaArgs { a, b, x, .. }: BetaArgs) -> Real {
    let [sum, ..] = repeat(64, [0.0, 1.0, 1.0].map(Real::from), |[sum, power, k]| {
        let power = power * ((k - b) * x.high / k);
        let term = power / (a + k);
        ([sum + term, power, k + 1.0], term.still_changes(sum))
    });
    sum
}

/// The even part of DLMF 8.17.22, in the form of DiDonato and Morris (1992), whose denominators do not
/// cancel left of the mean. It is summed forwards by Steed's method, apart from its first term.
fn fraction(BetaArgs { a, b, x, y, shortfall, .. }: BetaArgs) -> Real {
    let (x, start, stride) = (x.high, shortfall.high + 1.0, y.high + 1.0);
    let [sum, ..] = repeat(192, [0.0, 1.0, 0.0, 1.0].map(Real::from), |[sum, carried, d, n]| {
        // Quotients of like sizes, since the slope of 1/a would underflow for a huge a.
        let (early, shared) = (a + (2.0 * n - 1.0), n * ((b - n) * x));
        let numerator = (a + (n - 1.0)) / early * ((a + b + (n - 1.0)) * x / early) * shared;
        let denominator = n + shared / early + (a + n) / (a + (2.0 * n + 1.0)) * (start + n * stride);
        let d = (denominator + numerator * d).recip();
        let change = numerator * d * carried;
        ([sum + change, -d * change, d, n + 1.0], change.still_changes(sum))
    });
    start * (a / (a + 1.0)) + sum
}

/// For large shapes and x near the mean p = 1 − q. With u = (x − p)/(pq), the variable of Temme's
/// expansion is given by pq η²/2 = −p ln(1 + qu) − q ln(1 − pu), and its f is η/u.
fn uniform_expansion(BetaArgs { a, b, shortfall, .. }: BetaArgs, size: Real) -> Real {
    let (p, q, u) = (a / (a + b), b / (a + b), -shortfall.high / size);
    // 2 (v − ln(1 + v))/v², by Taylor's series of atanh: unlike a fit, that may be differentiated.
    let atanh = Vec::from_iter((0..precision().pick(6, 14)).map(|k| 2.0 / f64::from(2 * k + 3)));
    let curvature = |v: Real| {
        let r = (2.0 + v).recip();
        2.0 * r * (1.0 - v * r * r * (v * r).powi(2).polynomial(&atanh))
    };
    let eta = u * (q * curvature(q * u) + p * curvature(-p * u)).sqrt();
    let f = BETA_TEMME.iter().take(precision().pick(11, 21)).enumerate();
    let f = f.map(|(m, row)| (p * q).polynomial(row) * if m % 2 == 1 { q - p } else { 1.0.into() });
    size / temme::sum(&Vec::from_iter(f), eta, size, (-1.0).into())
}
