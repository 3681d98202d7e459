//! Information between columns that are discrete, rounded, mixed or heavy-tailed, against closed forms. A
//! tolerance is about three standard errors.

use super::{SHARED, assert_near, columns, correlated, each, noise, pairs};
use crate::support::{read, shaped};
use burn::{prelude::*, tensor::DType};
use burn_prob::{
    Key,
    info::{Algorithm, Embedding, Ksg, Norm, Problem},
    special,
};
use std::f64::consts::{LN_2, PI};

const ROWS: usize = 2000;

fn information(x: &[f64], y: &[f64]) -> f64 {
    Ksg::new().mutual_information(&columns(&[x]), &columns(&[y])).unwrap().value
}

fn normal_cdf(values: &[f64]) -> Vec<f64> {
    read(special::ndtr(shaped(values, [values.len()], &Device::flex(), DType::F64)))
}

/// Each of the numbers below `faces` is as likely.
fn dice(seed: u64, faces: f64) -> Vec<f64> {
    each(&normal_cdf(&noise(seed, ROWS)), |share| (share * faces).floor())
}

/// Each bit is flipped with a chance of 1/10.
fn garbled(seed: u64, bits: &[f64]) -> Vec<f64> {
    pairs(bits, &dice(seed, 10.0), |bit, die| if die == 0.0 { 1.0 - bit } else { bit })
}

/// What a fair bit shares with its garbled copy.
fn capacity() -> f64 {
    LN_2 + 0.1 * 0.1f64.ln() + 0.9 * 0.9f64.ln()
}

#[test]
fn discrete_columns_share_their_shannon_information() {
    for faces in [2.0f64, 6.0, 100.0] {
        let [x, y] = [1, 2].map(|seed| columns(&[&dice(seed, faces)]));
        let other = Ksg::new().with_algorithm(Algorithm::Two).with_norm(Norm::Euclidean).with_theiler(3);
        for ksg in [Ksg::new(), Ksg::new().with_k(1).with_normalize(false), other] {
            let tolerance = if faces < 10.0 { 0.01 } else { 0.06 };
            assert_near(ksg.mutual_information(&x, &y).unwrap().value, 0.0, tolerance);
            assert_near(ksg.mutual_information(&x, &x).unwrap().value, faces.ln(), tolerance);
        }
    }
}

#[test]
fn the_local_value_of_an_atom_is_its_pointwise_information() {
    // Rows come as 00, 00, 00, 01, 10, 11, 11, 11.
    let [x, y] =
        [[0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]].map(|bits| bits.map(f64::from).repeat(250));
    let locals = read(Ksg::new().mutual_information(&columns(&[&x]), &columns(&[&y])).unwrap().locals);
    for row in 0..ROWS {
        assert_near(locals[row], if x[row] == y[row] { 1.5f64.ln() } else { 0.5f64.ln() }, 2e-3);
    }
}

#[test]
fn conditions_and_series_may_be_discrete() {
    let [a, b] = [1, 2].map(|seed| dice(seed, 2.0));
    let [x, z, parity] = [&a, &b, &pairs(&a, &b, |a, b| f64::from(a != b))].map(|bits| columns(&[bits]));
    assert_near(Ksg::new().conditional_mutual_information(&x, &parity, &z).unwrap().value, LN_2, 0.005);

    let (follower, embedding) = (columns(&[&garbled(3, &a)]).roll_dim(1, 0), Embedding::new());
    assert_near(Ksg::new().transfer_entropy(&x, &follower, &embedding).unwrap().value, capacity(), 0.045);
    assert_near(Ksg::new().transfer_entropy(&follower, &x, &embedding).unwrap().value, 0.0, 0.005);
    let echo = columns(&[&garbled(4, &a)]);
    assert_near(
        Ksg::new().conditional_transfer_entropy(&echo, &follower, &x, &embedding).unwrap().value,
        0.0,
        0.01,
    );

    let z = columns(&[&dice(5, 3.0)]);
    let [u, v] = correlated(ROWS).map(|values| columns(&[&values]) + z.clone() * 5.0);
    assert_near(Ksg::new().conditional_mutual_information(&u, &v, &z).unwrap().value, SHARED, 0.07);
}

