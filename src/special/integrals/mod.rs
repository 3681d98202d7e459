//! Exponential, trigonometric and Fresnel integrals, and the dilogarithm.

mod any_order;
mod exponential;
mod fresnel;
mod spence;
mod trigonometric;

pub use any_order::expn;
pub use exponential::{exp1, expi};
pub use fresnel::fresnel;
pub use spence::spence;
pub use trigonometric::sici;
