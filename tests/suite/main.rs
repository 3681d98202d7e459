//! Every test, in one binary.

#[macro_use]
mod devices;

mod table;

mod elementwise;

#[macro_use]
mod conformance;

mod accuracy;
mod catalogue;
mod crps;
mod declared;
mod defaults;
mod distributions;
mod engine;
mod enumerate;
mod examples;
mod expand;
mod families;
mod flows;
mod info;
mod intervals;
#[cfg(feature = "wgpu")]
mod kernels;
mod kl;
mod language;
#[cfg(any(feature = "wgpu", feature = "cuda"))]
mod launches;
mod layers;
mod linalg;
mod losses;
#[cfg(feature = "mcmc")]
mod mcmc;
mod numeric;
mod own_family;
mod quantiles;
mod reductions;
mod sampling;
mod sequence;
mod special;
mod support;
mod transforms;
mod vi;
mod weights;
