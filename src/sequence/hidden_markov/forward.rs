//! The forward algorithm, and its gradient by smoothing (Rabiner, 1989), in host memory and in `f64`.

use crate::{backend, formula::Array};
use burn::{backend::TensorMetadata, prelude::*};
use rayon::prelude::*;

/// A sum of products below this may have lost terms to underflow, and is taken again from logarithms.
const LEAST_SUM: f64 = 1e-200;
/// A thread takes series until they have about this many products.
const WORK_PER_THREAD: usize = 1 << 14;

/// From `[n, 1, K]`, `[n, 1 or T − 1, K, K]` and `[n, T, K]`, one total for each of the n series.
pub fn totals(parts: [Array; 3]) -> Array {
    let [count, steps, states] = parts[2].dims().try_into().expect("it has three axes");
    let like = parts[2].plain().tensor();
    let (device, dtype) = (backend::device_of(&like), like.dtype());
    let array = move |values: Vec<f64>, dims: &[usize]| {
        let data = TensorData::new(values, [dims.iter().product::<usize>()]);
        Array::from(Tensor::<1>::from_data(data, (&device, dtype))).reshape(dims)
    };
    let (values, dims) =
        (parts.each_ref().map(Array::read), parts.each_ref().map(|part| part.dims().to_vec()));
    let least = WORK_PER_THREAD.div_ceil(steps * states * states);
    let (totals, filtered): (Vec<f64>, Vec<_>) = (0..count)
        .into_par_iter()
        .with_min_len(least)
        .map(|i| Series::at(&values, i, count).filter())
        .unzip();

    array(totals.clone(), &[count]).with_pullback(&parts.each_ref(), move |upstream, wanted| {
        let upstream = upstream.read();
        let gradients = |i: usize| {
            let weight = if totals[i] == f64::NEG_INFINITY { 0.0 } else { upstream[i] };
            Series::at(&values, i, count).smooth(&filtered[i], weight)
        };
        let each: Vec<_> = (0..count).into_par_iter().with_min_len(least).map(gradients).collect();
        let joined = |part: usize| each.iter().flat_map(|own| &own[part]).copied().collect();
        [0, 1, 2].map(|part| wanted[part].then(|| array(joined(part), &dims[part])))
    })
}

struct Series<'a> {
    initial: &'a [f64],
    moves: &'a [f64],
    emissions: &'a [f64],
}

impl<'a> Series<'a> {
    fn at(parts: &'a [Vec<f64>; 3], index: usize, count: usize) -> Self {
        let [initial, moves, emissions] =
            parts.each_ref().map(|all| &all[index * (all.len() / count)..][..all.len() / count]);
        Self { initial, moves, emissions }
    }

    /// The log-likelihood, and for each step the logarithm of each state's weight so far. The greatest of those is 0.
    fn filter(&self) -> (f64, Vec<f64>) {
        let (states, mut logs, mut total) = (self.initial.len(), self.emissions.to_vec(), 0.0);
        let mut transition = Transition::new(self);
        for step in 0..logs.len() / states {
            let (earlier, later) = logs.split_at_mut(step * states);
            let own = &mut later[..states];
            // A far observation would otherwise round away what is added next.
            total += level(own);
            if step == 0 {
                own.iter_mut().zip(self.initial).for_each(|(log, initial)| *log += initial);
            } else {
                let before = &earlier[earlier.len() - states..];
                transition.leave(step - 1, before);
                own.iter_mut().enumerate().for_each(|(to, log)| *log += transition.arrive(before, to));
            }
            total += level(own);
        }
        (total + logs[logs.len() - states..].iter().map(|log| log.exp()).sum::<f64>().ln(), logs)
    }

    /// The posterior probability of each first state, each move and each step's state, times `weight`.
    fn smooth(&self, logs: &[f64], weight: f64) -> [Vec<f64>; 3] {
        let states = self.initial.len();
        let (mut moves, mut visits) = (vec![0.0; self.moves.len()], vec![0.0; logs.len()]);
        if weight != 0.0 {
            let (last, mut transition) = (logs.len() - states, Transition::new(self));
            let sum: f64 = logs[last..].iter().map(|log| log.exp()).sum();
            (last..logs.len()).for_each(|place| visits[place] = weight * logs[place].exp() / sum);
            for (step, before) in logs[..last].chunks(states).enumerate().rev() {
                transition.leave(step, before);
                for to in 0..states {
                    transition.arrive(before, to);
                    let arrivals = visits[(step + 1) * states + to];
                    for (from, share) in transition.shares.iter().enumerate() {
                        visits[step * states + from] += arrivals * share;
                        moves[transition.start + from * states + to] += arrivals * share;
                    }
                }
            }
        }
        [visits[..states].to_vec(), moves, visits]
    }
}

/// Takes the greatest off them all and returns it, if it is finite.
fn level(logs: &mut [f64]) -> f64 {
    let peak = Some(logs.iter().copied().fold(f64::NEG_INFINITY, f64::max)).filter(|peak| peak.is_finite());
    logs.iter_mut().for_each(|log| *log -= peak.unwrap_or(0.0));
    peak.unwrap_or(0.0)
}

/// The move from one step to the next.
struct Transition<'a> {
    moves: &'a [f64],
    /// Where its matrix is in `moves`.
    start: usize,
    /// The matrix's greatest logarithm, and its entries over that one.
    peak: f64,
    matrix: Vec<f64>,
    /// Of the states that it leaves.
    weights: Vec<f64>,
    /// What each of those gave to the last arrival. They add up to 1, unless nothing arrived.
    shares: Vec<f64>,
}

impl<'a> Transition<'a> {
    fn new(series: &Series<'a>) -> Self {
        let zeros = vec![0.0; series.initial.len()];
        Self {
            moves: series.moves,
            start: 0,
            peak: 0.0,
            matrix: Vec::new(),
            weights: zeros.clone(),
            shares: zeros,
        }
    }

    fn leave(&mut self, step: usize, logs: &[f64]) {
        let size = logs.len().pow(2);
        if self.matrix.is_empty() || self.moves.len() > size {
            self.start = step * size % self.moves.len();
            self.moves[self.start..][..size].clone_into(&mut self.matrix);
            self.peak = level(&mut self.matrix);
            self.matrix.iter_mut().for_each(|entry| *entry = entry.exp());
        }
        self.weights.iter_mut().zip(logs).for_each(|(weight, log)| *weight = log.exp());
    }

    /// The logarithm of the weight that reaches the state `to`, from the same `logs`.
    fn arrive(&mut self, logs: &[f64], to: usize) -> f64 {
        let Self { moves, start, matrix, weights, shares, .. } = self;
        let (states, mut peak) = (logs.len(), self.peak);
        (0..states).for_each(|from| shares[from] = weights[from] * matrix[from * states + to]);
        let mut sum: f64 = shares.iter().sum();
        if sum < LEAST_SUM {
            (0..states).for_each(|from| shares[from] = logs[from] + moves[*start + from * states + to]);
            peak = level(shares);
            shares.iter_mut().for_each(|share| *share = share.exp());
            sum = shares.iter().sum();
        }
        let scale = if sum == 0.0 { 0.0 } else { sum.recip() };
        shares.iter_mut().for_each(|share| *share *= scale);
        peak + sum.ln()
    }
}
