//! The poles in b, and arguments that are not finite.

use super::{Results, series::Series};
use crate::{formula::Real, special::gamma::is_pole};

/// The limit, or NaN if there is none. The partials are 0.
pub fn evaluate(series: &Series, x: Real) -> Results {
    let Series { a, b, is_at_pole, is_cut_short, .. } = *series;
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    // The sign of Γ, which at a pole is that on its right.
    let sign = |z: Real| z.less(0.0).select(z.floor().minus_one_to_it(), 1.0);
    let is_polynomial = is_pole(a);

    // The leading term of a polynomial is xⁿ (−1)ⁿ/(b)ₙ. Otherwise M goes as Γ(b)/Γ(a) eˣ xᵃ⁻ᵇ or Γ(b)/Γ(b − a) (−x)⁻ᵃ.
    let left = sign(b) * sign(b - a);
    let on_right = is_polynomial.select(left * a.minus_one_to_it(), sign(b) * sign(a)) * infinity;
    let decays = a.greater(0.0) | (is_pole(b - a) & !is_polynomial);
    let in_x = x.greater(0.0).select(on_right, decays.select(0.0, left * infinity));
    // As |a| grows, M becomes a Bessel function of 2√|ax|, times |ax| to the power (1 − b)/2.
    let grows = (a * x).greater(0.0) & (x.is_finite() | x.greater(0.0));
    let in_a = grows.select(sign(b) * infinity, (x.is_finite() & b.greater(0.5)).select(0.0, nan));
    let in_b = (a.is_finite() & x.is_finite()).select(1.0, nan);

    let limit = b.is_finite().select(a.is_finite().select(in_x, in_a), in_b);
    let limit = (a.equal(0.0) | x.equal(0.0)).select(1.0, limit);
    let value = (is_at_pole & !is_cut_short).select(infinity, limit);
    [(a.is_nan() | b.is_nan() | x.is_nan()).select(nan, value), 0.0.into(), 0.0.into(), 0.0.into()]
}
