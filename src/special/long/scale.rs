//! Powers of 4 that are kept apart from a float, so that it neither overflows nor underflows.

use crate::{
    formula::{Real, precision},
    special::{Wide, coefficients::LN_2},
};
use std::f64::consts;

/// The nearest whole logarithm to base 4, and 0 for 0.
pub fn fours(x: Real) -> Real {
    let power = (x.abs().ln() * (0.5 * consts::LOG2_E)).round();
    power.is_finite().select(power, 0.0)
}

/// 2ⁿ, for a whole n that may be too low. A factor of 4ⁿ is this twice, which spans all floats.
pub fn root_of_scale(n: Real) -> Real {
    let least = precision().pick(-126.0, -1022.0);
    n.greater(least).select(n, least).power_of_two()
}

/// ln 4ⁿ.
pub fn ln_of_scale(n: Real) -> Wide {
    Wide::constant(&LN_2) * (2.0 * n)
}

/// x as a factor near 1 or −1, and the logarithm of the power of two that is left.
pub fn split(x: Real) -> (Real, Wide) {
    let power = fours(x);
    let root = root_of_scale(-power);
    ((x * root).rounded() * root, ln_of_scale(power))
}

/// `factor` · exp(`exponent`), where each may be far outside the range of the result.
pub fn times_exp(factor: Real, exponent: Wide) -> Real {
    let (mantissa, ln_scale) = split(factor);
    (exponent + ln_scale).exp_times(mantissa)
}
