//! The pump-failure model, a guide of independent gamma distributions, and the fit.
//!
//! The data are from Gaver and O'Muircheartaigh, Technometrics 29 (1987); the model is that of
//! George, Makov and Smith (1993):
//!
//! ```text
//! alpha ~ Exponential(1)           beta ~ Gamma(0.1, 1)
//! theta[i] ~ Gamma(alpha, beta)    failures[i] ~ Poisson(theta[i] * hours[i])
//! ```

use burn::{
    module::Param,
    optim::{AdamConfig, GradientsParams},
    prelude::*,
};
use burn_prob::prelude::*;

const FAILURES: [f32; 10] = [5.0, 1.0, 5.0, 14.0, 3.0, 19.0, 1.0, 1.0, 4.0, 22.0];
/// In thousands.
const HOURS: [f32; 10] = [94.3, 15.7, 62.9, 126.0, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5];

/// The latents are alpha, beta, then the ten thetas.
pub const LATENTS: usize = 12;

/// The exact posterior, with theta integrated out and a 900 × 1800 grid over ln alpha and ln beta.
pub const EXACT_MEAN: [f32; LATENTS] =
    [0.697, 0.927, 0.0598, 0.1018, 0.0892, 0.1158, 0.6013, 0.6094, 0.8925, 0.8925, 1.5863, 1.9898];
pub const EXACT_SD: [f32; LATENTS] =
    [0.271, 0.543, 0.0252, 0.0794, 0.0376, 0.0303, 0.3160, 0.1375, 0.7244, 0.7244, 0.7695, 0.4250];

/// `latents` is `[particles, LATENTS]`, and the result `[particles, 1]`.
fn log_joint(latents: Tensor<2>) -> Tensor<2> {
    let data = |values: [f32; 10]| Tensor::<2>::from_floats([values], &latents.device());
    let (failures, hours) = (data(FAILURES), data(HOURS));
    let [alpha, beta, theta] = [0..1, 1..2, 2..LATENTS].map(|columns| latents.clone().slice_dim(1, columns));
    Exponential::new(1.0).log_prob(&alpha)
        + Gamma::new(0.1, 1.0).log_prob(&beta)
        + Gamma::new(alpha, beta).to_event(1).log_prob(&theta)
        + Poisson::new(theta * hours).to_event(1).log_prob(failures)
}

/// The mean and the concentration are learned in place of the rate, since their gradients are
/// uncorrelated.
#[derive(Module, Debug)]
pub struct Guide {
    log_mean: Param<Tensor<1>>,
    log_concentration: Param<Tensor<1>>,
}

impl Guide {
    pub fn distribution(&self) -> Gamma<1> {
        let log_concentration = self.log_concentration.val();
        Gamma::new(log_concentration.clone().exp(), (log_concentration - self.log_mean.val()).exp())
    }

    /// One estimate of the evidence lower bound from each draw.
    pub fn elbo(&self, key: Key, draws: usize) -> Tensor<2> {
        let (latents, log_q) =
            self.distribution().to_event(1).rsample_and_log_prob_with(key, [draws, LATENTS]);
        log_joint(latents) - log_q
    }
}

/// Maximizes the ELBO with Adam, telling `report` each step's number and estimate.
pub fn fit(device: &Device, key: &Key, steps: usize, mut report: impl FnMut(usize, Tensor<1>)) -> Guide {
    const PARTICLES: usize = 64;
    let start = || Param::from_tensor(Tensor::zeros([LATENTS], &device.clone().autodiff()));
    let mut guide = Guide { log_mean: start(), log_concentration: start() };
    let mut adam = AdamConfig::new().with_beta_2(0.99).init();
    for step in 0..steps {
        let elbo = guide.elbo(key.fold_in(step as u64), PARTICLES).mean();
        let gradients = GradientsParams::from_grads(elbo.clone().neg().backward(), &guide);
        // The learning rate falls from 0.1 to 0.001.
        guide = adam.step(0.1 * 0.01f64.powf(step as f64 / steps as f64), guide, gradients);
        report(step + 1, elbo);
    }
    guide
}
