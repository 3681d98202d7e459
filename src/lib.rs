#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![deny(unsafe_code)]

mod backend;
pub mod distribution;
pub mod divergence;
pub mod formula;
mod program;
pub mod random;
pub mod special;

pub use distribution::*;
pub use divergence::{Kl, kl_divergence};
pub use random::Key;

/// The traits, the distributions, [`Key`] and [`kl_divergence`].
pub mod prelude {
    // Keeps the methods in scope when `use burn::tensor::Distribution` takes the name.
    pub use crate::Distribution as _;
    pub use crate::{Cdf, Distribution, Entropy, Key, Kl, Mode, Moments, Reparameterized, kl_divergence};
    pub use crate::{Exponential, Gamma, Independent, LogNormal, Normal, Poisson};
}

/// Runs the book's examples with the doc tests.
#[cfg(doctest)]
mod book {
    macro_rules! chapters {
        ($($name:ident $file:literal)*) => {$(
            #[doc = include_str!(concat!("../book/src/", $file))]
            struct $name;
        )*};
    }
    chapters!(FirstModel "first-model.md" Distributions "distributions.md" Randomness "randomness.md" Formulas "formulas.md");
}
