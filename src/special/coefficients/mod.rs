//! Generated tables. Polynomials run from the lowest degree up; a pair of tables is a numerator and a
//! denominator.
#![allow(clippy::approx_constant)]

mod airy;
mod bessel;
mod complex;
mod cylinder;
mod debye;
mod error;
mod gamma;
mod incomplete;
mod integrals;
mod log_space;
mod logarithms;
mod sequences;
mod trigonometry;
mod von_mises;

pub use airy::*;
pub use bessel::*;
pub use complex::*;
pub use cylinder::*;
pub use debye::*;
pub use error::*;
pub use gamma::*;
pub use incomplete::*;
pub use integrals::*;
pub use log_space::*;
pub use logarithms::*;
pub use sequences::*;
pub use trigonometry::*;
pub use von_mises::*;
