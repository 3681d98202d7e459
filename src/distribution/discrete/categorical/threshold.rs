//! A weighted quantile of each row, found by folds alone. Burn's `sort` copies a GPU's tensor to the host.
//!
//! The search settles three bits of the quantile in each pass: first its sign and exponent, then its significand. So it is
//! exact after 11 passes in `f32` and 22 in `f64`, whatever the range of the row.

use crate::{
    distribution::classes::step,
    formula::{Operand, Real, precision, row},
};
use burn::tensor::DType;

const BITS: i32 = 3;

/// The greatest float t for which the `weights` of the entries below t add up to at most `allowance`, or −∞. The operands
/// have entered, in the `working` type, and have no gradients.
pub fn threshold<const D: usize>(
    [entries, weights, allowance]: [&Operand<D>; 3],
    working: DType,
) -> Operand<D> {
    let [exponent_rounds, significand_rounds] = if working == DType::F64 { [4, 18] } else { [3, 8] };
    let power = |rounds: i32| 2f64.powi(BITS * rounds);

    let mut binade = Operand::from(-0.5 * power(exponent_rounds));
    for round in (0..exponent_rounds).rev() {
        let call = step([entries, weights, allowance, &binade, &power(round).into()]);
        binade = call.reduce(|inputs| advance(inputs, start_of)).into();
    }

    // The binade's floats are anchor + width · fraction. The anchor is its end nearer 0, which is finite.
    let [anchor, width, fraction] = step([&binade]).map(|[binade]| {
        let binade = binade.clamp(-last_binade() - 1.0, last_binade());
        let fraction = binade.less(0.0).select(-1.0, 0.0);
        let anchor = start_of(binade - fraction);
        [anchor, anchor.abs().max(precision().min_positive()), fraction]
    });
    let [anchor, width, mut fraction] = [anchor, width, fraction].map(Operand::from);
    for round in 1..=significand_rounds {
        let call = step([entries, weights, allowance, &fraction, &power(-round).into(), &anchor, &width]);
        fraction = Operand::from(call.reduce(|[inputs @ .., anchor, width]: [Real; 7]| {
            advance(inputs, |fraction| anchor + width * fraction)
        }));
    }
    step([&anchor, &width, &fraction]).map(|[anchor, width, fraction]| anchor + width * fraction).into()
}

/// Moves `place` on by as many strides as the allowance covers. `candidate` is the threshold at a place.
fn advance([x, weight, allowance, place, stride]: [Real; 5], candidate: impl Fn(Real) -> Real) -> Real {
    (1..1 << BITS).fold(place, |reached, strides| {
        let next = place + stride * strides;
        row::sum(x.less(candidate(next)).select(weight, 0.0)).less_equal(allowance).select(next, reached)
    })
}

/// A binade is the floats from one power of two to the next. Binade 0 starts at 0, and −1 ends there.
fn start_of(binade: Real) -> Real {
    let (size, last) = (binade.abs(), last_binade());
    let power = (size.clamp(1.0, last) - 0.5 * last).power_of_two();
    let start = size.equal(0.0).select(0.0, size.greater(last).select(f64::INFINITY, power));
    binade.less(0.0).select(-start, start)
}

fn last_binade() -> f64 {
    precision().pick(254.0, 2046.0)
}
