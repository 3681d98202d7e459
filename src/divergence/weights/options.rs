//! The options of the `_with` functions.

use crate::special::WeightForm;
use std::f64::consts::E;

/// How rows are given, and the unit of the result. By default they are probabilities, and it is in nats.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::divergence::{RowOptions, entropy_with};
///
/// let options = RowOptions::new().with_logits(true).with_base(2.0);
/// let bits: f32 = entropy_with(Tensor::<1>::zeros([4], &Device::flex()), 0, options).into_scalar();
/// assert!((bits - 2.0).abs() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct RowOptions {
    /// Whether the entries are logits.
    pub logits: bool,
    /// The base of the logarithm, which is finite and above 1. With 2 the result is in bits.
    pub base: f64,
}

impl Default for RowOptions {
    fn default() -> Self {
        Self { logits: false, base: E }
    }
}

impl RowOptions {
    pub(super) const LOGITS: Self = Self { logits: true, base: E };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`logits`](Self::logits).
    pub fn with_logits(self, logits: bool) -> Self {
        Self { logits, ..self }
    }

    /// Sets [`base`](Self::base).
    pub fn with_base(self, base: f64) -> Self {
        Self { base, ..self }
    }

    pub(super) fn form(self) -> WeightForm {
        if self.logits { WeightForm::Logits } else { WeightForm::Probs }
    }

    /// The nats in one unit of the result.
    #[track_caller]
    pub(super) fn unit(self, function: &str) -> f64 {
        let base = self.base;
        assert!(
            base > 1.0 && base.is_finite(),
            "{function}: `base` must be finite and above 1, found {base}"
        );
        base.ln()
    }
}

/// [`RowOptions`], and the weight of `p` in the mixture, which by default is ½.
///
/// ```
/// let options = burn_prob::divergence::JsOptions::new().with_logits(true).with_base(2.0).with_weight(0.1);
/// assert!(options.logits && options.base == 2.0 && options.weight == 0.1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct JsOptions {
    /// Whether the entries are logits.
    pub logits: bool,
    /// The base of the logarithm, which is finite and above 1. With 2 the result is in bits.
    pub base: f64,
    /// The w in the mixture w p + (1 − w) q, from 0 to 1. For weights that are tensors, see
    /// [`js_divergence_among_with`](super::js_divergence_among_with).
    pub weight: f64,
}

impl Default for JsOptions {
    fn default() -> Self {
        Self { logits: false, base: E, weight: 0.5 }
    }
}

impl JsOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`logits`](Self::logits).
    pub fn with_logits(self, logits: bool) -> Self {
        Self { logits, ..self }
    }

    /// Sets [`base`](Self::base).
    pub fn with_base(self, base: f64) -> Self {
        Self { base, ..self }
    }

    /// Sets [`weight`](Self::weight).
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    pub(super) fn rows(self) -> RowOptions {
        RowOptions { logits: self.logits, base: self.base }
    }
}
