//! Atoms: single values that have a mass. `log_prob` is that mass at an atom, and a density elsewhere.

use crate::{
    distribution::{Distribution, Support},
    formula::{self, Array, Condition, Formula, OldCall, Operand, PartsOf, Real, epsilon, storage},
    random::Unrounded,
    transform::{beside, rounding::float_above},
};
use burn::prelude::*;

/// For each entry of a value, the atom that is nearest to it. Both tensors have the value's dtype.
pub struct Atom<const E: usize> {
    /// As a draw would give it, with the gradient of its position. Where there is none, it is not finite.
    pub(crate) point: Tensor<E>,
    /// 1 where the value counts as that atom, and 0 elsewhere.
    pub(crate) hit: Tensor<E>,
}

impl<const E: usize> Atom<E> {
    /// For a discrete family. If its support does not say where the points are, any value may be one.
    pub(crate) fn within(support: &Support<E>, value: &Tensor<E>) -> Self {
        let x = Operand::from(value).detach();
        let grid = support.grid().map(|grid| grid.map(|operand| beside(&operand, value)));
        let [origin, step, low, high] = grid.unwrap_or_else(|| [x.clone(), 0.into(), 0.into(), 0.into()]);
        let nearest = |[x, origin, step, low, high]: [Real; 5]| {
            let index = ((x - origin) / step).round().max(low).min(high).detach();
            let point = origin + step.equal(0.0).select(0.0, step * index);
            [point.nan_unless(!x.is_nan()), is_stored_as(x, point).select(1.0, 0.0)]
        };
        let [point, hit] = formula::map(nearest, [x, origin, step, low, high]);
        Self::new(point, hit)
    }

    pub(crate) fn new(point: Tensor<E>, hit: Tensor<E>) -> Self {
        Self { point, hit: detached(&hit) }
    }

    /// A draw that knows it is not its float is not the atom there.
    pub(crate) fn of_draw(self, draw: &Operand<E>) -> Self {
        if !draw.is_unrounded() {
            return self;
        }
        let (stored, hit) = (beside(&draw.rounded().detach(), &self.hit), Operand::<E>::from(&self.hit));
        let mut call = OldCall::new(&"Draw", &[stored.named(""), hit.named("")]);
        call.push_unrounded(&draw.detach());
        let hit = Formula::new((), |(), inputs| {
            Unrounded::from_reals(&inputs[2..]).is(inputs[0]).select(inputs[1], 0.0)
        });
        Self::new(self.point, call.map_one(hit))
    }

    /// [`or`](Self::or), for a draw.
    pub(crate) fn or_draw(&self, otherwise: Operand<E>) -> Operand<E> {
        let stored = self.or(otherwise.tensor());
        if !otherwise.is_unrounded() {
            return stored.into();
        }
        let inputs = [&self.hit, &stored].map(Operand::<E>::from);
        let mut call = OldCall::new(&"Draw", &inputs.each_ref().map(|input| input.named("")));
        call.push_unrounded(&otherwise);
        let parts = Formula::new((), |(), inputs| {
            Unrounded::select(
                inputs[0].equal(0.0),
                Unrounded::from_reals(&inputs[2..]),
                Unrounded::plain(inputs[1]),
            )
            .parts()
        });
        Operand::from_formula(stored, PartsOf::Entries, call, parts)
    }

    /// The atom where it is hit, and `otherwise` elsewhere.
    pub(crate) fn or(&self, otherwise: Tensor<E>) -> Tensor<E> {
        let inputs = [(&self.hit).into(), (&self.point).into(), otherwise.into()];
        formula::map(|[hit, point, otherwise]| hit.equal(0.0).select(otherwise, point), inputs)
    }
}

/// Burn's own `detach` makes a new leaf of a tensor that requires gradients.
pub fn detached<const E: usize>(tensor: &Tensor<E>) -> Tensor<E> {
    Operand::from(tensor).detach().into_tensor(&tensor.device())
}

/// Whether `x` is `point`. Beside half precision a plain number is not rounded, so the nearest float will do.
pub fn is_stored_as(x: Real, point: Real) -> Condition {
    if storage().epsilon() == epsilon() {
        return x.equal(point);
    }
    let gap = x.less(point).select(float_above(x) - x, float_above(-x) + x);
    x.equal(point) | (x - point).abs().less_equal(0.5 * gap)
}

/// A value below `value`, with no point of a discrete family between the two.
pub fn just_below<const E: usize>(value: Operand<E>) -> Operand<E> {
    // A device may flush the float below 0.
    formula::map(|[x]| (-float_above(-x)).min(x - storage().least_normal), [value.detach()]).into()
}

/// Whether a mass of `p` may be exactly 0 and yet have a slope, which its logarithm cannot pass on.
pub fn has_slope_at_zero<const D: usize, const E: usize>(
    p: &impl Distribution<D>,
    log_prob: &Tensor<E>,
) -> bool {
    Array::from(log_prob.clone()).is_tracked() && p.has_atoms()
}

/// 0, with the derivatives of `prob` times exp(`ln_factor`) if `log_prob`, its logarithm, is −∞.
pub fn slope_at_zero(log_prob: Real, prob: Real, ln_factor: Real) -> Real {
    let factor = ln_factor.detach().exp();
    let applies = log_prob.equal(f64::NEG_INFINITY) & prob.equal(0.0) & factor.is_finite();
    Real::from(0.0).with_partial(prob, |_| applies.select(factor, 0.0))
}

/// exp(`log_prob`). Where that is 0, it takes the slope of an `inner` probability, times the exponential of a factor.
pub fn exponential<const E: usize>(log_prob: Tensor<E>, inner: Option<(Tensor<E>, Operand<E>)>) -> Tensor<E> {
    let Some((prob, ln_factor)) = inner else { return formula::map(|[ln]| ln.exp(), [log_prob.into()]) };
    formula::map(
        |[ln, prob, ln_factor]| ln.exp() + slope_at_zero(ln, prob, ln_factor),
        [log_prob.into(), prob.into(), ln_factor],
    )
}
