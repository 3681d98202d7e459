//! Quadrature over a family's values.

use super::Subject;
use crate::support::*;
use burn::prelude::*;
use std::f64::consts::FRAC_PI_2;

/// Flattened values, each with its weight.
pub type Grid = Vec<(Vec<f64>, f64)>;

/// Where the values lie. Each function takes one set of parameters.
#[derive(Clone, Copy)]
pub enum Space {
    /// Between the ends that `support` gives.
    Line,
    /// In steps of 1 between those ends.
    Counts,
    /// A list of all the flattened values that have mass.
    Points(fn(&[f64]) -> Vec<Vec<f64>>),
    /// A quadrature rule, and a map from the parameters (in `f64`, with one row) and draws `[n, width]` to
    /// columns that are each uniform on [0, 1].
    Region(fn(&[f64]) -> Grid, fn(&[Tensor<2>], Tensor<2>) -> Tensor<2>),
}

/// Double-exponential nodes and weights (Takahasi and Mori, 1974), at this `step` and out to `reach`. They
/// allow a singularity at either end, and an end may be infinite. `scale` is then the integrand's.
pub fn nodes([low, high]: [f64; 2], scale: f64, step: f64, reach: f64) -> Vec<(f64, f64)> {
    let count = (reach / step) as i32;
    let node = |k: i32| {
        let t = f64::from(k) * step;
        let (u, stretch) = (FRAC_PI_2 * t.sinh(), FRAC_PI_2 * t.cosh() * step);
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                let distance = (high - low) / (1.0 + (2.0 * u.abs()).exp());
                let x = if k < 0 { low + distance } else { high - distance };
                (x, stretch * (high - low) / 2.0 / u.cosh().powi(2))
            }
            (true, false) => (low + scale * u.exp(), stretch * scale * u.exp()),
            (false, true) => (high - scale * u.exp(), stretch * scale * u.exp()),
            (false, false) => (scale * u.sinh(), stretch * scale * u.cosh()),
        }
    };
    (-count..=count).map(node).filter(|(x, _)| low < *x && *x < high).collect()
}

/// The product of rules. `place` takes one node of each to a value, and the Jacobian there.
pub fn product(rules: &[Vec<(f64, f64)>], place: impl Fn(&[f64]) -> (Vec<f64>, f64)) -> Grid {
    let extend = |grid: Grid, rule: &Vec<(f64, f64)>| {
        let longer = |(point, weight): &(Vec<f64>, f64)| {
            Vec::from_iter(rule.iter().map(|(x, own)| ([&point[..], &[*x]].concat(), weight * own)))
        };
        grid.iter().flat_map(longer).collect()
    };
    let placed = |(point, weight): (Vec<f64>, f64)| {
        let (value, jacobian) = place(&point);
        (value, weight * jacobian)
    };
    rules.iter().fold(vec![(vec![], 1.0)], extend).into_iter().map(placed).collect()
}

/// The simplex of three entries, as a stick that is broken twice. The arguments are those of [`nodes`].
pub fn triangle(step: f64, reach: f64) -> Grid {
    let rule = nodes([0.0, 1.0], 1.0, step, reach);
    product(&[rule.clone(), rule], |u| {
        (vec![u[0], (1.0 - u[0]) * u[1], (1.0 - u[0]) * (1.0 - u[1])], 1.0 - u[0])
    })
}

/// A grid, with the density at its points.
pub struct Measure {
    pub points: Vec<Vec<f64>>,
    pub log_probs: Vec<f64>,
    pub masses: Vec<f64>,
    /// For a univariate family, places at which the mass so far is an accurate CDF.
    pub cuts: Vec<f64>,
}

impl Measure {
    pub fn expect(&self, f: impl Fn(&[f64]) -> f64) -> f64 {
        let terms = self.points.iter().zip(&self.masses).filter(|(_, mass)| **mass != 0.0);
        terms.map(|(point, mass)| f(point) * mass).sum()
    }

    pub fn through(&self, cut: f64) -> f64 {
        self.expect(|x| f64::from(x[0] <= cut))
    }
}

impl Subject {
    /// Draws show where the mass is, so that this relies on no method but `log_prob` for its accuracy.
    fn cuts(&self, set: &[f64]) -> Vec<f64> {
        let mut draws = read(self.draw("sample", &self.exact(&[set]), 500, 2));
        draws.sort_by(f64::total_cmp);
        let mut cuts = [0, 10, 75, 175, 250, 325, 425, 490, 499].map(|rank| draws[rank]).to_vec();
        if self.has("mode") {
            let [low, high] = self.ends(set);
            cuts.extend(self.at("mode", set, &[0.0]).into_iter().filter(|mode| low < *mode && *mode < high));
        }
        cuts.extend((self.kinks)(set));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        cuts
    }

    pub fn measure(&self, set: &[f64]) -> Measure {
        let cuts = if matches!(self.space, Space::Line | Space::Counts) { self.cuts(set) } else { vec![] };
        let grid: Grid = match self.space {
            Space::Line => {
                let ([low, high], scale) = (self.ends(set), (cuts[cuts.len() - 1] - cuts[0]) / 8.0);
                let edges = [&[low], &cuts[..], &[high]].concat();
                let panels =
                    edges.windows(2).flat_map(|ends| nodes([ends[0], ends[1]], scale, 1.0 / 16.0, 5.0));
                let atom = self.has_atom.then_some((low, 1.0));
                atom.into_iter().chain(panels).map(|(x, weight)| (vec![x], weight)).collect()
            }
            Space::Counts => {
                let ([low, high], [least, greatest]) = (self.ends(set), [cuts[0], cuts[cuts.len() - 1]]);
                let margin = 8.0 * (greatest - least) + 100.0;
                let (low, high) = (low.max(least - margin), high.min(greatest + margin));
                assert!(high - low < 1e6, "{} {set:?} is too wide to sum: make it an extreme", self.name);
                (0..=(high - low) as u32).map(|k| (vec![low + f64::from(k)], 1.0)).collect()
            }
            Space::Points(points) => points(set).into_iter().map(|point| (point, 1.0)).collect(),
            Space::Region(grid, _) => grid(set),
        };
        let (points, weights): (Vec<_>, Vec<_>) = grid.into_iter().unzip();
        let log_probs = self.at("log_prob", set, &points.concat());
        let masses =
            log_probs.iter().zip(weights).map(|(log_prob, weight)| log_prob.exp() * weight).collect();
        Measure { points, log_probs, masses, cuts }
    }
}
