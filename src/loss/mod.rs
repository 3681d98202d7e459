//! Terms for a training loss, in the manner of [`burn::nn::loss`].
//!
//! A `Config` makes each `Module`. Its `forward` takes a [`Reduction`](burn::nn::loss::Reduction), and its
//! `forward_no_reduction` keeps the terms apart. `BatchMean` divides the sum by the size of axis 0. The mean
//! of no terms is 0. [`LinearLogits`] are those of an output layer, for losses that never hold them whole.
//!
//! ```
//! # use burn::prelude::*;
//! use burn::nn::loss::Reduction::BatchMean;
//! use burn_prob::{loss::{GaussianKlLossConfig, NllLoss}, prelude::*};
//!
//! // A variational autoencoder's loss, for 8 examples with 2 latents and 3 pixels.
//! let device = Device::flex();
//! let (mean, log_variance) = (Tensor::<2>::ones([8, 2], &device), Tensor::<2>::zeros([8, 2], &device));
//! let (logits, pixels) = (Tensor::<2>::zeros([8, 3], &device), Tensor::<2>::ones([8, 3], &device));
//! let loss = NllLoss::new().forward(&Bernoulli::from_logits(logits), pixels, BatchMean)
//!     + GaussianKlLossConfig::new().init().forward(mean, log_variance, BatchMean);
//! assert!((loss.into_scalar::<f32>() - (3.0 * 2f32.ln() + 1.0)).abs() < 1e-6);
//! ```

mod check;
mod crps;
mod distillation;
mod gaussian_kl;
mod information;
mod linear;
mod nll;
mod reduction;

pub use crps::{CrpsLoss, Ensemble, Forecast};
pub use distillation::{DistillationDivergence, DistillationLoss, DistillationLossConfig};
pub use gaussian_kl::{GaussianKlLoss, GaussianKlLossConfig};
pub use information::{InformationBound, InformationLoss, InformationLossConfig};
pub use linear::{LinearCrossEntropyLoss, LinearCrossEntropyLossConfig, LinearLogits};
pub use nll::NllLoss;
