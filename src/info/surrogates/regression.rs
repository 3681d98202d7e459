//! A column as a smooth function of others, plus a residual whose size is another such function.

use super::memory::variance_inflation;
use crate::info::{
    column::Column,
    statistics::{dot, mean, project_out},
};

const TERMS_PER_COLUMN: usize = 16;
const MOST_TERMS: usize = 48;
const ROWS_PER_TERM: usize = 8;
/// The residual variances that a term must explain: Akaike's 2 for the location, where too close a fit does
/// less harm than too loose a one, and twice that for the scale.
const PRICES: [f64; 2] = [2.0, 4.0];
/// In standard errors: by how much classes must differ, beyond the smooth fit, to get a level each.
const CLASSES_DIFFER: f64 = 5.0;
const BACKFITS: usize = 4;

pub struct Basis {
    /// Polynomials of rising degree, orthonormal over the rows. The first is constant.
    terms: Vec<Vec<f64>>,
    /// Of each discrete column. They may be labels, in which nothing is smooth.
    classes: Vec<Vec<u32>>,
}

impl Basis {
    pub fn new(columns: &[&[f64]], rows: usize) -> Self {
        let sorted = columns.iter().map(|values| Column::new(values.to_vec()));
        let discrete = sorted.filter(|column| (3..=rows / 2).contains(&column.runs().count()));
        Self {
            terms: Self::polynomials(columns, rows),
            classes: discrete.map(|column| column.classes()).collect(),
        }
    }

    /// Each term is an earlier one times a column, less its parts along all before it. Unlike plain powers,
    /// this keeps its digits at a high degree (Brubeck, Nakatsukasa and Trefethen, 2021).
    fn polynomials(columns: &[&[f64]], rows: usize) -> Vec<Vec<f64>> {
        let most =
            (TERMS_PER_COLUMN * columns.len()).min(MOST_TERMS.max(columns.len())).min(rows / ROWS_PER_TERM);
        // With each term goes the first column that it may be multiplied by, so that no product comes twice.
        let (mut terms, mut firsts, mut parent) =
            (vec![vec![(rows as f64).sqrt().recip(); rows]], vec![0], 0);
        while parent < terms.len() {
            for (index, column) in columns.iter().enumerate().skip(firsts[parent]) {
                if terms.len() > most {
                    return terms;
                }
                let mut term = Vec::from_iter(terms[parent].iter().zip(*column).map(|(a, b)| a * b));
                let before = dot(&term, &term);
                project_out(&mut term, &terms);
                if dot(&term, &term) < 1e-4 * before {
                    project_out(&mut term, &terms);
                }
                let left = dot(&term, &term);
                if left > 1e-10 * before {
                    terms.push(term.iter().map(|value| value / left.sqrt()).collect());
                    firsts.push(index);
                }
            }
            parent += 1;
        }
        terms
    }

    /// The least-squares fit by as many of the first terms as are worth their price.
    fn smooth(&self, values: &[f64], price: f64) -> Vec<f64> {
        let mut residuals = values.to_vec();
        let parts = project_out(&mut residuals, &self.terms);
        let variance = dot(&residuals, &residuals) / (values.len() - parts.len()) as f64;
        let price = price * variance_inflation(&residuals) * variance;
        let (mut gain, mut best, mut kept) = (0.0, 0.0, 1);
        for (term, part) in parts.iter().enumerate().skip(1) {
            gain += part * part - price;
            if gain > best {
                (best, kept) = (gain, term + 1);
            }
        }
        let mut fitted = vec![0.0; values.len()];
        for (term, part) in self.terms.iter().zip(&parts[..kept]) {
            fitted.iter_mut().zip(term).for_each(|(fitted, value)| *fitted += part * value);
        }
        fitted
    }

