//! Between Bartlett's triangle B and the Cholesky factor C = L B⁻¹ of an inverse Wishart matrix.
//!
//! With ν near n − 1, the first entry of B underflows, and the first column of C overflows. So both directions solve with a
//! triangle whose diagonal is 1, and take the diagonal apart, with its logarithm.

use crate::{
    distribution::multivariate::{factor::Factor, square::diagonal},
    formula::{Array, Placement, row},
    transform::rounding::limits,
};

/// From B and the logarithms of its diagonal. First comes a factor whose square can be stored, which is C unless that
/// square overflows. Then come C, its signs, and the logarithms of its sizes.
pub fn root(placement: &Placement, [triangle, logs]: [&Array; 2], scale: &Factor) -> [Array; 4] {
    let ([row, column], own) = (triangle.places(), diagonal(triangle));
    let unit = Array::map([triangle, &own, &row, &column], |[x, own, row, column]| {
        column.less(row).select(x / own, column.equal(row).select(1.0, 0.0))
    });
    let columns = scale.colour(&unit.solve(&unit.identity()));

    // This leaves room to raise the square's diagonal.
    let [least_normal, epsilon] = limits(placement.dtype);
    let room = 1.0 + 4.0 * (triangle.length() + 1) as f64 * epsilon;
    let reach = 2.0 / (least_normal * room).sqrt();
    let inputs = [&columns, &own.detach().transposed(), &diagonal(logs).transposed(), &reach.into()];
    let call = Array::call(&inputs).along([-1]);
    let [kept, value, ln] = call.map(|[x, own, ln_own, reach]| {
        let ln = x.equal(0.0).select(0.0, x.abs().ln() - ln_own);
        let by_logs = x.equal(0.0).select(0.0, x.side_of_zero() * ln.exp());
        let value =
            ln_own.is_extreme_ln().select(by_logs, x * own.recip().with_partials(&[ln_own], |_, r| -r));
        let is_steep = (2.0 * ln.max(-ln_own).max(0.0)).is_extreme_ln();
        let kept = is_steep.select(value.detach(), value).clamp(-reach, reach);
        let squares = row::sum((kept / reach).powi(2));
        [squares.greater(1.0).select(kept / squares.sqrt(), kept), value, ln]
    });
    [kept.into(), value.into(), columns, ln.into()]
}

/// B, from C and the logarithms of its sizes.
pub fn triangle([lower, logs]: [&Array; 2], scale: &Factor) -> Array {
    let ([row, column], own) = (lower.places(), diagonal(lower));
    let inputs = [lower, logs, &own.transposed(), &diagonal(logs).transposed(), &row, &column];
    let unit = Array::map(inputs, |[x, ln, own, ln_own, row, column]| {
        let is_extreme = (ln.is_extreme_ln() | ln_own.is_extreme_ln()) & !x.equal(0.0);
        let ratio = is_extreme.select(x.side_of_zero() * (ln - ln_own).exp(), x / own);
        column.less(row).select(ratio, column.equal(row).select(1.0, 0.0))
    });
    Array::map([&unit.solve(&scale.dense(false)), &own], |[x, own]| x / own)
}
