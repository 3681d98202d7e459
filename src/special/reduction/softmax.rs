//! Log-probabilities from logits.

use crate::formula::{Fold, Operand, Real, Stages};
use burn::{Tensor, tensor::AsIndex};

/// xᵢ − ln Σ exp xⱼ along `dim`.
///
/// An entry of −∞ is masked: it gives −∞, even if its whole row is masked, and no gradient flows to it
/// or from it. The value and the gradient of a dominant entry keep their relative accuracy, however
/// large the logits are. As in SciPy, +∞ gives NaN for itself and −∞ for the rest of its row.
///
/// ```
/// # use burn::prelude::*;
/// let masked = f32::NEG_INFINITY;
/// let x = Tensor::<2>::from_floats([[1000.0, 950.0], [masked, masked]], &Device::flex());
/// let y: Vec<f32> = burn_prob::special::log_softmax(x, -1).into_data().iter().collect();
/// assert!((y[0] / (-50f32).exp() + 1.0).abs() < 1e-6);
/// assert_eq!(y[1..], [-50.0, masked, masked]);
/// ```
///
/// # Panics
/// If there is no axis `dim`.
#[track_caller]
pub fn log_softmax<const D: usize>(x: impl Into<Operand<D>>, dim: impl AsIndex) -> Tensor<D> {
    let given = x.into();
    let (stages, [x]) = Stages::for_integers("log_softmax", [("x", given.clone())], &[dim]);
    stages.finish(stages.node(stages.centred(x, &given), |x| {
        let [peak] = stages.reduce(Fold::Max, [&x], |x| x);
        let [ties, rest] =
            stages.reduce(Fold::Sum, [&x, &peak], |[x, peak]| apart(x, peak, x.below(peak).exp()));
        let [value] = stages.map([&x, &peak, &ties, &rest], |[x, peak, ties, rest]| {
            [x.equal(f64::NEG_INFINITY).select(x, (x - peak) - (rest + (ties - 1.0)).ln_1p())]
        });
        let pullback = move |stages: &Stages<D>, upstream: Operand<D>| {
            let [at_peak, elsewhere] =
                stages.reduce(Fold::Sum, [&x, &peak, &upstream], |[x, peak, upstream]| {
                    apart(x, peak, x.equal(f64::NEG_INFINITY).select(0.0, upstream))
                });
            let [gradient] = stages.map([&x, &upstream, &peak, &ties, &rest, &at_peak, &elsewhere], gradient);
            gradient
        };
        (value, pullback)
    }))
}

/// A term of the sum over the entries at the peak, and one of the sum over the others.
fn apart(x: Real, peak: Real, term: Real) -> [Real; 2] {
    [x.equal(peak).select(term, 0.0), x.equal(peak).select(0.0, term)]
}

/// gᵢ − pᵢ Σ gⱼ. At a dominant peak its own g would cancel, so there it is taken out beforehand.
fn gradient([x, upstream, peak, ties, rest, at_peak, elsewhere]: [Real; 7]) -> [Real; 1] {
    let share = (x - peak).exp() / (ties + rest);
    let dominant = share.mul_or_zero(upstream.mul_or_zero(rest) + ((upstream * ties - at_peak) - elsewhere));
    let gradient = x.equal(peak).select(dominant, upstream - share.mul_or_zero(at_peak + elsewhere));
    [x.equal(f64::NEG_INFINITY).select(0.0, gradient)]
}
