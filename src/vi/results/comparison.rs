//! Models of the same data, ranked by how well they predict.

use super::{
    Loo,
    loo::{error_of_sum, joined},
    table::write_table,
};
use std::fmt;

/// A table of models, best first, which prints with any warnings. [`compare`] makes one, and has an example.
#[derive(Clone, Debug)]
pub struct Comparison(Vec<ComparisonRow>);

/// One model of a [`Comparison`]. [`compare`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparisonRow {
    /// As it was given.
    pub name: String,
    /// The model's own cross-validation.
    pub loo: Loo,
    /// Its `elpd` less that of the best, so at most 0.
    pub difference: f64,
    /// The standard error of that, from the differences at each point.
    pub difference_se: f64,
}

/// Ranks models of the same data by their [cross-validation](super::Draws::loo). A difference of under about two
/// standard errors, or under 4, does not tell two models apart.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let device = Device::flex();
/// let data = Normal::new(0.0, 1.0).to_device(&device).sample_with(Key::new(0), [100]);
/// let [wide, right] = [3.0, 1.0].map(|scale| {
///     let model = |t: &mut vi::Trace| {
///         let mean = t.latent("mean", &Normal::new(0.0, 10.0), [t.particles(), 1]);
///         t.observe(&Normal::new(mean, scale), &data);
///     };
///     vi::infer(model, &device).map(|posterior| posterior.loo(model))
/// });
/// let comparison: vi::Comparison = vi::compare([("wide", &wide?), ("right", &right?)]);
/// println!("{comparison}");
/// let vi::ComparisonRow { name, difference, difference_se, .. } = &comparison.rows()[1];
/// assert!(name == "wide" && *difference < -4.0 * difference_se);
/// # Ok::<(), vi::FitError>(())
/// ```
///
/// # Panics
/// If there is no model, or they differ in their numbers of points.
#[track_caller]
#[doc(alias = "loo_compare")]
pub fn compare<'a>(models: impl IntoIterator<Item = (impl Into<String>, &'a Loo)>) -> Comparison {
    let mut models = Vec::from_iter(models.into_iter().map(|(name, loo)| (name.into(), loo)));
    // `max` puts NaN last.
    let rank = |loo: &Loo| loo.elpd.max(f64::NEG_INFINITY);
    models.sort_by(|(_, a), (_, b)| rank(b).total_cmp(&rank(a)));
    let (first, best): (String, _) = models.first().expect("compare: there is no model").clone();
    let (count, mut rows) = (best.pointwise.len(), Vec::new());
    for (name, loo) in models {
        let own = loo.pointwise.len();
        assert!(
            own == count,
            "compare: `{first}` has {count} points and `{name}` has {own}: give them the same data"
        );
        // A datum that one model is sure of looks masked too, so this is no error.
        let is_lopsided = |place: &usize| {
            loo.is_masked(*place) != best.is_masked(*place)
                && (loo.pointwise[*place] - best.pointwise[*place]).abs() > 0.1
        };
        let lopsided = (0..count).find(is_lopsided).map(|place| {
            format!("point {place} seems to be masked in only one of it and the best model. If so, give them the same data.")
        });
        let counted = (0..count).filter(|place| !(loo.is_masked(*place) && best.is_masked(*place)));
        let differences = Vec::from_iter(counted.map(|place| loo.pointwise[place] - best.pointwise[place]));
        let (difference, difference_se) = (loo.elpd - best.elpd, error_of_sum(&differences, 0.0));
        rows.push(ComparisonRow {
            name,
            loo: Loo { warning: joined([lopsided, loo.warning.clone()]), ..loo.clone() },
            difference,
            difference_se,
        });
    }
    Comparison(rows)
}

impl Comparison {
    /// One for each model, best first. [`compare`] has an example.
    pub fn rows(&self) -> &[ComparisonRow] {
        &self.0
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.0.iter().map(|ComparisonRow { name, loo, difference, difference_se }| {
            let numbers = [loo.elpd, loo.se, loo.p_loo, *difference, *difference_se];
            (name.as_str(), numbers.map(|x| format!("{x:.2}")).into())
        });
        write_table(formatter, &["elpd", "se", "p_loo", "difference", "its se"], rows)?;
        for row in &self.0 {
            if let Some(warning) = &row.loo.warning {
                writeln!(formatter, "Warning for `{}`: {warning}", row.name.escape_debug())?;
            }
        }
        Ok(())
    }
}
