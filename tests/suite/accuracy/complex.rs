//! Functions of a complex argument.

use super::*;
use burn_prob::special;

special_functions! {
    "complex", is_in_domain;
    wofz_re "wofz.re" [4, 5], |x, y| special::wofz((x, y)).0;
    wofz_im "wofz.im" [6, 5], |x, y| special::wofz((x, y)).1;
    loggamma_re "loggamma.re" [5, 5], |x, y| special::loggamma((x, y)).0;
    loggamma_im "loggamma.im" [5, 5], |x, y| special::loggamma((x, y)).1;
}

/// Where the phase of exp(−z²) overflows depends on the dtype.
fn is_in_domain(name: &str, z: &[f64]) -> Option<bool> {
    let may_lack_phase = -z[1] >= z[0].abs() && 2.0 * (z[0] * z[1]).abs() > f64::from(f32::MAX);
    (!name.starts_with("wofz") || !may_lack_phase).then_some(true)
}
