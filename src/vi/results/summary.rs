use super::{
    Posterior,
    table::{in_units_of, write_table},
};
use std::fmt;

/// A table of a [`Posterior`], which prints with its diagnostics and any warning. [`Posterior::summary`] makes
/// one, and has an example.
#[derive(Clone, Debug)]
pub struct Summary {
    rows: Vec<SummaryRow>,
    footer: Vec<String>,
}

/// One element of a latent or a recorded quantity. [`Posterior::summary`] has an example.
///
/// An angle's draws are first laid out within half a turn of their mean direction. So its quantiles may pass the end of
/// its interval, and come back at the other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SummaryRow {
    /// Such as `sigma`, `theta[3]` or `w[0,2]`.
    pub name: String,
    /// The mean of its draws.
    pub mean: f64,
    /// Their standard deviation, with divisor N − 1. It is 0 for one draw.
    pub sd: f64,
    /// Their 5, 50 and 95% quantiles, interpolated linearly as NumPy does.
    pub quantiles: [f64; 3],
}

impl Posterior {
    /// Mean, standard deviation and the 5, 50 and 95% quantiles of each element.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]));
    /// let unfitted = vi::AutoNormal::new(model, &Device::flex());
    /// let summary: vi::Summary = vi::posterior(model, &unfitted, Key::new(0), 4000).summary();
    /// // A new guide is Normal(0, 0.1).
    /// let vi::SummaryRow { name, sd, .. } = &summary.rows()[1];
    /// assert!(name == "x[1]" && (sd - 0.1).abs() < 0.01);
    /// ```
    pub fn summary(&self) -> Summary {
        let rows = self.each_marginal(|marginal| {
            let (mean, sd, quantiles) = marginal.moments();
            SummaryRow { name: marginal.name, mean, sd, quantiles }
        });
        let (elbo, evidence, k, draws) = (self.elbo(), self.log_evidence(), self.pareto_k(), self.count());
        let diagnostics =
            format!("ELBO {elbo:.3}, log evidence {evidence:.3}, Pareto k {k:.2}, from {draws} draws");
        let diagnostics = (!self.log_weights().is_empty()).then_some(diagnostics);
        let warning = self.warning().map(|warning| format!("Warning: {warning}"));
        Summary { rows, footer: diagnostics.into_iter().chain(warning).collect() }
    }
}

impl Summary {
    /// One for each element, in the model's order. [`Posterior::summary`] has an example.
    pub fn rows(&self) -> &[SummaryRow] {
        &self.rows
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.rows.iter().map(|SummaryRow { name, mean, sd, quantiles }| {
            (name.as_str(), in_units_of(*mean, *sd, &[&[*mean, *sd], &quantiles[..]].concat()))
        });
        write_table(formatter, &["mean", "sd", "5%", "50%", "95%"], rows)?;
        write!(formatter, "\n{}", self.footer.join("\n"))
    }
}
