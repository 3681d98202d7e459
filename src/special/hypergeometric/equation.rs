//! The hypergeometric equation, zwF″ + (c − (a + b + 1)z)F′ − abF = 0 with w = 1 − z, and its solution by the power
//! series at 0 (DLMF 15.10.1 and 15.2.1).

use super::{
    MOST_SHIFTS,
    dual::{Dual, Scaled, exponent_of, greater, lesser},
    state::{State, state},
};
use crate::{
    formula::{Condition, Real, precision},
    special::Wide,
};

pub const MOST_TERMS: u32 = 700;
/// From this term on, each is at most `LATE_RATIO` of the one before, wherever the series is used.
const LATE: f64 = 250.0;
const LATE_RATIO: f64 = 0.85;
/// Below this c, the terms around its pole have fallen too far to matter again.
const FAR_POLE: f64 = -300.0;

/// Where a series ends. It leaves room for the derivatives to cancel afterwards.
pub fn tolerance() -> f64 {
    0.5f64.powi(precision().pick(38, 72))
}

state! {
    /// Both distances are kept, since either may be tiny.
    pub struct Point {
        pub z: Wide,
        pub w: Wide,
    }
}

impl Point {
    pub fn at(z: impl Into<Wide>) -> Self {
        let z = z.into();
        Self { z, w: (Wide::from(1.0) - z).normalized() }
    }

    pub fn mirrored(self) -> Self {
        Self { z: self.w, w: self.z }
    }
}

state! {
    /// F and wF′ at some point, both over 2^`power`. A power of NaN marks one that was out of reach.
    pub struct Solution {
        pub value: Dual,
        pub slope: Dual,
        pub power: Real,
    }
}

impl Solution {
    pub fn new(value: Dual, slope: Dual, power: Real) -> Self {
        let [value, slope] = [value, slope].map(Dual::normalized);
        let shift = exponent_of(greater(value.size(), slope.size()));
        let [value, slope] = [value, slope].map(|part| part.scaled((-shift).power_of_two()));
        Self { value, slope, power: power + shift }
    }

    /// The same function of the other variable. `point` is where it is, in its own.
    pub fn mirrored(self, point: Point) -> Self {
        Self { slope: self.slope.times(-point.z.divided_by(point.w)), ..self }
    }

    pub fn times(self, factor: Scaled) -> Self {
        let [value, slope] = [self.value, self.slope].map(|part| part * factor.mantissa);
        Self { value, slope, power: self.power + factor.power }
    }
}

state! {
    /// `solution` · exp(`exponent`).
    pub struct Term {
        pub solution: Solution,
        pub exponent: Dual,
    }
}

#[derive(Clone, Copy)]
pub struct Equation {
    pub a: Dual,
    pub b: Dual,
    pub c: Dual,
}

state! {
    /// The sums are of the terms over z, from the second on.
    struct Series {
        k: Real,
        term: Dual,
        sum: Dual,
        /// Of each term times its k.
        weighted: Dual,
        /// The first term, on the scale of the others.
        one: Real,
        power: Real,
        size: Real,
    }
}

impl Equation {
    pub fn new([a, b, c]: [Dual; 3]) -> Self {
        Self { a: a.parameter(), b: b.parameter(), c: c.parameter() }
    }

    pub fn unless(self, condition: Condition, other: Self) -> Self {
        let pick = |own: Dual, other: Dual| {
            let picked = own.unless(condition, other);
            picked.through(picked.value, |slope| slope.high.into())
        };
        Self { a: pick(self.a, other.a), b: pick(self.b, other.b), c: pick(self.c, other.c) }
    }

    /// c − a − b. Beside z = 1, the solutions go as 1 and as w to this power.
    pub fn excess(self) -> Dual {
        ((self.c - self.a).parameter() - self.b).parameter()
    }

    /// The equation of F/w^excess (DLMF 15.8.1).
    pub fn euler(self) -> Self {
        Self::new([self.c - self.a, self.c - self.b, self.c])
    }

    /// The same equation, in the variable w.
    pub fn mirrored(self) -> Self {
        Self { c: (-self.excess()).plus(1.0).parameter(), ..self }
    }

