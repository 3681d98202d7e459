//! The limit on a whole order or degree `n`.

use crate::formula::{Condition, Domain, Operand, Real};

/// Panics if `n` is a plain number past the limit.
#[track_caller]
pub fn check_limit<const D: usize>(function: &str, n: &Operand<D>, limit: f64) {
    if let Some(n) = n.number().filter(|n| n.abs() > limit) {
        panic!("{function}: `n` must be at most {limit} in size, found {n}");
    }
}

pub fn is_order(n: Real, domain: Domain, limit: f64) -> Condition {
    domain.holds(n) & n.abs().less_equal(limit)
}
