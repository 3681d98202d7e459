//! The objectives, for a model and a guide.

use super::{
    Guide, Trace,
    model::{Joint, Model, ModelRun, Purpose, TermRole},
    objective,
};
use crate::{Distribution, Key, Reparameterized};
use burn::prelude::*;

/// Enough draws to tell in which turn of a circle a guide lies.
const LOCATING_DRAWS: usize = 16;

/// What a fit maximises, and how its gradient is estimated. [`objective`] has the formulas.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi::{self, Objective}};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]));
/// let guide = vi::AutoNormal::new(model, &Device::flex());
/// // The guide starts as Normal(0, 0.1), whose KL from the prior is ln 10 − 0.495.
/// let bound = Objective::AnalyticKl.estimate(model, &guide, Key::new(0), 1);
/// assert!((bound.into_scalar::<f32>() + 1.807_585).abs() < 1e-5);
/// ```
#[derive(Config, Debug, Copy, PartialEq)]
#[non_exhaustive]
pub enum Objective {
    /// The evidence lower bound, with every term at the guide's reparameterised draws.
    Elbo,
    /// The evidence lower bound, with a latent's KL from its prior in closed form where two things hold: the
    /// guide has [`independent_normals`](Guide::independent_normals), as [`AutoNormal`](super::AutoNormal)
    /// does; and the prior is a [`Normal`](crate::Normal) or a [`LogNormal`](crate::LogNormal), or its
    /// `to_event`. The prior's parameters may depend on earlier latents. The rest is as for `Elbo`.
    AnalyticKl,
    /// The evidence lower bound with the path-only gradient ("sticking the landing"). It is the least noisy
    /// when the guide can match the posterior closely, and may be noisier than `Elbo` when it cannot.
    PathOnly,
    /// The importance-weighted bound over the particles, with doubly reparameterised gradients. Minibatches
    /// bias it.
    ImportanceWeighted,
    /// The Rényi bound of this order α, over the particles. Minibatches bias it.
    Renyi(f64),
    /// The evidence lower bound, with score-function gradients and a leave-one-out baseline. It is the
    /// noisiest, but the model need not be differentiable in its latents. It takes at least two particles.
    ScoreFunction,
}

/// One estimate, with what is needed to explain it.
pub(super) struct StepEstimate {
    pub bound: Tensor<1>,
    pub draws: Tensor<2>,
    pub joint: Joint,
    /// The key that the model had.
    pub key: Key,
}

impl Objective {
    /// One estimate, `[1]`, with gradients for the guide and for any parameters of the model. Maximise it.
    ///
    /// # Panics
    /// If there are too few particles, or the guide was made for other latents.
    #[track_caller]
    pub fn estimate(
        &self,
        mut model: impl FnMut(&mut Trace),
        guide: &impl Guide,
        key: Key,
        particles: usize,
    ) -> Tensor<1> {
        self.explained(&mut model, guide, key, particles).bound
    }

    /// The order α at which the Rényi bound is this one.
    pub(super) fn order(self) -> f64 {
        match self {
            Self::Elbo | Self::AnalyticKl | Self::PathOnly | Self::ScoreFunction => 1.0,
            Self::ImportanceWeighted => 0.0,
            Self::Renyi(alpha) => alpha,
        }
    }