#[test]
fn a_discrete_column_may_meet_a_continuous_one() {
    // The second experiment of Gao, Kannan, Oh and Viswanath.
    let (x, spread) = (dice(1, 5.0), normal_cdf(&noise(2, ROWS)));
    assert_near(information(&x, &pairs(&x, &spread, |x, u| x + 2.0 * u)), 5f64.ln() - 0.8 * LN_2, 0.03);

    // Sixteen labels, each for one orthant. The numbers of the labels mean nothing.
    let features = [3, 4, 5, 6].map(|seed| each(&noise(seed, ROWS), |x| x + x.signum()));
    let label = |row: usize| features.iter().fold(0, |label, x| 2 * label + u8::from(x[row] > 0.0)) * 7 % 16;
    let labels = columns(&[&Vec::from_iter((0..ROWS).map(|row| f64::from(label(row))))]);
    let estimate = Ksg::new().mutual_information(&labels, &columns(&features.each_ref().map(Vec::as_slice)));
    assert_near(estimate.unwrap().value, 16f64.ln(), 0.03);
}

#[test]
fn zeros_may_be_most_of_a_column() {
    let (is_wet, [x, y]) = (each(&dice(3, 4.0), |die| f64::from(die == 0.0)), correlated(ROWS));
    let rain =
        |amounts: &[f64], is_wet: &[f64]| pairs(amounts, is_wet, |amount, is_wet| amount.exp() * is_wet);
    let of_wetness = -0.25 * 0.25f64.ln() - 0.75 * 0.75f64.ln();
    assert_near(information(&rain(&x, &is_wet), &rain(&y, &is_wet)), of_wetness + SHARED / 4.0, 0.06);
    assert_near(information(&rain(&x, &is_wet), &rain(&noise(4, ROWS), &dice(5, 2.0))), 0.0, 0.02);
}

#[test]
fn fine_rounding_loses_next_to_nothing() {
    let ([x, y], unrelated) = (correlated(ROWS), noise(3, ROWS));
    for steps in [5.0, 10.0, 100.0] {
        let [x, y, unrelated] =
            [&x, &y, &unrelated].map(|values| each(values, |x| (x * steps).round() / steps));
        assert_near(information(&x, &y), SHARED, 0.07);
        assert_near(information(&x, &unrelated), 0.0, 0.04);
    }
    let [x, y] = [x, y].map(|values| columns(&[&values]).cast(DType::BF16));
    assert_near(Ksg::new().mutual_information(&x, &y).unwrap().value, SHARED, 0.07);
}

#[test]
fn skew_heavy_tails_and_wild_cells_change_nothing() {
    let [x, y] = correlated(ROWS);
    let (clean, cauchy) = (information(&x, &y), each(&normal_cdf(&x), |share| (PI * (share - 0.5)).tan()));
    assert_near(clean, SHARED, 0.07);
    assert_near(information(&cauchy, &y), clean, 0.025);
    assert_near(information(&each(&x, |x| (8.0 * x).exp()), &each(&y, |y| -(3.0 * y).exp())), clean, 0.025);
    for wild in [-9999.0, 1e30] {
        let mut x = x.clone();
        x[7] = wild;
        assert_near(information(&x, &y), clean, 0.025);
        // As a condition, the column must still explain what it did.
        let [z, y, echo] = [&x, &y, &pairs(&correlated(ROWS)[0], &noise(3, ROWS), |x, e| x + 0.3 * e)];
        let [z, y, echo] = [z, y, echo].map(|values| columns(&[values]));
        assert_near(Ksg::new().conditional_mutual_information(&echo, &y, &z).unwrap().value, 0.0, 0.04);
    }
    // A tenth is missing, and has a code.
    let coded = pairs(&x, &dice(3, 10.0), |x, die| if die == 0.0 { -9999.0 } else { x });
    assert_near(information(&coded, &y), 0.9 * SHARED, 0.07);
}

#[test]
fn surrogates_of_tied_data_are_estimates_of_the_reordered_data() {
    let (x, order) = (dice(1, 2.0), Vec::from_iter((0..ROWS).map(|row| row * 7 % ROWS)));
    let (y, moved) = (garbled(2, &x), Vec::from_iter(order.iter().map(|row| x[*row])));
    let problem = Problem::mutual_information(&columns(&[&x]), &columns(&[&y]));
    let null = |problem: Problem| Ksg::new().estimate(&problem).unwrap().significance.unwrap();
    assert_eq!(null(problem.clone().with_reorderings(vec![order])).surrogates, [information(&moved, &y)]);
    assert_near(null(problem.with_surrogates(9, Key::new(0))).null_mean, 0.0, 1e-3);
}
