//! KL(AsymmetricLaplace ‖ AsymmetricLaplace), in a mirror if need be, so that q's mode lies d ≥ 0 above p's.
//!
//! Let p have the masses a and b below and above its mode, with the scales l and r, which are λ and ρ times q's. Let
//! z = d/r, and h(x) = eˣ − 1 − x. The divergence is that of the choice of a side, plus
//! a h(ln λ) + b (h(ln ρ − z) + (λ − 1) z + λ h(−z) r/l).

use crate::{
    distribution::continuous::asymmetric_laplace::AsymmetricLaplaceFormulas,
    formula::{Real, when},
    special::Wide,
};

/// h, of an argument whose rounding the exponential would magnify.
fn above_tangent(x: Wide) -> Real {
    let near = x.value();
    near.greater(1.0).select(x.exp() - (1.0 + near), near.exp_rest())
}

pub fn laplace([p_loc, p_scale, p_kappa]: [Real; 3], [q_loc, q_scale, q_kappa]: [Real; 3]) -> Real {
    let offset = Wide::from(q_loc) - p_loc;
    let (is_mirrored, sign) = (offset.high.less(0.0), offset.high.side_of_zero());
    let [below, above] = AsymmetricLaplaceFormulas::masses(p_kappa);
    let [a, b] = [is_mirrored.select(above, below), is_mirrored.select(below, above)];
    let stretch = Wide::from(p_scale).ln_over(q_scale.into(), None);
    let turn = Wide::from(p_kappa).ln_over(q_kappa.into(), None).scaled(sign);
    let (ln_lambda, ln_rho) = ((stretch + turn).normalized(), (stretch - turn).normalized());

    let exponents = [turn * (-2.0 * b), turn * (2.0 * a)];
    let sides = (a * above_tangent(exponents[0]) + b * above_tangent(exponents[1])).ln_1p();
    let far = || (a.ln() + exponents[0].high).logaddexp(b.ln() + exponents[1].high);
    let sides = when(!sides.is_finite(), far, sides);

    let distance = offset.scaled(sign);
    let standard = distance.over(p_scale);
    let z = Wide::select(is_mirrored, standard.over(p_kappa), standard * p_kappa);
    // h(−z)/z, and d over q's scale below its mode.
    let bend =
        z.high.less(1.0).select(z.high * (-z.high).exp_without(2, 1.0), 1.0 + (-z.high).exp_m1() / z.high);
    let steps = distance.high / (q_scale * is_mirrored.select(q_kappa.recip(), q_kappa));
    let exponent = ln_rho - z;
    let near = b * above_tangent(exponent) + (b * z.high).mul_or_zero(ln_lambda.high.exp_m1());
    // There h(ln ρ − z) and −z would cancel.
    let apart = b * (exponent.high.exp_m1() - ln_rho.high) + a * steps;
    sides + a * above_tangent(ln_lambda) + (exponent.high.less(-1.0).select(apart, near) + b * bend * steps)
}
