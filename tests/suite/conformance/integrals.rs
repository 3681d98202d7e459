//! Every closed form, against quadrature of the density. The tables check the last digits.

use super::{Space, Subject, space::Measure, subject::with_weighted_gradients};
use crate::support::read;
use std::f64::consts::TAU;

/// A singular end away from 0 is resolved only to √ε.
const TOLERANCE: f64 = 1e-6;

impl Subject {
    #[track_caller]
    fn assert_near(&self, what: &str, set: &[f64], [found, expected]: [f64; 2], size: f64) {
        let near = found == expected || (found - expected).abs() <= TOLERANCE * size.max(expected.abs());
        assert!(near, "{} {set:?}: {what} is {found:e}, not {expected:e}", self.name);
    }

    /// The checks below pass over a statistic that is not finite, so the first set must have them all.
    fn check_statistics_exist(&self) {
        let has_moments = !["Cauchy", "HalfCauchy"].contains(&self.name);
        for (method, exists) in [("mean", has_moments), ("variance", has_moments), ("mode", true)] {
            if exists && self.has(method) {
                let found = self.at(method, &self.sets[0], &vec![0.0; self.width()]);
                assert!(found.iter().all(|x| x.is_finite()), "{}: {method} is {found:?}", self.name);
            }
        }
    }

    pub fn agrees_with_quadrature(&self) {
        self.check_statistics_exist();
        for set in &self.sets {
            let measure = self.measure(set);
            let statistic = |method: &str| self.at(method, set, &measure.points[0]);
            self.assert_near("the total mass", set, [measure.expect(|_| 1.0), 1.0], 1.0);
            if self.has("entropy") {
                let terms = measure.masses.iter().zip(&measure.log_probs).filter(|(mass, _)| **mass != 0.0);
                let entropy = -terms.map(|(mass, log_prob)| mass * log_prob).sum::<f64>();
                self.assert_near("the entropy", set, [statistic("entropy")[0], entropy], 1.0);
            }
            if self.has("mean") {
                self.check_moments(set, &measure, ["mean", "variance", "stddev"].map(statistic));
            }
            // NaN says that there is no single mode.
            if self.has("mode") && !statistic("mode").iter().any(|x| x.is_nan()) {
                let peak = self.at("log_prob", set, &statistic("mode"))[0];
                let highest = measure.log_probs.iter().fold(peak, |a, b| a.max(*b));
                self.assert_near("log_prob at the mode", set, [peak, highest], 1e-3);
            }
            if self.has("cdf") {
                self.check_tails(set, &measure);
                self.check_intervals(set, &measure);
            }
        }
    }

    /// Quadrature cannot confirm a moment that is infinite or undefined.
    fn check_moments(&self, set: &[f64], measure: &Measure, [means, variances, deviations]: [Vec<f64>; 3]) {
        for i in 0..self.width() {
            let (mean, variance) = if self.is_circular {
                let [sin, cos] = [f64::sin, f64::cos].map(|f| measure.expect(|x| f(x[i])));
                let turns = ((means[i] - sin.atan2(cos)) / TAU).round();
                (sin.atan2(cos) + turns * TAU, 1.0 - sin.hypot(cos))
            } else {
                let mean = measure.expect(|x| x[i]);
                (mean, measure.expect(|x| (x[i] - mean).powi(2)))
            };
            // On a circle with no preferred direction, any mean will do.
            if means[i].is_finite() && !(self.is_circular && variance > 1.0 - TOLERANCE) {
                self.assert_near("the mean", set, [means[i], mean], measure.expect(|x| x[i].abs()));
            }
            if variances[i].is_finite() {
                self.assert_near("the variance", set, [variances[i], variance], (TOLERANCE * mean).powi(2));
                self.assert_near("stddev", set, [deviations[i], variances[i].sqrt()], 0.0);
            }
        }
    }

    /// The mass between two cuts is the difference of the sums up to them. That of a narrow interval is the density's, or one
    /// count's, and so is its gradient.
    fn check_intervals(&self, set: &[f64], measure: &Measure) {
        let between = self.between.as_ref().expect("a family with a CDF has it");
        let cuts = if measure.cuts.is_empty() { measure.points.concat() } else { measure.cuts.clone() };
        let (first, last, exact) = (&cuts[..cuts.len() - 1], &cuts[1..], self.exact(&[set]));
        let found = read(between(&exact, [first, last].map(|ends| self.values(ends, &exact))));
        for ((low, high), found) in first.iter().zip(last).zip(found) {
            let pair = [found.exp(), (measure.through(*high) - measure.through(*low)).max(0.0)];
            self.assert_near(&format!("the mass from {low} to {high}"), set, pair, 1.0);
        }

        let k = cuts.len() / 2;
        let [before, middle, after] = match self.space {
            Space::Counts => [cuts[k] - 1.0, cuts[k], cuts[k]],
            // A cut may be a corner of the density.
            Space::Line => [1e-9, 0.0, -1e-9].map(|step| cuts[k] + (0.375 + step) * (cuts[k - 1] - cuts[k])),
            _ => return,
        };
        let mut expected =
            with_weighted_gradients(&exact, 1, |p| self.call("log_prob", p, self.values(&[middle], p), 0));
        expected[0][0] += (after - before).ln();
        let found = with_weighted_gradients(&exact, 1, |p| {
            between(p, [before, after].map(|end| self.values(&[end], p)))
        });
        for pair in found.concat().into_iter().zip(expected.concat()) {
            self.assert_near(
                &format!("the mass from {before} to {after}, or a slope,"),
                set,
                pair.into(),
                1.0,
            );
        }
    }

    fn check_tails(&self, set: &[f64], measure: &Measure) {
        let cuts = if measure.cuts.is_empty() { measure.points.concat() } else { measure.cuts.clone() };
        let [cdf, log_cdf, sf, log_sf] = super::subject::TAILS.map(|method| self.at(method, set, &cuts));
        let is_continuous = matches!(self.space, Space::Line);
        for (i, cut) in cuts.iter().enumerate() {
            let through = measure.through(*cut);
            self.assert_near(&format!("cdf({cut})"), set, [cdf[i], through], 1.0);
            self.assert_near(&format!("sf({cut})"), set, [sf[i], 1.0 - through], 1.0);
            self.assert_near(&format!("exp(log_cdf({cut}))"), set, [log_cdf[i].exp(), cdf[i]], 0.0);
            self.assert_near(&format!("exp(log_sf({cut}))"), set, [log_sf[i].exp(), sf[i]], 0.0);
            let mass = if is_continuous { 0.0 } else { self.at("log_prob", set, &[*cut])[0].exp() };
            if is_continuous || mass > TOLERANCE {
                let p = cdf[i] - mass / 2.0;
                let quantile = self.at("icdf", set, &[p])[0];
                let back =
                    if is_continuous { [self.at("cdf", set, &[quantile])[0], p] } else { [quantile, *cut] };
                self.assert_near(&format!("the round trip of icdf({p})"), set, back, 0.0);
                let upper = self.at("isf", set, &[1.0 - p])[0];
                let back = if is_continuous { [self.at("cdf", set, &[upper])[0], p] } else { [upper, *cut] };
                self.assert_near(&format!("the round trip of isf(1 − {p})"), set, back, 1e-6);
            }
        }
    }
}
