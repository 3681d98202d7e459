//! What one thread keeps of the terms that it has seen.

use super::instructions::Thread;
use crate::{
    backend::Combine,
    program::lanes::{self, Lanes},
};
use cubecl::ir::pliron::value::Value;

pub fn combined(t: Thread, combine: Combine, a: Value, b: Value) -> Value {
    match combine {
        Combine::Sum => t.add(a, b),
        Combine::Max => t.select(t.or(t.less(a, b), t.is_nan(b)), b, a),
    }
}

fn pairwise(t: Thread, combine: Combine, terms: &[Value]) -> Value {
    let (first, second) = terms.split_at(terms.len() / 2);
    if first.is_empty() {
        return second[0];
    }
    combined(t, combine, pairwise(t, combine, first), pairwise(t, combine, second))
}

/// A sum or a maximum. A long sum also adds up what its roundings lose (Kahan, 1965).
#[derive(Clone, Copy)]
pub struct Total {
    combine: Combine,
    value: Value,
    lost: Option<Value>,
}

impl Total {
    pub fn new(t: Thread, combine: Combine, is_long: bool) -> Self {
        let lost = (is_long && combine == Combine::Sum).then(|| t.variable(t.splat(0.0)));
        Self { combine, value: t.variable(t.splat(combine.identity())), lost }
    }

    pub fn add(self, t: Thread, terms: &[Value]) {
        let (before, term) = (t.load(self.value), pairwise(t, self.combine, terms));
        let after = combined(t, self.combine, before, term);
        t.store(self.value, after);
        if let Some(lost) = self.lost {
            t.store(lost, t.add(t.load(lost), t.sub(term, t.sub(after, before))));
        }
    }

    pub fn get(self, t: Thread) -> Value {
        let value = t.load(self.value);
        let Some(lost) = self.lost.map(|lost| t.load(lost)) else { return value };
        // Once the sum is infinite, what it lost is NaN.
        t.select(t.less(t.abs(lost), t.splat(f64::INFINITY)), t.add(value, lost), value)
    }

    /// By a power of two, or 0.
    fn scale(self, t: Thread, factor: Value) {
        for variable in [self.value].into_iter().chain(self.lost) {
            t.store(variable, t.mul(t.load(variable), factor));
        }
    }
}

/// The greatest term so far, the number of its ties, and Σ exp(term − peak) over the others. That sum is rescaled when
/// the peak rises (Milakov and Gimelshein, 2018). A NaN leaves the peak alone, and shows in the sum.
#[derive(Clone, Copy)]
pub struct RunningTotal {
    peak: Value,
    ties: Value,
    /// It is kept 2ᴸ times too large, for the L of [`lift`], so that no term of it is subnormal.
    rest: Total,
    is_wide: bool,
}

fn lift(t: Thread) -> i32 {
    t.precision().pick(64, 128)
}

/// 2ᴸ eˣ⁻ᵖᵉᵃᵏ = scale (1 + growth) (1 + low), for the L of [`lift`]. The parts mean nothing where it `vanishes`.
struct Weight {
    scale: Value,
    growth: Value,
    low: Option<Value>,
    vanishes: Value,
}

impl Weight {
    fn new(t: Thread, x: Value, peak: Value, is_wide: bool) -> Self {
        let difference = t.sub(x, peak);
        let (n, scale) = t.nearest_power_of_two(difference, lift(t));
        // Knuth's two-sum finds what the difference lost.
        let low = is_wide.then(|| {
            let taken = t.sub(x, difference);
            t.add(t.sub(x, t.add(difference, taken)), t.sub(taken, peak))
        });
        let vanishes = t.less(difference, t.splat(t.precision().pick(-110.0, -760.0)));
        Self { scale, growth: lanes::exp_m1_beyond(t, difference, n), low, vanishes }
    }

    fn value(&self, t: Thread) -> Value {
        let rough = t.mul_add(self.scale, self.growth, self.scale);
        self.low.map_or(rough, |low| t.mul_add(rough, low, rough))
    }

    /// (1 + growth) (1 + low) − 1.
    fn whole_growth(&self, t: Thread) -> Value {
        self.low.map_or(self.growth, |low| t.add(self.growth, t.mul_add(self.growth, low, low)))
    }
}

impl RunningTotal {
    pub fn new(t: Thread, is_wide: bool) -> Self {
        let [peak, ties] = [f64::NEG_INFINITY, 0.0].map(|first| t.variable(t.splat(first)));
        Self { peak, ties, rest: Total::new(t, Combine::Sum, true), is_wide }
    }

    pub fn peak(self, t: Thread) -> Value {
        t.load(self.peak)
    }

    pub fn add(self, t: Thread, terms: &[Value]) {
        let peak = terms.iter().fold(self.peak(t), |peak, term| t.greater_number(peak, *term));
        self.raise(t, peak);
        let (zero, mut ties) = (t.splat(0.0), t.load(self.ties));
        let mut weigh = |term: &Value| {
            let (is_tie, weight) = (t.equal(*term, peak), Weight::new(t, *term, peak, self.is_wide));
            ties = t.select(is_tie, t.add(ties, t.splat(1.0)), ties);
            t.select(t.or(is_tie, weight.vanishes), zero, weight.value(t))
        };
        self.rest.add(t, &Vec::from_iter(terms.iter().map(&mut weigh)));
        t.store(self.ties, ties);
    }

    /// To a peak that is no lower. The sum changes by one more term and an exact factor, so in a row that rises at
    /// every step the roundings do not add up.
    pub fn raise(self, t: Thread, peak: Value) {
        let (old, ties, zero) = (self.peak(t), t.load(self.ties), t.splat(0.0));
        let (rises, weight) = (t.less(old, peak), Weight::new(t, old, peak, true));
        let if_risen = |value, otherwise| t.select(rises, t.select(weight.vanishes, zero, value), otherwise);
        let demoted = if_risen(t.mul(ties, t.splat(2f64.powi(lift(t)))), zero);
        let all = t.add(self.rest.get(t), demoted);
        self.rest.add(t, &[t.mul_add(all, if_risen(weight.whole_growth(t), zero), demoted)]);
        self.rest.scale(t, if_risen(Self::lowered(t, weight.scale), t.splat(1.0)));
        t.store(self.ties, t.select(rises, zero, ties));
        t.store(self.peak, peak);
    }

    /// The ties, and the rest as it is kept.
    pub fn lifted_sums(self, t: Thread) -> [Value; 2] {
        [t.load(self.ties), self.rest.get(t)]
    }

    pub fn lowered(t: Thread, lifted: Value) -> Value {
        t.mul(lifted, t.splat(2f64.powi(-lift(t))))
    }
}
