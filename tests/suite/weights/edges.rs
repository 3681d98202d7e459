//! Masks, invalid rows, extreme entries and equal rows.

use super::*;
use std::f64::consts::LN_2;

on_devices!(masked_classes_add_nothing, a_bad_row_spoils_only_itself, equal_rows_give_exactly_zero);

/// Of p = (½, ½, 0) and q = (¼, ¼, ½): from p to q, from q to p, and between disjoint rows.
fn with_masks(measure: Measure) -> [f64; 3] {
    let entropy = |row: &[f64]| -row.iter().map(|x| x * x.ln()).sum::<f64>();
    let js = |w: f64| {
        let last = (1.0 - w) / 2.0;
        entropy(&[(1.0 - last) / 2.0, (1.0 - last) / 2.0, last]) - (w + 1.5 * (1.0 - w)) * LN_2
    };
    match measure {
        Js(w) => [js(w), js(1.0 - w), entropy(&[w, 1.0 - w])],
        Among => with_masks(Js(0.5)),
        JsDistance => with_masks(Js(0.5)).map(f64::sqrt),
        Hellinger => [1.0 - 0.5f64.sqrt(), 1.0 - 0.5f64.sqrt(), 1.0].map(f64::sqrt),
        Variation => [0.5, 0.5, 1.0],
        Renyi(order) if order < 1.0 => [LN_2, order / (1.0 - order) * LN_2, INF],
        Kl | Renyi(_) => [LN_2, INF, INF],
    }
}

