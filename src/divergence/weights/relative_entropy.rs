//! The Kullback–Leibler divergence, as Σ (p ln(p/q) − p + q).

use super::{
    Pair, RowOptions,
    entry::{Entry, Slope},
    pair::Rescale,
    series::deviance,
};
use crate::formula::{Operand, Real, row};
use crate::special::WeightForm;
use burn::{Tensor, tensor::AsIndex};

/// KL(p ‖ q) = Σ p ln(p/q), in nats, along `dim`, which keeps size 1.
///
/// Each row is first divided by its sum, as in SciPy's `entropy(p, q)`. An entry that is 0 gets its one-sided
/// gradient where that is finite, and otherwise 0. Where `p` has mass that `q` lacks, the result is +∞ with
/// gradient 0. A row that is all zeros, or has an entry that is negative or not finite, gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<2>::from_floats([[4.0, 0.0], [1.0, 1.0]], &Device::flex());
/// let q = Tensor::<2>::from_floats([[0.5, 0.5], [1.0, 0.0]], &Device::flex());
/// let kl: Vec<f32> = burn_prob::divergence::kl(p, q, -1).into_data().iter().collect();
/// assert!((kl[0] - 2f32.ln()).abs() < 2e-7 && kl[1] == f32::INFINITY);
/// ```
///
/// # Panics
/// If the shapes, dtypes or devices do not match, or there is no axis `dim`.
#[doc(alias = "relative_entropy")]
#[track_caller]
pub fn kl<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("kl", WeightForm::Probs, [p.into(), q.into()], dim).kl(1.0)
}

/// [`kl()`] between the softmax of `p` and that of `q`. Log-probabilities are logits too.
///
/// A logit of −∞ is masked, and gets gradient 0. A row that is all masked, or has +∞ or NaN, gives NaN.
/// Nothing of the inputs' size is stored but their gradients.
///
/// ```
/// # use burn::prelude::*;
/// let p = Tensor::<1>::from_floats([1000.0, 1002.0, f32::NEG_INFINITY], &Device::flex());
/// let q = Tensor::<1>::from_floats([-1.0, 1.0, f32::NEG_INFINITY], &Device::flex());
/// assert_eq!(burn_prob::divergence::kl_from_logits(p, q, 0).into_scalar::<f32>(), 0.0);
/// ```
#[track_caller]
pub fn kl_from_logits<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
) -> Tensor<D> {
    Pair::of("kl_from_logits", WeightForm::Logits, [p.into(), q.into()], dim).kl(1.0)
}

/// [`kl()`] or [`kl_from_logits`], in any base.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{RowOptions, kl_with};
///
/// let p = Tensor::<1>::from_floats([0.0, 1.0, 0.0, 0.0], &Device::flex());
/// let bits: f32 = kl_with(p, 0.25, 0, RowOptions::new().with_base(2.0)).into_scalar();
/// assert!((bits - 2.0).abs() < 1e-6);
/// ```
#[track_caller]
pub fn kl_with<const D: usize>(
    p: impl Into<Operand<D>>,
    q: impl Into<Operand<D>>,
    dim: impl AsIndex,
    options: RowOptions,
) -> Tensor<D> {
    let unit = options.unit("kl_with");
    Pair::of("kl_with", options.form(), [p.into(), q.into()], dim).kl(unit)
}

impl<const D: usize> Pair<D> {
    /// KL(p ‖ q), divided by `unit`.
    #[track_caller]
    pub fn kl(self, unit: f64) -> Tensor<D> {
        self.reduce(Rescale::unbounded(unit), [], (), |entry, [], ()| {
            let total = row::sum(term(entry));
            entry.with_slopes(total, || slopes(entry, total))
        })
    }
}

fn term(Entry { p, q, ln_ratio, .. }: Entry) -> Real {
    // Far from p = q, which is where `deviance` reads it, the plain difference has its digits.
    q.live.select(deviance(p.value, ln_ratio, p.value - q.value), p.live.select(f64::INFINITY, 0.0))
}

fn slopes(Entry { p, q, difference, ln_ratio, .. }: Entry, total: Real) -> [Slope; 2] {
    let in_q = Slope::of_product(-difference, q, || -ln_ratio.exp_m1());
    [(ln_ratio - total).into(), in_q.with_slope_at_zero(!p.live, 1.0.into())]
}
