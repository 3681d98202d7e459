//! Leave-one-out cross-validation, from one posterior.

use super::{
    Draws,
    pareto::{EVEN, reliable_shape},
    smoothing::{LeftOut, Smoother},
};
use crate::{
    Key,
    vi::{Trace, algebra, model::Purpose},
};
use burn::prelude::*;
use rayon::prelude::*;
use std::fmt;

/// A warning lists at most this many points.
const MOST_LISTED: usize = 5;

/// How well a model predicts each datum from the others, by Pareto-smoothed importance sampling (PSIS-LOO; Vehtari,
/// Gelman and Gabry, 2017). [`Draws::loo`] makes one, and has an example. It prints with any warning.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "psis_loo", alias = "ELPDData")]
pub struct Loo {
    /// The expected log predictive density: the sum of [`pointwise`](Self::pointwise). Higher is better.
    pub elpd: f64,
    /// Its standard error, from the spread of the points.
    pub se: f64,
    /// The effective number of parameters: how much better the model predicts the data that it has seen.
    pub p_loo: f64,
    /// ln p(yᵢ | the other data), for each term of each observation, in the model's order and in row-major order.
    pub pointwise: Vec<f64>,
    /// Each point's k̂. Above 0.7 its estimate is unreliable. It is NaN for a point whose likelihood is the same at every
    /// draw, such as a masked one.
    pub pareto_k: Vec<f64>,
    /// Why the estimate should not be trusted and what to do, if there is a sign of that.
    pub warning: Option<String>,
}

impl Draws {
    /// Leave-one-out cross-validation of all that the model [observes](Trace::observe), with no further fit. A point is one
    /// term of a likelihood, so `to_event` leaves out a whole group at once. Masked entries are no points.
    ///
    /// A guide's draws are weighted towards the exact posterior as well (Magnusson and others, 2019). So a poor guide shows
    /// in the points' k̂. The table of log-likelihoods is never in memory: a point takes about 6 KiB for 8,000
    /// draws, and half of that for a quarter of them.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let device = Device::flex();
    /// let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0, 5.0, 4.0], &device);
    /// let model = |t: &mut vi::Trace| {
    ///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
    ///     t.observe(&Poisson::new(rate), &counts);
    /// };
    /// let loo: vi::Loo = vi::infer(model, &device)?.loo(model);
    /// println!("{loo}");
    ///
    /// // Without the first count, the posterior is Gamma(28, 6), which predicts a negative binomial.
    /// let exact = (28.0 * 29.0 * 30.0 / 6.0 * (6.0f64 / 7.0).powi(28) / 343.0).ln();
    /// assert!((loo.pointwise[0] - exact).abs() < 0.02);
    /// # Ok::<(), vi::FitError>(())
    /// ```
    ///
    /// # Panics
    /// If the model observes nothing or has other latents than these draws, or they are of a point estimate.
    #[track_caller]
    pub fn loo(&self, mut model: impl FnMut(&mut Trace)) -> Loo {
        assert!(
            !self.is_point,
            "loo: a point estimate cannot be cross-validated: call `infer`, or `mcmc::nuts`"
        );
        let mut points = Vec::new();
        self.in_calls(&mut model, Key::new(0), Purpose::Pointwise, |rows, run| {
            let tables = Vec::from_iter(run.sites.iter().map(|site| site.values.read()));
            let count = tables.iter().map(|table| table.len() / rows.len()).sum();
            points.resize(count, Smoother::new(self.count(), self.efficiency));
            let log_weights = self.log_weights.get(rows.clone()).map_or(vec![0.0; rows.len()], Vec::from);
            let mut rest = &mut points[..];
            for table in tables {
                let own;
                (own, rest) = rest.split_at_mut(table.len() / rows.len());
                feed(own, &table, &log_weights);
            }
        });
        assert!(
            !points.is_empty(),
            "loo: the model observes no data. The term of a `factor` cannot be left out"
        );
        let mut loo = Loo::of(points, self.count(), !self.log_weights.is_empty());
        let own =
            self.warning.as_ref().map(|warning| format!("the draws themselves are in doubt: {warning}"));
        loo.warning = joined([loo.warning, own]);
        loo
    }
}

/// Those of the warnings that there are, as one.
pub fn joined(warnings: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    warnings.into_iter().flatten().reduce(|first, next| format!("{first}\nAlso, {next}"))
}

/// `table` has a row for each weight, and a column for each point.
fn feed(points: &mut [Smoother], table: &[f64], log_weights: &[f64]) {
    let width = points.len();
    points.par_iter_mut().enumerate().for_each(|(column, point)| {
        let terms = table[column..].iter().step_by(width);
        terms.zip(log_weights).for_each(|(term, log_weight)| point.add(*term, *log_weight));
    });
}

