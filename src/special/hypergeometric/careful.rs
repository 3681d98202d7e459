//! The slow road, in pairs of floats: brings the arguments into the range of a [`Route`], and its terms back to floats.

use super::{
    Results, Wanted,
    dual::{Dual, Scaled, exponent_of, lesser},
    equation::{Equation, Point, Solution, Term, pole_scale},
    route::{Request, Route},
    small::SMALL,
    small_pair,
    state::{State, either},
    total::Total,
};
use crate::{
    formula::{Real, precision},
    special::{Wide, gamma::is_pole},
};
use std::array;

/// Below this c, the terms of a series within its reach are negligible by the time they meet the pole.
const NEAR_POLES: f64 = -16.0;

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
    // There the series must end, so the parameter that ends it cannot move.
    let must_end = is_pole(c) | x.greater(1.0) | (x.equal(1.0) & excess.less_equal(0.0)) | is_root;
    let ends_first = is_pole(b) & !(is_pole(a) & a.greater_equal(b));
    // The lesser parameter comes first. So does one that must end the series, unless the other is small.
    let has_small = lesser(a.abs(), b.abs()).less(SMALL);
    let is_by_size = !must_end | has_small;
    // The transformed series then runs on through the pole, which can cost digits. Where it would, the terms of the polynomial
    // itself fall, or are too few to cancel.
    let hardly_cancels = x.greater_equal(-1.0) | c.greater(NEAR_POLES);
    let is_finite_sum = x.greater(1.0) | (is_pole(c) & has_small & hardly_cancels);
    let is_swapped = (!is_by_size & ends_first) | (is_by_size & b.abs().less(a.abs()));

    let c_scale = pole_scale(c);
    let seeds =
        [(must_end & !ends_first).select(0.0, 1.0), (must_end & ends_first).select(0.0, 1.0), c_scale];
    let wants_slopes = wanted[1..].contains(&true);
    let [lift_a, lift_b] = if wants_slopes { lifts([a, b], c_scale, x) } else { [0.0.into(); 2] };
    let [a, b, c] = array::from_fn(|i| Dual {
        value: [a, b, c][i].exactly().wide().scaled([lift_a, lift_b, 0.0.into()][i].power_of_two()),
        slopes: array::from_fn(|j| wanted[j + 1].then(|| if i == j { seeds[j].into() } else { 0.0.into() })),
    });
    let [a, b] = [a, b].unless(is_swapped, [b, a]);
    // The polynomial is continuous in c, so c may leave its pole. A whole c − b must stay whole.
    let nudge = is_pole(c.high()).select(0.5f64.powi(precision().pick(40, 80)), 0.0);
    let b = b.plus((is_pole(a.high()) & is_pole(b.high())).select(nudge, 0.0));
    let given = Equation::new([a, b, c.plus(nudge)]);

    // At 1, a polynomial is followed to just short of it where Gauss's sum lacks the value or the slope.
    let is_short_of_one =
        x.equal(1.0) & is_polynomial & (excess.less_equal(0.0) | over_one.equal(0.0) | is_finite_sum);
    let is_at_one = x.equal(1.0) & !is_short_of_one;
    let mut point = Point::at(Wide::select(is_at_one, 0.0, x.exactly().wide()));
    point.w = Wide::select(is_short_of_one, 0.5f64.powi(precision().pick(48, 80)), point.w);

    // Pfaff's transformation (DLMF 15.8.1) keeps the lesser parameter, so that what is proportional to it stays so. If both
    // are small it loses the other's digits, and only the value can do without those.
    let is_small_pair = b.high().abs().less(SMALL) & !must_end & wants_slopes.into();
    let is_left = x.less(-given.reach(x)) & !is_finite_sum;
    let w = Wide::from(1.0).divided_by(point.w).normalized();
    let mapped = Point { z: (-point.z).divided_by(point.w).normalized(), w };
    let is_summed = is_small_pair & is_left & small_pair::needs_series(c, mapped.z.high);
    let is_mapped = is_left & (is_summed | !is_small_pair);
    let request = || Request {
        equation: given.unless(is_mapped, Equation::new([given.a, given.c - given.b, given.c])),
        point: point.unless(is_mapped, mapped),
        is_finite_sum,
        is_at_one,
        wants_slopes,
    };

    let order = given.a.constant(0.0).unless(is_mapped, given.a).parameter();
    let factor = order.times(-Wide::select(is_mapped, point.w, 1.0).fine_ln());
    let summed = || {
        let one = Solution { value: order.constant(1.0), slope: order, power: 0.0.into() };
        let one = Term { solution: one, exponent: -factor };
        let rest = Term { solution: small_pair::series(given, mapped), exponent: order.constant(0.0) };
        ([rest, one, one], Real::from(2.0))
    };
    let (terms, count) = either(is_summed, summed, || Route::new(request()).follow());
    let lift = lift_a + lift_b;
    let mut totals = wanted.map(|is_wanted| is_wanted.then(Total::zero));
    // The lift applies to F − 1 alone.
    totals[0] = Some(Total::power_of_two_less_one(lift));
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
    let gains = [lift, lift_b, lift_a, lift + exponent_of(c_scale), lift];
    let mut results =
        array::from_fn(|i| totals[i].map_or(0.0.into(), |total| total.over_power_of_two(gains[i])));
    results[0] = is_root.select(0.0, results[0]);
    results
}

/// The exponents of powers of two by which to multiply a and b, so that their product cannot underflow. A pole of c may
/// bring it back into range. Below 1, F − 1 is proportional to a parameter that is so small.
fn lifts([a, b]: [Real; 2], c_scale: Real, x: Real) -> [Real; 2] {
    [(a, b), (b, a)].map(|(own, other)| {
        // With a tiny c, F may be 1 − a/c and little else. Then a must stay as it is.
        let may_lift = x.less(1.0) & (c_scale.equal(1.0) | other.abs().less(SMALL));
        let exponent = exponent_of(own.abs() * 2f64.powi(precision().pick(40, 300)));
        (may_lift & exponent.less(0.0)).select(-exponent, 0.0)
    })
}
