//! Orthogonal polynomials and spherical harmonics.

use crate::{elementwise::*, support::*};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    formula::{self, Real, jvp},
    special::*,
};
use std::f64::consts::PI;

type Polynomial = fn(&Tensor<1>, &Tensor<1>) -> Tensor<1>;
/// For each k, the a, b, c and d of d pₖ₊₁ = (a x + b) pₖ − c pₖ₋₁.
type Terms = fn(f64) -> [f64; 4];

const DTYPES: [DType; 2] = [DType::F32, DType::F64];
const FAMILIES: [(Polynomial, Terms); 12] = [
    (|n, x| eval_chebyt(n, x), |k| [if k == 0.0 { 1.0 } else { 2.0 }, 0.0, 1.0, 1.0]),
    (|n, x| eval_chebyu(n, x), |_| [2.0, 0.0, 1.0, 1.0]),
    (|n, x| eval_chebyv(n, x), |k| [2.0, -f64::from(k == 0.0), 1.0, 1.0]),
    (|n, x| eval_chebyw(n, x), |k| [2.0, f64::from(k == 0.0), 1.0, 1.0]),
    (|n, x| eval_sh_chebyt(n, x), |k| if k == 0.0 { [2.0, -1.0, 1.0, 1.0] } else { [4.0, -2.0, 1.0, 1.0] }),
    (|n, x| eval_sh_chebyu(n, x), |_| [4.0, -2.0, 1.0, 1.0]),
    (|n, x| eval_sh_chebyv(n, x), |k| [4.0, -2.0 - f64::from(k == 0.0), 1.0, 1.0]),
    (|n, x| eval_sh_chebyw(n, x), |k| [4.0, -2.0 + f64::from(k == 0.0), 1.0, 1.0]),
    (|n, x| eval_hermite(n, x), |k| [2.0, 0.0, 2.0 * k, 1.0]),
    (|n, x| eval_hermitenorm(n, x), |k| [1.0, 0.0, k, 1.0]),
    (|n, x| eval_laguerre(n, x), |k| [-1.0, 2.0 * k + 1.0, k, k + 1.0]),
    (|n, x| eval_legendre(n, x), |k| [2.0 * k + 1.0, 0.0, k, k + 1.0]),
];

/// The value and the slope, by the three-term recurrence.
fn by_three_terms(terms: Terms, n: f64, x: f64) -> [f64; 2] {
    let step = |[[p0, q0], [p, q]]: [[f64; 2]; 2], k: u32| {
        let [a, b, c, d] = terms(k.into());
        [[p, q], [((a * x + b) * p - c * p0) / d, ((a * x + b) * q + a * p - c * q0) / d]]
    };
    (0..n as u32).fold([[0.0; 2], [1.0, 0.0]], step)[1]
}

/// The values, and the slopes in x.
fn at(polynomial: Polynomial, rows: &[Vec<f64>], dtype: DType) -> [Vec<f64>; 2] {
    let inputs = columns(rows, 2, &Device::flex(), dtype);
    let results = with_gradients(&inputs, |inputs| polynomial(&inputs[0], &inputs[1]));
    [results[0].clone(), results[2].clone()]
}

#[test]
fn small_whole_values_are_exact() {
    let degrees = Vec::from_iter((0..30).map(f64::from));
    for (family, (polynomial, terms)) in FAMILIES.into_iter().enumerate() {
        let mut rows =
            combinations(&[&degrees, &[-18.0, -3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 6.0, 132.0]]);
        let is_small_whole = |value: f64| value.fract() == 0.0 && value.abs() < 1e6;
        // Laguerre's polynomials divide by n!, so that the reference may round on its way to a whole number.
        rows.retain(|row| {
            (0..=row[0] as u32).all(|k| (by_three_terms(terms, k.into(), row[1])[0] * 1024.0).fract() == 0.0)
        });
        rows.retain(|row| is_small_whole(by_three_terms(terms, row[0], row[1])[0]));
        assert!(rows.len() > 50, "family {family}");
        let expected = Vec::from_iter(rows.iter().map(|row| by_three_terms(terms, row[0], row[1])[0]));
        for dtype in DTYPES {
            assert_eq!(at(polynomial, &rows, dtype)[0], expected, "family {family} in {dtype:?}");
        }
    }
}

