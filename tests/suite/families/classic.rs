//! Normal, LogNormal, Exponential, Gamma and Poisson.

use crate::conformance::Space;
use burn_prob::prelude::*;

conform! {
    normal "Normal" |m, s| Normal::new(m, s), [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.5, 2], [-30, 0.01]], extremes: [[0, 1e-6], [1e8, 1e8]],
        tables: [log_prob [16, 4], cdf [4, 3], log_cdf [4, 5], sf [3, 4], log_sf [4, 5], icdf [4, 8]];
    log_normal "LogNormal" |m, s| LogNormal::new(m, s), [rsample entropy moments mode cdf], Space::Line,
        sets: [[0.5, 0.75], [-3, 2]], extremes: [[0, 60]],
        tables: [log_prob [5, 9], cdf [3, 3], log_cdf [4, 6], sf [3, 3], log_sf [4, 6]];
    exponential "Exponential" |r| Exponential::new(r), [rsample entropy moments mode cdf], Space::Line,
        sets: [[1.5], [1e-3]], extremes: [[1e-6], [1e8]],
        tables: [log_prob [5, 3], cdf [3, 3], log_cdf [3, 4], sf [3, 3], log_sf [2, 1]];
    gamma "Gamma" |a, r| Gamma::new(a, r), [rsample entropy moments mode cdf], Space::Line,
        sets: [[2.5, 1.5], [0.3, 4], [0.999, 1], [1, 0.1], [400, 20]], extremes: [[1e-6, 1], [0.01, 1e8], [1e8, 1e-6]],
        tables: [
            log_prob [20, 11], cdf [4, 6], log_cdf [7, 10], sf [6, 5], log_sf [6, 8], icdf [4, 11], entropy [11, 4],
        ];
    poisson "Poisson" |r| Poisson::new(r), [entropy moments mode cdf], Space::Counts,
        sets: [[3.5], [0.01], [9.99], [10.01], [700.5]], extremes: [[0], [1e-6], [1e8]],
        tables: [log_prob [3, 3], cdf [5, 4], log_cdf [7, 8], sf [6, 3], log_sf [16, 5], entropy [3, 7]];
    poisson_log_rate "PoissonLogRate" |r| Poisson::from_log_rate(r), [entropy moments mode cdf], Space::Counts,
        sets: [[1.25], [-4]], extremes: [[-200]],
        tables: [log_prob [3, 3], log_sf [16, 14], entropy [3, 5]];
}