    /// A smooth fit, plus a level for each class of the discrete columns that need one.
    pub fn locate(&self, values: &[f64]) -> Vec<f64> {
        let fitted = self.smooth(values, PRICES[0]);
        let residuals = minus(values, &fitted);
        let labels =
            Vec::from_iter(self.classes.iter().filter(|classes| classes_differ(&residuals, classes)));
        if labels.is_empty() {
            return fitted;
        }
        // Backfitting: each part in turn is fitted to what the others leave.
        let (mut parts, mut left) = (vec![vec![0.0; values.len()]; labels.len() + 1], values.to_vec());
        for turn in (0..parts.len()).cycle().take(BACKFITS * parts.len()) {
            left.iter_mut().zip(&parts[turn]).for_each(|(left, part)| *left += part);
            parts[turn] = match labels.get(turn) {
                Some(classes) => class_means(&left, classes),
                None => self.smooth(&left, PRICES[0]),
            };
            left = minus(&left, &parts[turn]);
        }
        // As a sum, so that rows with one condition get the same bits.
        (0..values.len()).map(|row| parts.iter().map(|part| part[row]).sum()).collect()
    }

    pub fn fit(&self, values: &[f64]) -> Regression {
        let locations = self.locate(values);
        let sizes = Vec::from_iter(minus(values, &locations).into_iter().map(f64::abs));
        // The floor keeps a residual near 0 from having a great say.
        let floor = 0.2 * mean(&sizes) + 1e-12;
        let ln_sizes = Vec::from_iter(sizes.iter().map(|size| (size + floor).ln()));
        let scales = self.smooth(&ln_sizes, PRICES[1]).into_iter().map(f64::exp).collect();
        Regression::new(values, locations, scales)
    }

    pub fn fit_each(&self, columns: &[&[f64]]) -> Vec<Regression> {
        columns.iter().map(|values| self.fit(values)).collect()
    }
}

fn minus(values: &[f64], others: &[f64]) -> Vec<f64> {
    values.iter().zip(others).map(|(value, other)| value - other).collect()
}

/// For each row, the mean of its class.
fn class_means(values: &[f64], classes: &[u32]) -> Vec<f64> {
    let mut totals = vec![(0.0, 0.0); values.len()];
    for (value, class) in values.iter().zip(classes) {
        let (sum, count) = &mut totals[*class as usize];
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    classes.iter().map(|class| totals[*class as usize]).map(|(sum, count)| sum / count).collect()
}

/// By the F ratio of an analysis of variance. The residuals have mean 0.
fn classes_differ(residuals: &[f64], classes: &[u32]) -> bool {
    let (means, count) =
        (class_means(residuals, classes), f64::from(classes.iter().fold(0, |a, b| a.max(*b)) + 1));
    let rest = minus(residuals, &means);
    let [between, within] =
        [dot(&means, &means) / (count - 1.0), dot(&rest, &rest) / (rest.len() as f64 - count)];
    between > within * (1.0 + CLASSES_DIFFER * (2.0 / (count - 1.0)).sqrt())
}

/// Each value is its location, plus its scale times its residual.
pub struct Regression {
    pub locations: Vec<f64>,
    scales: Vec<f64>,
    pub residuals: Vec<f64>,
}

impl Regression {
    fn new(values: &[f64], locations: Vec<f64>, scales: Vec<f64>) -> Self {
        let residuals = (0..values.len()).map(|row| (values[row] - locations[row]) / scales[row]).collect();
        Self { locations, scales, residuals }
    }

    /// With a scale of 1.
    pub fn around(values: &[f64], locations: Vec<f64>) -> Self {
        Self::new(values, locations, vec![1.0; values.len()])
    }

    /// Whether every row has the same location and scale.
    pub fn is_flat(&self) -> bool {
        [&self.locations, &self.scales].iter().all(|values| values.iter().all(|value| *value == values[0]))
    }

    /// The values, if each row had its donor's residual.
    pub fn with_residuals_of(&self, donors: &[u32]) -> Vec<f64> {
        let rows = self.locations.iter().zip(&self.scales).zip(donors);
        rows.map(|((location, scale), donor)| location + scale * self.residuals[*donor as usize]).collect()
    }
}
