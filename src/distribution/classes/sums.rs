//! Sums along a row that keep more digits than a float holds.
//!
//! Each term is cut into a *coarse* part on a fixed grid, and a *fine* remainder. The coarse parts add up
//! exactly in any order, and the fine ones are too small for their rounding to matter (Rump, Ogita and
//! Oishi, 2008).

use crate::{
    formula::{Condition, Domain, Real, detached, epsilon, precision, row, storage},
    special::{LN_SQRT_TAU, Wide},
};

/// x on the grid of the floats beside `size`, and the remainder.
pub fn cut(x: Real, size: Real) -> [Real; 2] {
    let coarse = detached(|| (x + size).rounded() - size);
    [coarse, x.detach() - coarse]
}

/// The parts of a term of a log density, with no derivatives. A term of −∞ goes in the fine part, where
/// one of +∞ cannot cancel it.
pub fn parts(term: Wide) -> [Real; 2] {
    let term = term.detach().normalized();
    let (size, impossible) = (term.high.abs(), term.high.equal(f64::NEG_INFINITY));
    let coarse = size.less(1e6).select((term.high * 1024.0).round() / 1024.0, term.high);
    let fine =
        size.less(1e6).select((term.high - coarse) + term.low().is_finite().select(term.low(), 0.0), 0.0);
    [impossible.select(0.0, coarse), impossible.select(f64::NEG_INFINITY, fine)]
}

/// The sum of the terms whose [`parts`] add up to these, and of one more.
pub fn plus_term([coarse, fine]: [Real; 2], last: Wide) -> Real {
    let [last_coarse, last_fine] = parts(last);
    fine.equal(f64::NEG_INFINITY).select(fine, (coarse + last_coarse) + (fine + last_fine))
}

/// ln Γ(x + 1) − x ln x + x, for x ≥ 0, with an absolute error near ε however large it is.
pub fn ln_factorial_rest(x: Real) -> Wide {
    let x = x.detach();
    let large = Wide::from(x.max(1.0)).ln().scaled(0.5) + (x.stirling(0) + LN_SQRT_TAU);
    Wide::select(x.less(1.0), x.equal(0.0).select(0.0, x.lgamma_reduced()), large)
}

/// The spacing at 1 of the floats in which values are stored. A call that was widened for integers has them exactly.
pub fn value_epsilon() -> Real {
    precision().pick(storage().epsilon(), epsilon()).into()
}

/// Whether the row holds counts with the right sum. That must be exact, unless the counts may have been rounded.
pub fn adds_up(x: Real, total: Real) -> Condition {
    let (sum, epsilon) =
        (row::sum(Domain::Count.holds(x).select(x.detach(), f64::NEG_INFINITY)), value_epsilon());
    (sum - total).abs().less_equal((total * epsilon).less(2.0).select(0.0, slack(epsilon) * total))
}

/// The coarse and fine sums of entries that should lie in [0, 1]. One that is negative, or far too
/// large, counts as ∞. The coarse sum has the gradient.
pub fn sum_of_shares(x: Real) -> [Real; 2] {
    let ([coarse, fine], outside) = (cut(x, 2.0.into()), x.less(0.0) | x.greater(2.0));
    [outside.select(f64::INFINITY, x.with_value(coarse)), outside.select(0.0, fine)].map(row::sum)
}

/// How far a row of such entries adds up to more than 1, with no derivatives.
pub fn surplus(x: Real) -> Real {
    let [coarse, fine] = sum_of_shares(x.detach());
    (coarse - 1.0) + fine
}

/// How far from 1 the sum of a point of the simplex may be: k ε. In half precision that would soon
/// admit anything, so only a few of the roundings are of the stored type.
pub fn slack(epsilon: Real) -> Real {
    (row::length() * epsilon).min(8.0 * epsilon + row::length() * f32::EPSILON)
}
