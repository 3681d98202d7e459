//! The log density of a distribution that reads only floats, at a draw that no float holds.
//!
//! So near an end of its support, or so far out, a density goes as a power of the distance. Its logarithm is then
//! linear in that of the distribution that was drawn from, and two floats give the line.

use crate::{
    formula::{self, Call, Operand, Real, epsilon, storage},
    random::Unrounded,
};
use burn::Tensor;

/// The log densities under the distribution that was drawn from and under the other, as `scores` gives them for
/// floats. `exact` is the first at the draw itself.
pub fn extrapolated<const E: usize>(
    draws: &Operand<E>,
    exact: Tensor<E>,
    scores: impl Fn(Operand<E>) -> [Tensor<E>; 2],
) -> [Tensor<E>; 2] {
    let call = Call::new("Draw").input("value", draws.rounded()).draw("", &draws.detach());
    let inwards = call.map(|[stored, draw]| inwards(stored, Unrounded::parts_of(draw)));
    let ([own, other], [own_next, other_next]) = (scores(draws.rounded()), scores(inwards.into()));
    let formula = |[exact, own, other, own_next, other_next]: [Real; 5]| {
        let line = other + (exact - own) * ((other_next - other) / (own_next - own));
        let applies = !own_next.equal(own) & line.is_finite();
        [applies.select(exact, own), applies.select(line, other)]
    };
    formula::map(formula, [exact, own, other, own_next, other_next].map(Operand::from))
}

/// A float further inside than `stored`, if that stands for the draw poorly, and else `stored` itself.
fn inwards(stored: Real, x: Unrounded) -> Real {
    let gap = stored - x.anchor.high;
    let is_poor = x.ln.is_extreme_ln() | (gap.abs().ln() - x.ln).abs().greater(0.01);
    // Half precision has too few digits to give a slope.
    let applies = is_poor & !x.gap.equal(0.0) & (storage().epsilon() == epsilon()).into();
    applies.select(x.anchor.high + gap * x.ln.greater(0.0).select(1.0 / 16.0, 16.0), stored)
}
