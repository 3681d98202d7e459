//! The Jensen–Shannon divergence between two rows.

use super::{
    JsOptions, Pair,
    entry::{Entry, Share, Slope},
    pair::Rescale,
    series::{self, deviance, is_small},
};
use crate::formula::{Domain, Operand, Real, branch, row, when};
use crate::special::WeightForm;
use burn::{Tensor, tensor::AsIndex};

/// ½ KL(p ‖ m) + ½ KL(q ‖ m) with m = (p + q)/2, in nats, along `dim`, which keeps size 1.
///
/// Each row of `p` and `q` is first divided by its sum, so this is the square of SciPy's
/// `jensenshannon`. It lies in [0, ln 2]. An entry that is 0 gets its one-sided gradient where that is finite,
/// and otherwise 0. A row that is all zeros, or has an entry that is negative or not finite, gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<2>::from_floats([[1.0, 0.0], [3.0, 3.0]], &Device::flex());
/// let q = Tensor::<2>::from_floats([[0.0, 1.0], [0.5, 0.5]], &Device::flex());
/// let js = burn_prob::divergence::js_divergence(p, q, -1);
/// assert_eq!(js.into_data(), [[std::f32::consts::LN_2], [0.0]].into());
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[track_caller]
pub fn js_divergence<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("js_divergence", WeightForm::Probs, [p.into(), q.into()], dim).js(0.5, 1.0, false)
}

/// [`js_divergence`] between the softmax of `p` and that of `q`. Log-probabilities are logits too.
///
/// A logit of −∞ is masked, and gets gradient 0. A row that is all masked, or has +∞ or NaN, gives NaN.
/// Nothing of the inputs' size is stored but their gradients.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([5.0, f32::NEG_INFINITY], &Device::flex());
/// let js: f32 = burn_prob::divergence::js_divergence_from_logits(p, 0.0, 0).into_scalar();
/// assert!((js - 0.75 * (4f32 / 3.0).ln()).abs() < 1e-7);
/// ```
#[track_caller]
pub fn js_divergence_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("js_divergence_from_logits", WeightForm::Logits, [p.into(), q.into()], dim).js(0.5, 1.0, false)
}

/// w KL(p ‖ m) + (1 − w) KL(q ‖ m) with m = w p + (1 − w) q, from probabilities or logits, in any base.
///
/// It is at most the entropy of (w, 1 − w), and otherwise like [`js_divergence`].
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{JsOptions, js_divergence_with};
///
/// let [p, q] = [[1.0, 0.0], [0.0, 1.0]].map(|row| Tensor::<1>::from_floats(row, &Device::flex()));
/// let options = JsOptions::new().with_base(2.0).with_weight(0.25);
/// let bound = -0.25 * 0.25f32.log2() - 0.75 * 0.75f32.log2();
/// assert!((js_divergence_with(p, q, 0, options).into_scalar::<f32>() - bound).abs() < 1e-6);
/// ```
#[track_caller]
pub fn js_divergence_with<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
    options: JsOptions,
) -> Tensor<D> {
    with_options("js_divergence_with", [p.into(), q.into()], dim.as_index(), options, false)
}

/// The square root of [`js_divergence`], which is a metric. Where p = q its gradient is 0.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([1.0, 0.0], &Device::flex());
/// let distance: f32 = burn_prob::divergence::js_distance(p, 0.5, 0).into_scalar();
/// assert!((distance - (0.75 * (4f32 / 3.0).ln()).sqrt()).abs() < 2e-7);
/// ```
#[doc(alias = "jensenshannon")]
#[track_caller]
pub fn js_distance<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    with_options("js_distance", [p.into(), q.into()], dim.as_index(), JsOptions::new(), true)
}

/// The square root of [`js_divergence_from_logits`]. Where p = q its gradient is 0.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([0.0, f32::NEG_INFINITY], &Device::flex());
/// let distance: f32 = burn_prob::divergence::js_distance_from_logits(p, 0.0, 0).into_scalar();
/// assert!((distance - (0.75 * (4f32 / 3.0).ln()).sqrt()).abs() < 2e-7);
/// ```
#[track_caller]
pub fn js_distance_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    let options = JsOptions::new().with_logits(true);
    with_options("js_distance_from_logits", [p.into(), q.into()], dim.as_index(), options, true)
}

