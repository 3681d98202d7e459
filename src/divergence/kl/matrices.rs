//! The pairs that have a dense scale matrix Σ = L Lᵀ on both sides.
//!
//! They are written in E = L_q⁻¹ L_p − I, which is lower triangular and vanishes where the scales agree.

use super::{NAME, clamp_kl, gamma::at_fixed_rates};
use crate::{
    distribution::{
        Distribution, InverseWishart, MultivariateNormal, Wishart,
        multivariate::{
            factor::Factor,
            location::{Location, square_or_infinity},
            matrix::{Matrix, MatrixForm},
        },
    },
    formula::{Array, NamedOperand, Operand, Placement, Real, branch},
    special::{Ratio, WithLog},
};
use burn::Tensor;

/// The sum of the squares of each matrix.
pub fn squared_norm(matrices: &Array) -> Array {
    Array::sum(2, [matrices], |[x]| square_or_infinity(x, 0.0.into()))
}

/// Where the result belongs, and the shape that draws of the two have together. `event_rank` of their last axes
/// must be equal.
#[track_caller]
pub fn meet<const D: usize, const E: usize>(
    (p, q): ([usize; D], [usize; E]),
    event_rank: usize,
    inputs: &[NamedOperand],
) -> (Placement, Vec<usize>) {
    let q = Operand::<E>::from(0).expand(q).unsqueeze::<D>().dims();
    let Some(shape) = Array::broadcast(&p, &q).filter(|_| p[D - event_rank..] == q[D - event_rank..]) else {
        panic!("{NAME}: a draw of `q` has shape {q:?}, which does not fit the shape {p:?} of a draw of `p`")
    };
    let placement = Placement::of(&NAME, inputs);
    placement.check(&NAME, &[&shape[..], &shape[D - 1..D + 1 - event_rank]].concat());
    (placement, shape)
}

/// The same for two families about a `loc`, with p's mean less q's. That is NaN where either is invalid.
#[track_caller]
pub fn offset<const D: usize, const E: usize>(
    p: &Location<D>,
    q: &Location<E>,
    event_rank: usize,
    scales: [&Array; 2],
) -> (Placement, Array) {
    let inputs = [scales[0].named("p"), scales[1].named("q")];
    let (placement, shape) = meet((p.dims, q.dims), event_rank, &inputs);
    let offset = Array::map([&placement.enter(&p.loc).expand(&shape), &placement.enter(&q.loc)], |[p, q]| {
        (p - q).nan_unless(p.is_finite() & q.is_finite())
    });
    (placement, offset)
}

/// The squared Mahalanobis length of an [`offset`], as `[.., 1]`.
pub fn distance(factor: &Factor, offset: &Array) -> Array {
    let z = factor.whiten(&offset.to_column()).to_vector();
    Array::sum(1, [&z, &offset.detach()], |[z, offset]| square_or_infinity(z, offset))
}

/// E, with the digits that it has in `wanted` = E + Eᵀ + E Eᵀ, where `square` is that last term. A difference of
/// two rounded factors has only an absolute accuracy, and one step of this equation makes that a relative one.
pub fn refined(rough: &Array, wanted: &Array, square: &Array) -> Array {
    let [row, column] = rough.places();
    let inputs = [rough, wanted, square, &squared_norm(&rough.detach()), &row, &column];
    Array::map(inputs, |[rough, wanted, square, size, row, column]| {
        let share = column.greater(row).select(0.0, column.equal(row).select(0.5, 1.0));
        rough.with_value(size.less(0.25).select(share * (wanted - square), rough))
    })
}

/// L_p, L_q and E.
pub fn relative(p: &Matrix, q: &Matrix, [own, other]: [&Factor; 2]) -> [Array; 3] {
    let [top, bottom] = [own, other].map(|factor| factor.dense(false));
    let mut excess = other.whiten(&top.minus(&bottom));
    if p.form == q.form && p.form != MatrixForm::ScaleTril {
        let (form, [p, q]) = (p.form, [p, q].map(|matrix| matrix.detach().in_form(matrix.form)));
        let (rough, turned) = (excess.detach(), excess.detach().transposed());
        let (wanted, square) = if form == MatrixForm::Precision {
            let top = top.detach();
            (top.transposed().times(&q.minus(&p)).times(&top), turned.times(&rough))
        } else {
            let bottom = bottom.detach();
            (bottom.solve(&bottom.solve(&p.minus(&q)).transposed()), rough.times(&turned))
        };
        excess = refined(&excess, &wanted, &square);
    }
    [top, bottom, excess]
}

