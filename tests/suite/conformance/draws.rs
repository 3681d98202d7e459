//! Seeded draws against the distribution. Each test has a false-alarm rate of at most 2·10⁻⁵.

use super::{Space, Subject};
use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::prelude::*;
use std::collections::HashMap;

const KOLMOGOROV_LIMIT: f64 = 2.47;
/// Chernoff's bound for each of 64 one-sided tests, 10⁻⁶ in all, as a negative logarithm.
const TAIL_LIMIT: f64 = 18.0;

/// The Kullback–Leibler divergence between two coins.
fn coin_divergence(p: f64, q: f64) -> f64 {
    let term = |p: f64, q: f64| if p == 0.0 { 0.0 } else { p * (p / q).ln() };
    term(p, q) + term(1.0 - p, 1.0 - q)
}

/// Pearson's statistic for pairs of a count and its probability, with rare cells pooled.
fn assert_counts_fit(what: &str, draws: usize, cells: impl Iterator<Item = (usize, f64)>) {
    let (mut pooled, mut rest) = (Vec::new(), (0.0, 0.0));
    for (count, probability) in cells {
        assert!(count == 0 || probability > 0.0, "{what}: an impossible value was drawn");
        rest = (rest.0 + count as f64, rest.1 + probability * draws as f64);
        if rest.1 >= 20.0 {
            pooled.push(std::mem::take(&mut rest));
        }
    }
    pooled[0] = (pooled[0].0 + rest.0, pooled[0].1 + rest.1);
    assert_eq!(pooled.iter().map(|cell| cell.0).sum::<f64>(), draws as f64, "{what}: draws are off the grid");
    let statistic: f64 = pooled.iter().map(|(count, expected)| (count - expected).powi(2) / expected).sum();
    let freedom = (pooled.len() - 1).max(1);
    let chance = read(burn_prob::special::igammac::<1>(freedom as f64 / 2.0, statistic / 2.0))[0];
    assert!(chance > 1e-5, "{what}: χ² = {statistic}, with {freedom} degrees of freedom");
}

impl Subject {
    /// The ordinary sets of a univariate family straddle the switches of its sampler, and get a million draws in `f32`.
    /// With `EVERY_DRAW` set, so does every case.
    pub fn draws_fit(&self) {
        for (seed, given) in self.sets.iter().chain(&self.extremes).enumerate() {
            let is_extreme = seed >= self.sets.len();
            for dtype in [DType::F32, DType::F64] {
                let parameters = self.parameters(&[given], &Device::flex(), dtype);
                let set = Vec::from_iter(parameters.iter().cloned().flat_map(read));
                let is_first_choice = !is_extreme && dtype == DType::F32 && self.width() == 1;
                let is_wanted = is_first_choice || std::env::var_os("EVERY_DRAW").is_some();
                let count = if is_wanted { 1_000_000 } else { 20_000 };
                let draws = read(self.draw("sample", &parameters, count, 100 + seed as u64));
                let what = format!("{} {given:?} in {dtype:?}", self.name);
                match self.space {
                    Space::Region(_, uniforms) => self.check_uniforms(&what, &set, &draws, uniforms),
                    Space::Points(_) => self.check_points(&what, &set, &draws),
                    _ if self.has("cdf") => self.check_cdf(&what, &set, draws, dtype),
                    _ if !is_extreme => self.check_cells(&what, &set, &draws),
                    // With no CDF, the draws are still checked in `survives_the_edges`.
                    _ => {}
                }
            }
        }
    }

    /// A draw stands for everything that rounds to it, and one at a boundary for all the mass beyond.
    ///
    /// Kolmogorov's test is blind to the far tails. So the 1st, 2nd, 4th, … draws from each end are tested too, as in
    /// Berk and Jones (1979): the count of draws beyond a point is binomial.
    fn check_cdf(&self, what: &str, set: &[f64], mut draws: Vec<f64>, dtype: DType) {
        assert!(!draws.iter().any(|x| x.is_nan()), "{what}: a draw is NaN");
        draws.sort_unstable_by(f64::total_cmp);
        // CDFs are costly, so some ranks stand for the others, whose distance is at most a stride more.
        let (count, stride) = (draws.len(), draws.len().isqrt() / 20);
        let ends = (0..16)
            .map(|power| 1 << power)
            .filter(|rank| *rank < count / 8)
            .flat_map(|rank| [rank - 1, count - rank]);
        let ranks = Vec::from_iter(ends.clone().chain((0..count).step_by(stride)));

        let neighbours = |x: &f64| {
            let [below, above] = match dtype {
                DType::F32 => [(*x as f32).next_down().into(), (*x as f32).next_up().into()],
                _ => [x.next_down(), x.next_up()],
            };
            let is_exact = matches!(self.space, Space::Counts) && above - x <= 1.0;
            if is_exact { (x - 1.0, *x) } else { (below, above) }
        };
        let (below, above): (Vec<_>, Vec<_>) = ranks.iter().map(|rank| neighbours(&draws[*rank])).unzip();
        // Counts repeat.
        let mut points = [&below[..], &above].concat();
        points.sort_unstable_by(f64::total_cmp);
        points.dedup();
        let (found, n) = (self.at("cdf", set, &points), count as f64);
        let ends = ends.count();
        for (i, rank) in ranks.into_iter().enumerate() {
            let [below, above] = [below[i], above[i]].map(|x| found[points.partition_point(|y| *y < x)]);
            let (before, through) = (rank as f64 / n, (rank + 1) as f64 / n);
            let fits = |share: f64, chance: f64, excess: f64| {
                let distance = (excess + stride as f64 / n) * n.sqrt();
                distance < KOLMOGOROV_LIMIT
                    && (i >= ends || excess <= 0.0 || n * coin_divergence(share, chance) < TAIL_LIMIT)
            };
            assert!(
                fits(before, below, below - before) && fits(through, above, through - above),
                "{what}: of {count} draws, {rank} come before {:e}, where the CDF is {below:e} to {above:e}",
                draws[rank]
            );
        }
    }