impl Loo {
    /// From a table of log-likelihoods, `[draws, ..]`, at draws from the exact posterior. `efficiency` is their effective
    /// size over their number, which is 1 for independent draws. This waits for the device.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// // With a flat prior, the mean of 0, 0, 0 and 0 is Normal(0, 1/2), and any three predict Normal(0, √(4/3)).
    /// let device = Device::flex();
    /// let means = Normal::new(0.0, 0.5).to_device(&device).sample_with(Key::new(0), [4000, 1]);
    /// let loo = vi::Loo::new(Normal::new(means, 1.0).log_prob(Tensor::<2>::zeros([1, 4], &device)), 1.0);
    /// assert!((loo.elpd + 2.0 * (std::f64::consts::TAU * 4.0 / 3.0).ln()).abs() < 0.05);
    /// ```
    ///
    /// # Panics
    /// If the table is empty, or `efficiency` is not positive and finite.
    #[track_caller]
    pub fn new<const D: usize>(log_likelihood: Tensor<D>, efficiency: f64) -> Self {
        let shape = log_likelihood.dims();
        assert!(!shape.contains(&0), "Loo::new: `log_likelihood` needs a draw and a point, found {shape:?}");
        assert!(
            efficiency > 0.0 && efficiency.is_finite(),
            "Loo::new: `efficiency` must be positive and finite, found {efficiency}"
        );
        let mut points = vec![Smoother::new(shape[0], efficiency); shape[1..].iter().product()];
        feed(&mut points, &algebra::read(log_likelihood), &vec![0.0; shape[0]]);
        Self::of(points, shape[0], false)
    }

    fn of(points: Vec<Smoother>, draws: usize, is_weighted: bool) -> Self {
        let points: Vec<LeftOut> = points.into_par_iter().map(Smoother::finish).collect();
        let limit = reliable_shape(draws);
        // k̂ ignores scale, so it can be anything for weights that hardly vary.
        let is_poor = |point: &LeftOut| {
            !point.elpd.is_finite() || (point.pareto_k > limit && point.effective_size < EVEN * draws as f64)
        };
        let poor = Vec::from_iter((0..points.len()).filter(|place| is_poor(&points[*place])));
        let warning = (!poor.is_empty()).then(|| {
            let listed = Vec::from_iter(poor.iter().take(MOST_LISTED).map(usize::to_string)).join(", ");
            let more = if poor.len() > MOST_LISTED { ", …" } else { "" };
            let first = if is_weighted { "The guide may be poor: try `mcmc::nuts`. If that warns too, these" } else { "These" };
            format!(
                "Pareto k is above {limit:.2} for {} of the points ({listed}{more}), so the estimate is unreliable, and \
                 probably too high. {first} are outliers or have latents of their own. Use a likelihood with heavier \
                 tails, or fit again without each of them.",
                poor.len()
            )
        });
        let mut loo = Self {
            elpd: points.iter().map(|point| point.elpd).sum(),
            se: 0.0,
            p_loo: points.iter().map(|point| point.within - point.elpd).sum(),
            pointwise: points.iter().map(|point| point.elpd).collect(),
            pareto_k: points.iter().map(|point| point.pareto_k).collect(),
            warning,
        };
        loo.se = error_of_sum(&Vec::from_iter(loo.counted().map(|place| loo.pointwise[place])), 1.0);
        loo
    }

    pub(super) fn is_masked(&self, place: usize) -> bool {
        self.pointwise[place] == 0.0 && self.pareto_k[place].is_nan()
    }

    fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.pointwise.len()).filter(|place| !self.is_masked(*place))
    }
}

/// √(n × variance), where the variance has the divisor n − `correction`. As in ArviZ, that is 1 for a model's own points, and
/// 0 for the differences between two models.
pub(super) fn error_of_sum(terms: &[f64], correction: f64) -> f64 {
    let count = terms.len() as f64;
    let mean = terms.iter().sum::<f64>() / count;
    (terms.iter().fold(0.0, |sum, term| sum + (term - mean).powi(2)) * count / (count - correction).max(1.0))
        .sqrt()
}

impl fmt::Display for Loo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { elpd, se, p_loo, .. } = self;
        let (count, k) = (self.counted().count(), self.pareto_k.iter().copied().fold(f64::NAN, f64::max));
        write!(
            formatter,
            "elpd {elpd:.2} ± {se:.2}, p_loo {p_loo:.2}, greatest Pareto k {k:.2}, from {count} points"
        )?;
        self.warning.iter().try_for_each(|warning| write!(formatter, "\nWarning: {warning}"))
    }
}
