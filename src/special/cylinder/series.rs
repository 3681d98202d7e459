//! The power series of Jₙ and jₙ (DLMF 10.2.2), for x from 0 to 2, where their terms hardly cancel.

use super::kind::Kind;
use crate::formula::{Real, precision, repeat};

/// Σ (−x²/4)ᵏ/(k! (v + 1)ₖ) over k ≥ 0.
fn sum(v: Real, x: Real) -> Real {
    let terms = (1..=precision().pick(7, 12)).rev().map(f64::from);
    terms.fold(1.0.into(), |sum, k| 1.0 - x * x / (4.0 * k * (v + k)) * sum)
}

/// The function and its derivative.
pub fn by_series(kind: Kind, n: Real, x: Real) -> [Real; 2] {
    // The first term over x, which is in range wherever the derivative is. It is below 1/n!, so it soon underflows.
    let [lead, _] = repeat(precision().pick(40, 180), [1.0, 1.0].map(Real::from), |[lead, k]| {
        let lead = lead * (k.less(n).select(x, 1.0) / (2.0 * kind.order(k)));
        ([lead, k + 1.0], k.less(n) & lead.greater(0.0))
    });
    let (v, first) = (kind.order(n), n.equal(0.0).select(1.0, lead * x));
    [first * sum(v, x), n * lead * sum(v, x) - first * (x / (2.0 * v + 2.0)) * sum(v + 1.0, x)]
}