fn masked_classes_add_nothing(device: &Device) {
    let p = [[1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 2.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    let q = [[1.0, 1.0, 2.0, 0.0], [1.0, 1.0, 0.0, 0.0], [0.0, 3.0, 0.0, 0.0]];
    for (measure, logits) in cases(device) {
        let results = measure.run(&given(&p, logits, device), &given(&q, logits, device), logits);
        let agrees = results[0].iter().zip(with_masks(measure)).all(|(a, b)| is_close(*a, b, 5e-7));
        assert!(agrees, "{measure:?} {logits}: {:?}, not {:?}", results[0], with_masks(measure));
        for (entries, gradient) in [p, q].iter().zip(&results[1..]) {
            for (i, (entry, slope)) in entries.as_flattened().iter().zip(gradient).enumerate() {
                // `defaults::zeros` has the gradients in a probability of 0.
                let flat = results[0][i / 4] == INF || if *entry == 0.0 { logits } else { i >= 8 };
                assert!(slope.is_finite() && (!flat || *slope == 0.0), "{measure:?} {logits}: {results:?}");
            }
        }
    }
}

fn a_bad_row_spoils_only_itself(device: &Device) {
    let bad = [[1.0, 2.0, 3.0], [0.0, 0.0, 0.0], [1.0, -0.5, 1.0], [INF, 1.0, 1.0], [1.0, NAN, 0.0]];
    let unless_first = Tensor::<2, Bool>::from_data([[false], [true], [true], [true], [true]], device);
    for (measure, logits) in cases(device) {
        let (bad, good) = (given(&bad, logits, device), given(&[[2.0, 1.0, 1.0]; 5], logits, device));
        for pair in [[bad.clone(), good.clone()], [good, bad]] {
            let values = &measure.run(&pair[0], &pair[1], logits)[0];
            assert!(
                values[0] >= 0.0 && values[1..].iter().all(|x| x.is_nan()),
                "{measure:?} {logits}: {values:?}"
            );
            // A caller who leaves those rows out gets no NaN from them.
            let kept = with_gradients(&pair, |x| {
                measure.of(&x[0], &x[1], logits).mask_fill(unless_first.clone(), 0.0)
            });
            let is_clean = |slopes: &Vec<f64>| slopes[0].is_finite() && slopes[3..] == [0.0; 12];
            assert!(kept[1..].iter().all(is_clean), "{measure:?} {logits}: {kept:?}");
        }
    }
}

fn equal_rows_give_exactly_zero(device: &Device) {
    let probs = [[0.125, 0.75, 3.0, 0.0], [2f64.powi(-140), 1.0, 5.0, 2f64.powi(-100)], [2f64.powi(126); 4]];
    let logits = [[0.125, -2.5, 7.0, -INF], [-120.0, 0.0, 1.0, -1e6], [4096.0, 4095.0, 0.0, 4096.0]];
    for (measure, are_logits) in cases(device) {
        let p = if are_logits { logits } else { probs };
        let rescaled = p.map(|row| row.map(|x| if are_logits { x + 37.0 } else { 3.0 * x }));
        for q in [p, rescaled] {
            let results = measure.run(&matrix(&p, device), &matrix(&q, device), are_logits);
            // A probability of 0 can only rise, so it may have a slope.
            let is_flat = |(i, x): (usize, &f64)| *x == 0.0 || (i == 3 && !are_logits);
            let are_flat = results.iter().all(|part| part.iter().enumerate().all(is_flat));
            assert!(are_flat, "{measure:?} {are_logits}: {results:?}");
        }
    }
}

#[test]
fn nearly_equal_rows_have_a_distance() {
    let device = Device::flex();
    let p = single(&[0.149_999_976_158_142_1, 0.300_000_011_920_928_96, 0.550_000_011_920_929], &device);
    let q = single(&[0.150_048_017_501_831_05, 0.299_975_991_249_084_5, 0.549_975_991_249_084_5], &device);
    assert_close(&read(js_distance(p, q, 0)), &[4.790_158_743_429_375e-5], 3e-7);
}

#[test]
fn wild_entries_give_no_nan() {
    let (device, most) = (Device::flex(), f64::from(f32::MAX));
    let logits = [0.0, 1.0, -90.0, -200.0, -1e9, 1e30, most, -most, -INF];
    let probs = [1.0, 0.3, 0.0, 1e-45, 1e-39, 1e-30, 1e-10, 1e30, most];
    for (measure, are_logits) in cases(&device) {
        let (values, masked) = if are_logits { (logits, -INF) } else { (probs, 0.0) };
        let rows = values.iter().flat_map(|a| values.map(|b| [*a, b])).filter(|row| *row != [masked; 2]);
        let (p, q): (Vec<_>, Vec<_>) = rows.clone().flat_map(|p| rows.clone().map(move |q| (p, q))).unzip();
        let results = measure.run(&matrix(&p, &device), &matrix(&q, &device), are_logits);
        for (i, value) in results[0].iter().enumerate() {
            let slopes = [&results[1][2 * i..][..2], &results[2][2 * i..][..2]].concat();
            // In a subnormal probability, the true gradient may overflow.
            let is_fine = |slope: &f64| if are_logits { slope.is_finite() } else { !slope.is_nan() };
            assert!(
                *value >= 0.0 && slopes.iter().all(is_fine),
                "{measure:?} {are_logits} at {:?}, {:?}: {value}, {slopes:?}",
                p[i],
                q[i],
            );
        }
    }
}

#[test]
fn probabilities_that_underflow_still_count() {
    let device = Device::flex();
    let run =
        |measure: Measure, p, q| measure.run(&matrix(&[p], &device), &matrix(&[q], &device), true).concat();
    assert_close(&run(Kl, [0.0, 0.0], [0.0, -2e4]), &[1e4 - LN_2, -5e3, 5e3, 0.5, -0.5], 2e-7);
    assert_same(&run(Kl, [0.0, -500.0], [0.0, -INF]), &[INF, 0.0, 0.0, 0.0, 0.0]);
    assert_close(&run(Renyi(2.0), [0.0, -500.0], [0.0, -3000.0]), &[2000.0, -2.0, 2.0, 1.0, -1.0], 2e-7);
    assert_close(&run(Renyi(0.5), [0.0, -900.0], [-500.0, 0.0]), &[500.0, 0.0, 0.0, -1.0, 1.0], 2e-7);
    assert_close(&run(Renyi(0.0), [0.0, -INF], [-500.0, 0.0]), &[500.0, 0.0, 0.0, -1.0, 1.0], 2e-7);

    // The slope of KL in a tiny probability is ln(p/q) − KL, over the sum of its row.
    let (p, q) = (matrix(&[[1024.0, 2f64.powi(-149)]], &device), matrix(&[[1.0, 1.0]], &device));
    assert_close(&Kl.run(&p, &q, false)[1][1..], &[-159.0 * LN_2 / 1024.0], 2e-7);
}

#[test]
fn a_mixture_of_one_row_is_that_row() {
    let device = Device::flex();
    let (p, q) = (matrix(&[[0.0, 1.0, -INF]], &device), matrix(&[[-INF, 200.0, 0.0]], &device));
    for weight in [0.0, 1.0] {
        assert_same(&Js(weight).run(&p, &q, true).concat(), &[0.0; 7]);
    }
}

#[test]
fn weights_of_rows_have_gradients_and_may_be_zero() {
    let device = Device::flex();
    let rows = matrix(&[[1.0, 0.0], [NAN, -1.0], [0.0, 1.0]], &device);
    let run = |weights: [f64; 3]| {
        let inputs = [rows.clone(), matrix(&weights.map(|w| [w]), &device)];
        with_gradients(&inputs, |x| js_divergence_among_with(&x[0], &x[1], 0, 1, RowOptions::new())).concat()
    };
    // Between disjoint rows it is the entropy of the weights.
    let (first, last) = (4f64.ln(), (4f64 / 3.0).ln());
    let js = 0.25 * first + 0.75 * last;
    let expected = [js, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, (first - js) / 4.0, 0.0, (last - js) / 4.0];
    assert_close(&run([1.0, 0.0, 3.0]), &expected, 4e-7);
    for weights in [[0.0; 3], [1.0, 1.0, 1.0], [2.0, 0.0, -1.0], [INF, 0.0, 1.0]] {
        assert!(run(weights)[0].is_nan(), "{weights:?}");
    }
}

#[test]
fn entropy_skips_masks_and_refuses_bad_rows() {
    let device = Device::flex();
    let rows = [[2.0, 0.0, 2.0], [0.0, 5.0, 0.0], [0.0; 3], [1.0, -1.0, 1.0]];
    for logits in [false, true] {
        let call = |x: &[Tensor<2>]| if logits { entropy_from_logits(&x[0], 1) } else { entropy(&x[0], 1) };
        let results = with_gradients(&[given(&rows, logits, &device)], call);
        assert_close(&results[0], &[LN_2, 0.0, NAN, NAN], 1e-7);
        assert_same(&results[1][..6], &[0.0; 6]);
    }
}
