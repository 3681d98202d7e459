//! A variational autoencoder whose latent is a point on a sphere.

use super::common::network::Mlp;
use burn::prelude::*;
use burn_prob::prelude::*;

const PIXELS: usize = 64;
/// A pixel counts the inked points in a 4 × 4 block of the scan.
pub const FULL_INK: i32 = 16;
/// A unit vector of this many entries has 8 degrees of freedom.
pub const LATENTS: usize = 9;
const HIDDEN: usize = 128;
/// ln κ at the start. Nearer the uniform prior, the draws would be too noisy for the decoder to learn from.
const FIRST_LN_CONCENTRATION: f64 = 4.0;

#[derive(Module, Debug)]
pub struct Vae {
    encoder: Mlp,
    decoder: Mlp,
}

/// p(z), which is uniform on the sphere.
pub fn prior(device: &Device) -> VonMisesFisher<1> {
    VonMisesFisher::new(Tensor::<1>::ones([LATENTS], device), 0.0)
}

impl Vae {
    pub fn new(device: &Device) -> Self {
        Self {
            encoder: Mlp::new(&[PIXELS, HIDDEN, LATENTS + 1], device),
            decoder: Mlp::new(&[LATENTS, HIDDEN, 2 * PIXELS], device),
        }
    }

    /// q(z | x). The family takes the direction of the network's output, whatever its length.
    pub fn encode(&self, images: Tensor<2>) -> VonMisesFisher<2> {
        let outputs = self.encoder.forward(images / FULL_INK);
        let ln_concentration = outputs.clone().narrow(1, LATENTS, 1) + FIRST_LN_CONCENTRATION;
        VonMisesFisher::new(outputs.narrow(1, 0, LATENTS), ln_concentration.exp())
    }

    /// p(x | z).
    pub fn decode<const D: usize>(&self, z: Tensor<D>) -> BetaBinomial<D> {
        // Under the prior, each input is then of unit size.
        let outputs = self.decoder.forward(z * (LATENTS as f64).sqrt());
        let [ink, blank] = outputs.exp().chunk(2, D - 1).try_into().expect("two halves");
        BetaBinomial::new(ink, blank, FULL_INK)
    }

    /// ln p(x, z) − ln q(z | x) for draws of z, as `[particles, images, 1]`.
    pub fn log_weights(&self, images: Tensor<2>, key: Key, particles: usize) -> Tensor<3> {
        let shape = [particles, images.dims()[0], LATENTS];
        let (z, log_q) = self.encode(images.clone()).rsample_and_log_prob_with(key, shape);
        let log_ratio = prior(&images.device()).log_prob(&z) - log_q;
        self.decode(z.value()).to_event(1).log_prob(images.unsqueeze::<3>()) + log_ratio
    }
}
