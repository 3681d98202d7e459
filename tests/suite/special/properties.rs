//! Identities, round trips, order and higher derivatives.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::special::*;
use std::f64::consts::{FRAC_1_SQRT_2, PI};

#[test]
fn the_gamma_family_keeps_its_recurrences() {
    let (x, y, any) = (spread(0.0, 40.0, 0), spread(0.0, 40.0, 1), spread(-30.0, 30.0, 2));
    let next = |x: &Tensor<1>| x.clone() + 1.0;
    assert_identity(gamma(next(&any)), gamma(&any) * any.clone(), 0.0, 6.0);
    assert_identity(gammasgn(&any) * gamma(&any), gamma(&any).abs(), 0.0, 0.0);
    assert_identity(gamma(&any).abs().log(), lgamma(&any), 1.0, 8.0);
    assert_identity(digamma(&x) + x.clone().recip(), digamma(next(&x)), 1.0, 16.0);
    assert_identity(poch(&any, &y) * gamma(&any), gamma(any.clone() + y.clone()), 0.0, 6.0);
    assert_identity(beta(next(&x), &y) + beta(&x, next(&y)), beta(&x, &y), 0.0, 6.0);
    assert_identity(beta(&any, &y).abs().log(), lbeta(&any, &y), 1.0, 8.0);
    let n = x.clone() + y.clone();
    assert_identity(
        logaddexp(lchoose(next(&n), &x), lchoose(next(&n), next(&x))),
        lchoose(n + 2.0, next(&x)),
        1.0,
        4.0,
    );
    assert_identity(zeta(4.0, &any) * 6.0, polygamma(3, &any), 0.0, 8.0);
    let s = next(&y) / 4.0 + 1.0;
    assert_identity(zeta(&s, next(&x)) + x.clone().powf(-s.clone()), zeta(&s, &x), 0.0, 8.0);
    let two = lgamma(next(&x)) + lgamma(x.clone() + 0.5) + 0.5 * PI.ln();
    assert_identity(multigammaln(next(&x), 2), two, 1.0, 3.0);
}

#[test]
fn small_factorials_and_rising_products_are_exact() {
    for (dtype, last) in [(DType::F32, 13), (DType::F64, 22)] {
        let counts = Vec::from_iter((0..=last).map(f64::from));
        let n = vector(&counts, &Device::flex(), dtype);
        let factorials = Vec::from_iter((0..=last).map(|n| (1..=n).map(f64::from).product::<f64>()));
        assert_same(&read(gamma(n.clone() + 1.0)), &factorials);
        let rising = Vec::from_iter(counts.iter().map(|n| (n - 5.0) * (n - 4.0) * (n - 3.0)));
        assert_same(&read(poch(n - 5.0, 3)), &rising);
    }
}

#[test]
fn the_incomplete_functions_keep_their_identities() {
    let (a, b, x) = (spread(0.0, 90.0, 0), spread(0.0, 90.0, 1), spread(0.0, 1.0, 2));
    let y = 1.0 - x.clone();
    assert_identity(igamma(&a, &b) + igammac(&a, &b), a.ones_like(), 0.0, 1.0);
    assert_identity(logaddexp(log_igamma(&a, &b), log_igammac(&a, &b)), a.zeros_like(), 1.0, 4.0);
    assert_identity(betaincc(&b, &a, &y), betainc(&a, &b, &x), 0.0, 8.0);
    assert_identity(log_betaincc(&a, &b, &x), betaincc(&a, &b, &x).log(), 1.0, 4.0);
    // DLMF 8.17.13.
    let raised = a.clone() * betainc(a.clone() + 1.0, &b, &x) + b.clone() * betainc(&a, b.clone() + 1.0, &x);
    assert_identity(raised / (a.clone() + b.clone()), betainc(&a, &b, &x), 0.0, 12.0);
    assert_identity(igammac(0.5, a.clone() / 16.0), erfc(a.sqrt() / 4.0), 0.0, 16.0);
}

#[test]
fn bessel_and_error_functions_keep_their_identities() {
    let (x, z) = (spread(0.0, 30.0, 0), spread(-6.0, 6.0, 1));
    assert_identity(i0(&x) * k1(&x) + i1(&x) * k0(&x), x.clone().recip(), 0.0, 8.0);
    assert_identity(i0e(&x) * k1e(&x) + i1e(&x) * k0e(&x), x.clone().recip(), 0.0, 8.0);
    assert_identity(log_i0(&z), i0(&z).log(), 1.0, 3.0);
    assert_identity(ive(0.0, &x), i0e(&x), 0.0, 8.0);
    assert_identity(iv_ratio(0.0, &x), i1e(&x) / i0e(&x), 0.0, 4.0);
    assert_identity(erf(&z) + erfc(&z), z.ones_like(), 0.0, 2.0);
    assert_identity(erfcx(&z) * (-z.clone() * z.clone()).exp(), erfc(&z), 0.0, 6.0);
    assert_identity(ndtr(&z), erfc(z.clone() * -FRAC_1_SQRT_2) / 2.0, 1.0, 2.0);
    assert_identity(owens_t(&z, 1.0), ndtr(&z) * ndtr(-z.clone()) / 2.0, 0.0, 8.0);
    assert_identity(owens_t(0.0, &z), z.atan() / (2.0 * PI), 0.0, 6.0);
}

