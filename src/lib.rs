#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![deny(unsafe_code)]

// The docs that `family!` writes link to the crate by this name.
extern crate self as burn_prob;

mod backend;
pub mod distribution;
pub mod divergence;
pub mod flow;
pub mod formula;
pub mod info;
pub mod linalg;
pub mod loss;
#[cfg(feature = "mcmc")]
pub mod mcmc;
pub mod numeric;
mod program;
pub mod random;
pub mod sequence;
pub mod special;
pub mod transform;
#[cfg(feature = "autodiff")]
pub mod vi;

#[doc(hidden)]
pub use backend::compiled_runs;
pub use distribution::*;
pub use divergence::{Kl, kl_divergence, kl_monte_carlo};
pub use formula::upcast;
pub use random::{Draw, Key};

/// The traits, the distributions, [`Draw`], [`Key`], [`kl_divergence`] and [`upcast`].
pub mod prelude {
    // Keeps the methods in scope when `use burn::tensor::Distribution` takes the name.
    #[doc(hidden)]
    pub use crate::distribution::missing::Missing as _;
    pub use crate::{
        Cdf, Distribution as _, Distribution, Draw, Entropy, Enumerate, Expand, Key, Kl, Mode, Moments,
        Reparameterized,
        distribution::{compound::*, continuous::*, discrete::*, multivariate::*},
        kl_divergence, upcast,
    };
}

/// Runs the book's examples with the doc tests.
#[cfg(doctest)]
mod book {
    macro_rules! chapters {
        ($($(#[$only:meta])? $name:ident $file:literal)*) => {$(
            $(#[$only])?
            #[doc = include_str!(concat!("../book/src/", $file))]
            struct $name;
        )*};
    }
    chapters!(
        Distributions "distributions.md"
        FirstModel "first-model.md"
        FirstNetwork "first-network.md"
        Formulas "formulas.md"
        Inference "inference.md"
        Information "information.md"
        Kl "kl.md"
        Language "language.md"
        Losses "losses.md"
        Ports "ports.md"
        Randomness "randomness.md"
        Sequences "sequences.md"
        Special "special.md"
        Training "training.md"
        Transforms "transforms.md"
        #[cfg(feature = "mcmc")] Workflow "workflow.md"
    );
}
