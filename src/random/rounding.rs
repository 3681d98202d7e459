//! Keeps a draw where its `log_prob` is finite, once it is rounded to the tensor's dtype.

use super::{Drawn, Unrounded};
use crate::{
    formula::{Real, detached, epsilon, partials, precision, storage},
    special::Wide,
};
use std::f64::consts::LOG2_E;

/// A positive draw from its logarithm, which a [`Draw`](super::Draw) keeps, and its log density.
///
/// ```
/// # use burn_prob::{formula, random};
/// let [draw, ..] = formula::map::<1, 1, _, _>(|[ln]| random::drawn_from_ln(ln, 0.into()), [(-200).into()]);
/// assert!(draw.into_scalar::<f32>() > 0.0);
/// ```
pub fn drawn_from_ln(ln: Real, log_prob: Real) -> Drawn {
    Unrounded::positive(ln.exp(), ln).beside(ln.exp().clamp_positive(), log_prob)
}

/// A draw in (0, 1) from its logit, which a [`Draw`](super::Draw) keeps, and its log density.
/// [`Query`](crate::Query) has an example.
pub fn drawn_from_logit(logit: Real, log_prob: Real) -> Drawn {
    Unrounded::from_logit(logit).beside(logit.expit().clamp_within_unit(), log_prob)
}

impl Real {
    /// For a draw: one that would overflow the result's dtype becomes the greatest float of its sign.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let x = Tensor::<1>::from_floats([200.0], &Device::flex());
    /// let draws = burn_prob::formula::map(
    ///     |[x]| [x.exp().clamp_finite(), (-x).exp().clamp_positive(), x.expit().clamp_within_unit()],
    ///     [x.into()],
    /// );
    /// let [huge, tiny, high] = draws.map(Tensor::into_scalar::<f32>);
    /// assert!(huge == f32::MAX && tiny > 0.0 && high < 1.0);
    /// ```
    pub fn clamp_finite(self) -> Self {
        self.clamp(-storage().greatest, storage().greatest)
    }

    /// [`clamp_finite`](Self::clamp_finite), for a draw about `loc`. If that is infinite, so is the draw, with no
    /// derivatives.
    pub(crate) fn clamp_finite_about(self, loc: Real) -> Self {
        loc.is_finite().select(self.clamp_finite(), loc.detach())
    }

    /// [`clamp_finite`](Self::clamp_finite), and a draw that would round to 0 becomes the least positive float.
    ///
    /// A draw near underflow has no derivatives. They would meet the c/x in the gradient of a log
    /// density, which overflows there.
    pub fn clamp_positive(self) -> Self {
        let limits = storage();
        // Some GPUs flush subnormals to 0. This finds out as it runs.
        let keeps_subnormals = (Self::from(limits.least).rounded() * 2.0).greater(0.0);
        let least = keeps_subnormals.select(limits.least, precision().min_positive());
        let tiny = self.less(least).select(least, self.detach());
        // This leaves room for c up to 2¹⁸. The range of `f16` has none to spare.
        let cut = limits.least_normal * if limits.greatest > 1e30 { 65536.0 } else { 1.0 };
        self.less(cut).select(tiny, self.greater(limits.greatest).select(limits.greatest, self))
    }

    /// [`clamp_positive`](Self::clamp_positive), and a draw that would round to 1 becomes the float below it. See
    /// [`clamp_finite`](Self::clamp_finite).
    pub fn clamp_within_unit(self) -> Self {
        let greatest = 1.0 - 0.5 * storage().epsilon();
        self.greater(greatest).select(greatest, self.clamp_positive())
    }
}

/// These move the value alone: the derivatives stay those of the unrounded draw.
impl Real {
    /// `limit` may be a plain number that half precision does not hold.
    pub(crate) fn clamp_at_most(self, limit: Real) -> Self {
        let last = stored_floor(limit.detach());
        self.with_value(self.greater(last).select(last, self))
    }

    pub(crate) fn clamp_at_least(self, limit: Real) -> Self {
        -(-self).clamp_at_most(-limit)
    }

    /// Strictly below a normalized `limit`.
    pub(crate) fn clamp_below(self, limit: Wide) -> Self {
        // Just over half of the gap between floats, so that the difference rounds to the next one.
        let step = (limit.high.abs() * (0.51 * epsilon())).max(precision().min_positive());
        let last = limit.low().greater(0.0).select(limit.high, limit.high - step);
        self.clamp_at_most(limit.high.is_finite().select(last, limit.high))
    }
}

/// The greatest float of the storage type that is at most x.
fn stored_floor(x: Real) -> Real {
    if storage().epsilon() == epsilon() {
        return x;
    }
    detached(|| (x / spacing(x.abs())).floor() * spacing(x.abs()))
}

/// From a stored float of this size to the next greater one.
pub(crate) fn spacing(size: Real) -> Real {
    let size = size.max(storage().least_normal);
    let power = (size.ln() * LOG2_E).round().min(precision().pick(127.0, 1023.0)).power_of_two();
    power.greater(size).select(0.5 * power, power) * storage().epsilon()
}

/// A draw from a heavy tail, with 0 for each derivative that overflows, as they do before the draw itself.
pub(crate) fn without_overflow<const N: usize>(
    parameters: [Real; N],
    draw: impl FnOnce([Real; N]) -> Real,
) -> Real {
    let (x, slopes) = partials(draw, parameters.map(Real::detach), [true; N]);
    x.detach().with_partials(&parameters, |i, _| slopes[i].is_finite().select(slopes[i], 0.0))
}
