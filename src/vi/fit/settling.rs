//! Averages the guides of a run of noisy steps, and tells when that average has settled.
//!
//! The steps keep a high rate, so that slow directions make progress, and the answer is their mean (Polyak and
//! Juditsky, 1992). They are cut into windows of growing length. Time is the sum of the rates, so that a low
//! rate cannot pass for rest.

use crate::vi::{
    algebra::Vector,
    gaussian::{Gaussian, GuideStep},
    verdict::Shortfall,
};

/// The least time of a window. Later ones last half as long as all before them.
const LEAST_TIME: f64 = 1.5;
/// A step's noise biases the mean by its square. So the rate falls if a coordinate jitters by more standard
/// deviations than this, or the noise costs more nats for each latent than this.
const MOST_JITTER: f64 = 0.15;
const MOST_NOISE: f64 = 0.01;

struct RoundWindow {
    mean: Gaussian,
    rounds: f64,
    time: f64,
    /// The sum of the steps' sizes.
    size: f64,
    /// The sums of each coordinate's moves, and of their squares.
    moves: [Vector; 2],
}

pub struct Settling {
    /// Those of [`Gaussian::change_to`].
    units: Vector,
    tolerance: f64,
    time: f64,
    /// The last two that are complete, and the one that is not.
    closed: Vec<RoundWindow>,
    open: Option<RoundWindow>,
}

impl Settling {
    pub fn new(units: Vector, tolerance: f64) -> Self {
        Self { units, tolerance, time: 0.0, closed: Vec::new(), open: None }
    }

    /// Takes a step that has been kept. It returns whether that closed a window.
    pub fn add(&mut self, from: &Gaussian, step: &GuideStep) -> bool {
        let moves = from.change_to(&step.guide, &self.units);
        let window = self.open.get_or_insert_with(|| RoundWindow {
            mean: step.guide.clone(),
            rounds: 0.0,
            time: 0.0,
            size: 0.0,
            moves: [(); 2].map(|()| Vector::zeros(moves.len())),
        });
        (window.rounds, window.time, window.size) =
            (window.rounds + 1.0, window.time + step.rate, window.size + step.size);
        window.mean.blend(&step.guide, window.rounds.recip());
        window.moves[1] += moves.component_mul(&moves);
        window.moves[0] += moves;
        let is_full = window.time >= LEAST_TIME.max(self.time / 2.0);
        if is_full {
            self.close();
        }
        is_full
    }

    fn close(&mut self) {
        self.time += self.open.as_ref().map_or(0.0, |window| window.time);
        self.closed.extend(self.open.take());
        self.closed.drain(..self.closed.len().saturating_sub(2));
    }

    /// Counts the steps since the last window in, when no more will come.
    pub fn finish(&mut self) {
        match (self.open.take(), self.closed.last_mut()) {
            (Some(open), Some(last)) if open.time < last.time / 2.0 => {
                last.mean.blend(&open.mean, open.rounds / (last.rounds + open.rounds));
                (last.rounds, last.time, last.size) =
                    (last.rounds + open.rounds, last.time + open.time, last.size + open.size);
                last.moves.iter_mut().zip(open.moves).for_each(|(sum, more)| *sum += more);
            }
            (open, _) => {
                self.open = open;
                self.close();
            }
        }
    }

    /// Whether the last window's steps went back and forth more than is harmless.
    pub fn is_restless(&self) -> bool {
        let Some(RoundWindow { rounds, time, size, moves: [sums, squares], mean }) = self.closed.last()
        else {
            return false;
        };
        let jitters = |(sum, square): (&f64, &f64)| {
            square / rounds > MOST_JITTER.powi(2) && sum * sum < 0.3 * square * rounds
        };
        let is_noisy = size * time / (rounds * rounds) / 2.0 > MOST_NOISE * mean.size() as f64;
        sums.iter().zip(squares).any(jitters)
            || (is_noisy && sums.norm_squared() < 0.3 * squares.sum() * rounds)
    }

    /// The fastest drift between the last two windows, in standard deviations for a whole step, and its place.
    fn drift(&self) -> Option<(f64, usize)> {
        let [earlier, later] = &self.closed[..] else { return None };
        let mut change = earlier.mean.change_to(&later.mean, &self.units).abs();
        // Among very many coordinates, the greatest change is noise.
        let chance = (2.0 * (change.len() as f64).ln()).sqrt() - 2.5;
        let errors = &earlier.moves[1] / earlier.time.powi(2) + &later.moves[1] / later.time.powi(2);
        change.zip_apply(&errors, |change, square| {
            *change = (*change - chance.max(0.0) * square.sqrt()).max(*change / 3.0)
        });
        (self.time >= 2.0 * LEAST_TIME)
            .then(|| (2.0 * change.amax() / (earlier.time + later.time), change.iamax() % later.mean.size()))
    }

    /// The windows to average. The earlier is left out if the guide was still on its way then.
    fn kept(&self) -> &[RoundWindow] {
        match &self.closed[..] {
            [earlier, later]
                if earlier.size / earlier.rounds < 3.0 * later.size / later.rounds
                    && self.drift().is_some_and(|drift| drift.0 < self.tolerance / 2.0) =>
            {
                &self.closed
            }
            all => &all[all.len().saturating_sub(1)..],
        }
    }

    /// Whether the average's standard errors are beyond `slack` times what the tolerance allows.
    pub fn is_too_noisy(&self, slack: f64) -> bool {
        let (tolerance, kept) = (slack * self.tolerance, self.kept());
        let total = |of: fn(&RoundWindow) -> f64| kept.iter().map(of).sum::<f64>();
        // That of the typical latent, with its correlations, and that of the worst coordinate.
        let typical = (2.0 * total(|window| window.size) / self.units.len() as f64).sqrt()
            / total(|window| window.rounds);
        let squares: Vector = kept.iter().map(|window| &window.moves[1]).sum();
        let worst = squares.max().sqrt() / total(|window| window.time);
        !(typical <= tolerance / 5.0 && worst <= tolerance / 3.0)
    }

    /// What keeps the average from being within `slack` times the tolerance of an optimum.
    pub fn shortfall(&self, slack: f64) -> Option<Shortfall> {
        match self.drift() {
            Some(_) if self.is_too_noisy(slack) => Some(Shortfall::Noisy),
            Some((drift, _)) if drift <= slack * self.tolerance / 10.0 => None,
            drift => Some(Shortfall::Moving(drift.map(|(_, place)| place))),
        }
    }

    pub fn average(&self) -> Option<Gaussian> {
        let (last, earlier) = self.kept().split_last()?;
        let mut mean = last.mean.clone();
        earlier
            .iter()
            .for_each(|window| mean.blend(&window.mean, window.rounds / (window.rounds + last.rounds)));
        Some(mean)
    }
}