#[test]
fn inverses_come_back() {
    let (a, b, p) = (spread(0.5, 50.0, 0), spread(0.5, 50.0, 1), spread(0.0, 1.0, 2));
    let tiny = (spread(-600.0, 0.0, 3)).exp();
    assert_identity(igamma(&a, igamma_inv(&a, &p)), p.clone(), 0.0, 24.0);
    assert_identity(log_igammac(&a, igammac_inv(&a, &tiny)), tiny.clone().log(), 1.0, 8.0);
    assert_identity(betainc(&a, &b, betainc_inv(&a, &b, &p)), p.clone(), 0.0, 400.0);
    assert_identity(erf(erf_inv(&p)), p.clone(), 0.0, 4.0);
    assert_identity(erfc(erfc_inv(&tiny)).log(), tiny.clone().log(), 1.0, 8.0);
    assert_identity(ndtr(ndtri(&p)), p.clone(), 1.0, 2.0);
    let y = -spread(-20.0, 20.0, 4).exp();
    assert_identity(log_ndtr(ndtri_exp(&y)), y.clone(), 1.0, 8.0);
    assert_identity(expit(logit(&p)), p.clone(), 0.0, 4.0);
    assert_identity(softplus(softplus_inv(&a)), a.clone(), 0.0, 2.0);
    assert_identity(log1mexp(log1mexp(-a.clone())), -a.clone(), 0.0, 4.0);
    assert_identity(logsubexp(logaddexp(a.clone() + b.clone(), &b), &b), a + b, 0.0, 2.0);
}

#[test]
fn distribution_functions_rise_from_zero_to_one() {
    let shapes = [1e-30, 1e-4, 0.4, 1.0, 7.9, 16.0, 48.0, 300.0, 1e9];
    let unit = Vec::from_iter((0..=800).map(|i| 0.5 - 0.5 * (PI * f64::from(i) / 800.0).cos()));
    for dtype in [DType::F32, DType::F64] {
        let x = vector(&unit, &Device::flex(), dtype);
        let assert_rises = |p: Tensor<1>, what: String| {
            let p = read(p);
            assert!(p.is_sorted() && p[0] >= 0.0 && p[800] <= 1.0, "{what} in {dtype:?}: {p:?}");
        };
        assert_rises(ndtr(x.clone() * 80.0 - 40.0), "ndtr".into());
        for a in shapes {
            assert_rises(igamma(a, x.clone() * (3.0 * a + 20.0)), format!("igamma({a})"));
            for b in shapes {
                assert_rises(betainc(a, b, &x), format!("betainc({a}, {b})"));
                assert_rises(betaincc(a, b, &x).flip([0]), format!("betaincc({a}, {b})"));
                assert_rises(betainc_inv(a, b, &x), format!("betainc_inv({a}, {b})"));
            }
        }
    }
}

#[test]
fn forward_mode_nests_through_every_function() {
    second_derivatives! {
        lgamma(x = -5.0..12.0) gamma(x = -5.0..12.0) digamma(x = -5.0..12.0) zeta(s = 1.1..6.0, q = 0.1..20.0)
        lbeta(a = -3.0..9.0, b = -3.0..9.0) beta(a = -3.0..9.0, b = 0.1..9.0) lchoose(n = -3.0..9.0, k = -3.0..9.0)
        poch(x = -3.0..9.0, m = -3.0..9.0)
        igamma(a = 0.1..20.0, x = 0.1..20.0) log_igammac(a = 0.1..20.0, x = 0.1..20.0)
        igamma_inv(a = 0.1..20.0, p = 0.01..0.99) igammac_inv(a = 0.1..2.0, p = 0.01..0.99)
        betainc(a = 0.1..3.0, b = 0.1..3.0, x = 0.01..0.99) log_betaincc(a = 0.1..99.0, b = 0.1..99.0, x = 0.01..0.99)
        betainc_inv(a = 0.3..5.0, b = 0.3..5.0, p = 0.01..0.99)
        i0(x = -12.0..12.0) i1(x = -12.0..12.0) i0e(x = -12.0..12.0) i1e(x = -12.0..12.0) log_i0(x = -12.0..12.0)
        k0(x = 0.1..5.0) k1(x = 0.1..5.0) k0e(x = 0.1..5.0) k1e(x = 0.1..5.0)
        ive(v = 0.1..40.0, x = 0.1..40.0) log_iv(v = 0.1..40.0, x = 0.1..40.0) iv_ratio(v = 0.1..40.0, x = 0.1..40.0)
        erf(x = -3.0..3.0) erfc(x = -3.0..3.0) erfcx(x = -3.0..12.0) erf_inv(x = -0.99..0.99) erfc_inv(x = 0.01..1.99)
        ndtr(x = -5.0..5.0) log_ndtr(x = -15.0..5.0) ndtri(p = 0.01..0.99) ndtri_exp(y = -9.0..-0.01)
        dawsn(x = -9.0..9.0) owens_t(h = -3.0..3.0, a = -3.0..3.0)
        log1mexp(x = -5.0..-0.01) log1pmx(x = -0.9..3.0) expm1(x = -3.0..3.0) softplus(x = -9.0..9.0)
        softplus_inv(x = 0.01..9.0) expit(x = -9.0..9.0) log_expit(x = -9.0..9.0) logit(p = 0.01..0.99)
        xlogy(x = -3.0..3.0, y = 0.1..3.0) xlog1py(x = -3.0..3.0, y = -0.9..3.0) entr(x = 0.01..3.0)
        rel_entr(x = 0.1..3.0, y = 0.1..3.0) kl_div(x = 0.1..3.0, y = 0.1..3.0)
        boxcox(x = 0.1..9.0, l = -2.0..2.0) boxcox1p(x = -0.9..9.0, l = -2.0..2.0) sinc(x = -4.0..4.0)
        logaddexp(x = -9.0..9.0, y = -9.0..9.0) logaddexp2(x = -9.0..9.0, y = -9.0..9.0)
        logsubexp(x = 1.0..9.0, y = -9.0..0.9)
    }
}