    /// How far from 0, on the side of `z`, the series is short and cancels little.
    pub fn reach(self, z: Real) -> Real {
        let [a, b, c] = [self.a, self.b, self.c].map(Dual::high);
        // At this z, the terms stop growing at the kth.
        let peak_at = |k: f64| k / (k + a.abs()) * ((k + greater(c, 0.0.into())) / (k + b.abs()));
        let is_positive = lesser(a, b).greater(1e-6) & c.greater(0.0) & z.greater(0.0);
        let cap = c.less(0.0).select(0.25, z.less(0.0).select(0.4, 1.0));
        let short = lesser(LATE_RATIO * peak_at(LATE), cap);
        is_positive.select(short, lesser(short, peak_at(precision().pick(4.0, 8.0))))
    }

    /// The series at a point within its reach, or a polynomial anywhere.
    pub fn series(self, point: Point) -> Solution {
        let Self { a, b, c } = self;
        let scale = pole_scale(c.high());
        let first = (a / c.scaled(scale.recip()) * b).normalized();
        let start = Series {
            k: 1.0.into(),
            term: first,
            sum: first,
            weighted: first,
            one: scale,
            power: -exponent_of(scale),
            size: first.high().abs(),
        };
        // The terms rise again where c + k passes 0.
        let least = c.high().greater(FAR_POLE).select(2.0 - 2.0 * c.high(), 0.0);
        let is_open = |series: Series| {
            series.term.exceeds(tolerance() / series.k, series.weighted) | series.k.less(least)
        };
        let end = start.repeat(MOST_TERMS, |Series { k, term, sum, weighted, one, power, size }| {
            let ratio = (a.plus(k).times(point.z.over(k + 1.0)) * b.plus(k) / c.plus(k)).normalized();
            let (k, term) = (k + 1.0, (term * ratio).normalized());
            let (sum, weighted) = (sum + term, weighted + term.times(k));
            let size = size + term.high().abs();
            let shift = size.greater(2f64.powi(32)).select(32.0, 0.0);
            let factor = (-shift).power_of_two();
            let [term, sum, weighted] = [term, sum, weighted].map(|part| part.scaled(factor));
            let next = Series {
                k,
                term,
                sum,
                weighted,
                one: one * factor,
                power: power + shift,
                size: size * factor,
            };
            (next, is_open(next))
        });
        let (value, weighted) =
            (end.sum.normalized().times(point.z).plus(end.one), end.weighted.normalized());
        let envelope = (value.high() / point.z.high).abs() + weighted.high().abs() / end.k;
        let has_cancelled =
            point.w.high.less(0.0) & end.size.greater(envelope * precision().pick(65536.0, 1e12));
        Solution::new(value, weighted.times(point.w), end.power.nan_unless(!is_open(end) & !has_cancelled))
    }

    /// The equation whose c is greater by `count`. Right of 0, so is the greater of a and b, which only widens a well.
    pub fn raised(self, count: Real, point: Point) -> Self {
        let [a, b] = self.in_order();
        Self::new([a, b.plus(point.z.high.less(0.0).select(0.0, count)), self.c.plus(count)])
    }

    fn in_order(self) -> [Dual; 2] {
        let sorted = self.unless(self.b.high().less(self.a.high()), Self { a: self.b, b: self.a, ..self });
        [sorted.a, sorted.b]
    }

    /// F from the solution of the [raised](Self::raised) equation, by the contiguous relations (DLMF §15.5):
    ///
    /// - with G = F(a, b + 1; c + 1), cF = (c − az)G + zwG′ and cF′ = b(aG + zG′);
    /// - with G = F(a, b; c + 1), cF = cG + zG′ and cwF′ = abG + (a + b − c)zG′.
    pub fn lowered(self, raised: Solution, count: Real, Point { z, w }: Point) -> Solution {
        let ([a, b], is_left) = (self.in_order(), z.high.less(0.0));
        let factor = z.unless(is_left, z.divided_by(w));
        let (end, left) = (raised, count).repeat(MOST_SHIFTS, |(above, left)| {
            let left = left - 1.0;
            let (b, c) = (b.plus(is_left.select(0.0, left)), self.c.plus(left));
            let weighted = a * above.value;
            let change = (above.slope - weighted.scaled(is_left.select(0.0, 1.0))).times(factor);
            let value = above.value + change / c;
            let slope = (b * weighted + b.unless(is_left, a + b - c).parameter() * change) / c;
            ((Solution::new(value, slope, above.power), left), left.greater(0.0))
        });
        Solution { power: end.power.nan_unless(left.equal(0.0)), ..end }
    }
}

/// A power of two that keeps 1/c and its derivative in range when c is tiny. It is 1 otherwise.
pub fn pole_scale(c: Real) -> Real {
    lesser(exponent_of(c.abs() * 2f64.powi(20)), 0.0.into()).power_of_two()
}