    #[track_caller]
    pub(super) fn explained(
        self,
        model: Model,
        guide: &impl Guide,
        key: Key,
        particles: usize,
    ) -> StepEstimate {
        assert!(particles > 0, "vi: the number of particles must be at least 1");
        let ([guide_key, key], layout) = (key.split(), guide.layout());
        let shape = [particles, layout.size()];
        let centres = (layout.circles.flags != 0).then(|| {
            layout
                .centres_near(guide.distribution().sample_with(Key::new(0), [LOCATING_DRAWS, layout.size()]))
        });
        let run_at = |draws: &Tensor<2>| {
            let mut run = ModelRun::at(layout, draws.clone(), key.clone(), Purpose::Fit);
            run.centres = centres.clone();
            run
        };
        let normals = (self == Self::AnalyticKl).then(|| guide.independent_normals()).flatten();
        let averaged = |draws: Tensor<2>, joint: Joint| (joint.mean(), draws, joint);
        let (bound, draws, joint) = match self {
            _ if guide.is_point() => {
                let draws = guide.distribution().rsample_with(guide_key, [1, layout.size()]);
                let mut run = run_at(&draws);
                run.has_jacobians = false;
                averaged(draws, run.through(model).joint)
            }
            Self::AnalyticKl if normals.is_some() => {
                let draws = guide.draw(guide_key, particles).0;
                let mut run = run_at(&draws);
                run.normals = normals;
                averaged(draws, run.through(model).joint)
            }
            Self::Elbo | Self::AnalyticKl | Self::Renyi(_) => {
                let (draws, log_q) = guide.draw(guide_key, particles);
                let joint = weighed(model, run_at(&draws), log_q);
                let bound = match self {
                    Self::Renyi(alpha) => objective::renyi(joint.total(), alpha).reshape([1]),
                    _ => joint.mean(),
                };
                (bound, draws, joint)
            }
            Self::PathOnly => {
                let draws = guide.draw(guide_key, particles).0;
                let log_q = guide.distribution().detach().log_prob(&draws);
                let joint = weighed(model, run_at(&draws), log_q);
                averaged(draws, joint)
            }
            Self::ImportanceWeighted => {
                let (draws, mut joint) = (guide.draw(guide_key, particles).0, None);
                let bound = objective::doubly_reparameterized(draws.clone(), |draws| {
                    let log_q = guide.distribution().detach().log_prob(&draws);
                    joint.insert(weighed(model, run_at(&draws), log_q)).total()
                });
                (bound.reshape([1]), draws, joint.expect("the closure has run"))
            }
            Self::ScoreFunction => {
                let q = guide.distribution().to_event(1);
                let draws = q.sample_with(guide_key, shape);
                let joint = run_at(&draws).through(model).joint;
                let bound = objective::score_function(joint.total(), q.log_prob(&draws));
                (bound.reshape([1]), draws, joint)
            }
        };
        StepEstimate { bound, draws, joint, key }
    }
}

/// The terms of the log-weights: those of this run of the model, less `log_q`.
#[track_caller]
fn weighed(model: Model, run: ModelRun, log_q: Tensor<2>) -> Joint {
    let mut joint = run.through(model).joint;
    joint.add(TermRole::Guide, log_q, -1.0);
    joint
}

/// The evidence lower bound: the mean over particles, `[1]`, with gradients. Maximise it.
///
/// It is [`Objective::Elbo`]'s [`estimate`](Objective::estimate), and never waits for the device.
///
/// ```
/// # use burn::{optim::{AdamConfig, GradientsParams}, prelude::*};
/// use burn_prob::{prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(2.0, 0.5), [t.particles(), 1]));
/// let (mut guide, mut adam) = (vi::AutoNormal::new(model, &Device::flex()), AdamConfig::new().init());
/// for step in 0..200 {
///     let loss = -vi::elbo(model, &guide, Key::new(0).fold_in(step), 16);
///     let gradients = GradientsParams::from_grads(loss.backward(), &guide);
///     guide = adam.step(0.05, guide, gradients);
/// }
/// assert!(vi::elbo(model, &guide, Key::new(1), 1000).into_scalar::<f32>() > -0.1);
/// ```
///
/// # Panics
/// If there are no particles, or the guide was made for other latents.
#[track_caller]
pub fn elbo(model: impl FnMut(&mut Trace), guide: &impl Guide, key: Key, particles: usize) -> Tensor<1> {
    Objective::Elbo.estimate(model, guide, key, particles)
}
