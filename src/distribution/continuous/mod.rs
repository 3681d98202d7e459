//! Families with a density on the line.

mod exponential;
mod gamma;
mod log_normal;
mod normal;

pub use exponential::Exponential;
pub use gamma::Gamma;
pub use log_normal::LogNormal;
pub use normal::Normal;
