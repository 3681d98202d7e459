//! The special functions' limits and properties. `accuracy` has their tables and edges.

mod airy;
mod bessel;
mod complex;
mod confluent;
mod cylinder;
mod gamma;
mod hypergeometric;
mod integrals;
mod limits;
mod log_space;
mod polynomials;
mod ported_names;
mod properties;
