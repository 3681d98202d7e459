//! The pairs with a normal distribution whose covariance is W Wᵀ + D. That matrix is never formed.
//!
//! Each is (tr(Σ_q⁻¹ Σ_p) + the means' squared distance − k + ln det Σ_q − ln det Σ_p)/2. In the terms of
//! [`Woodbury`], V is W/√D, and the basis (Q, B) is (V, I) B.

use super::{
    clamp_kl,
    convex::mismatch,
    matrices::{distance, of_scales, offset, refined, squared_norm},
};
use crate::{
    distribution::{
        LowRankMultivariateNormal as LowRank, MultivariateNormal,
        multivariate::{location::squared_length, woodbury::Woodbury},
    },
    formula::{Array, Placement, Real},
};
use burn::Tensor;

/// The sum of the squared Mahalanobis lengths of these columns, as `[.., 1]`.
pub fn total_distance(scale: &Woodbury, placement: &Placement, columns: &Array) -> Array {
    let latent = placement.enter(0.0).expand(&[scale.factor.length(), columns.length()]);
    scale.total_distance(columns, &latent, &columns.detach())
}

/// From the two parts of the trace and the halved log-determinants of p and q, leaving out the means.
pub fn by_traces(traces: [&Array; 2], [own, other]: &[Array; 2], size: usize) -> Array {
    Array::map(
        [traces[0], traces[1], own, other, &(size as f64).into()],
        |[first, second, own, other, size]| {
            clamp_kl(0.5 * (first + second - size) + (other - own), own.is_finite() & other.is_finite())
        },
    )
}

pub fn with_means<const D: usize>(placement: &Placement, scales: &Array, distance: &Array) -> Tensor<D> {
    placement.finish(Array::map([scales, distance], |[scales, distance]| {
        clamp_kl(scales + 0.5 * distance, !scales.is_nan() & !distance.is_nan())
    }))
}

#[track_caller]
pub fn from_dense<const D: usize, const E: usize>(p: &MultivariateNormal<D>, q: &LowRank<E>) -> Tensor<D> {
    let (placement, offset) = offset(&p.location, &q.location, 1, [&p.matrix.given, &q.scale.factor]);
    let factor = p.matrix.factor();
    let trace = total_distance(&q.scale, &placement, &factor.dense(false));
    let log_dets = [factor.log_det().to_vector(), q.scale.log_det()];
    let scales = by_traces([&trace, &0.0.into()], &log_dets, p.location.size());
    with_means(&placement, &scales, &total_distance(&q.scale, &placement, &offset.to_column()))
}

#[track_caller]
pub fn to_dense<const D: usize, const E: usize>(p: &LowRank<D>, q: &MultivariateNormal<E>) -> Tensor<D> {
    let (placement, offset) = offset(&p.location, &q.location, 1, [&p.scale.factor, &q.matrix.given]);
    let (factor, [w, d]) = (q.matrix.factor(), p.scale.entered());
    let precisions = squared_length(&factor.dense(true).transposed()).to_vector();
    let own = Array::sum(1, [&d, &precisions], |[d, precision]| d * precision);
    let log_dets = [p.scale.log_det(), factor.log_det().to_vector()];
    let scales =
        by_traces([&squared_norm(&factor.whiten(&w)).to_vector(), &own], &log_dets, p.location.size());
    with_means(&placement, &scales, &distance(&factor, &offset))
}

#[track_caller]
pub fn low_rank<const D: usize, const E: usize>(p: &LowRank<D>, q: &LowRank<E>) -> Tensor<D> {
    let (placement, offset) = offset(&p.location, &q.location, 1, [&p.scale.factor, &q.scale.factor]);
    let [w, d] = p.scale.entered();
    let traces = [factor_trace(&w, &q.scale, &placement), diagonal_trace(&d, &q.scale, &placement)];
    let mut scales = by_traces(traces.each_ref(), &[p.scale.log_det(), q.scale.log_det()], p.location.size());
    if p.scale.factor.length() == q.scale.factor.length() {
        let [near, change] = by_differences(&p.scale.detach(), &q.scale.detach(), &placement);
        scales = Array::map([&scales, &near, &change], |[far, near, change]| {
            let near = near.equal(0.0).select(0.0, far.with_value(near));
            (change.less(0.25) & far.is_finite()).select(near, far)
        });
    }
    with_means(&placement, &scales, &total_distance(&q.scale, &placement, &offset.to_column()))
}

/// tr(Σ_q⁻¹ W_p W_pᵀ). A column that is near q's own is taken as a step from it, since a tiny D_q would magnify
/// the rounding of the whole.
fn factor_trace(own: &Array, q: &Woodbury, placement: &Placement) -> Array {
    let [other, _] = q.entered();
    let Some(pivots) = q.pivots.as_ref().filter(|_| own.length() == other.length()) else {
        return total_distance(q, placement, own);
    };
    let [own_columns, columns] = [own, &other].map(|factor| factor.detach().transposed());
    let inputs = [&own_columns, &columns, &pivots.log_det.to_column()];
    let gain = Array::sum(1, inputs, |[own, other, ln_pivots]| {
        ln_pivots.equal(0.0).select(0.0, own.abs() - 2.0 * (own - other).abs())
    });
    let gain = gain.transposed();
    let step =
        Array::map([own, &other, &gain], |[own, other, gain]| gain.greater(0.0).select(own - other, own));
    let latent =
        Array::map([&own.identity(), &gain], |[identity, gain]| gain.greater(0.0).select(identity, 0.0));
    q.total_distance(&step, &latent, &own.detach())
}

