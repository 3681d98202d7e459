//! A year of daily bicycle rentals, simulated, and two models of how they follow the temperature.

use burn::prelude::*;
use burn_prob::{prelude::*, vi};

pub const DAYS: usize = 365;
/// What the data were made with: the rise of the log mean for each °C, and the negative binomial's concentration.
pub const SLOPE: f64 = 0.06;
pub const CONCENTRATION: f64 = 8.0;

pub struct Data {
    /// `[1, days]`, as are the rentals.
    pub celsius: Tensor<2>,
    pub rentals: Tensor<2>,
}

#[derive(Clone, Copy)]
pub enum Noise {
    Poisson,
    NegativeBinomial,
}

impl Data {
    pub fn simulate(key: Key, device: &Device) -> Self {
        let [weather, custom] = key.split();
        let celsius = Normal::new(12.0, 7.0).to_device(device).sample_with(weather, [1, DAYS]);
        let mean = (celsius.clone() * SLOPE + 3.5).exp();
        Self {
            rentals: NegativeBinomial::from_mean(mean, CONCENTRATION).sample_with(custom, [1, DAYS]),
            celsius,
        }
    }

    /// `slope_scale` is the width of the slope's prior.
    pub fn model(&self, noise: Noise, slope_scale: f64) -> impl Fn(&mut vi::Trace) + Copy {
        move |t| {
            let p = t.particles();
            let level = t.latent("level", &Normal::new(4.0, 1.0), [p, 1]);
            let slope = t.latent("slope", &Normal::new(0.0, slope_scale), [p, 1]);
            let log_mean = level + slope * self.celsius.clone();
            match noise {
                Noise::Poisson => t.observe_as("rentals", &Poisson::from_log_rate(log_mean), &self.rentals),
                Noise::NegativeBinomial => {
                    let concentration = t.latent("concentration", &LogNormal::new(2.0, 1.0), [p, 1]);
                    let likelihood = NegativeBinomial::from_mean(log_mean.exp(), concentration);
                    t.observe_as("rentals", &likelihood, &self.rentals);
                }
            }
        }
    }
}
