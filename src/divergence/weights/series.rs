//! Taylor series for the terms whose leading orders cancel. None of them has a derivative.

use crate::formula::{Condition, Real, precision};

/// Whether x is in the range of every series here.
pub fn is_small(x: Real) -> Condition {
    x.abs().less_equal(1.0)
}

/// 1 − e⁻ˣ.
pub fn saturation(x: Real) -> Real {
    x * x.exp_without(1, -1.0)
}

/// (eˣ − 1 − x)/x².
pub fn rising_rest(x: Real) -> Real {
    x.exp_without(2, 1.0)
}

/// (e⁻ˣ − 1 + x)/x².
pub fn falling_rest(x: Real) -> Real {
    x.exp_without(2, -1.0)
}

/// p ln(p/m) − (p − m), which is never negative, from `ln` = ln(p/m) and `excess` = p − m.
pub fn deviance(p: Real, ln: Real, excess: Real) -> Real {
    let plain = p.mul_or_zero(ln);
    is_small(ln).select(plain * (ln * falling_rest(ln)), plain - excess)
}

/// (h tanh h − ln cosh h)/2 for h = x/2, whose derivative in h is h tanh′(h)/2.
pub fn jensen_shannon(x: Real) -> Real {
    // The coefficients of h, h³, … in tanh, from tanh′ = 1 − tanh².
    let mut tanh = vec![1.0];
    for k in 1..precision().pick(8, 18) {
        let square: f64 = tanh.iter().zip(tanh.iter().rev()).map(|(a, b)| a * b).sum();
        tanh.push(-square / f64::from(2 * k + 1));
    }
    let integrated = |(c, k): (&f64, i32)| c * f64::from(2 * k - 1) / f64::from(4 * k) / 4f64.powi(k);
    x * x * (x * x).polynomial(&Vec::from_iter(tanh.iter().zip(1..).map(integrated)))
}
