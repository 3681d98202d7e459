//! Keeps a draw where its `log_prob` is finite, once it is rounded to the tensor's dtype.

use crate::{
    formula::{Real, detached, epsilon, partials, precision, storage},
    special::Wide,
};
use std::f64::consts::LOG2_E;

impl Real {
    /// A draw that would overflow becomes the greatest float of its sign.
    pub(crate) fn clamp_finite(self) -> Self {
        let greatest = storage().greatest;
        self.greater(greatest).select(greatest, self.less(-greatest).select(-greatest, self))
    }

    /// [`clamp_finite`](Self::kept_finite), for a draw about `loc`. If that is infinite, so is the draw, with no
    /// derivatives.
    pub(crate) fn clamp_finite_about(self, loc: Real) -> Self {
        loc.is_finite().select(self.clamp_finite(), loc.detach())
    }

    /// A draw that would round to 0 becomes the least positive float, and one that would overflow the
    /// greatest.
    ///
    /// A draw near underflow has no derivatives. They would meet the c/x in the gradient of a log
    /// density, which overflows there.
    pub(crate) fn clamp_positive(self) -> Self {
        let limits = storage();
        // Some GPUs flush subnormals to 0. This finds out as it runs.
        let keeps_subnormals = (Self::from(limits.least).rounded() * 2.0).greater(0.0);
        let least = keeps_subnormals.select(limits.least, precision().min_positive());
        let tiny = self.less(least).select(least, self.detach());
        // This leaves room for c up to 2¹⁸. The range of `f16` has none to spare.
        let cut = limits.least_normal * if limits.greatest > 1e30 { 65536.0 } else { 1.0 };
        self.less(cut).select(tiny, self.greater(limits.greatest).select(limits.greatest, self))
    }

    /// [`clamp_positive`](Self::kept_positive), and a draw that would round to 1 becomes the float below it.
    pub(crate) fn clamp_within_unit(self) -> Self {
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
    let limits = storage();
    let gap = limits.epsilon();
    if gap == epsilon() {
        return x;
    }
    detached(|| {
        let size = x.abs().max(limits.least_normal);
        let near = (size.ln() * LOG2_E).round().min(127.0).power_of_two();
        let spacing = near.greater(size).select(0.5 * near, near) * gap;
        (x / spacing).floor() * spacing
    })
}

/// A draw from a heavy tail, with 0 for each derivative that overflows, as they do before the draw itself.
pub(crate) fn without_overflow<const N: usize>(
    parameters: [Real; N],
    draw: impl FnOnce([Real; N]) -> Real,
) -> Real {
    let (x, slopes) = partials(draw, parameters.map(Real::detach), [true; N]);
    x.detach().with_partials(&parameters, |i, _| slopes[i].is_finite().select(slopes[i], 0.0))
}