    fn check_cells(&self, what: &str, set: &[f64], draws: &[f64]) {
        let measure = self.measure(set);
        let edges = [&[-INF], &measure.cuts[..], &[INF]].concat();
        let cell = |ends: &[f64]| {
            let count = draws.iter().filter(|x| ends[0] < **x && **x <= ends[1]).count();
            (count, measure.through(ends[1]) - measure.through(ends[0]))
        };
        assert_counts_fit(what, draws.len(), edges.windows(2).map(cell));
    }

    fn check_points(&self, what: &str, set: &[f64], draws: &[f64]) {
        let key = |point: &[f64]| Vec::from_iter(point.iter().map(|x| (*x as f32 + 0.0).to_bits()));
        let (measure, mut counts) = (self.measure(set), HashMap::new());
        draws.chunks(self.width()).for_each(|draw| *counts.entry(key(draw)).or_insert(0) += 1);
        let count = |point: &Vec<f64>| counts.get(&key(point)).copied().unwrap_or(0);
        let cells = measure.points.iter().map(count).zip(measure.masses.iter().copied());
        assert_counts_fit(what, draws.len() / self.width(), cells);
    }

    fn check_uniforms(
        &self,
        what: &str,
        set: &[f64],
        draws: &[f64],
        map: fn(&[Tensor<2>], Tensor<2>) -> Tensor<2>,
    ) {
        let count = draws.len() / self.width();
        let draws = shaped(draws, [count, self.width()], &Device::flex(), DType::F64);
        let uniforms = read(map(&self.exact(&[set]), draws));
        let columns = uniforms.len() / count;
        for column in 0..columns {
            let values = Vec::from_iter(uniforms[column..].iter().copied().step_by(columns));
            let distance = kolmogorov(values.clone(), values);
            assert!(distance < KOLMOGOROV_LIMIT, "{what}, column {column}: √n D = {distance}");
        }
    }
}

/// A rejection step that is slightly off moves little mass, and not far, so the CDF hides it. These parameters are
/// where the hats fit least well.
#[test]
fn rejection_samplers_fit_cell_by_cell() {
    let tally = |draws: Tensor<1>, cell: fn(f64) -> f64| {
        let mut counts = [0; 100];
        read(draws).into_iter().for_each(|x| counts[(cell(x) as usize).min(99)] += 1);
        counts
    };
    // At shape 1 the distribution is exponential. The cells are half a unit of ln x wide.
    let draws = Gamma::new(single(&[1.0], &Device::flex()), 1.0).sample_with(Key::new(1), [3_000_000]);
    let beyond = |cell: i32| if cell == 0 { 1.0 } else { (-(f64::from(cell) / 2.0 - 10.0).exp()).exp() };
    let masses = (0..).map(|cell| beyond(cell) - beyond(cell + 1));
    assert_counts_fit("Gamma", 3_000_000, tally(draws, |x| 2.0 * (x.ln() + 10.0)).into_iter().zip(masses));
    for (seed, rate) in [(2, 10.0), (3, 14.0), (4, 35.5)] {
        let draws = Poisson::new(single(&[rate], &Device::flex())).sample_with(Key::new(seed), [1_000_000]);
        let masses = (0..).map(|k| (1..=k).fold(f64::exp(-rate), |mass, i| mass * rate / f64::from(i)));
        assert_counts_fit(&format!("Poisson {rate}"), 1_000_000, tally(draws, |k| k).into_iter().zip(masses));
    }
    // The squeeze is tightest at a large rate. The masses come from their ratios, over ten standard deviations each way.
    let draws = Poisson::new(single(&[1e4], &Device::flex())).sample_with(Key::new(5), [2_000_000]);
    let (cell, mut weight, mut weights) = (|k: f64| (k - 9600.0) / 8.0, 1.0, [0.0; 100]);
    for k in (9000..11_000).map(f64::from) {
        weight *= 1e4 / k;
        weights[(cell(k) as usize).min(99)] += weight;
    }
    let masses = weights.map(|weight| weight / weights.iter().sum::<f64>());
    assert_counts_fit("Poisson 10000", 2_000_000, tally(draws, cell).into_iter().zip(masses));
}
