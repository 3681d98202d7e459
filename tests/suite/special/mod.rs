//! The special functions at their edges, and their properties. `accuracy` has the interior.

mod edges;
mod limits;
mod properties;

use burn::prelude::*;

struct Function {
    name: &'static str,
    arity: usize,
    call: fn(&[Tensor<1>]) -> Tensor<1>,
}

macro_rules! catalogue {
    ($($name:ident($($position:literal),*))*) => {
        /// Every elementwise function.
        const FUNCTIONS: &[Function] = &[$(Function {
            name: stringify!($name),
            arity: [$($position),*].len(),
            call: |x| burn_prob::special::$name($(&x[$position]),*),
        }),*];
    };
}
catalogue! {
    lgamma(0) gamma(0) gammasgn(0) digamma(0) polygamma(0, 1) multigammaln(0, 1) lbeta(0, 1)
    beta(0, 1) lchoose(0, 1) poch(0, 1) zeta(0, 1) igamma(0, 1) igammac(0, 1) log_igamma(0, 1)
    log_igammac(0, 1) igamma_inv(0, 1) igammac_inv(0, 1) igamma_grad_a(0, 1) random_gamma_grad(0, 1)
    betainc(0, 1, 2) betaincc(0, 1, 2) log_betainc(0, 1, 2) log_betaincc(0, 1, 2) betainc_inv(0, 1, 2)
    i0(0) i1(0) i0e(0) i1e(0) k0(0) k1(0) k0e(0) k1e(0) log_i0(0)
    ive(0, 1) log_iv(0, 1) iv_ratio(0, 1) erf(0) erfc(0) erfcx(0)
    erf_inv(0) erfc_inv(0) ndtr(0) log_ndtr(0) ndtri(0) ndtri_exp(0) dawsn(0) owens_t(0, 1)
    logaddexp(0, 1) logaddexp2(0, 1) logsubexp(0, 1) log1mexp(0) log1pmx(0) expm1(0) softplus(0)
    softplus_inv(0) expit(0) log_expit(0) logit(0) xlogy(0, 1) xlog1py(0, 1) entr(0) rel_entr(0, 1)
    kl_div(0, 1) boxcox(0, 1) boxcox1p(0, 1) sinc(0)
}
