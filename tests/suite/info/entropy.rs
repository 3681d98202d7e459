//! The entropy of awkward data is right, or an error that says why there is none. A tolerance is about three
//! standard errors.

use super::{SHARED, assert_near, columns, correlated, each, noise, pairs};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    info::{Error, Ksg, Problem},
    prelude::*,
};
use std::f64::consts::PI;

const ROWS: usize = 3000;
/// Of the standard normal: ln(2πe) / 2.
const NORMAL: f64 = 1.418_938_5;

fn entropy(x: &[&[f64]]) -> f64 {
    Ksg::new().entropy(&columns(x)).unwrap().value
}

#[test]
fn skew_and_heavy_tails_keep_their_entropy() {
    // a + ln Γ(a) + (1 − a) ψ(a), at a = 0.3.
    let of_gamma = 0.3 + 1.095_798 - 0.7 * 3.502_524;
    for width in [1, 3] {
        let draws = Gamma::new(0.3, 1.0).to_device(&Device::flex()).sample_with(Key::new(0), [5000, width]);
        let width = width as f64;
        assert_near(Ksg::new().entropy(&draws).unwrap().value, width * of_gamma, 0.11 * width.sqrt());
    }
    let cauchy = pairs(&noise(3, ROWS), &noise(4, ROWS), |a, b| a / b);
    assert_near(entropy(&[&cauchy, &noise(5, ROWS)]), (4.0 * PI).ln() + NORMAL, 0.1);

    // The map's logarithmic slope at these very rows is known, which leaves little to chance.
    let [x, y] = correlated(ROWS);
    let ln_slopes = x.iter().chain(&y).map(|x| 3f64.ln() + 3.0 * x).sum::<f64>() / ROWS as f64;
    let [u, v] = [&x, &y].map(|values| each(values, |x| (3.0 * x).exp()));
    assert_near(entropy(&[&u, &v]), entropy(&[&x, &y]) + ln_slopes, 0.04);
}

#[test]
fn a_wild_cell_or_a_thin_slab_does_not_mislead() {
    let [mut x, mut y] = correlated(ROWS);
    let close = pairs(&x, &noise(3, ROWS), |x, e| x + 1e-4 * e);
    assert_near(entropy(&[&x, &close]), 2.0 * NORMAL + 1e-4f64.ln(), 0.07);
    x[7] = -9999.0;
    assert_near(entropy(&[&x]), NORMAL, 0.05);
    assert_near(entropy(&[&x, &y]), 2.0 * NORMAL - SHARED, 0.07);
    (x[7], y[7]) = (1e9, 1e9);
    assert_near(entropy(&[&x, &y]), 2.0 * NORMAL - SHARED, 0.1);
}

#[test]
fn fine_rounding_is_undone() {
    let [x, y] = correlated(ROWS);
    for steps in [10.0, 100.0, 1e3, 1e5] {
        let [x, y] = [&x, &y].map(|values| each(values, |x| (x * steps).round() / steps));
        assert_near(entropy(&[&x]), NORMAL, 0.05);
        assert_near(entropy(&[&x, &y]), 2.0 * NORMAL - SHARED, 0.07);
        assert_near(Ksg::new().with_k(1).entropy(&columns(&[&x])).unwrap().value, NORMAL, 0.09);
    }
    assert_near(entropy(&[&each(&x, |x| x + 1e5)]), NORMAL, 0.05);
    for dtype in [DType::F16, DType::BF16] {
        assert_near(Ksg::new().entropy(&columns(&[&x]).cast(dtype)).unwrap().value, NORMAL, 0.05);
    }
}

#[test]
fn an_entropy_that_does_not_exist_says_why() {
    let [x, y] = [1, 2].map(|seed| noise(seed, ROWS));
    let rounded = each(&x, |x| (x * 10.0).round());
    let cases: [(&[&[f64]], &str); 12] = [
        (&[&x, &vec![2.5; ROWS]], "column 1 is constant"),
        (&[&each(&x, |x| f64::from(x > 0.0))], "column 0 is discrete"),
        (&[&y, &each(&x, f64::round)], "column 1 is discrete"),
        (&[&each(&x, |x| x.max(0.0))], "rows are 0.0"),
        (&[&each(&x, |x| x.min(2.5))], "rows are 2.5"),
        (&[&pairs(&rounded, &y, |x, y| if y > 1.1 { 0.0 } else { x })], "rows are 0.0"),
        (&[&x[..300].repeat(10)], "300 values that lie on no grid"),
        (&[&x, &x], "column 1 is a copy"),
        (&[&rounded, &rounded], "column 1 is a copy"),
        (&[&x, &y, &pairs(&x, &y, |x, y| 100.0 + x - 3.0 * y)], "column 2 is a copy or a linear function"),
        (&[&x, &each(&x, f64::exp)], "column 1 is a function"),
        (&[&each(&x, f64::sin), &each(&x, f64::cos)], "a curve or a surface"),
    ];
    for (x, expected) in cases {
        let message = Ksg::new().entropy(&columns(x)).unwrap_err().to_string();
        assert!(message.contains(expected), "found {message:?}, expected {expected:?}");
    }

    let problems = [&x, &rounded].map(|x| Problem::entropy(&columns(&[x])).assume_continuous());
    let error = Ksg::new().estimate_all(&problems).unwrap_err();
    let Error::InProblem { problem: 1, error, .. } = error else { panic!("found {error}") };
    assert!(matches!(*error, Error::NoEntropy { .. }));
}
