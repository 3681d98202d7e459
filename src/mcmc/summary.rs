use super::{Diagnostics, diagnostics::Halves};
use crate::vi::{Marginal, in_units_of, write_table};
use std::fmt;

/// A table of a [`Posterior`](super::Posterior), which prints with any warning.
/// [`Posterior::summary`](super::Posterior::summary) makes one, and has an example.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(super) rows: Vec<SummaryRow>,
    pub(super) footer: String,
}

/// One element of a latent or a recorded quantity. It has the fields of a [`vi::SummaryRow`](crate::vi::SummaryRow), and
/// those of its [`Diagnostics`]. [`Posterior::summary`](super::Posterior::summary) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SummaryRow {
    /// Such as `sigma`, `theta[3]` or `w[0,2]`.
    pub name: String,
    /// The mean of its draws.
    pub mean: f64,
    /// Their standard deviation, with divisor N − 1.
    pub sd: f64,
    /// Their 5, 50 and 95% quantiles.
    pub quantiles: [f64; 3],
    /// Under 1.01 if the chains agree. It is NaN for a constant.
    pub r_hat: f64,
    /// The effective sample size for the centre.
    pub ess_bulk: f64,
    /// That for the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// That of the standard deviation.
    pub mcse_sd: f64,
}

impl SummaryRow {
    /// With the effective size for its mean.
    pub(super) fn new(marginal: Marginal, halves: &Halves) -> (Self, f64) {
        let Diagnostics { r_hat, ess_bulk, ess_tail, ess_mean, mcse_mean, mcse_sd } =
            halves.diagnose(&marginal.draws);
        let (mean, sd, quantiles) = marginal.moments();
        (
            Self { name: marginal.name, mean, sd, quantiles, r_hat, ess_bulk, ess_tail, mcse_mean, mcse_sd },
            ess_mean,
        )
    }

    fn cells(&self) -> Vec<String> {
        let Self { mean, sd, quantiles: [low, median, high], r_hat, ess_bulk, ess_tail, mcse_mean, .. } =
            *self;
        let mut cells = in_units_of(mean, sd, &[mean, sd, low, median, high]);
        cells.extend(in_units_of(0.0, mcse_mean * 10.0, &[mcse_mean]));
        cells.extend([format!("{ess_bulk:.0}"), format!("{ess_tail:.0}"), format!("{r_hat:.3}")]);
        cells
    }
}

impl Summary {
    /// One for each element, in the model's order. [`Posterior::summary`](super::Posterior::summary) has an example.
    pub fn rows(&self) -> &[SummaryRow] {
        &self.rows
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let header = ["mean", "sd", "5%", "50%", "95%", "mcse", "ess_bulk", "ess_tail", "r_hat"];
        write_table(formatter, &header, self.rows.iter().map(|row| (row.name.as_str(), row.cells())))?;
        write!(formatter, "\n{}", self.footer)
    }
}
