//! Every local value, against the brute-force version.

use super::{Rows, assert_near, brute_force, double, mapped, normals, tensor};
use crate::support::{assert_close, assert_same, half_precisions, mean, precisions, read, seeded, tracked};
use burn::{prelude::*, tensor::DType};
use burn_prob::info::{Algorithm, Embedding, Estimate, Ksg, Norm, Problem};
use proptest::{bool::ANY, sample::select};
use std::f64::consts::PI;

on_devices!(agrees_with_brute_force, long_and_wide_data_agree, entropy_agrees_with_brute_force);

const ALGORITHMS: [Algorithm; 2] = [Algorithm::One, Algorithm::Two];
const NORMS: [Norm; 2] = [Norm::Max, Norm::Euclidean];

/// On a grid of this many steps to the unit. Up to 256, every distance is exact in `f32`.
fn variables(seed: u64, rows: usize, widths: [usize; 3], steps: f64) -> [Rows; 3] {
    [0, 1, 2].map(|v| mapped(&normals(3 * seed + v as u64, rows, widths[v]), |x| (x * steps).round() / steps))
}

#[track_caller]
fn assert_locals(estimate: Estimate, expected: &[f64], step: usize, case: &str) {
    let tolerance = if estimate.locals.dtype() == DType::F64 { 1e-12 } else { 1e-6 };
    let found = read(estimate.locals);
    assert_near(estimate.value, mean(&found), tolerance);
    assert_eq!(found.len().div_ceil(step), expected.len(), "{case}");
    for (i, (found, expected)) in found.iter().step_by(step).zip(expected).enumerate() {
        assert!((found - expected).abs() < tolerance, "row {}: {found} for {expected}, in {case}", i * step);
    }
}

#[track_caller]
fn check(ksg: &Ksg, variables: &[Rows; 3], step: usize, device: &Device, dtype: DType) {
    let [x, y, z] = variables.each_ref().map(|rows| tensor(rows, device, dtype));
    let case = format!("{ksg:?} on {:?} in {dtype:?}", [x.dims(), y.dims(), z.dims()]);
    let problem = Problem::conditional_mutual_information(&x, &y, &z).assume_continuous();
    let estimate = ksg.estimate(&problem).unwrap();
    assert_eq!((estimate.locals.device(), estimate.locals.dtype()), (device.clone(), dtype));
    assert_locals(estimate, &brute_force::locals(ksg, variables, step), step, &case);
}

fn agrees_with_brute_force(device: &Device) {
    let widest = *precisions(device).last().unwrap();
    for (widths, norm, dtype) in [([1, 1, 0], Norm::Max, DType::F32), ([2, 1, 3], Norm::Euclidean, widest)] {
        for algorithm in ALGORITHMS {
            let ksg = Ksg::new().with_algorithm(algorithm).with_norm(norm).with_normalize(false);
            for (k, theiler, steps) in [(1, 0, 256.0), (4, 3, 2.0), (11, 1, 0.5)] {
                let ksg = ksg.clone().with_k(k).with_theiler(theiler);
                check(&ksg, &variables(k as u64, 150, widths, steps), 1, device, dtype);
            }
        }
    }
}

/// On CubeCL the long data takes several launches, the wide data has loops over its columns, and the
/// widest goes to the CPU.
fn long_and_wide_data_agree(device: &Device) {
    let ksg = Ksg::new().with_algorithm(Algorithm::Two).with_theiler(2).with_normalize(false);
    for (rows, widths, step) in [(3500, [1, 1, 0], 97), (350, [40, 2, 1], 11), (20, [1, 300, 1], 1)] {
        check(&ksg, &variables(7, rows, widths, 16.0), step, device, DType::F32);
    }
}

#[test]
fn random_options_agree_with_brute_force() {
    let options = (select(&ALGORITHMS[..]), select(&NORMS[..]), 1..20usize, 0..6usize);
    let data = ([1..4usize, 1..4, 0..3], 1..120usize, select(&[0.3, 1.0, 4.0, 256.0, 1e9][..]), ANY);
    for (seed, case) in seeded((options, data), 150).into_iter().enumerate() {
        let ((algorithm, norm, k, theiler), (widths, spare_rows, steps, is_single)) = case;
        // Normalising rounds, and so would settle the ties of data on a grid by chance.
        let is_continuous = steps > 256.0;
        let ksg = Ksg::new().with_algorithm(algorithm).with_norm(norm).with_k(k).with_theiler(theiler);
        let dtype = if is_single && !is_continuous { DType::F32 } else { DType::F64 };
        let variables = variables(seed as u64, k + 2 * theiler + spare_rows, widths, steps);
        check(&ksg.with_normalize(is_continuous), &variables, 1, &Device::flex(), dtype);
    }
}

#[test]
fn trees_built_on_threads_agree_with_brute_force() {
    for (algorithm, steps) in [(Algorithm::One, 256.0), (Algorithm::Two, 1.0)] {
        let ksg = Ksg::new().with_algorithm(algorithm).with_theiler(5).with_normalize(false);
        check(&ksg, &variables(1, 20_000, [1, 1, 1], steps), 499, &Device::flex(), DType::F32);
    }
}

