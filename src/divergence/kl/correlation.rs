//! KL between two LKJ distributions, which is the same for the matrices as for their factors.
//!
//! The rows of a factor of size n are independent. The square of the diagonal entry of row i is Beta(b, h), with
//! b = η + (n − 1 − i)/2 and h = i/2, and the rest of the row has a uniform direction. So each row adds the gap of
//! ln Γ(b) − ln Γ(b + h).

use super::{clamp_kl, convex::gap_by_panels, matrices::meet};
use crate::{
    distribution::{Distribution, LKJ, LKJCholesky},
    formula::{Array, Domain, Real, branch, precision, row},
    special::{Ratio, WithLog},
};
use burn::Tensor;

/// b² (ψ′(b) − ψ′(b + h)), which goes from 1 to h.
fn scaled_curvature(b: Real, h: Real) -> Real {
    let c = b + h;
    let small = || 1.0 + b * b * ((b + 1.0).trigamma_positive() - c.trigamma_positive());
    let large = || b * (b * (b.stirling(2) - c.stirling(2))) + h * (b / c) * (1.0 + 0.5 / b + 0.5 / c);
    branch(b.less(1.0), small, large)
}

fn of_row(concentrations: [Real; 2], index: Real, size: Real) -> Real {
    let ([own, other], h) = (concentrations.map(Real::detach), 0.5 * index);
    let ([from, to], step) = ([own, other].map(|eta| eta + 0.5 * (size - 1.0 - index)), other - own);
    // An invalid parameter must not keep the loop running.
    let ln = Ratio::new(WithLog::exact(to), from, step).ln;
    let ends = [from, to, ln.is_finite().select(ln, 0.0)];
    let [gap, slope_change] =
        gap_by_panels(ends, (1.0, precision().pick(200, 1500)), |b| scaled_curvature(b, h));
    let term = gap
        .with_partial(concentrations[0], |_| -step / from * (scaled_curvature(from, h) / from))
        .with_partial(concentrations[1], |_| slope_change);
    index.equal(0.0).select(0.0, term)
}

#[track_caller]
pub fn factors<const D: usize, const E: usize>(p: &LKJCholesky<D>, q: &LKJCholesky<E>) -> Tensor<D> {
    let inputs = [p.concentration.named("p"), q.concentration.named("q")];
    let (placement, mut shape) = meet((p.dims(), q.dims()), 2, &inputs);
    let [index, _] = placement.enter(0.0).expand(&[p.dim()]).places();
    shape[D - 2..].fill(1);
    let inputs =
        [&placement.enter(&p.concentration).expand(&shape), &placement.enter(&q.concentration), &index];
    placement.finish(Array::reduce(2, inputs, |[own, other, index]| {
        let valid = Domain::Positive.holds(own) & Domain::Positive.holds(other);
        clamp_kl(row::sum(of_row([own, other], index, row::length())), valid)
    }))
}

#[track_caller]
pub fn matrices<const D: usize, const E: usize>(p: &LKJ<D>, q: &LKJ<E>) -> Tensor<D> {
    factors(&p.factor, &q.factor)
}
