//! Whether chains have mixed, and how much they know (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

use crate::{backend::portable, special::ndtri, vi::algebra};
use burn::{prelude::*, tensor::DType};
use rustfft::{Fft, FftPlanner, num_complex::Complex};
use std::sync::Arc;

/// The checks of one quantity's chains, as Vehtari and others (2021) define them and ArviZ computes them.
/// [`nuts`](super::nuts()) puts them in its summary. All are NaN if a draw is NaN.
///
/// ```
/// use burn_prob::mcmc::Diagnostics;
///
/// // Two chains that never meet.
/// let draws = Vec::from_iter((0..200).map(|i| f64::from(i * i).sin() + if i < 100 { 0.0 } else { 5.0 }));
/// let Diagnostics { r_hat, ess_bulk, .. } = Diagnostics::new(&draws, 2);
/// assert!(r_hat > 1.5 && ess_bulk < 10.0);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The rank-normalised split R̂: the greater of that of the draws, and of their distances from the median. It is under
    /// 1.01 for chains that agree, and NaN for a constant.
    #[doc(alias = "rhat")]
    pub r_hat: f64,
    /// How many independent draws would say as much of the centre.
    pub ess_bulk: f64,
    /// The same, for the worse of the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The same, for the mean.
    pub ess_mean: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// That of the standard deviation.
    pub mcse_sd: f64,
}

impl Diagnostics {
    /// From `chains` chains of equal length, which follow one another in `draws`.
    ///
    /// # Panics
    /// If the draws do not divide into that many chains of at least 4.
    #[track_caller]
    pub fn new(draws: &[f64], chains: usize) -> Self {
        assert!(
            chains > 0 && draws.len().is_multiple_of(chains) && draws.len() / chains >= 4,
            "Diagnostics::new: {} draws do not divide into {chains} chains of at least 4",
            draws.len()
        );
        Halves::new(chains, draws.len() / chains).diagnose(draws)
    }
}

/// What all quantities with chains of one shape share. Each chain is cut in two, so that a drift shows as disagreement.
pub struct Halves {
    /// Of a chain, and of a half.
    length: usize,
    half: usize,
    /// The normal score of each rank, in steps of a half for ties.
    scores: Vec<f64>,
    fft: Arc<dyn Fft<f64>>,
}

impl Halves {
    pub fn new(chains: usize, length: usize) -> Self {
        let (half, count) = (length / 2, length / 2 * 2 * chains);
        let levels =
            Vec::from_iter((0..2 * count - 1).map(|i| (i as f64 / 2.0 + 0.625) / (count as f64 + 0.25)));
        let levels = Tensor::<1>::from_data(&levels[..], (&portable::host(), DType::F64));
        let fft = FftPlanner::new().plan_fft_forward((2 * half).next_power_of_two());
        Self { length, half, scores: algebra::read(ndtri(levels)), fft }
    }

    pub fn diagnose(&self, draws: &[f64]) -> Diagnostics {
        if draws.iter().any(|x| x.is_nan()) {
            let [r_hat, ess_bulk, ess_tail, ess_mean, mcse_mean, mcse_sd] = [f64::NAN; 6];
            return Diagnostics { r_hat, ess_bulk, ess_tail, ess_mean, mcse_mean, mcse_sd };
        }
        let halves = draws
            .chunks(self.length)
            .flat_map(|chain| [&chain[..self.half], &chain[self.length - self.half..]]);
        let split = Vec::from_iter(halves.flatten().copied());
        let each = |of: &dyn Fn(f64) -> f64| Vec::from_iter(split.iter().map(|x| of(*x)));
        let (scores, median) = (self.normalised(&split), quantile(&mut split.clone(), 0.5));
        let [low, high] = [0.05, 0.95].map(|level| {
            let edge = quantile(&mut draws.to_vec(), level);
            self.ess(&each(&|x| f64::from(x <= edge)))
        });
        let (centre, count) = (mean(draws), draws.len() as f64);
        let squares = Vec::from_iter(draws.iter().map(|x| (x - centre).powi(2)));
        let (ess_mean, ess_square) = (self.ess(&split), self.ess(&each(&|x| (x - centre).powi(2))));
        let scatter = variance(&squares) * (count - 1.0) / count;
        Diagnostics {
            r_hat: self.r_hat(&scores).max(self.r_hat(&self.normalised(&each(&|x| (x - median).abs())))),
            ess_bulk: self.ess(&scores),
            ess_tail: low.min(high),
            ess_mean,
            mcse_mean: (variance(draws) / ess_mean).sqrt(),
            mcse_sd: if scatter == 0.0 { 0.0 } else { (scatter / ess_square / mean(&squares)).sqrt() / 2.0 },
        }
    }

