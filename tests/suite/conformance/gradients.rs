//! Every gradient, against differences in `f64`.

use super::{
    Space, Subject,
    subject::{is_draw, takes_value, weights, with_weighted_gradients},
};
use crate::support::*;
use burn::{prelude::*, tensor::DType};

const DRAWS: usize = 10_000;

fn step(x: f64, fraction: f64) -> f64 {
    fraction * if x == 0.0 { 1.0 } else { x.abs() }
}

fn moved(row: &[f64], position: usize, step: f64) -> Vec<f64> {
    let mut row = row.to_vec();
    row[position] += step;
    row
}

impl Subject {
    pub fn gradients_match_differences(&self) {
        for method in self.method_names().filter(|method| !is_draw(method) && self.is_differentiable(method))
        {
            self.check_method(method);
        }
        if self.has("rsample") {
            self.check_scored_draws();
            self.sets.iter().for_each(|set| self.check_unbiased(set));
        }
    }

    /// From the gradients in each tensor, those in each number of each row.
    fn by_row(gradients: &[Vec<f64>], rows: usize) -> Vec<Vec<f64>> {
        let row = |i: usize| {
            gradients
                .iter()
                .flat_map(|all| &all[all.len() / rows * i..][..all.len() / rows])
                .copied()
                .collect()
        };
        (0..rows).map(row).collect()
    }

    /// A derivative lies between the two one-sided differences, even at a kink.
    fn check_method(&self, method: &str) {
        let sets = Self::repeated(&self.sets, 3);
        let (count, arity, width) = (sets.len(), sets[0].len(), self.width());
        let values = self.arguments(method, &self.exact(&sets));
        let rows =
            Vec::from_iter(sets.iter().zip(values.chunks(width)).map(|(set, value)| [set, value].concat()));
        let inputs = |rows: &[Vec<f64>]| {
            let values = Vec::from_iter(rows.iter().flat_map(|row| &row[arity..]).copied());
            [self.exact(rows), vec![shaped(&values, [count, width], &Device::flex(), DType::F64)]].concat()
        };
        let call = |inputs: &[Tensor<2>]| {
            let (value, parameters) = inputs.split_last().expect("there is a value");
            self.call(method, parameters, value.clone().reshape(self.shape(count)), 0)
        };
        let sums = |rows: &[Vec<f64>]| {
            let result = call(&inputs(rows));
            let terms =
                Vec::from_iter(weights(&result, count).into_iter().zip(read(result)).map(|(w, x)| w * x));
            Vec::from_iter(terms.chunks(terms.len() / count).map(|row| row.iter().sum::<f64>()))
        };
        let (centre, slopes) =
            (sums(&rows), Self::by_row(&with_weighted_gradients(&inputs(&rows), count, call)[1..], count));
        let in_value = takes_value(method) && matches!(self.space, Space::Line);
        for position in 0..arity + usize::from(in_value) {
            let steps = Vec::from_iter(rows.iter().map(|row| step(row[position], 1e-6)));
            let beside = |sign: f64| {
                sums(&Vec::from_iter(rows.iter().zip(&steps).map(|(row, h)| moved(row, position, sign * h))))
            };
            let (above, below) = (beside(1.0), beside(-1.0));
            // At an atom, a function of the value jumps.
            let is_at_atom =
                |i: usize| self.has_atom && position == arity && values[i] == self.ends(&sets[i])[0];
            for i in (0..count).filter(|i| !centre[*i].is_nan() && !is_at_atom(*i)) {
                let (slope, h) = (slopes[i][position], steps[i]);
                let sides = [(above[i] - centre[i]) / h, (centre[i] - below[i]) / h];
                let slack = 1e-7 * slope.abs() + 1e-13 * centre[i].abs().max(1.0) / h;
                let between =
                    sides[0].min(sides[1]) - slack <= slope && slope <= sides[0].max(sides[1]) + slack;
                // There is no difference in a whole number, or at the end of a domain.
                let passes = if sides.iter().all(|side| side.is_finite()) {
                    between && slope.is_finite()
                } else {
                    !slope.is_nan()
                };
                assert!(
                    passes,
                    "{}.{method} at {:?}: partial {position} is {slope:e}, not {sides:?}",
                    self.name, rows[i]
                );
            }
        }
    }

