//! Distributions built from others.

mod affine;
pub(super) mod atom;
mod bounds;
mod censored;
mod delta;
mod discretized;
mod folded;
mod independent;
pub(crate) mod mask;
mod masked;
mod mixture;
pub(super) mod search;
mod transformed;
mod truncated;
mod wrapped;
mod wrapped_points;
mod zero_inflated;
mod zero_mass;

pub use censored::Censored;
pub use discretized::Discretized;
pub use folded::Folded;
pub use truncated::Truncated;

pub use affine::Affine;
pub(crate) use atom::Atom;
pub use delta::Delta;
pub use independent::Independent;
pub(crate) use mask::Mask;
pub use masked::Masked;
pub use mixture::{Mixture, MixtureSameFamily};
pub use transformed::Transformed;
pub(crate) use transformed::{chosen_placement, placement_of};
pub use zero_inflated::ZeroInflated;

pub(crate) fn is_float<K: burn::tensor::kind::Basic>() -> bool {
    K::name() == "Float"
}

fn is_int<K: burn::tensor::kind::Basic>() -> bool {
    K::name() == "Int"
}