    /// Each draw's normal score. Tied draws take that of their mean rank.
    fn normalised(&self, draws: &[f64]) -> Vec<f64> {
        let mut order = Vec::from_iter(draws.iter().copied().zip(0..));
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut scores, mut below) = (vec![0.0; draws.len()], 0);
        for ties in order.chunk_by(|a, b| a.0 == b.0) {
            ties.iter()
                .for_each(|(_, place): &(_, usize)| scores[*place] = self.scores[2 * below + ties.len() - 1]);
            below += ties.len();
        }
        scores
    }

    /// The mean variance within a half, and the estimate of the posterior's that adds the variance between them.
    fn variances(&self, split: &[f64]) -> [f64; 2] {
        let each = |of: fn(&[f64]) -> f64| Vec::from_iter(split.chunks(self.half).map(of));
        let within = mean(&each(variance));
        [within, within * (1.0 - 1.0 / self.half as f64) + variance(&each(mean))]
    }

    fn r_hat(&self, split: &[f64]) -> f64 {
        let [within, pooled] = self.variances(split);
        if is_constant(split) { f64::NAN } else { (pooled / within).sqrt() }
    }

    /// The autocorrelations are added in pairs, for as long as those are positive, and made to fall (Geyer, 1992).
    fn ess(&self, split: &[f64]) -> f64 {
        let count = split.len() as f64;
        if is_constant(split) {
            return count;
        }
        let ([within, pooled], covariances) = (self.variances(split), self.autocovariances(split));
        if !pooled.is_finite() {
            return f64::NAN;
        }
        let correlation =
            |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariances[lag]) / pooled };
        let pair = |lag: usize| correlation(lag) + correlation(lag + 1);
        let (mut lag, mut least, mut time) = (0, f64::INFINITY, -1.0);
        while lag + 4 < self.half && pair(lag) > 0.0 {
            least = least.min(pair(lag));
            (lag, time) = (lag + 2, time + 2.0 * least);
        }
        // The next even lag steadies the estimate for chains that alternate.
        if correlation(lag) > 0.0 || pair(lag) >= 0.0 {
            time += correlation(lag);
        }
        count / time.max(count.log10().recip())
    }

    /// The mean of the halves' own, at each lag, from the mean of their power spectra.
    fn autocovariances(&self, split: &[f64]) -> Vec<f64> {
        let zeros = vec![Complex::from(0.0); self.fft.len()];
        let mut power = zeros.clone();
        for half in split.chunks(self.half) {
            let (mut spectrum, centre) = (zeros.clone(), mean(half));
            spectrum.iter_mut().zip(half).for_each(|(entry, x)| entry.re = x - centre);
            self.fft.process(&mut spectrum);
            power.iter_mut().zip(spectrum).for_each(|(sum, entry)| sum.re += entry.norm_sqr());
        }
        // The spectrum is even, so the forward transform also inverts it.
        self.fft.process(&mut power);
        power[..self.half].iter().map(|sum| sum.re / (self.fft.len() * split.len()) as f64).collect()
    }
}

fn is_constant(draws: &[f64]) -> bool {
    draws.iter().all(|x| *x == draws[0])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

fn quantile(draws: &mut [f64], level: f64) -> f64 {
    draws.sort_unstable_by(f64::total_cmp);
    crate::vi::quantile(draws, level)
}