#[test]
fn the_ends_are_exact_at_a_high_degree() {
    for dtype in DTYPES {
        let ends = |polynomial, n: f64| at(polynomial, &[vec![n, 1.0], vec![n, -1.0]], dtype);
        assert_eq!(ends(|n, x| eval_legendre(n, x), 9999.0)[0], [1.0, -1.0]);
        assert_eq!(ends(|n, x| eval_legendre(n, x), 10_000.0)[1], [50_005_000.0, -50_005_000.0]);
        assert_eq!(ends(|n, x| eval_chebyt(n, x), 16_777_215.0)[0], [1.0, -1.0]);
        assert_eq!(ends(|n, x| eval_chebyu(n, x), 16_777_215.0)[0], [16_777_216.0, -16_777_216.0]);
        assert_eq!(ends(|n, x| eval_chebyw(n, x), 1e6)[0], [2_000_001.0, 1.0]);
        assert_eq!(at(|n, x| eval_laguerre(n, x), &[vec![1e4, 0.0]], dtype), [[1.0], [-1e4]]);
    }
}

#[test]
fn each_overflows_where_it_must_and_with_its_sign() {
    // In steps of 2%, from past the unrolled degrees' zeros to the greatest `f32`.
    let sizes = (280..4480).map(|k| rounded(1.02f64.powi(k), DType::F32));
    let points = Vec::from_iter(sizes.flat_map(|x| [x, -x]));
    let rows = combinations(&[&[1.0, 2.0, 3.0, 4.0, 7.0], &points]);
    for (family, (polynomial, terms)) in FAMILIES.into_iter().enumerate() {
        let found = at(polynomial, &rows, DType::F32);
        for (i, row) in rows.iter().enumerate() {
            let expected = by_three_terms(terms, row[0], row[1]).map(|part| rounded(part, DType::F32));
            let found = [found[0][i], found[1][i]];
            let agrees = found.iter().zip(expected).all(|(found, expected)| is_close(*found, expected, 1e-6));
            assert!(agrees, "family {family} at {row:?}: {found:?}, not {expected:?}");
        }
        for (dtype, n) in DTYPES.into_iter().flat_map(|dtype| [3.0, 20.0, 21.0, 1000.0].map(|n| (dtype, n))) {
            let expected =
                [1e3, -1e3].map(|x| by_three_terms(terms, 2.0 + n % 2.0, x).map(|part| part * INF));
            let found = at(polynomial, &[vec![n, INF], vec![n, -INF]], dtype);
            assert_eq!(found, [0, 1].map(|part| expected.map(|pair| pair[part])), "family {family}, {n}");
        }
    }
}

#[test]
fn negative_degrees_continue_the_recurrence() {
    let x = spread(-1.5, 1.5, 0);
    for n in [0, 1, 5, 30] {
        assert_identity(eval_chebyt(-n, &x), eval_chebyt(n, &x), 1.0, 4.0);
        assert_identity(eval_chebyu(-n - 2, &x), -eval_chebyu(n, &x), 1.0, 4.0);
        assert_identity(eval_chebyv(-n - 1, &x), eval_chebyv(n, &x), 1.0, 8.0);
        assert_identity(eval_sh_chebyw(-n - 1, &x), -eval_sh_chebyw(n, &x), 1.0, 8.0);
        assert_identity(eval_legendre(-n - 1, &x), eval_legendre(n, &x), 1.0, 4.0);
        assert_identity(eval_laguerre(-n - 1, &x), x.zeros_like(), 1.0, 0.0);
    }
}

#[test]
fn degrees_have_limits() {
    let (device, x) = (Device::flex(), single(&[0.5], &Device::flex()));
    assert_panics("eval_legendre: `n` must be at most 10000 in size, found 10001", || {
        eval_legendre(10_001, &x)
    });
    assert_panics("eval_hermite: `n` must be a whole number, at least 0", || eval_hermite(-1, &x));
    assert_panics("eval_chebyu: `n` must be a whole number", || eval_chebyu(1.5, &x));
    assert_panics("eval_chebyt: `n` must be at most 16777215 in size", || eval_chebyt(1 << 24, &x));
    assert_panics("sph_harm_y: `n` must be at most 10000 in size", || sph_harm_y(10_001, 0, &x, 0.0));
    assert_panics("sph_harm_y: `m` must be a whole number", || sph_harm_y(2, 0.5, &x, 0.0));

    let n = Tensor::<1, Int>::from_data([6, 10_002, (1 << 24) + 1], &device);
    assert_same(&read(eval_chebyt(&n, &x)), &[1.0, 1.0, f64::NAN]);
    assert_same(&read(eval_chebyt(&n, x.clone().cast(DType::F64))), &[1.0, 1.0, 0.5]);
    assert_same(&read(eval_chebyt(6i64 << 50, x.clone().cast(DType::F64))), &[1.0]);
    assert_same(&read(eval_hermite(&n, &x)), &[31.0, f64::NAN, f64::NAN]);
    assert_same(&read(sph_harm_y(&n, 7, &x, 0.0).0), &[0.0, f64::NAN, f64::NAN]);
}

