//! Truncated, Censored, Discretized and Folded.

use crate::{conformance::Space, support::*};
use burn_prob::prelude::*;

conform! {
    truncated_logistic "TruncatedLogistic" |m, s, a, b| Truncated::new(Logistic::new(m, s), a, b), [rsample cdf], Space::Line,
        sets: [[0.5, 2, -1, 3], [0, 0.5, 20, 22]], extremes: [[0, 1, 0, 1e-20], [0, 1, -INF, -200], [3, 1e6, -1, INF]],
        tables: [log_prob [3, 5], cdf [4, 18], icdf [2, 3]];
    truncated_gamma "TruncatedGamma" |k, b| Truncated::new(Gamma::new(k, 1), -1, b), [rsample cdf], Space::Line,
        sets: [[0.5, 1.5]], extremes: [[0.01, 1], [300, 20]],
        tables: [log_prob [3, 3]];
    truncated_poisson "TruncatedPoisson" |r| Truncated::new(Poisson::new(r), 1, INF), [cdf], Space::Counts,
        sets: [[2.5]], extremes: [[1e-6], [1e5]],
        tables: [log_prob [2, 2]];
    censored_poisson "CensoredPoisson" |r| Censored::new(Poisson::new(r), 0, 6), [cdf], Space::Counts,
        sets: [[4.5]], extremes: [[1e-6], [1e5]],
        tables: [log_prob [3, 2]];
    discretized_logistic "DiscretizedLogistic" |m, s| Discretized::new(Logistic::new(m, s), 0, 255), [cdf], Space::Counts,
        sets: [[100.3, 4], [250, 60]], extremes: [[7.2, 1e-6], [0, 1e8]],
        tables: [log_prob [3, 6]];
    folded_normal "FoldedNormal" |m, s| Folded::new(Normal::new(m, s)), [rsample cdf], Space::Line,
        sets: [[0.5, 2], [-3, 0.5]], extremes: [[0, 1e-6], [-1e8, 1e6]],
        tables: [log_prob [3, 4], log_cdf [2, 17], log_sf [5, 18]];
}
