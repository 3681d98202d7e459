//! Where a is small, F is nearly 1, and its derivatives in b, c and z are of the order of a. Two terms that add up to 1
//! would lose them.
//!
//! So there the route finds f = F(a + 1, b + 1; c + 1), and F′ = abf/c. The V of that route solves the adjoint of F's
//! equation, and is nearly 1 too. By Lagrange's identity FV − zwF′V′/(ab) is constant: it is F at the end where V = 1.

use super::{
    dual::{Dual, Scaled},
    equation::{Equation, Solution, Term},
    gammas::Gammas,
    route::LOW_EXCESS,
    split::Split,
    state::State,
};
use crate::{
    formula::precision,
    special::{
        Wide,
        gamma::{digamma_difference, digamma_step},
    },
};

/// Above this, the terms lose no more than pairs of floats can spare.
pub const SMALL: f64 = 1.0 / 128.0;

/// Gauss's sum F(1) = Γ(c)Γ(c − a − b)/(Γ(c − a)Γ(c − b)) (DLMF 15.4.20), which is `gammas` over `divisor`.
pub fn at_one(equation: Equation, gammas: Gammas, divisor: Dual) -> Gammas {
    let Equation { a, b, c } = equation;
    let divisor = Scaled::new(divisor, 0.0.into());
    let factor = Scaled::new(gammas.factor.mantissa / divisor.mantissa, gammas.factor.power - divisor.power);
    // In the directions that leave a alone, a small slope is better found from differences of ψ.
    let (excess, euler) = (equation.excess().high(), equation.euler());
    let in_b = digamma_step(excess, euler.b.high(), a.high());
    let in_c = digamma_difference(euler.a.value, c.value, a.value);
    // Here the two poles at 0 cancel by more than the slope can show.
    let is_level = a.high().abs().less(c.high().abs() * 1e-6) & c.high().abs().less(SMALL);
    let (mut mantissa, mut exponent) = (factor.mantissa, gammas.exponent);
    for i in 0..3 {
        let slopes = [a, b, c, mantissa, exponent].map(|x| x.slopes[i].map(Wide::value));
        let [Some(a_moves), Some(b_moves), Some(c_moves), Some(own), Some(of_exponent)] = slopes else {
            continue;
        };
        let is_small =
            (own / mantissa.high() + of_exponent).abs().less(SMALL * (b_moves.abs() + c_moves.abs()));
        let is_better = (is_small | is_level)
            & a_moves.equal(0.0)
            & a.high().abs().less(SMALL)
            & excess.greater(LOW_EXCESS);
        let slope = (b_moves - c_moves) * in_b + c_moves.mul_or_zero(in_c);
        mantissa.slopes[i] = mantissa.slopes[i].unless(is_better, Some(0.0.into()));
        exponent.slopes[i] = exponent.slopes[i].unless(is_better, Some(slope.into()));
    }
    Gammas { factor: Scaled { mantissa, ..factor }, exponent }
}

/// Three terms that add up to F, from the two of f, V at z, and F(1).
pub fn integrate(
    equation: Equation,
    split: &Split,
    terms: [Term; 2],
    adjoint: Solution,
    at_one: Gammas,
) -> [Term; 3] {
    let Split { point, is_mirrored, .. } = *split;
    let (zero, c) = (equation.c.constant(0.0), Scaled::new(equation.c, 0.0.into()));
    let [over_adjoint, over_c] = [adjoint.value, c.mantissa].map(|x| (x.constant(1.0) / x).normalized());
    // With a and c both tiny, so are the mantissas, and their products with a would underflow.
    let headroom = precision().pick(64, 500);
    let [roomy_over_adjoint, over_c] = [over_adjoint, over_c].map(|x| x.scaled(2f64.powi(headroom).into()));
    let [adjoint_power, c_power] = [adjoint.power, c.power].map(|power| power + f64::from(headroom));
    let by_side = |at_zero: Wide, at_one: Wide| at_one.unless(is_mirrored, at_zero);
    let to_value = (adjoint.slope * over_adjoint).times(by_side(point.w, -point.w)).normalized() * over_c;
    let to_slope = equation.a.value * (equation.b.value * over_c.value) * by_side(point.z, point.w);
    let [first, second] = terms.map(|Term { solution: Solution { value, power, .. }, exponent }| {
        let solution = Solution {
            value: value * to_value.normalized(),
            slope: value.times(to_slope),
            power: power - c_power,
        };
        Term { solution, exponent }
    });
    let one = Gammas { factor: Scaled { mantissa: zero.constant(1.0), power: 0.0.into() }, exponent: zero };
    let Gammas { factor, exponent } = at_one.unless(is_mirrored, one);
    let solution = Solution {
        value: factor.mantissa * roomy_over_adjoint,
        slope: zero,
        power: factor.power - adjoint_power,
    };
    [first, second, Term { solution, exponent }]
}