#[test]
fn a_formula_can_hold_many_fixed_degrees() {
    // The generating function of Legendre's polynomials, at 1/4.
    let x = spread(-1.0, 1.0, 0);
    let sum = formula::map(
        |[x]| (0..30).rev().fold(0.0.into(), |sum: Real, n| 0.25 * sum + Real::from(n).eval_legendre(x)),
        [(&x).into()],
    );
    assert_identity(sum, (x / -2.0 + 1.0625).sqrt().recip(), 0.0, 3.0);
}

#[test]
fn harmonics_keep_the_addition_theorem() {
    let device = Device::flex();
    let angles = [(0.0, PI), (0.0, 2.0 * PI), (0.0, PI), (0.0, 2.0 * PI)];
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|i| spread(angles[i].0, angles[i].1, i).slice(0..20).unsqueeze_dim::<2>(1));
    let between =
        a.clone().cos() * c.clone().cos() + a.clone().sin() * c.clone().sin() * (b.clone() - d.clone()).cos();
    for n in [0, 1, 4, 300] {
        let m = Tensor::<1, Int>::arange(-n - 2..n + 3, &device).unsqueeze::<2>();
        let (first, second) = (sph_harm_y(n, &m, &a, &b), sph_harm_y(n, &m, &c, &d));
        let sum = (first.0 * second.0 + first.1 * second.1).sum_dim(1) * (4.0 * PI / (2 * n + 1) as f64);
        assert_within(&read(sum), &read(eval_legendre(n, &between)), 1e-14);
    }
}

#[test]
fn harmonics_have_their_slopes_at_the_poles() {
    let cases = Vec::from_iter(combinations(&[&[3.0, 1000.0], &[-1.0, 0.0, 1.0, 2.0], &[0.0, PI], &[0.0]]));
    for dtype in DTYPES {
        let inputs = columns(&cases, 4, &Device::flex(), dtype);
        let found = with_gradients(&inputs, |x| sph_harm_y(&x[0], &x[1], &x[2], &x[3]).0);
        for (i, case) in cases.iter().enumerate() {
            let (n, m, side) = (case[0], case[1], case[2].cos().powf(case[0]));
            let (peak, rate) = (side * ((2.0 * n + 1.0) / (4.0 * PI)).sqrt(), (n * (n + 1.0)).sqrt());
            let expected = [f64::from(m == 0.0), -0.5 * m * f64::from(m.abs() == 1.0), 0.0];
            // The float nearest to π is not quite the pole.
            let distance = if case[2] == 0.0 { 0.0 } else { n } + 2.0;
            let found = [found[0][i] / peak, found[3][i] / (peak * rate), found[4][i] / peak];
            assert_within(&found, &expected, distance * epsilon(dtype));
        }
    }
}

/// Each is a function of a degree and x. Its second derivative must match a difference of its first ones.
macro_rules! assert_nests {
    ($(|$n:ident, $x:ident| $value:expr;)*) => {$({
        fn derivatives([$n, x]: [Real; 2]) -> [Real; 2] {
            let one = [Real::from(1.0)];
            jvp(|x| jvp(|[$x]| $value, x, one).1, [x], one).into()
        }
        let rows = combinations(&[&[0.0, 1.0, 2.0, 7.0, 20.0, 33.0], &[-1.0, -0.7, 0.0, 0.3, 1.0, 1.01, 2.5]]);
        let inputs = columns(&rows, 2, &Device::flex(), DType::F64);
        let moved = |step: f64| formula::map(derivatives, [(&inputs[0]).into(), (inputs[1].clone() + step).into()]);
        let step = 2f64.powi(-24);
        let [[first, second], [above, _], [below, _]] = [0.0, step, -step].map(moved);
        let size = first.abs() + second.clone().abs() + 1.0;
        assert_within(&read(((above - below) / (2.0 * step) - second) / size), &[0.0; 42], 1e-7);
    })*};
}

#[test]
fn forward_mode_nests_even_at_the_ends_and_the_poles() {
    assert_nests! {
        |n, x| n.eval_chebyt(x);
        |n, x| n.eval_chebyv(x);
        |n, x| n.eval_sh_chebyu(x);
        |n, x| n.eval_hermite(x);
        |n, x| n.eval_laguerre(x);
        |n, x| n.eval_legendre(x);
        |n, x| n.sph_harm_y(0.0, x, 0.0).0;
        |n, x| n.sph_harm_y(2.0, x, x).0;
        |n, x| n.sph_harm_y(-3.0, x + 2.0, 2.0 * x).1;
    }
}
