//! Beta(a, b) draws, as the share of one gamma draw in the sum of two.

use super::Stream;
use crate::{
    formula::{Real, when},
    special::WithLog,
};

impl Stream {
    /// A draw x and its complement 1 − x, with no derivatives. For small shapes one of them often
    /// underflows, but its logarithm is kept. It uses four consecutive purposes of the stream.
    pub(crate) fn beta(self, a: Real, b: Real) -> [WithLog; 2] {
        let (a, b) = (a.detach(), b.detach());
        let (first, second) = (self.gamma(a), self.next().next().gamma(b));
        let leads = first.value.greater(second.value);
        let ratio = leads.select(second.value, first.value) / leads.select(first.value, second.value);
        let by_logs = || {
            // Where both logarithms overflow, they are exponential, and either leads in proportion to its shape.
            let spare = self.next().uniforms()[1].value();
            let at_an_end = (spare * (a + b)).less(a).select(f64::INFINITY, f64::NEG_INFINITY);
            let logit = first.ln() - second.ln();
            let logit = logit.is_nan().select(at_an_end, logit);
            [(-logit.abs()).exp(), -logit.abs(), logit]
        };
        let is_regular = first.is_normal() & second.is_normal() & WithLog::exact(ratio).is_normal();
        let [ratio, ln_ratio, lead] =
            when(!is_regular, by_logs, [ratio, ratio.ln(), first.value - second.value]);
        let (lesser, ln_greater) = (ratio / (1.0 + ratio), -ratio.ln_1p());
        [lead.greater(0.0), !lead.greater(0.0)].map(|is_greater| {
            let ln = is_greater.select(ln_greater, ln_ratio + ln_greater);
            WithLog::with_ln(is_greater.select(1.0 - lesser, lesser), ln)
        })
    }
}
