//! A variational autoencoder whose latents come from any of four families.

use super::common::network::Mlp;
use burn::prelude::*;
use burn_prob::{prelude::*, special::softplus};

pub const PIXELS: usize = 64;
/// A pixel counts the inked points in a 4 × 4 block of the scan.
pub const FULL_INK: i32 = 16;
const LATENTS: usize = 8;
const HIDDEN: usize = 128;

#[derive(Clone, Copy, Debug)]
pub enum Family {
    Normal,
    Gamma,
    Dirichlet,
    VonMises,
}

#[derive(Module, Debug)]
pub struct Vae {
    encoder: Mlp,
    decoder: Mlp,
    #[module(skip)]
    family: Family,
}

impl Vae {
    pub fn new(family: Family, device: &Device) -> Self {
        let (outputs, inputs) = match family {
            Family::Normal | Family::Gamma => (2 * LATENTS, LATENTS),
            Family::Dirichlet => (LATENTS, LATENTS),
            Family::VonMises => (2 * LATENTS, 2 * LATENTS),
        };
        let encoder = Mlp::new(&[PIXELS, HIDDEN, outputs], device);
        Self { encoder, decoder: Mlp::new(&[inputs, HIDDEN, 2 * PIXELS], device), family }
    }

    /// ln p(x, z) − ln q(z | x) for draws of z, as `[particles, images, 1]`.
    pub fn log_weights(&self, images: Tensor<2>, key: Key, particles: usize) -> Tensor<3> {
        let (z, log_ratio) = self.encode(images.clone(), key, particles);
        self.decode(z).to_event(1).log_prob(images.unsqueeze::<3>()) + log_ratio
    }

    /// The mean image for one draw of each image's latents.
    pub fn reconstruct(&self, images: Tensor<2>, key: Key) -> Tensor<2> {
        self.decode(self.encode(images, key, 1).0).mean().squeeze_dim(0)
    }

    /// Draws z from q(z | x), and gives ln p(z) − ln q(z | x) beside it.
    fn encode(&self, images: Tensor<2>, key: Key, particles: usize) -> (Draw<3>, Tensor<3>) {
        let shape = [particles, images.dims()[0], LATENTS];
        let outputs = self.encoder.forward(images / FULL_INK);
        let half = |i: usize| outputs.clone().narrow(1, i * LATENTS, LATENTS);
        match self.family {
            Family::Normal => draw(Normal::new(half(0), softplus(half(1))), Normal::new(0, 1), key, shape),
            Family::Gamma => {
                // The network gives the mean in place of the rate, so that it can change the spread alone.
                let (mean, concentration) = (half(0).exp(), half(1).exp());
                draw(Gamma::new(&concentration, concentration.clone() / mean), Gamma::new(4, 4), key, shape)
            }
            Family::Dirichlet => {
                draw(Dirichlet::new(outputs.exp()), Dirichlet::new(4).expand([LATENTS]), key, shape)
            }
            Family::VonMises => {
                // The network gives a vector, which has no seam at ±π. Its length sets the concentration.
                let q = VonMises::new(half(1).atan2(half(0)), half(1).hypot(half(0)).square());
                draw(q, VonMises::new(0, 0), key, shape)
            }
        }
    }

    /// p(x | z).
    fn decode(&self, z: Draw<3>) -> BetaBinomial<3> {
        // Under its prior, each input is of about unit size.
        let inputs = match self.family {
            Family::Normal => z.value(),
            Family::Gamma => z.ln() * 2,
            Family::Dirichlet => (z.ln() + (LATENTS as f64).ln()) * 2,
            Family::VonMises => Tensor::cat(vec![z.value().cos(), z.value().sin()], 2),
        };
        let [ink, blank] = self.decoder.forward(inputs).exp().chunk(2, 2).try_into().expect("two halves");
        BetaBinomial::new(ink, blank, FULL_INK)
    }
}

/// The same lines serve every family. `rsample` lets gradients through z to the encoder, and the prior scores z
/// as it was before it was rounded.
fn draw(
    q: impl Reparameterized<2>,
    prior: impl Distribution<1, Kind = Float>,
    key: Key,
    shape: [usize; 3],
) -> (Draw<3>, Tensor<3>) {
    let (z, log_q) = q.to_event(1).rsample_and_log_prob_with(key, shape);
    let log_ratio = prior.to_event(1).log_prob(&z) - log_q;
    (z, log_ratio)
}
