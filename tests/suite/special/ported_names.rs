//! Our spelling of each special function of torch and JAX, against what `tools/ported_names.py` got from theirs.

use crate::support::*;
use burn::{prelude::*, tensor::DType};
use burn_prob::special::*;
use std::collections::BTreeMap;

/// The arguments are in the other library's order.
fn ours(name: &str, arguments: &[Tensor<1>]) -> Tensor<1> {
    let pair = |(first, second)| Tensor::cat(vec![first, second], 0);
    let up_to = |n: &Tensor<1>| {
        let orders = Tensor::<1, Int>::arange(0..n.clone().into_scalar::<f64>() as i64 + 1, &n.device());
        orders.float().cast(DType::F64)
    };
    match (name, arguments) {
        ("airy_ai", [x]) => airy_ai(x),
        ("bernoulli", [n]) => bernoulli(up_to(n)),
        ("bessel_j0", [x]) => j0(x),
        ("bessel_j1", [x]) => j1(x),
        ("bessel_jn", [x, v]) => jv(up_to(v), x),
        ("bessel_y0", [x]) => y0(x),
        ("bessel_y1", [x]) => y1(x),
        ("beta", [a, b]) => beta(a, b),
        ("betainc", [a, b, x]) => betainc(a, b, x),
        ("betaln", [a, b]) => lbeta(a, b),
        ("boxcox", [x, power]) => boxcox(x, power),
        ("boxcox1p", [x, power]) => boxcox1p(x, power),
        ("chebyshev_polynomial_t", [x, n]) => eval_chebyt(n, x),
        ("chebyshev_polynomial_u", [x, n]) => eval_chebyu(n, x),
        ("chebyshev_polynomial_v", [x, n]) => eval_chebyv(n, x),
        ("chebyshev_polynomial_w", [x, n]) => eval_chebyw(n, x),
        ("comb", [n, k]) => comb(n, k),
        ("dawsn", [x]) => dawsn(x),
        ("digamma" | "psi", [x]) => digamma(x),
        ("entr", [x]) => entr(x),
        ("erf", [x]) => erf(x),
        ("erfc", [x]) => erfc(x),
        ("erfcx", [x]) => erfcx(x),
        ("erfinv" | "erf_inv", [x]) => erf_inv(x),
        ("exp1", [x]) => exp1(x),
        ("exp2", [x]) => exp2(x),
        ("expi", [x]) => expi(x),
        ("expit", [x]) => expit(x),
        ("expm1", [x]) => expm1(x),
        ("expn", [n, x]) => expn(n, x),
        ("factorial", [n]) => factorial(n),
        ("fresnel", [x]) => pair(fresnel(x)),
        ("gamma", [x]) => gamma(x),
        ("gammainc" | "igamma", [a, x]) => igamma(a, x),
        ("gammaincc" | "igammac", [a, x]) => igammac(a, x),
        ("gammaln" | "lgamma", [x]) => lgamma(x),
        ("gammasgn", [x]) => gammasgn(x),
        ("hermite_polynomial_h", [x, n]) => eval_hermite(n, x),
        ("hermite_polynomial_he", [x, n]) => eval_hermitenorm(n, x),
        ("hyp1f1", [a, b, x]) => hyp1f1(a, b, x),
        ("hyp2f1", [a, b, c, x]) => hyp2f1(a, b, c, x),
        ("i0" | "modified_bessel_i0", [x]) => i0(x),
        ("i0e" | "bessel_i0e", [x]) => i0e(x),
        ("i1" | "modified_bessel_i1", [x]) => i1(x),
        ("i1e" | "bessel_i1e", [x]) => i1e(x),
        ("igamma_grad_a", [a, x]) => igamma_grad_a(a, x),
        ("kl_div", [x, y]) => kl_div(x, y),
        ("laguerre_polynomial_l", [x, n]) => eval_laguerre(n, x),
        ("legendre_polynomial_p", [x, n]) => eval_legendre(n, x),
        ("log1p", [x]) => log1p(x),
        ("log_ndtr", [x]) => log_ndtr(x),
        ("log_softmax", [x]) => log_softmax(x, 0),
        ("loggamma", [re, im]) => pair(loggamma((re, im))),
        ("logit", [p]) => logit(p),
        ("logsumexp", [x]) => logsumexp(x, 0),
        ("modified_bessel_k0", [x]) => k0(x),
        ("modified_bessel_k1", [x]) => k1(x),
        ("multigammaln", [a, d]) => multigammaln(a, d),
        ("ndtr", [x]) => ndtr(x),
        ("ndtri", [p]) => ndtri(p),
        ("owens_t", [h, a]) => owens_t(h, a),
        ("poch", [x, m]) => poch(x, m),
        ("polygamma", [n, x]) => polygamma(n, x),
        ("random_gamma_grad", [a, x]) => random_gamma_grad(a, x),
        ("rel_entr", [x, y]) => rel_entr(x, y),
        ("round", [x]) => round(x),
        ("scaled_modified_bessel_k0", [x]) => k0e(x),
        ("scaled_modified_bessel_k1", [x]) => k1e(x),
        ("shifted_chebyshev_polynomial_t", [x, n]) => eval_sh_chebyt(n, x),
        ("shifted_chebyshev_polynomial_u", [x, n]) => eval_sh_chebyu(n, x),
        ("shifted_chebyshev_polynomial_v", [x, n]) => eval_sh_chebyv(n, x),
        ("shifted_chebyshev_polynomial_w", [x, n]) => eval_sh_chebyw(n, x),
        ("sici", [x]) => pair(sici(x)),
        ("sinc", [x]) => sinc(x),
        ("softmax", [x]) => softmax(x, 0),
        ("spence", [x]) => spence(x),
        ("sph_harm_y", [n, m, theta, phi]) => pair(sph_harm_y(n, m, theta, phi)),
        ("spherical_bessel_j0", [x]) => spherical_jn(0, x),
        ("wofz", [re, im]) => pair(wofz((re, im))),
        ("xlog1py", [x, y]) => xlog1py(x, y),
        ("xlogy", [x, y]) => xlogy(x, y),
        ("zeta", [s, q]) => zeta(s, q),
        _ => panic!("nothing here stands for {name} of {} arguments", arguments.len()),
    }
}

#[test]
fn each_name_of_torch_and_jax_is_in_the_book_and_gives_their_value() {
    let theirs: BTreeMap<String, (Vec<Vec<f64>>, Vec<f64>)> =
        serde_json::from_str(include_str!("../../references/ported_names.json")).expect("it is JSON");
    assert_eq!(theirs.len(), 91);
    for (name, (arguments, expected)) in &theirs {
        let page = include_str!("../../../book/src/porting.md");
        assert!(
            ["`", "("].iter().any(|end| page.contains(&format!("`{name}{end}"))),
            "the book lacks {name}"
        );
        let tensors = Vec::from_iter(arguments.iter().map(|x| vector(x, &Device::flex(), DType::F64)));
        let found = read(ours(name, &tensors));
        let agrees = found.iter().zip(expected).all(|(found, expected)| is_close(*found, *expected, 1e-14));
        assert!(agrees && found.len() == expected.len(), "{name}: {found:?}, not {expected:?}");
    }
}
