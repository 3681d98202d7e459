//! Orthogonal polynomials and spherical harmonics.

use super::*;
use burn_prob::special;

special_functions! {
    "polynomials", is_in_domain;
    eval_chebyt "eval_chebyt" [6, 4] * ln, |n, x| special::eval_chebyt(n, x);
    eval_chebyu "eval_chebyu" [7, 4] * ln, |n, x| special::eval_chebyu(n, x);
    eval_chebyv "eval_chebyv" [7, 3] * ln, |n, x| special::eval_chebyv(n, x);
    eval_chebyw "eval_chebyw" [8, 3] * ln, |n, x| special::eval_chebyw(n, x);
    eval_sh_chebyt "eval_sh_chebyt" [6, 4] * ln, |n, x| special::eval_sh_chebyt(n, x);
    eval_sh_chebyu "eval_sh_chebyu" [6, 4] * ln, |n, x| special::eval_sh_chebyu(n, x);
    eval_sh_chebyv "eval_sh_chebyv" [7, 3] * ln, |n, x| special::eval_sh_chebyv(n, x);
    eval_sh_chebyw "eval_sh_chebyw" [11, 3] * ln, |n, x| special::eval_sh_chebyw(n, x);
    eval_hermite "eval_hermite" [7, 7], |n, x| special::eval_hermite(n, x);
    eval_hermitenorm "eval_hermitenorm" [7, 7], |n, x| special::eval_hermitenorm(n, x);
    eval_laguerre "eval_laguerre" [10, 10], |n, x| special::eval_laguerre(n, x);
    eval_legendre "eval_legendre" [7, 6], |n, x| special::eval_legendre(n, x);
    sph_harm_y_re "sph_harm_y.re" [8, 8], |n, m, theta, phi| special::sph_harm_y(n, m, theta, phi).0;
    sph_harm_y_im "sph_harm_y.im" [8, 8], |n, m, theta, phi| special::sph_harm_y(n, m, theta, phi).1;
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    let (n, is_whole) = (x[0], x[..x.len() / 2].iter().all(|index| index.fract() == 0.0));
    match name {
        // Their limit depends on the dtype.
        _ if name.contains("cheby") => (n.abs() < 2f64.powi(24)).then_some(is_whole),
        "eval_hermite" | "eval_hermitenorm" => Some(is_whole && (0.0..=1e4).contains(&n)),
        _ => Some(is_whole && n.abs() <= 1e4),
    }
}
