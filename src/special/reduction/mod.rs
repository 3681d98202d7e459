//! Sums of exponentials along axes, in log space.
//!
//! Each takes out a row's greatest entry, its *peak*, and adds up the *rest* apart from it. The
//! logarithm of the sum is then `ln_1p` of the rest, which keeps its digits when one entry dominates.

mod cumulative;
mod mean;
mod softmax;
mod sum;
mod weighted;
mod weights;

pub use cumulative::logcumsumexp;
pub use mean::logmeanexp;
pub use softmax::{log_softmax, softmax};
pub use sum::{LogSumExpOptions, logsumexp, logsumexp_signed, logsumexp_with};

pub(crate) use cumulative::running_totals;
pub(crate) use weights::{WeightForm, Weights};

use crate::formula::{Real, row};

impl Real {
    /// An input of an operation that is the same if a row is shifted. Integers that the working type may have rounded
    /// are taken as they were given, less the peak of their row.
    pub(crate) fn centred(self) -> Self {
        let Some([rest, last]) = self.rests() else { return self };
        let shifted = (self - row::max(self.detach())) + rest;
        // What is left after one shift may still be too large to hold the last digits.
        let centred = shifted - row::max((shifted + last).detach()) + last;
        // Floats beside such integers are left as they are, since they may have no finite peak.
        row::sum(rest.abs()).equal(0.0).select(self, centred)
    }

    /// How far x is from a peak. It is 0 at the peak, even an infinite one.
    pub(super) fn below(self, peak: Real) -> Self {
        (self - peak).with_value(self.equal(peak).select(0.0, self - peak))
    }
}
