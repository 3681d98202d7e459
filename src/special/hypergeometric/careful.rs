//! The slow road, in pairs of floats: brings the arguments into the range of a [`Route`], and its terms back to floats.

use super::{
    Results, Wanted,
    dual::{Dual, Scaled, exponent_of, greater, settled},
    equation::{Equation, Point, Solution, Term, pole_scale},
    route::{Request, Route, distance_from_poles},
    small::SMALL,
    state::{State, state},
};
use crate::{
    formula::{Condition, Real, precision},
    special::Wide,
};
use std::array;

/// Whether it is one of 0, −1, −2, …
pub fn is_pole(x: Real) -> Condition {
    x.less_equal(0.0) & x.equal(x.floor()) & x.is_finite()
}

/// c − a − b and c − a − b − 1, with their true signs.
pub fn excess_over_zero_and_one([a, b, c]: [Real; 3]) -> [Real; 2] {
    let excess = ((Wide::from(c) - a).normalized() - b).normalized();
    [excess.high, (excess - 1.0).value()]
}

/// For finite arguments at which the function is finite.
pub fn evaluate([a, b, c, x]: [Real; 4], wanted: Wanted) -> Results {
    let [excess, over_one] = excess_over_zero_and_one([a, b, c]);
    let is_polynomial = is_pole(a) | is_pole(b);
    let is_root = x.equal(1.0) & is_polynomial & over_one.equal(0.0) & !a.equal(0.0) & !b.equal(0.0);
    // There the series must end, so the parameter that ends it cannot move, and neither can a pole of c.
    let must_end = is_pole(c) | x.greater(1.0) | (x.equal(1.0) & excess.less_equal(0.0)) | is_root;
    let ends_first = is_pole(b) & !(is_pole(a) & a.greater_equal(b));
    let is_swapped = (must_end & ends_first) | (!must_end & b.abs().less(a.abs()));

    let c_scale = pole_scale(c);
    let seeds = [
        (must_end & !is_swapped).select(0.0, 1.0),
        (must_end & is_swapped).select(0.0, 1.0),
        is_pole(c).select(0.0, c_scale),
    ];
    let [a, b, c] = array::from_fn(|i| Dual {
        value: [a, b, c][i].exactly().wide(),
        slopes: array::from_fn(|j| wanted[j + 1].then(|| if i == j { seeds[j].into() } else { 0.0.into() })),
    });
    let [a, b] = [a, b].unless(is_swapped, [b, a]);
    // The polynomial is continuous in c, so c may leave its pole. A whole c − b must stay whole.
    let nudge = is_pole(c.high()).select(0.5f64.powi(precision().pick(40, 80)), 0.0);
    let b = b.plus(is_pole(b.high()).select(nudge, 0.0));
    let given = Equation::new([a, b, c.plus(nudge)]);

    // At 1, a polynomial is followed to just short of it where Gauss's sum lacks the value or the slope.
    let is_short_of_one = x.equal(1.0) & is_polynomial & (excess.less_equal(0.0) | over_one.equal(0.0));
    let is_at_one = x.equal(1.0) & !is_short_of_one;
    let mut point = Point::at(Wide::select(is_at_one, 0.0, x.exactly().wide()));
    point.w = Wide::select(is_short_of_one, 0.5f64.powi(precision().pick(48, 80)), point.w);

    // Pfaff's transformation (DLMF 15.8.1) keeps the lesser parameter, so that what is proportional to it stays so. If both
    // are small it loses the other's digits. Then it is not needed, unless lowering c past a pole would lose more.
    let (size, gap) = (b.high().abs(), c.high().greater(-1.0).select(1.0, distance_from_poles(c)));
    let is_tame = size.less(SMALL) & size.less(gap * gap) & x.greater(-1e9) & !must_end;
    let is_mapped = x.less(-given.reach(x)) & !is_tame;
    let w = Wide::from(1.0).divided_by(point.w).normalized();
    let mapped = Point { z: (-point.z).divided_by(point.w).normalized(), w };
    let route = Route::new(Request {
        equation: given.unless(is_mapped, Equation::new([given.a, given.c - given.b, given.c])),
        point: point.unless(is_mapped, mapped),
        is_beyond_one: x.greater(1.0),
        is_at_one,
        wants_slopes: wanted[1..].contains(&true),
    });

    let order = given.a.constant(0.0).unless(is_mapped, given.a).parameter();
    let factor = order.times(-Wide::select(is_mapped, point.w, 1.0).fine_ln());
    let (terms, count) = route.follow();
    let totals = wanted.map(|is_wanted| is_wanted.then(Total::zero));
    let (totals, _) = (totals, Real::from(0.0)).repeat(3, |(totals, i)| {
        let Term { solution, exponent } =
            terms[0].unless(i.equal(1.0), terms[1]).unless(i.equal(2.0), terms[2]);
        let Solution { value, slope, power } = solution.times(Scaled::exp(exponent + factor));
        let in_x = (slope.value - order.value * value.value) * w.unless(is_mapped, -w);
        let [in_a, in_b, in_c] = value.slopes;
        let parts = [Some(value.value), in_a, in_b, in_c, Some(in_x)];
        let totals = array::from_fn::<_, 5, _>(|i| Some(totals[i]?.plus(parts[i]?, power)));
        ((totals, i + 1.0), (i + 1.0).less(count))
    });
    let mut results = array::from_fn(|i| {
        let Some(Total { mantissa, power }) = totals[i] else { return 0.0.into() };
        mantissa.high.times_power_of_two(if i == 3 { power - exponent_of(c_scale) } else { power })
    });
    results[0] = is_root.select(0.0, results[0]);
    results
}

state! {
    /// A result has a power of two of its own, since a term may be 0 in one result and outweigh the rest in another.
    struct Total {
        mantissa: Wide,
        power: Real,
    }
}

impl Total {
    const POWER_OF_ZERO: f64 = -1e6;

    fn zero() -> Self {
        Self { mantissa: 0.0.into(), power: Self::POWER_OF_ZERO.into() }
    }

    /// It is NaN if the term is not finite.
    fn plus(self, mantissa: Wide, power: Real) -> Self {
        let mantissa = settled(mantissa);
        let is_sound = mantissa.high.is_finite() & power.is_finite();
        let term = Self { mantissa, power: mantissa.high.equal(0.0).select(Self::POWER_OF_ZERO, power) };
        let [high, low] = [self, term].unless(self.power.less(term.power), [term, self]);
        let gap = greater(low.power - high.power, precision().pick(-252.0, -2044.0).into());
        let half = (0.5 * gap).round();
        let [half, rest] = [half, gap - half].map(Real::power_of_two);
        let sum = settled(high.mantissa + low.mantissa.scaled(half).scaled(rest));
        Self { mantissa: Wide::new(sum.high.nan_unless(is_sound), sum.low()), power: high.power }
    }
}
