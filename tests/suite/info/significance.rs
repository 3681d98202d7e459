//! Surrogates, batches and progress.

use super::{assert_near, brute_force, double, mapped, normals, tensor};
use crate::support::{assert_close, assert_same, mean, read, with_seed_lock};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    Key,
    info::{Algorithm, Embedding, Ksg, Problem},
};

on_devices!(surrogates_move_the_source_alone, a_batch_gives_what_the_cpu_gives_one_by_one);

fn surrogates_move_the_source_alone(device: &Device) {
    const ROWS: usize = 131;
    let order = |step: usize, shift: usize| Vec::from_iter((0..ROWS).map(|row| (row * step + shift) % ROWS));
    let reorderings = vec![order(1, 0), order(7, 3), order(40, 11), order(1, 60)];
    for (widths, algorithm) in [([1, 1, 0], Algorithm::One), ([2, 1, 1], Algorithm::Two)] {
        let rows = [0, 1, 2].map(|v| mapped(&normals(v as u64, ROWS, widths[v]), |x| (x * 64.0).round()));
        let ksg = Ksg::new().with_algorithm(algorithm).with_theiler(2).with_normalize(false);
        let expected = Vec::from_iter(reorderings.iter().map(|order| {
            let moved = order.iter().map(|row| rows[0][*row].clone()).collect();
            mean(&brute_force::locals(&ksg, &[moved, rows[1].clone(), rows[2].clone()], 1))
        }));

        let [x, y, z] = rows.each_ref().map(|rows| tensor(rows, device, DType::F32));
        let problem = Problem::conditional_mutual_information(&x, &y, &z)
            .assume_continuous()
            .with_reorderings(reorderings.clone());
        let null = ksg.estimate(&problem).unwrap().significance.unwrap();
        assert_close(&null.surrogates, &expected, 1e-10);
        let reached = expected.iter().filter(|value| **value >= expected[0]).count();
        assert_eq!(null.p_value, (reached + 1) as f64 / 5.0);
        let squares = expected.iter().map(|value| (value - mean(&expected)).powi(2)).sum::<f64>();
        assert_close(&[null.null_mean, null.null_sd], &[mean(&expected), (squares / 3.0).sqrt()], 1e-10);
    }
}

fn a_batch_gives_what_the_cpu_gives_one_by_one(device: &Device) {
    let key = with_seed_lock(|| Key::random(device));
    let problems = |device: &Device| {
        let draw = |seed, rows| tensor(&normals(seed, rows, 1), device, DType::F32);
        let pair = |seed, rows| Problem::mutual_information(&draw(seed, rows), &draw(seed + 10, rows));
        [
            pair(0, 70).with_surrogates(3, Key::new(0)),
            pair(1, 140),
            pair(2, 70),
            pair(3, 70).with_surrogates(2, key.clone()),
            // Ties, and a source whose columns move apart.
            Problem::mutual_information(&draw(4, 70).round(), &draw(5, 70)),
            Problem::conditional_mutual_information(
                &(tensor(&normals(6, 70, 2), device, DType::F32) + draw(7, 70)),
                &draw(8, 70),
                &draw(7, 70),
            )
            .with_surrogates(2, Key::new(1)),
        ]
    };
    let mut heard = Vec::new();
    let together = Ksg::new().estimate_all_with_progress(&problems(device), |progress| heard.push(progress));
    for (found, problem) in together.unwrap().into_iter().zip(problems(&Device::flex())) {
        let alone = Ksg::new().estimate(&problem).unwrap();
        assert_eq!(
            (found.value, found.ties, found.significance),
            (alone.value, alone.ties, alone.significance)
        );
        assert_same(&read(found.locals), &read(alone.locals));
    }
    assert!(heard.is_sorted_by(|before, after| before.done < after.done));
    assert_eq!(heard.last().map(|last| (last.done, last.total)), Some((980, 980)));
    assert!(Ksg::new().estimate_all(&[]).unwrap().is_empty());
}

/// The tables are so wide that a wave holds only a few.
#[test]
fn waves_keep_problems_and_surrogates_in_order() {
    let wide = double(&normals(0, 8, 1)).expand([8, 30_000]);
    let problem = |seed| Problem::mutual_information(&double(&normals(seed, 8, 1)), &wide);
    let narrow =
        |seed| Problem::mutual_information(&double(&normals(seed, 8, 1)), &double(&normals(0, 8, 1)));
    let run = |make: &dyn Fn(u64) -> Problem| {
        let problems =
            Vec::from_iter((1..10).map(|seed| make(seed).with_surrogates(seed as usize % 3, Key::new(seed))));
        let estimates = Ksg::new().with_k(2).estimate_all(&problems).unwrap().into_iter();
        Vec::from_iter(estimates.map(|found| (found.value, found.significance.map(|null| null.surrogates))))
    };
    assert_eq!(run(&problem), run(&narrow));
}

#[test]
fn p_values_are_uniform_under_independence() {
    const TESTS: u64 = 200;
    let measures: [fn(&Tensor<2>, &Tensor<2>) -> Problem; 2] =
        [Problem::mutual_information, |x, y| Problem::transfer_entropy(x, y, &Embedding::new())];
    for measure in measures {
        let problems = Vec::from_iter((0..TESTS).map(|test| {
            let [x, y] = [0, 1].map(|side| double(&normals(2 * test + side, 40, 1)));
            measure(&x, &y).with_surrogates(9, Key::new(test))
        }));
        let mut counts = [0.0; 10];
        for estimate in Ksg::new().estimate_all(&problems).unwrap() {
            counts[(estimate.significance.unwrap().p_value * 10.0).round() as usize - 1] += 1.0;
        }
        let expected = TESTS as f64 / 10.0;
        let chi_squared: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
        // The 99th percentile, for 9 degrees of freedom.
        assert!(chi_squared < 21.67, "{counts:?}");
    }
}

#[test]
fn dependence_is_significant_and_a_constant_source_is_not() {
    let (x, noise) = (double(&normals(0, 200, 1)), double(&normals(1, 200, 1)));
    let y = x.clone().square() + noise * 0.3;
    let null = |x: &Tensor<2>, count| {
        let problem = Problem::mutual_information(x, &y).with_surrogates(count, Key::new(0));
        Ksg::new().estimate(&problem).unwrap().significance
    };
    let dependent = null(&x, 49).unwrap();
    assert_eq!(dependent.p_value, 0.02);
    assert_near(dependent.null_mean, 0.0, 0.02);
    assert_eq!(null(&x, 5).unwrap().surrogates, dependent.surrogates[..5]);
    assert_eq!(null(&x.zeros_like(), 9).unwrap().p_value, 1.0);
    assert_eq!(null(&x, 0), None);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let [x, y] = [0, 1].map(|seed| double(&mapped(&normals(seed, 600, 2), f64::round)));
    let problem = Problem::mutual_information(&x, &y).with_surrogates(2, Key::new(0));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let found = pool.install(|| Ksg::new().with_algorithm(Algorithm::Two).estimate(&problem).unwrap());
        (found.value, found.significance)
    };
    assert_eq!(on(1), on(3));
}