    /// `rsample` has the values of `sample`, and `rsample_and_log_prob` is `log_prob` of it.
    fn check_scored_draws(&self) {
        let sets = Self::repeated(&self.sets, 4);
        let (parameters, count) = (self.exact(&sets), sets.len());
        let [plain, tracked] =
            ["sample", "rsample"].map(|method| read(self.draw(method, &parameters, count, 3)));
        assert_close(&tracked, &plain, 1e-13);
        let together = with_weighted_gradients(&parameters, count, |p| self.draw("scored_draw", p, count, 3));
        let apart = with_weighted_gradients(&parameters, count, |p| {
            self.call("log_prob", p, self.draw("rsample", p, count, 3), 0)
        });
        let [together, apart] = [together, apart].map(|parts| Self::by_row(&parts, count));
        for (set, (together, apart)) in sets.iter().zip(together.iter().zip(&apart)) {
            // A log density and its slopes cross 0.
            let agrees = together.iter().zip(apart).all(|(a, b)| (a - b).abs() <= 1e-11 * b.abs().max(1.0));
            assert!(
                agrees,
                "{} {set:?}: a draw is scored {together:?}, and by log_prob {apart:?}",
                self.name
            );
        }
    }

    /// The mean pathwise gradient of a bounded function, against the difference of its integrals.
    fn check_unbiased(&self, set: &[f64]) {
        let width = self.width();
        let pilot = read(self.draw("sample", &self.exact(&[set]), 200, 4));
        let placing = Vec::from_iter((0..width).map(|i| {
            let mut entries = Vec::from_iter(pilot[i..].iter().copied().step_by(width));
            entries.sort_by(f64::total_cmp);
            let spread = entries[180] - entries[20];
            (
                entries[150],
                if spread > 1e-12 * entries[150].abs() && !self.is_circular { spread } else { 1.0 },
            )
        }));
        let bounded = |i: usize, x: f64| {
            let ((centre, spread), weight) = (placing[i], 1.0 + i as f64 / 4.0);
            let t = (x - centre) / spread;
            let (value, slope) = if self.is_circular { t.sin_cos() } else { (t.tanh(), t.cosh().powi(-2)) };
            (weight * value, weight * slope / spread)
        };
        let gradients = with_gradients(&self.exact(&vec![set; DRAWS]), |parameters| {
            let draws = self.draw("rsample", parameters, DRAWS, 5).reshape([DRAWS, width]);
            let slopes = Vec::from_iter(
                read(draws.clone()).into_iter().enumerate().map(|(i, x)| bounded(i % width, x).1),
            );
            draws.clone() * shaped(&slopes, [DRAWS, width], &draws.device(), DType::F64)
        });
        let gradients = Self::by_row(&gradients[1..], DRAWS);
        for position in (0..set.len()).filter(|position| set[*position].is_finite()) {
            let h = step(set[position], 1e-4);
            let sides = [h, -h].map(|h| moved(set, position, h));
            if self.validate(&self.exact(&sides)).is_err() {
                continue;
            }
            let total = |x: &[f64]| x.iter().enumerate().map(|(i, x)| bounded(i, *x).0).sum();
            let [above, below] = sides.map(|set| self.measure(&set).expect(total));
            let estimates = Vec::from_iter(gradients.iter().map(|row| row[position]));
            let (found, expected) = (mean(&estimates), (above - below) / (2.0 * h));
            let error = standard_error(&estimates);
            assert!(
                (found - expected).abs() <= 4.5 * error + 1e-4 * expected.abs() + 2e-8 / h,
                "{} {set:?}: rsample's gradient {position} averages {found:e} ± {error:e}, not {expected:e}",
                self.name,
            );
        }
    }
}
