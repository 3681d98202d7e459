//! The series in sums of several floats.
//!
//! With |a|, |b| and |x| up to 50, its terms cancel by up to 30 digits. Recurrences and steps along the differential
//! equation would need fewer, but each is unstable for some signs of the parameters, or beside whole ones. The series only
//! needs digits, and knows how many it has lost.

use super::{
    Results, Wanted,
    series::{MOST_TERMS, Series},
};
use crate::{
    formula::{Condition, Real, epsilon, precision, record_loop},
    special::{
        Wide,
        gamma::is_pole,
        long::{Format, Long, scale::times_exp},
    },
};
use std::array;

/// The partials in a and b are each fed by the series that follows them here.
const ORDER: [usize; 4] = [1, 0, 2, 3];
/// How much more than the error of one operation a sum is taken to have.
const MARGIN: f64 = 32.0;

/// One of the four series, times b.
#[derive(Clone)]
struct Strand {
    term: Long,
    sum: Long,
}

fn state_of(counter: Real, strands: &[Strand]) -> Vec<Real> {
    [counter]
        .into_iter()
        .chain(strands.iter().flat_map(|own| own.term.state().chain(own.sum.state())))
        .collect()
}

struct Summation<'a> {
    series: &'a Series,
    format: Format,
    /// The result that each strand gives.
    results: Vec<usize>,
}

impl<'a> Summation<'a> {
    fn new(series: &'a Series, format: Format, wanted: Wanted) -> Self {
        let results = ORDER.into_iter().filter(|i| wanted[*i] || (*i == 3 && wanted[2])).collect();
        Self { series, format, results }
    }

    fn resume(&self, state: Vec<Real>) -> (Real, Vec<Strand>) {
        let rest = &mut state[1..].iter().copied();
        let strand = |_| Strand { term: self.format.resume(rest), sum: self.format.resume(rest) };
        (state[0], self.results.iter().map(strand).collect())
    }

    /// Adds term n + 1. The series of the partial in x is the one that `is_shifted`.
    fn advance(&self, own: &Strand, feed: Option<Long>, is_shifted: Condition, n: Real) -> Strand {
        let (Series { b, c, y, is_transformed, .. }, format) = (*self.series, self.format);
        let top = format.sum(&[c.high, c.low()], (is_shifted & !is_transformed).select(n + 1.0, n));
        // Only a series that has ended meets the pole, so any divisor will do there.
        let shift = is_shifted.select(n + 1.0, n);
        let bottom = format.sum(&[b], shift.equal(-b).select(shift + 1.0, shift));
        let bottom = bottom * &Format { limbs: 1, ..format }.moderate(n + 1.0);
        let term = feed.iter().fold(own.term.clone() * &top, |term, feed| term + feed);
        let term = (term * &format.float(y) / &bottom).carried().rescaled();
        Strand { sum: (own.sum.clone() + &term).carried(), term }
    }

    fn advance_each(&self, strands: &[Strand], n: Real) -> Vec<Strand> {
        let advance = |(place, result): (usize, &usize)| {
            let feed = matches!(result, 1 | 2).then(|| strands[place + 1].term.clone());
            self.advance(&strands[place], feed, (*result == 3).into(), n)
        };
        self.results.iter().enumerate().map(advance).collect()
    }

    /// The same in a loop, through which the strands rotate. That keeps the program short.
    fn advance_in_turn(&self, strands: &[Strand], n: Real) -> Vec<Strand> {
        let state = record_loop(strands.len() as u32, state_of(0.0.into(), strands), &|state| {
            let (turn, mut strands) = self.resume(state);
            let gives = |result: usize| {
                self.results
                    .iter()
                    .position(|own| *own == result)
                    .map_or(false.into(), |place| turn.equal(place as u32))
            };
            let feed = (strands.len() > 2).then(|| strands[1].term.or_zero(gives(1) | gives(2)));
            strands[0] = self.advance(&strands[0], feed, gives(3), n);
            strands.rotate_left(1);
            (state_of(turn + 1.0, &strands), true.into())
        });
        self.resume(state).1
    }

    /// The greatest size of a last term, on the scale of the sum, after which the rest cannot matter.
    fn negligible(&self, own: &Strand, n: Real) -> Real {
        // The unit itself may be subnormal.
        let noise = own.sum.size() * (self.format.unit().sqrt()) * self.format.unit().sqrt();
        self.series.slack(n) * (own.sum.mantissa().abs() * (epsilon() / 8.0) + noise)
    }

    fn is_unfinished(&self, own: &Strand, n: Real) -> Condition {
        // On the scale of the sum, a term that may grow again can look like 0.
        let may_grow =
            self.series.slack(n).equal(0.0) & own.term.size().greater(0.0) & own.sum.size().is_finite();
        may_grow | own.term.size_within(&own.sum).greater(self.negligible(own, n))
    }

