//! Pareto-smoothed importance sampling of one datum's leave-one-out density (Vehtari, Gelman and Gabry, 2017).
//!
//! Only the greatest weights are smoothed, and the rest are needed only in sums. So the draws stream through, and a datum
//! takes memory for its tail alone.

use super::pareto::{LEAST_TAIL, ParetoTail};

/// A sum of exponentials, as exp(peak) × scaled.
#[derive(Clone, Copy)]
struct LogSum {
    peak: f64,
    scaled: f64,
}

impl LogSum {
    const EMPTY: Self = Self { peak: f64::NEG_INFINITY, scaled: 0.0 };

    fn add(&mut self, log: f64) {
        if log > self.peak {
            (self.peak, self.scaled) = (log, self.scaled * (self.peak - log).exp() + 1.0);
        } else if log != f64::NEG_INFINITY {
            self.scaled += (log - self.peak).exp();
        }
    }

    fn ln(self) -> f64 {
        self.peak + self.scaled.ln()
    }
}

#[derive(Clone, Copy)]
struct Draw {
    /// The logarithm of its weight in the posterior that lacks the datum.
    ratio: f64,
    log_likelihood: f64,
}

#[derive(Clone)]
pub struct Smoother {
    /// The length of the tail.
    tail: usize,
    /// The draws that may yet be in the tail, or be the one before it.
    held: Vec<Draw>,
    /// Over the others: the weights, their squares, and their products with the likelihood.
    sums: [LogSum; 3],
    /// Over all the draws, in the whole posterior: the weights, and their products with the likelihood.
    within: [LogSum; 2],
    /// The least and the greatest log-likelihood.
    range: [f64; 2],
}

pub struct LeftOut {
    pub elpd: f64,
    /// The log density of the datum under the posterior that has seen it.
    pub within: f64,
    pub pareto_k: f64,
    pub effective_size: f64,
}

impl Smoother {
    /// For this many draws, whose effective size is `efficiency` times their number. The tail is as long as ArviZ's.
    pub fn new(draws: usize, efficiency: f64) -> Self {
        let count = draws as f64;
        let tail = if count * efficiency > 225.0 { 3.0 * (count / efficiency).sqrt() } else { count / 5.0 };
        let range = [f64::INFINITY, f64::NEG_INFINITY];
        Self {
            tail: tail as usize,
            held: Vec::new(),
            sums: [LogSum::EMPTY; 3],
            within: [LogSum::EMPTY; 2],
            range,
        }
    }

    /// `log_weight` takes the draw to the whole posterior.
    pub fn add(&mut self, log_likelihood: f64, log_weight: f64) {
        if log_weight == f64::NEG_INFINITY {
            return;
        }
        self.within[0].add(log_weight);
        self.within[1].add(log_weight + log_likelihood);
        self.range = [self.range[0].min(log_likelihood), self.range[1].max(log_likelihood)];
        let room = self.tail + self.tail / 3 + 2;
        if self.held.len() == room {
            self.trim();
        }
        self.held.reserve_exact(room - self.held.len());
        self.held.push(Draw { ratio: log_weight - log_likelihood, log_likelihood });
    }

    fn trim(&mut self) {
        if self.held.len() > self.tail + 1 {
            self.held.select_nth_unstable_by(self.tail, |a, b| b.ratio.total_cmp(&a.ratio));
            self.held.drain(self.tail + 1..).for_each(|draw| fold(&mut self.sums, draw));
        }
    }

    pub fn finish(mut self) -> LeftOut {
        let within = self.within[1].ln() - self.within[0].ln();
        // No latent bears on it, as for a masked entry, so leaving it out changes nothing.
        if self.range[0] == self.range[1] && !within.is_nan() {
            let elpd = self.range[0];
            return LeftOut { elpd, within: elpd, pareto_k: f64::NAN, effective_size: f64::INFINITY };
        }
        self.trim();
        self.held.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
        let pareto_k = if self.held.len() > LEAST_TAIL { self.smooth() } else { f64::INFINITY };
        self.held.drain(..).for_each(|draw| fold(&mut self.sums, draw));
        let [weights, squares, products] = self.sums.map(LogSum::ln);
        LeftOut {
            elpd: products - weights,
            within,
            pareto_k,
            effective_size: (2.0 * weights - squares).exp(),
        }
    }

    /// Moves the tail onto the quantiles of its fit, and returns that one's shape.
    fn smooth(&mut self) -> f64 {
        let (peak, cutoff) = (self.held[self.held.len() - 1].ratio, self.held[0].ratio);
        let tail = &mut self.held[1..];
        let excess = |draw: &Draw| -(draw.ratio - peak).exp() * (cutoff - draw.ratio).exp_m1();
        let fit = ParetoTail::fit(&Vec::from_iter(tail.iter().map(excess)));
        if fit.shape.is_finite() {
            let length = tail.len() as f64;
            for (place, draw) in tail.iter_mut().enumerate() {
                let weight = (cutoff - peak).exp() + fit.quantile((place as f64 + 0.5) / length);
                draw.ratio = peak + weight.ln().min(0.0);
            }
        }
        fit.shape
    }
}

fn fold([weights, squares, products]: &mut [LogSum; 3], Draw { ratio, log_likelihood }: Draw) {
    weights.add(ratio);
    squares.add(2.0 * ratio);
    products.add(ratio + log_likelihood);
}
