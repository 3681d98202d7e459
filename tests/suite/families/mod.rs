//! Each family's entry in the conformance suite, and the tests that are its own.

mod beta;
mod classic;
mod compound;
mod counts;
mod elementary;
mod gaussians;
mod general_mixture;
mod intervals;
mod location_scale;
mod matrices;
mod piecewise;
mod rankings;
mod series;
mod simplex;
mod skewed;
mod sphere;
mod transformed;
mod truncated;
mod urns;
mod von_mises;
