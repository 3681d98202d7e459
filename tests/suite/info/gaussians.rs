//! The estimates against closed forms. A tolerance is about three standard errors.

use super::{Rows, assert_near, double, mapped, normals};
use burn::prelude::*;
use burn_prob::{
    Key,
    info::{Algorithm, Embedding, Ksg, Norm, Problem},
};
use std::f64::consts::{E, LN_2, TAU};

#[path = "../../../examples/information/system.rs"]
#[allow(dead_code)]
mod system;

const ROWS: usize = 6000;

fn draw(seed: u64) -> Tensor<2> {
    double(&normals(seed, ROWS, 1))
}

fn estimators() -> [Ksg; 2] {
    [Ksg::new(), Ksg::new().with_algorithm(Algorithm::Two).with_k(6).with_theiler(2)]
}

#[test]
fn mutual_information_is_that_of_the_correlation() {
    for ksg in estimators() {
        for correlation in [0.0f64, 0.6, -0.95] {
            let rest = 1.0 - correlation * correlation;
            let y = draw(0) * correlation + draw(1) * rest.sqrt();
            assert_near(ksg.mutual_information(&draw(0), &y).unwrap().value, -rest.ln() / 2.0, 0.04);
        }
    }
}

#[test]
fn conditioning_takes_away_a_common_cause() {
    let (x, z) = (draw(0) + draw(2), draw(2));
    for ksg in estimators() {
        let value = |y| ksg.conditional_mutual_information(&x, &y, &z).unwrap().value;
        assert_near(value(draw(1) + draw(2)), 0.0, 0.03);
        assert_near(value(draw(1) + x.clone()), LN_2 / 2.0, 0.04);
    }
}

#[test]
fn transfer_entropy_goes_one_way_in_the_examples_system() {
    let [x, y] = system::simulate(ROWS, Key::new(0), &Device::flex());
    let embedding = Embedding::new();
    for ksg in estimators() {
        assert_near(
            ksg.transfer_entropy(&x, &y, &embedding).unwrap().value,
            system::transfer_entropy(),
            0.04,
        );
        assert_near(ksg.transfer_entropy(&y, &x, &embedding).unwrap().value, 0.0, 0.03);
        let echo = x.clone() + draw(3).cast(x.dtype());
        assert_near(ksg.conditional_transfer_entropy(&echo, &y, &x, &embedding).unwrap().value, 0.0, 0.03);
    }
}

#[test]
fn entropy_is_in_the_datas_own_units() {
    let x = Tensor::cat(vec![draw(0) * 3.0 + 100.0, draw(1) * 0.5], 1);
    for (k, norm, normalize) in
        [(1, Norm::Max, true), (4, Norm::Euclidean, true), (10, Norm::Euclidean, false)]
    {
        let ksg = Ksg::new().with_k(k).with_norm(norm).with_normalize(normalize);
        assert_near(ksg.entropy(&x).unwrap().value, (TAU * E * 1.5).ln(), 0.06);
    }
}

#[test]
fn ties_are_reported_and_noise_breaks_them() {
    let coin: Rows = mapped(&normals(0, ROWS, 1), |x| f64::from(x > 0.0) * 1e3);
    let coin = super::tensor(&coin, &Device::flex(), burn::tensor::DType::F32);
    let problem = Problem::mutual_information(&coin, &coin);
    for ksg in [Ksg::new(), Ksg::new().with_normalize(false)] {
        let ties = ksg.estimate(&problem).unwrap().ties;
        assert_eq!((ties.zero_radii, ties.repeated), (ROWS, (ROWS - 2) as f64 / ROWS as f64));
        assert!(ties.is_heavy());

        let noisy = |seed| ksg.estimate(&problem.clone().with_noise(1e-8, Key::new(seed))).unwrap();
        let first = noisy(0);
        assert!(!first.ties.is_heavy());
        assert_near(first.value, LN_2, 0.03);
        assert_eq!(first.value, noisy(0).value);
        assert_ne!(first.value, noisy(1).value);
    }
    let rounded = Ksg::new().mutual_information(&draw(0), &(draw(1) * 10.0).round()).unwrap().ties;
    assert!(rounded.is_heavy() && rounded.zero_radii == 0);
}