#[test]
fn the_fewest_rows_and_constant_columns_agree_with_brute_force() {
    for algorithm in ALGORITHMS {
        let ksg = Ksg::new().with_algorithm(algorithm);
        let [x, y, z] = variables(2, 40, [1, 2, 1], 1e9);
        let constant = mapped(&x, |_| 0.5);
        for (ksg, variables) in [
            (ksg.clone().with_k(39), [x.clone(), y.clone(), z.clone()]),
            (ksg.clone().with_k(1).with_theiler(19), [x.clone(), y.clone(), z.clone()]),
            (ksg.clone(), [constant.clone(), y, z]),
            (ksg, [constant.clone(), constant.clone(), constant]),
        ] {
            check(&ksg, &variables, 1, &Device::flex(), DType::F64);
        }
    }
}

fn entropy_agrees_with_brute_force(device: &Device) {
    let x = mapped(&normals(5, 100, 3), |x| (x * 256.0).round());
    for (norm, unit_ball) in [(Norm::Max, 8.0), (Norm::Euclidean, 4.0 / 3.0 * PI)] {
        let ksg = Ksg::new().with_k(3).with_theiler(2).with_norm(norm).with_normalize(false);
        let estimate =
            ksg.estimate(&Problem::entropy(&tensor(&x, device, DType::F32)).assume_continuous()).unwrap();
        let expected = brute_force::entropy_locals(&ksg, &x, unit_ball);
        assert_near(estimate.value, mean(&expected), 1e-12);
        assert_close(&read(estimate.locals), &expected, 1e-7);
    }
}

#[test]
fn transfer_entropy_embeds_before_it_normalises() {
    let [x, y, z] = variables(4, 90, [2, 2, 1], 1e9);
    let past = |series: &Rows, first: usize, lags: &[usize]| -> Rows {
        (first..90).map(|t| lags.iter().flat_map(|lag| series[t - lag].clone()).collect()).collect()
    };
    let ksg = Ksg::new().with_theiler(1);
    let embedding = Embedding::new().with_target_history(3).with_target_delay(2).with_source_history(2);
    for (lag, first) in [(0, 5), (4, 7)] {
        let embedding = embedding.clone().with_source_delay(3).with_lag(lag);
        let rows = [past(&x, first, &[lag, lag + 3]), past(&y, first, &[0]), past(&y, first, &[1, 3, 5])];
        let estimate = ksg.transfer_entropy(&double(&x), &double(&y), &embedding).unwrap();
        assert_locals(estimate, &brute_force::locals(&ksg, &rows, 1), 1, "transfer entropy");
    }

    let embedding = Embedding::new().with_condition_history(2).with_condition_delay(4).with_condition_lag(2);
    let given = past(&y, 6, &[1]).into_iter().zip(past(&z, 6, &[2, 6])).map(|(y, z)| [y, z].concat());
    let rows = [past(&x, 6, &[1]), past(&y, 6, &[0]), given.collect()];
    let estimate = ksg.conditional_transfer_entropy(&double(&x), &double(&y), &double(&z), &embedding);
    assert_locals(estimate.unwrap(), &brute_force::locals(&ksg, &rows, 1), 1, "conditional transfer entropy");
}

#[test]
fn extreme_scales_change_nothing() {
    let [x, y, _] = variables(6, 80, [2, 2, 0], 256.0);
    for (dtype, exponents) in [(DType::F32, [-135, 125]), (DType::F64, [-1010, 1021])] {
        for normalize in [false, true] {
            let ksg = Ksg::new().with_norm(Norm::Euclidean).with_normalize(normalize);
            let at = |exponent| {
                let scaled =
                    |rows| tensor(&mapped(rows, |x| x * 2f64.powi(exponent)), &Device::flex(), dtype);
                let entropy = ksg.entropy(&scaled(&x)).unwrap().value - 2.0 * f64::from(exponent) * 2f64.ln();
                (read(ksg.mutual_information(&scaled(&x), &scaled(&y)).unwrap().locals), entropy)
            };
            for exponent in exponents {
                assert_same(&at(exponent).0, &at(0).0);
                assert_near(at(exponent).1, at(0).1, 1e-11);
            }
        }
    }
}

#[test]
fn views_tracked_tensors_and_half_precision_give_the_same_value() {
    let (device, [x, y, _]) = (Device::flex(), variables(8, 60, [2, 1, 0], 16.0));
    let [x, y] = [x, y].map(|rows| tensor(&rows, &device, DType::F32));
    let value = |x: &Tensor<2>, y: &Tensor<2>| Ksg::new().mutual_information(x, y).unwrap().value;
    let by_columns = Tensor::<2>::from_data(x.clone().transpose().into_data(), &device).transpose();
    assert_eq!(value(&by_columns, &y), value(&x, &y));
    assert_eq!(value(&tracked(x.clone()), &y), value(&x, &y));
    for dtype in half_precisions(&device) {
        assert_eq!(value(&x.clone().cast(dtype), &y.clone().cast(dtype)), value(&x, &y));
    }
}
