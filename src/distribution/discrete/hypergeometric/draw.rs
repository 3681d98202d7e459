//! Hypergeometric draws.

use super::{super::discrete_uniform::whole_part, urn::Urn};
use crate::{
    formula::{Real, branch, repeat},
    random::Stream,
    special::Wide,
};
use std::f64::consts::E;

/// The mean from which rejection is quicker than adding up masses.
const LARGE: f64 = 10.0;
/// A round accepts at least 60% of the time, so no draw ever gets this far.
const ROUNDS: u32 = 64;

pub fn reduced_count(stream: Stream, urn: Urn) -> Wide {
    let small = || {
        let first = urn.ln_mass(urn.table(0.0.into())).exp();
        [stream.small_count(first, |k| urn.growth(k)), 0.0.into()]
    };
    let large = || {
        let count = ratio_of_uniforms(stream, urn);
        [count.high, count.low()]
    };
    let [high, low] = branch(urn.mean.high.greater_equal(LARGE), large, small);
    Wide::new(high, low)
}

/// HRUA, from Stadlober, "Sampling from Poisson, binomial and hypergeometric distributions: ratio of uniforms as a simple
/// and fast alternative" (1989). It draws the offset from the whole part of the mean, so that a huge mean loses no digits.
fn ratio_of_uniforms(stream: Stream, urn: Urn) -> Wide {
    let (whole, fraction) = whole_part(urn.mean);
    let (centre, ln_peak) = (urn.table(whole), urn.ln_mass(urn.table(urn.mode())));
    let width = (8.0 / E * (urn.variance() + 0.5)).sqrt() + (3.0 - (12.0 / E).sqrt());
    let [offset, _] = repeat(ROUNDS, [0.0, 0.0].map(Real::from), |[_, round]| {
        let [u, v] = stream.attempt(round).uniforms();
        let across = v.upper.select(0.5 - v.tail, v.tail - 0.5);
        let offset = (fraction + 0.5 + width * across / u.value()).floor();
        let table = centre.shifted(offset);
        let is_under = table.is_possible() & (2.0 * u.value().ln()).less_equal(urn.ln_mass(table) - ln_peak);
        ([offset, round + 1.0], !is_under)
    });
    whole + offset
}
