//! The modified Bessel functions.

mod any_order;
mod debye;
mod first_orders;
mod near;
mod recurrence;
mod reflection;
mod root;
mod second_kind;

pub use any_order::{iv_ratio, ive, log_iv};
pub(super) use first_orders::I_FAR;
pub use first_orders::{i0, i0e, i1, i1e, k0, k0e, k1, k1e, log_i0};
pub use second_kind::{kv_ratio, kve, log_kv};