/// tr(Σ_q⁻¹ D_p). The leverage of a pivot's row rounds to 1, so its term is the length of a column of √D_p.
pub fn diagonal_trace(own: &Array, q: &Woodbury, placement: &Placement) -> Array {
    let Some(pivots) = &q.pivots else { return by_leverages(own, q) };
    let columns =
        Array::map([&pivots.places.transposed(), &own.to_column()], |[place, own]| place * own.sqrt());
    let others = Array::map([own, &pivots.rows()], |[own, is_pivot]| is_pivot.equal(0.0).select(own, 0.0));
    total_distance(q, placement, &columns).plus(&by_leverages(&others, q))
}

/// tr(Σ_q⁻¹ D_p) = Σ ρᵢ (1 − |Qᵢ|²), with ρ = D_p/D_q. The basis has no gradients, so they are stated.
fn by_leverages(own: &Array, q: &Woodbury) -> Array {
    let ([w, d], basis) = (q.entered(), q.basis[0].transposed());
    let (own, d) = (own.to_column(), d.to_column());
    let scaled = Array::map([&basis, &own.detach(), &d.detach()], |[basis, own, d]| basis * (own / d));
    let projected = basis.times(&q.basis[0].times(&scaled));
    let overlap = Array::sum(1, [&projected, &basis], |[projected, basis]| projected * basis);
    let trace =
        Array::sum(2, [&own, &d, &squared_length(&basis), &overlap], |[own, d, leverage, overlap]| {
            let ratio = (own / d).detach();
            (ratio * (1.0 - leverage)).with_partials(&[own, d], |i, _| {
                [1.0 - leverage, -(ratio * (1.0 - 2.0 * leverage) + overlap)][i] / d
            })
        });
    let slope = projected.minus(&scaled).times(&q.basis[1]);
    let in_factor = Array::sum(2, [&w, &d.detach(), &slope], |[w, d, slope]| {
        Real::from(0.0).with_partial(w, |_| 2.0 * slope / d.sqrt())
    });
    trace.plus(&in_factor).to_vector()
}

/// The scales' divergence as a sum of terms of second order, and the size of the change, which must be small.
///
/// Let η = 1 − D_q/D_p, and Y = (W_p − W_q) B/√D_q. The r × r matrix I + VᵀV changes by the factor I + F, with
/// F = YᵀQ + QᵀY + YᵀY − (Q + Y)ᵀ η (Q + Y). The log-determinants are those of that factor and of the diagonals,
/// whose terms of first order cancel the trace's.
fn by_differences(p: &Woodbury, q: &Woodbury, placement: &Placement) -> [Array; 2] {
    let [[p_factor, own], [q_factor, other]] = [p, q].map(|scale| scale.entered());
    let (step, own, other) = (p_factor.minus(&q_factor), own.to_column(), other.to_column());
    let basis = q.basis[0].transposed();
    let y = Array::map([&step, &other], |[step, d]| step / d.sqrt()).times(&q.basis[1].transposed());
    let inputs = [&basis, &y, &own, &other];
    let cross = Array::sum(2, inputs, |[basis, y, own, other]| {
        (own - other) / own * (y * (2.0 * basis + y) - (own - other) / other * basis * basis) - y * y
    });
    let change = Array::sum(2, inputs, |[basis, y, own, other]| {
        y * y + (own - other).abs() / own.min(other) * (basis.abs() + y.abs()).powi(2)
    });
    let moved = basis.plus(&y);
    let pull = Array::map(inputs, |[basis, y, own, other]| y - (own - other) / own * (basis + y));
    let inner = near_identity(&moved.transposed().times(&pull).plus(&y.transposed().times(&basis)));
    let diagonal = Array::sum(2, [&own, &other], |[own, other]| mismatch(own, other));
    let terms = [total_distance(q, placement, &step).to_column(), cross, diagonal, inner];
    let near = Array::map(terms.each_ref(), |[moves, cross, diagonal, inner]| {
        0.5 * (moves + cross + diagonal) + inner
    });
    [near.to_vector(), change.to_vector()]
}

/// KL(Normal(0, I + X) ‖ Normal(0, I)) as `[.., 1, 1]`, with the digits that a small X has.
pub fn near_identity(x: &Array) -> Array {
    let identity = x.identity();
    let factor = x.plus(&identity).cholesky();
    let rough = factor.minus(&identity);
    let excess = refined(&rough, x, &rough.times(&rough.transposed()));
    of_scales(&[factor, identity, excess])
}
