//! KL between two matrix normals of n rows and m columns, whose covariances are Kronecker products.
//!
//! Each factor's ratio to q's is split into a size, the mean of its eigenvalues, and a shape. The scales' divergence is m
//! times that of the rows' shape, n times that of the columns' shape, and n m times that of the product of the sizes. A
//! number may move from one factor to the other, and only that product sees it.

use super::{
    clamp_kl,
    matrices::{of_stretch, offset, relative, stretch},
};
use crate::{
    distribution::{
        MatrixNormal,
        multivariate::{factor::Factor, location::square_or_infinity, matrix::Matrix},
    },
    formula::{Array, Real, branch, row},
};
use burn::Tensor;

/// The root of the size, that less 1, and the shape's divergence for each row of the factor. Each is `[.., 1, 1]`, and the
/// last is NaN if a matrix is invalid.
fn size_and_shape(p: &Matrix, q: &Matrix, other: &Factor) -> [Array; 3] {
    let own = p.factor();
    let [top, bottom, excess] = relative(p, q, [&own, other]);
    let (identity, log_dets) = (excess.identity(), own.log_det().plus(&other.log_det()).detach());
    let call = Array::call(&[&top, &bottom, &excess, &identity, &log_dets]).along([-2, -1]);
    let results = call.reduce(|[top, bottom, excess, identity, log_dets]| {
        let (is_diagonal, count) = (identity.equal(1.0), row::sum(identity));
        let (s, step) = stretch(top, bottom, excess);
        let mean = |diagonal: Real| row::sum(is_diagonal.select(diagonal, excess * excess)) / count;
        let root = mean(s * s).sqrt();
        let is_near = (root - 1.0).abs().less(0.5);
        let growth = is_near.select(mean((step * (2.0 + step)).detach()) / (1.0 + root), root - 1.0).detach();
        // The divergence is least at this size, so it has no slope in it.
        let unit = root.detach();
        let diagonal = || of_stretch((s / unit, is_near.select(step - growth, s - unit) / unit));
        let shape = row::sum(branch(is_diagonal, diagonal, || 0.5 * (excess / unit).powi(2))) / count;
        [root, growth, clamp_kl(shape, log_dets.is_finite())]
    });
    results.map(Array::from)
}

#[track_caller]
pub fn matrix_normal<const D: usize, const E: usize>(p: &MatrixNormal<D>, q: &MatrixNormal<E>) -> Tensor<D> {
    let (placement, offset) = offset(&p.location, &q.location, 2, [&p.rows.given, &q.rows.given]);
    let [rows, columns] = [&q.rows, &q.columns].map(Matrix::factor);
    let z = columns.whiten(&rows.whiten(&offset).transposed()).transposed();
    let distance = Array::sum(2, [&z, &offset.detach()], |[z, offset]| square_or_infinity(z, offset));
    let [a, b, c] = size_and_shape(&p.rows, &q.rows, &rows);
    let [d, e, f] = size_and_shape(&p.columns, &q.columns, &columns);
    let entries = ((p.rows.size() * p.columns.size()) as f64).into();
    placement.finish(Array::map([&a, &b, &c, &d, &e, &f, &distance, &entries], |inputs| {
        let [row_root, row_growth, row_shape, root, growth, shape, distance, entries] = inputs;
        let (s, is_near) = (row_root * root, row_growth.abs().max(growth.abs()).less(0.5));
        let excess = (s - 1.0).with_value(is_near.select(row_growth + growth + row_growth * growth, s - 1.0));
        let (shapes, sizes) = (row_shape + shape, of_stretch((s, excess)));
        clamp_kl(entries * (shapes + sizes) + 0.5 * distance, !shapes.is_nan() & !distance.is_nan())
    }))
}
