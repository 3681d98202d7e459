//! How heavy the tail of some importance weights is.

/// The estimate is drawn towards 1/2, with the weight of this many draws.
const PRIOR_DRAWS: f64 = 10.0;
/// A shorter tail cannot be fitted.
pub const LEAST_TAIL: usize = 5;
/// Weights whose effective sample is more than this share of the draws are even, whatever their k̂.
pub const EVEN: f64 = 0.7;

/// The greatest k̂ at which this many weights give a reliable estimate.
pub fn reliable_shape(draws: usize) -> f64 {
    (1.0 - 1.0 / (draws as f64).log10()).min(0.7)
}

/// The Pareto k̂ of importance weights, from their logarithms (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
///
/// It is the shape of a generalised Pareto distribution fitted to the greatest min(S/5, 3√S) of the S
/// weights. Below 0.5 they have a variance; above 0.7 no estimate from them is reliable. As in ArviZ, it is
/// ∞ if fewer than 5 weights stand above the rest, so always for S ≤ 20. It is NaN if a log-weight is NaN or
/// +∞.
///
/// ```
/// // The quantiles of a Pareto distribution with k = 0.8.
/// let log_weights = Vec::from_iter((0..10_000).map(|i| -0.8 * ((i as f64 + 0.5) / 1e4).ln()));
/// assert!((burn_prob::vi::pareto_k(&log_weights) - 0.8).abs() < 0.02);
/// ```
#[doc(alias = "psis", alias = "psislw", alias = "khat")]
pub fn pareto_k(log_weights: &[f64]) -> f64 {
    if log_weights.iter().any(|x| x.is_nan() || *x == f64::INFINITY) {
        return f64::NAN;
    }
    let mut sorted = log_weights.to_vec();
    sorted.sort_by(f64::total_cmp);
    let count = sorted.len() as f64;
    let length = (count / 5.0).min(3.0 * count.sqrt()).ceil() as usize;
    if length < LEAST_TAIL {
        return f64::INFINITY;
    }
    let (peak, body) = (sorted[sorted.len() - 1], sorted.len() - length);
    let threshold = (sorted[body - 1] - peak).max(f64::MIN_POSITIVE.ln());
    let tail = sorted[body..].iter().map(|x| x - peak).filter(|x| *x > threshold);
    let excesses = Vec::from_iter(tail.map(|x| -x.exp() * (threshold - x).exp_m1()));
    if excesses.len() < LEAST_TAIL {
        return f64::INFINITY;
    }
    ParetoTail::fit(&excesses).shape
}

/// A generalised Pareto distribution, whose shape is ∞ if it could not be fitted.
pub struct ParetoTail {
    pub shape: f64,
    scale: f64,
}

impl ParetoTail {
    /// Zhang and Stephens' (2009) estimate, from rising `excesses`. Given θ = k/σ, the likeliest shape k is the
    /// mean of ln(1 + θx). It averages θ over quantiles of a prior, weighted by that profile likelihood.
    pub fn fit(excesses: &[f64]) -> Self {
        let count = excesses.len();
        let shape = |theta: f64| excesses.iter().map(|x| (theta * x).ln_1p()).sum::<f64>() / count as f64;
        let (quartile, greatest, points) =
            (excesses[(count + 2) / 4 - 1], excesses[count - 1], 30 + count.isqrt());
        let grid = (0..points).map(|point| {
            let theta =
                ((points as f64 / (point as f64 + 0.5)).sqrt() - 1.0) / (3.0 * quartile) - 1.0 / greatest;
            let k = shape(theta);
            (theta, count as f64 * ((theta / k).ln() - k - 1.0))
        });
        // Tied weights can put a point at exactly θ = 0, and a tail that underflows can put one at ∞.
        let grid = Vec::from_iter(grid.filter(|(_, log_likelihood)| log_likelihood.is_finite()));
        let peak = grid.iter().map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
        let sum =
            |of: fn(f64) -> f64| grid.iter().map(|(theta, log)| of(*theta) * (log - peak).exp()).sum::<f64>();
        if grid.is_empty() {
            return Self { shape: f64::INFINITY, scale: f64::NAN };
        }
        let (theta, count) = (sum(|theta| theta) / sum(|_| 1.0), count as f64);
        let k = shape(theta);
        Self { shape: (count * k + PRIOR_DRAWS / 2.0) / (count + PRIOR_DRAWS), scale: k / theta }
    }

    pub fn quantile(&self, level: f64) -> f64 {
        let hazard = -(-level).ln_1p();
        self.scale * if self.shape == 0.0 { hazard } else { (self.shape * hazard).exp_m1() / self.shape }
    }
}
