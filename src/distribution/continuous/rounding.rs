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
    /// A subnormal draw has no derivatives. They would meet the 1/x in the gradient of a log
    /// density, which overflows there.
    pub(super) fn kept_positive(self) -> Self {
        let limits = storage();
        // Some GPUs flush subnormals to 0. This finds out as it runs.
        let keeps_subnormals = (Self::from(limits.least).rounded() * 2.0).greater(0.0);
        let least = keeps_subnormals.select(limits.least, precision().min_positive());
        let subnormal = self.less(least).select(least, self.detach());
        self.less(limits.least_normal)
            .select(subnormal, self.greater(limits.greatest).select(limits.greatest, self))
    }
}
