//! Written by `tools/coefficients.py`. Polynomials run from the lowest degree up;
//! a pair of tables is a numerator and a denominator.
#![allow(clippy::approx_constant)]

use crate::program::Table;

/// 2 (atanh s − s)/s³ in s², for |s| ≤ 3 − 2√2.
/// Error of the fit: 0.01 ε in `f32`, 0.01 ε in `f64`.
pub const LN: Table = Table {
    single: &[0.6666675366796009, 0.3997979304772352, 0.2982006102597777],
    double: &[
        0.6666666666666685,
        0.3999999999970203,
        0.28571428684167677,
        0.22222204108242932,
        0.18183294686180435,
        0.15320572865658394,
        0.14733839963462783,
    ],
};

/// (eʳ − 1 − r)/r², for |r| ≤ ln(2)/2.
/// Error of the fit: 0.12 ε in `f32`, 0.09 ε in `f64`.
pub const EXP: Table = Table {
    single: &[
        0.5000000057696176,
        0.1666654533346178,
        0.04166629368281186,
        0.008366358467753222,
        0.0013945749658164873,
    ],
    double: &[
        0.5000000000000004,
        0.16666666666666682,
        0.04166666666658195,
        0.008333333333317918,
        0.0013888888930198616,
        0.0001984126989559625,
        2.480150666465234e-05,
        2.7557234738659913e-06,
        2.7625554327341873e-07,
        2.511229256791227e-08,
    ],
};

/// ln 2 as a head whose multiples by any exponent are exact, and the rest.
pub const LN_2: Table = Table {
    single: &[0.693115234375, 3.1946184945309415e-05],
    double: &[0.6931471806019545, -4.2009150726810846e-11],
};
