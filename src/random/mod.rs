//! Reproducible randomness.
//!
//! A [`Key`] feeds the counter-based generator Philox4x32-10, whose counter holds the element's
//! index. So a key gives an element the same random integers on every device and thread count.

mod gamma;
mod key;
mod poisson;
mod stream;

pub use key::Key;

pub(crate) use stream::Stream;
