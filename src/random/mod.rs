//! Reproducible randomness.
//!
//! A [`Key`] feeds the counter-based generator Philox4x32-10, whose counter holds the element's
//! index. So a key gives an element the same random integers on every device and thread count.
//!
//! ```
//! # use burn::prelude::*;
//! use burn_prob::prelude::*;
//!
//! // A longer draw from the same key begins with the shorter one.
//! let gamma = Gamma::new(2.0, 1.0).to_device(&Device::flex());
//! let [short, long] = [3, 100].map(|length| gamma.sample_with(Key::new(7), [length]));
//! assert_eq!(short.into_data(), long.slice(0..3).into_data());
//! ```

mod beta;
mod binomial;
mod counts;
mod draw;
mod gamma;
mod key;
mod logs;
mod poisson;
pub(crate) mod rounding;
mod stream;
mod unrounded;
mod von_mises;

pub use draw::Draw;
pub use key::Key;
pub use rounding::{drawn_from_ln, drawn_from_logit};
pub use stream::{Stream, UniformDraw};
pub use unrounded::Drawn;

pub(crate) use unrounded::{Distance, Unrounded};
