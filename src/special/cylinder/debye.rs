//! Debye's expansions of Jᵥ(x) (DLMF 10.19(ii)), on both sides of the turning point x = v, for x ≥ 2.
//!
//! With s² = v² − x² and q = v²/s², they are those of Iᵥ at an imaginary argument:
//!
//! ln Jᵥ(x) = s − v ln((v + s)/x) − ln √(2πs) + Σ Eₖ(q)/sᵏ, and x Jᵥ′/Jᵥ = s + (1 − q) Σ Gₖ(q)/sᵏ.
//!
//! Past the turning point s is imaginary, and they give (Jᵥ + iYᵥ)/2. By the Wronskian, the even Eₖ are not needed: it is
//! enough to put the odd part of the second series for s under the root.

use super::kind::Kind;
use crate::{
    formula::{Real, branch, precision, repeat},
    special::{Wide, coefficients as table, series::surface, wave::Wave},
};
use std::f64::consts::TAU;

/// An angle is halved this often. What then is summed in plain floats is 10⁻⁷ of it.
const HALVINGS: u32 = 5;

/// The least |v − x| at which the expansions hold.
pub fn margin(x: Real) -> Real {
    (x.ln() * (1.0 / 3.0)).exp().fitted(&table::J_MARGIN)
}

/// For t from 0 to 1, to about 10⁻⁶ ε.
fn arctangent(t: Wide) -> Wide {
    let [high, low] = repeat(HALVINGS, [t.high, t.low()], |[high, low]| {
        let t = Wide::new(high, low);
        let half = t.divided_by((t * t + 1.0).sqrt() + 1.0).normalized();
        ([half.high, half.low()], high.equal(high))
    });
    let t = Wide::new(high, low);
    let cube = t * t * t;
    let rest = (high * high).polynomial(&[5.0, -7.0, 9.0, -11.0, 13.0].map(f64::recip));
    (t - cube.over(3.0.into()) + cube.high * (high * high) * rest).scaled(f64::from(1 << HALVINGS))
}

/// The phase of Jᵥ + iYᵥ less x, given t = v/x, √(1 − t²) and what the series adds.
///
/// It is v (2 atan τ − τ) − (v + 1/2) π/2, for τ = tan(asin(t)/2). That is of the size of v, and must be right to ε.
fn shift(v: Real, t: Wide, root: Wide, correction: Real) -> Wave {
    let tangent = t.divided_by(root + 1.0);
    let angle = (arctangent(tangent).scaled(2.0) - tangent).normalized() * v + correction;
    let half_turns = 0.5 * v + 0.25;
    let turns = (angle.high / TAU - 0.5 * half_turns).round();
    let [sin, cos] = (angle - Wide::pi() * (half_turns + 2.0 * turns)).scaled(2.0).half_sin_cos();
    Wave { sin, cos }
}

/// Jᵥ(x) and Jᵥ′(x), outside the [`margin`]. For the spherical kind, both are times √(π/(2x)).
pub fn by_expansion(kind: Kind, v: Real, x: Wide, wave: Wave) -> [Real; 2] {
    let t = Wide::from(v).divided_by(x);
    let excess = (t * t - 1.0).normalized();
    // |s|/x, and |s|.
    let root = excess.scaled(excess.high.side_of_zero()).sqrt().normalized();
    let size = root * x;

    // 1 − q is −1/excess.
    let (q, inverse) = (t.high * t.high / excess.high, size.high.recip());
    let inverse_square = excess.high.side_of_zero() * inverse * inverse;
    // Every other term, from that in 1/s or that in 1/s².
    let series = |polynomials: [&[&[f64]]; 2], first: usize| {
        let terms = &precision().pick(polynomials[0], polynomials[1])[first - 1..];
        let count = table::J_POWERS.of(precision())[0] as usize + 1 - first;
        surface(&Vec::from_iter(terms[..count].iter().copied().step_by(2)), inverse_square, q)
    };
    let correction = series(table::DEBYE, 1) * inverse;
    // The odd and even parts of Jᵥ′/Jᵥ, the first without its factor i.
    let odd = root.high - root.high * (series(table::DEBYE_SLOPE, 1) * inverse_square / excess.high);
    let even = (0.5 - series(table::DEBYE_SLOPE, 2) * inverse_square) / excess.high / x.high;

    let oscillating = || {
        let Wave { sin, cos } = wave.turned(shift(v, t, root, -correction));
        [2.0 * cos, 2.0 * (even * cos - odd * sin)]
    };
    let falling = || {
        let value = (size - (t + root).normalized().fine_ln() * v + correction).exp();
        [value, value * (odd + even)]
    };
    branch(v.less(x.high), oscillating, falling).map(|part| match kind {
        Kind::Cylindrical => part / ((TAU * odd).sqrt() * x.high.sqrt()),
        Kind::Spherical => 0.5 * part / odd.sqrt() / x.high,
    })
}
