//! The functions of log space.

use super::*;
use burn_prob::special;
use std::f64::consts::E;

special_functions! {
    "log_space", is_in_domain;
    logaddexp "logaddexp" [3, 3], |x, y| special::logaddexp(x, y);
    logaddexp2 "logaddexp2" [3, 3], |x, y| special::logaddexp2(x, y);
    logsubexp "logsubexp" [2, 3], |x, y| special::logsubexp(x, y);
    log1mexp "log1mexp" [2, 3], |x| special::log1mexp(x);
    log1pmx "log1pmx" [3, 2], |x| special::log1pmx(x);
    expm1 "expm1" [2, 2], |x| special::expm1(x);
    softplus "softplus" [2, 2], |x| special::softplus(x);
    softplus_inv "softplus_inv" [3, 2], |y| special::softplus_inv(y);
    expit "expit" [2, 3], |x| special::expit(x);
    log_expit "log_expit" [2, 2], |x| special::log_expit(x);
    logit "logit" [2, 2], |p| special::logit(p);
    xlogy "xlogy" [2, 2], |x, y| special::xlogy(x, y);
    xlog1py "xlog1py" [2, 2], |x, y| special::xlog1py(x, y);
    entr "entr" [2, 2], |x| special::entr(x);
    rel_entr "rel_entr" [3, 3], |x, y| special::rel_entr(x, y);
    kl_div "kl_div" [4, 3], |x, y| special::kl_div(x, y);
    boxcox "boxcox" [2, 4] * ln, |x, l| special::boxcox(x, l);
    boxcox1p "boxcox1p" [3, 4], |x, l| special::boxcox1p(x, l);
    sinc "sinc" [3, 4], |x| special::sinc(x);
    exp2 "exp2" [2, 2], |x| special::exp2(x);
    log1p "log1p" [2, 2], |x| special::log1p(x);
    round "round" [0, 0], |x| special::round(x);
    lambertw "lambertw" [3, 5], |x| special::lambertw(x);
    lambertw_with "lambertw_with" [3, 5], |x, k| special::lambertw_with(x, k);
}

fn is_in_domain(name: &str, x: &[f64]) -> Option<bool> {
    Some(match name {
        "softplus_inv" | "boxcox" => x[0] >= 0.0,
        "log1p" | "log1pmx" | "boxcox1p" => x[0] >= -1.0,
        "lambertw" => x[0] >= -1.0 / E,
        "lambertw_with" => x[1] == -1.0 && (-1.0 / E..0.0).contains(&x[0]),
        "logit" => (0.0..=1.0).contains(&x[0]),
        "logsubexp" => x[0] >= x[1],
        "xlogy" => x[1] >= 0.0,
        "xlog1py" => x[1] >= -1.0,
        _ => true,
    })
}