    /// Sums until no strand `waits`. Gives each result's sum, and whether it has converged.
    fn run(&self, limit: u32, waits: impl Fn(usize, &Long) -> Condition) -> [Option<(Long, Condition)>; 4] {
        let start = |result: &usize| {
            let term = self.format.float([self.series.b, 0.0.into(), 0.0.into(), self.series.a][*result]);
            Strand { sum: term.clone(), term }
        };
        let first = state_of(0.0.into(), &Vec::from_iter(self.results.iter().map(start)));
        let (n, strands) = self.resume(record_loop(limit, first, &|state| {
            let (n, strands) = self.resume(state);
            let strands = if self.format.limbs > 2 {
                self.advance_in_turn(&strands, n)
            } else {
                self.advance_each(&strands, n)
            };
            let goes_on =
                self.results.iter().zip(&strands).fold(false.into(), |on: Condition, (result, own)| {
                    on | (waits(*result, &own.sum) & self.is_unfinished(own, n + 1.0))
                });
            (state_of(n + 1.0, &strands), goes_on)
        }));
        array::from_fn(|result| {
            let own = &strands[self.results.iter().position(|own| *own == result)?];
            Some((own.sum.clone(), own.sum.size().is_finite() & !self.is_unfinished(own, n)))
        })
    }
}

/// Whether the tail can become small within this many terms, or long before a pole of b that lies just beyond them.
fn can_converge(series: &Series, terms: u32) -> Condition {
    series.slack(terms.into()).greater(0.0) | series.slack(10.0.into()).greater(0.875)
}

/// For sums that stay within the range of floats, and lose less than the digits of one.
pub fn in_pairs(series: &Series, found: Results, wanted: Wanted) -> Results {
    const TERMS: u32 = 1000;
    let (format, is_hopeful) = (Format { limbs: 2, is_scaled: false }, can_converge(series, TERMS));
    let waits = |i: usize, _: &Long| is_hopeful & wanted[i].into() & found[i].is_nan();
    let sums = Summation::new(series, format, wanted).run(TERMS, waits);
    array::from_fn(|i| {
        let Some((sum, has_converged)) = &sums[i] else { return found[i] };
        let quotient = series.sign(i) * sum.mantissa() / series.b;
        let is_right = (sum.size() * (MARGIN * format.unit() / epsilon())).less(sum.mantissa().abs());
        let result = Wide::from(series.exponent()).exp_times(quotient);
        (*has_converged & is_right & quotient.is_finite()).select(result, f64::NAN)
    })
}

/// In six floats, with exponents of any size. Five would leave `f32` nothing to spare.
pub fn in_full(series: &Series, found: Results, wanted: Wanted) -> Results {
    let Series { a, b, c, y, is_transformed, .. } = *series;
    let format = Format { limbs: 6, is_scaled: true };
    let is_polynomial = is_pole(c.high) & c.low().equal(0.0) & c.high.greater(-f64::from(MOST_TERMS));
    let only_grows = c.high.greater(0.0) & b.greater(0.0) & y.greater(0.0) & !is_transformed;
    let is_hopeful = can_converge(series, MOST_TERMS) | only_grows | y.equal(0.0);
    let divisor = format.float(b);
    let ln_scale = |sum: &Long| sum.ln_scale() - divisor.ln_scale();
    let overflows = |sum: &Long| only_grows & ln_scale(sum).high.greater(precision().pick(100.0, 720.0));
    let waits = |i: usize, sum: &Long| {
        let is_needed = if i == 0 { true.into() } else { found[i].is_nan() & wanted[i].into() };
        is_needed & (is_hopeful | (is_polynomial & (i != 1).into())) & !overflows(sum)
    };
    let sums = Summation::new(series, format, [true, wanted[1], wanted[2], true]).run(MOST_TERMS, waits);

    // At a zero of M, its slope says how large it is nearby. No wave is as short as this step.
    let ln_of = |sum: &Long, mantissa: Real| mantissa.abs().ln() + sum.ln_scale().high;
    let ln_results =
        sums.each_ref().map(|own| own.as_ref().map_or(0.0.into(), |(sum, _)| ln_of(sum, sum.mantissa())));
    let ln_step = (y.abs() / (1.0 + a.abs() + b.abs() + y.abs())).ln();
    let ln_envelope = ln_results[0].max(ln_results[3] + ln_step);
    array::from_fn(|i| {
        let Some((sum, has_converged)) = &sums[i] else { return found[i] };
        // The value is held to more than it needs, so that its partials, which cancel a little more, pass with it.
        let margin = if i == 0 { 8.0 * MARGIN } else { 1.0 };
        let ln_error = ln_of(sum, sum.size()) + (margin * format.unit() / epsilon()).ln();
        let is_right = *has_converged & ln_error.less_equal(ln_envelope.max(ln_results[i]));
        let result = times_exp(
            series.sign(i) * sum.mantissa() / divisor.mantissa(),
            ln_scale(sum) + series.exponent(),
        );
        (is_right | overflows(sum)).select(result, f64::NAN)
    })
}