/// The square root of [`js_divergence_with`]. It is a metric only for the weight ½.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{JsOptions, js_distance_with};
///
/// let [p, q] = [[1.0, 0.0], [0.0, 1.0]].map(|row| Tensor::<1>::from_floats(row, &Device::flex()));
/// assert_eq!(js_distance_with(p, q, 0, JsOptions::new().with_base(2.0)).into_scalar::<f32>(), 1.0);
/// ```
#[track_caller]
pub fn js_distance_with<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
    options: JsOptions,
) -> Tensor<D> {
    with_options("js_distance_with", [p.into(), q.into()], dim.as_index(), options, true)
}

#[track_caller]
fn with_options<const D: usize>(
    function: &'static str,
    [p, q]: [Operand<D>; 2],
    dim: isize,
    options: JsOptions,
    root: bool,
) -> Tensor<D> {
    Domain::Probability.check(function, "weight", Some(options.weight));
    let (rows, unit) = (options.rows(), options.rows().unit(function));
    Pair::of(function, rows.form(), [p, q], dim).js(options.weight, unit, root)
}

impl<const D: usize> Pair<D> {
    /// The divergence with this `weight` for p, divided by `unit`, or the root of that.
    #[track_caller]
    pub fn js(self, weight: f64, unit: f64, root: bool) -> Tensor<D> {
        let entropy = -weight * weight.ln() - (1.0 - weight) * (-weight).ln_1p();
        let bound = if entropy.is_nan() { 0.0 } else { entropy };
        let weights = [weight, 1.0 - weight].map(Operand::from);
        self.reduce(Rescale { bound, unit, root }, weights, weight == 0.5, |entry, [w, v], is_even| {
            // The term, and its derivatives in p and in q.
            let [term, p_slope, q_slope] =
                if *is_even { with_equal_weights(entry) } else { with_weights(entry, w, v) };
            let centred = |slope: Real, own: Share, other: Share, weight: Real| {
                let mean = row::sum(own.value.mul_or_zero(slope));
                // A class that only one row has is that row's share of the mixture.
                Slope::from(slope - mean).with_slope_at_zero(!other.live, weight.entr() - mean)
            };
            let slopes = || [centred(p_slope, entry.p, entry.q, w), centred(q_slope, entry.q, entry.p, v)];
            entry.with_slopes(row::sum(term), slopes)
        })
    }
}

/// One logarithm serves both sides, since ln(p/m) − ln(q/m) = ln(p/q).
fn with_equal_weights(Entry { p, q, ln_ratio, .. }: Entry) -> [Real; 3] {
    let (gap, leads, sum) = (ln_ratio.abs(), ln_ratio.greater(0.0), p.value + q.value);
    let greater = -0.5 * (0.5 * (-gap).exp_m1()).ln_1p();
    let half_gap = 0.5 * gap;
    let lesser = greater - half_gap;
    let far = sum.mul_or_zero(greater) - leads.select(q.value, p.value).mul_or_zero(half_gap);
    let term = is_small(ln_ratio).select(sum * series::jensen_shannon(gap), far);
    [term, leads.select(greater, lesser), leads.select(lesser, greater)]
}

fn with_weights(Entry { p, q, difference, ln_ratio, .. }: Entry, w: Real, v: Real) -> [Real; 3] {
    let (p_ln, q_ln) = (-ln_mixture(w, v, -ln_ratio), -ln_mixture(v, w, ln_ratio));
    let (p_term, q_term) =
        (deviance(p.value, p_ln, v * difference), deviance(q.value, q_ln, -w * difference));
    [w.mul_or_zero(p_term) + v.mul_or_zero(q_term), w.mul_or_zero(p_ln), v.mul_or_zero(q_ln)]
}

/// ln(`own` + `other`·eˣ), for weights that add up to 1.
fn ln_mixture(own: Real, other: Real, x: Real) -> Real {
    let growth = other.mul_or_zero(x.exp_m1());
    let ln = branch(growth.less(-0.75), || (own + other * x.exp()).ln(), || growth.ln_1p());
    when(growth.equal(f64::INFINITY), || x + other.ln(), ln)
}
