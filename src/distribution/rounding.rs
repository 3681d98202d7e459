//! Keeps a draw where its `log_prob` is finite, once it is rounded to the tensor's dtype.

use crate::formula::{Real, precision, storage};

impl Real {
    /// A draw that would overflow becomes the greatest float of its sign.
    pub(super) fn kept_finite(self) -> Self {
        let greatest = storage().greatest;
        self.greater(greatest).select(greatest, self.less(-greatest).select(-greatest, self))
    }

    /// Also, a draw that would round to 0 becomes the least positive float.
    ///
    /// A draw near underflow has no derivatives. They would meet the c/x in the gradient of a log
    /// density, which overflows there.
    pub(super) fn kept_positive(self) -> Self {
        let limits = storage();
        // Some GPUs flush subnormals to 0. This finds out as it runs.
        let keeps_subnormals = (Self::from(limits.least).rounded() * 2.0).greater(0.0);
        let least = keeps_subnormals.select(limits.least, precision().min_positive());
        let tiny = self.less(least).select(least, self.detach());
        // This leaves room for c up to 2¹⁸. The range of `f16` has none to spare.
        let cut = limits.least_normal * if limits.greatest > 1e30 { 65536.0 } else { 1.0 };
        self.less(cut).select(tiny, self.greater(limits.greatest).select(limits.greatest, self))
    }
}
