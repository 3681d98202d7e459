//! Bessel functions of the first and second kinds.

mod debye;
mod first_orders;
mod kind;
mod low_orders;
mod recurrence;
mod series;
mod whole_orders;

pub use first_orders::{j0, j1, y0, y1};
pub use whole_orders::{jv, spherical_jn};
