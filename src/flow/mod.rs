//! Normalizing flows: bijections of vectors, as Burn modules that
//! [`transformed`](crate::Distribution::transformed) accepts.
//!
//! A [`Flow`] is a stack of layers that also learns the units of its data, and is the one to start from. A
//! [`Coupling`] or an [`Autoregressive`] is a single layer, for a stack of your own. Each maps the last axis, takes
//! any axes before it, and can be [`Conditioned`] on a context.
//!
//! `forward` takes a draw of the base to the data, and `inverse` serves `log_prob`.
//!
//! ```
//! # use burn::prelude::*;
//! use burn::optim::{AdamConfig, GradientsParams};
//! use burn_prob::{flow::{Flow, FlowConfig}, prelude::*};
//!
//! let data = Exponential::new(1e-4).to_device(&Device::flex().autodiff()).sample_with(Key::new(0), [100, 2]);
//! let loss = |flow: &Flow| -Normal::new(0.0, 1.0).transformed(flow.clone()).log_prob(&data).mean();
//!
//! let flow = FlowConfig::new(2).with_hidden(vec![8]).init(&data);
//! let before = loss(&flow);
//! let gradients = GradientsParams::from_grads(before.backward(), &flow);
//! let flow = AdamConfig::new().init().step(1e-3, flow, gradients);
//! assert!(loss(&flow).into_scalar::<f32>() < before.into_scalar::<f32>());
//! ```

#[macro_use]
mod config;
#[macro_use]
mod rows;

mod layer;
mod layers;
mod network;
mod stack;
mod units;

pub use config::Elementwise;
pub use layers::{Autoregressive, AutoregressiveConfig, Coupling, CouplingConfig};
pub use rows::Conditioned;
pub use stack::{Flow, FlowConfig, LayerKind};
