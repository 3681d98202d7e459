//! Atoms: single values that have a mass. `log_prob` is that mass at an atom, and a density elsewhere.

use crate::{
    formula::{self, Call, Condition, Operand, PartsOf, Real, epsilon, storage},
    random::Unrounded,
    transform::{Support, beside, rounding::float_above},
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

    /// For a family whose one atom is this number.
    pub fn at(point: f64, value: &Tensor<E>) -> Self {
        Self::within(&Support::Point(point.into()), value)
    }

    pub(crate) fn new(point: Tensor<E>, hit: Tensor<E>) -> Self {
        Self { point, hit: untracked(&hit) }
    }

    /// A draw that knows it is not its float is not the atom there.
    pub(crate) fn of_draw(self, draw: &Operand<E>) -> Self {
        if !draw.is_unrounded() {
            return self;
        }
        let draw = draw.detach();
        let draw = draw.stored_as(beside(&draw.rounded(), &self.hit).tensor());
        let call = Call::new("Draw").draw("", &draw).input("", self.hit);
        Self::new(self.point, call.map(|[x, hit]| Unrounded::parts_of(x).is(x).select(hit, 0.0)))
    }

    /// [`or`](Self::or), for a draw.
    pub(crate) fn or_draw(&self, otherwise: Operand<E>) -> Operand<E> {
        let stored = self.or(otherwise.tensor());
        if !otherwise.is_unrounded() {
            return stored.into();
        }
        let call = Call::new("Draw").inputs([&self.hit, &stored]).draw("", &otherwise);
        call.map_parts(stored, PartsOf::Entries, |[hit, stored, x]| {
            Unrounded::select(hit.equal(0.0), Unrounded::parts_of(x), Unrounded::plain(stored))
        })
    }

    /// 1 − `hit`.
    pub(crate) fn missed(&self) -> Tensor<E> {
        self.hit.clone().neg().add_scalar(1.0)
    }

    /// The atom where it is hit, and `otherwise` elsewhere.
    pub(crate) fn or(&self, otherwise: Tensor<E>) -> Tensor<E> {
        let inputs = [(&self.hit).into(), (&self.point).into(), otherwise.into()];
        formula::map(|[hit, point, otherwise]| hit.equal(0.0).select(otherwise, point), inputs)
    }
}

/// Burn's own `detach` makes a new leaf of a tensor that requires gradients.
pub fn untracked<const E: usize>(tensor: &Tensor<E>) -> Tensor<E> {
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
