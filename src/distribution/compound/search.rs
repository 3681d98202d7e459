//! Quantiles that no inverse gives: by bisection over the floats, and by Newton's method in a tail.

use crate::formula::{self, Operand, Real, epsilon, precision, storage};
use burn::{prelude::*, tensor::DType};

/// A float that about halves the number of floats between `low` and `high`.
fn midpoint(low: Real, high: Real) -> Real {
    let limits = storage();
    let [near, far] = [low.abs().min(high.abs()), low.abs().max(high.abs())];
    let (floor, far) = (limits.least_normal.max(precision().min_positive()), far.min(limits.greatest));
    let size = far
        .greater(2.0 * near.max(floor))
        .select(near.max(floor).sqrt() * far.sqrt(), near + 0.5 * (far - near));
    (low.less(0.0) & high.greater(0.0)).select(0.0, high.greater(0.0).select(size, -size))
}

/// The least float from `low` on where the rising `excess` is at least 0, or else `high`.
pub fn least<const E: usize>(
    [low, high]: [Tensor<E>; 2],
    excess: &dyn Fn(Operand<E>) -> Tensor<E>,
) -> Tensor<E> {
    let rounds = if low.dtype() == DType::F64 { 69 } else { 37 };
    // The first probe is the lower end, which may be the answer.
    let mut state = [low.clone(), high, low];
    for _ in 0..rounds {
        let [low, high, x] = state.map(Operand::from);
        let narrow = |[low, high, x, excess]: [Real; 4]| {
            let reaches = excess.greater_equal(0.0);
            let (low, high) = (reaches.select(low, x), reaches.select(x, high));
            [low, high, low.equal(high).select(high, midpoint(low, high))]
        };
        state = formula::map(narrow, [low, high, x.clone(), excess(x).into()]);
    }
    let [_, high, _] = state;
    high
}

/// The nearest float of 14 bits, or of 32 in `f64`, by Veltkamp's splitting (Dekker, 1971).
fn shortened(x: Real) -> Real {
    let wide = (x * precision().pick(1025.0, 2_097_153.0)).rounded();
    wide - (wide - x).rounded()
}

/// A computed probability, with its rounding undone if it is a short binary fraction. Those are what a float
/// can tie with.
pub fn tied(probability: Real) -> Real {
    let short = shortened(probability);
    (short - probability).abs().less_equal(8.0 * epsilon() * short).select(short, probability)
}

/// What one component adds to a mixture's distribution function, which is U + B − A, or 1 − L + B − A. If it is past
/// its median, it adds its weight to U and its upper tail to A, and else its weight to L and its lower tail to B.
/// So no small tail is lost beside a weight. The order is U, L, B, A.
pub fn shares(weight: Real, cdf: Real, sf: Real) -> [Real; 4] {
    let is_past = cdf.greater(0.5);
    let [upper, lower] = [is_past.select(weight, 0.0), is_past.select(0.0, weight)];
    [upper, lower, lower.mul_or_zero(cdf), upper.mul_or_zero(sf)]
}

/// 1 − p, with no gradient. A plain number is not rounded first.
pub fn complement<const E: usize>(p: &Operand<E>) -> Operand<E> {
    match p.number() {
        Some(number) => (1.0 - number).into(),
        None => formula::map(|[p]| 1.0 - p, [p.detach()]).into(),
    }
}

/// 1 if the distribution function with these sums of [`shares`] reaches `p`, and else −1. None reaches 1.
/// `rest` is the [`complement`] of `p`.
pub fn reaches(shares: [Real; 4], p: Real, rest: Real) -> Real {
    let [upper, lower, below, above] = shares.map(|share| tied(share / (shares[0] + shares[1])));
    let gap = p.greater(0.5).select(rest - lower, upper - p);
    // Thirds, say, may add up to a tie although none of them is short.
    let slack = shortened(p).equal(p).select(4.0 * epsilon() * (gap.abs() + below + above), 0.0);
    ((gap + (below - above)).greater_equal(-slack) & rest.greater(0.0)).select(1.0, -1.0)
}

/// Newton's step that moves ln(−ln tail) by `gap`, in the logarithm of a distance along which the tail rises. In that,
/// ln(−ln tail) is linear for a light tail and concave for a power law, so no step overshoots far.
pub fn newton_step(gap: Real, ln_tail: Real, ln_density: Real, ln_distance: Real) -> Real {
    gap * ln_tail / (ln_density + ln_distance - ln_tail).exp()
}