/// A diagonal entry of I + E, and its distance from 1.
pub fn stretch(top: Real, bottom: Real, excess: Real) -> (Real, Real) {
    let is_near = excess.abs().less(0.5);
    (is_near.select(1.0 + excess, top / bottom), is_near.select(excess, (top - bottom) / bottom))
}

/// s − 1 − ln s + (s − 1)²/2, the divergence of two normals whose scales are as s to 1.
pub fn of_stretch((s, excess): (Real, Real)) -> Real {
    Ratio::new(WithLog::exact(s), 1.0.into(), excess.detach()).deviance + 0.5 * excess * excess
}

/// KL(Normal(0, L_p L_pᵀ) ‖ Normal(0, L_q L_qᵀ)), as `[.., 1, 1]`.
pub fn of_scales([top, bottom, excess]: &[Array; 3]) -> Array {
    let [row, column] = excess.places();
    Array::sum(2, [top, bottom, excess, &row, &column], |[top, bottom, excess, row, column]| {
        branch(row.equal(column), || of_stretch(stretch(top, bottom, excess)), || 0.5 * excess * excess)
    })
}

#[track_caller]
pub fn normal<const D: usize, const E: usize>(
    p: &MultivariateNormal<D>,
    q: &MultivariateNormal<E>,
) -> Tensor<D> {
    let (placement, offset) = offset(&p.location, &q.location, 1, [&p.matrix.given, &q.matrix.given]);
    let factors = [p.matrix.factor(), q.matrix.factor()];
    let scales = of_scales(&relative(&p.matrix, &q.matrix, factors.each_ref())).to_vector();
    let [own, other] = factors.each_ref().map(|factor| factor.log_det().detach().to_vector());
    let inputs = [&scales, &distance(&factors[1], &offset), &own, &other];
    placement.finish(Array::map(inputs, |[scales, distance, own, other]| {
        clamp_kl(scales + 0.5 * distance, own.is_finite() & other.is_finite() & !distance.is_nan())
    }))
}

#[track_caller]
pub fn wishart<const D: usize, const E: usize>(p: &Wishart<D>, q: &Wishart<E>) -> Tensor<D> {
    of_wisharts(p, q, [&p.matrix, &q.matrix])
}

/// That of the inverses, whose scales are inverted too. It reads those only through the eigenvalues of their ratio, so
/// they can change places instead.
#[track_caller]
pub fn inverse_wishart<const D: usize, const E: usize>(
    p: &InverseWishart<D>,
    q: &InverseWishart<E>,
) -> Tensor<D> {
    let (p, q) = (&p.parameters, &q.parameters);
    of_wisharts(p, q, [&q.matrix, &p.matrix])
}

/// By Bartlett's decomposition, row i has a gamma variable of shape (ν − i)/2, and i normal ones.
#[track_caller]
fn of_wisharts<const D: usize, const E: usize>(
    p: &Wishart<D>,
    q: &Wishart<E>,
    scales: [&Matrix; 2],
) -> Tensor<D> {
    let inputs = [p.matrix.given.named("p"), q.matrix.given.named("q")];
    let (placement, shape) = meet((p.dims(), q.dims()), 2, &inputs);
    let factors = scales.map(Matrix::factor);
    let [top, bottom, excess] = relative(scales[0], scales[1], factors.each_ref());
    let ([row, column], m, n) = (excess.places(), placement.enter(&p.df), placement.enter(&q.df));
    let inputs = [&top, &bottom, &excess.expand(&shape), &row, &column, &m, &n];
    let sum = Array::sum(2, inputs, |[top, bottom, excess, row, column, m, n]| {
        let diagonal = || {
            let (shapes, (s, excess)) = ([m, n].map(|df| 0.5 * (df - row)), stretch(top, bottom, excess));
            let (a, plain) = (shapes[0].detach(), s.detach());
            let surplus = (0.5 * (m - n) + a * excess * (2.0 + excess)).detach();
            let mean = WithLog::with_ln(a * plain * plain, a.ln() + 2.0 * plain.ln());
            let surplus = excess.abs().less(0.5).select(surplus, mean.value - shapes[1].detach());
            at_fixed_rates(shapes, mean, surplus).with_partial(s, |s| 2.0 * surplus / s)
                + row * of_stretch((s, excess))
        };
        branch(row.equal(column), diagonal, || 0.5 * m * excess * excess)
    });
    let [own, other] = factors.each_ref().map(|factor| factor.log_det().detach());
    let least = (p.matrix.size() as f64 - 1.0).into();
    placement.finish(Array::map(
        [&sum, &own, &other, &m.detach(), &n.detach(), &least],
        |[sum, own, other, m, n, least]| {
            clamp_kl(
                sum,
                own.is_finite() & other.is_finite() & m.min(n).greater(least) & m.max(n).is_finite(),
            )
        },
    ))
}
