//! The x at which Iₓ(a, b) has a given value.
//!
//! The logarithm of either side is concave in t = ln(x/(1 − x)), so Newton's method on it approaches the
//! root monotonically from that side's own tail.

use super::{
    UnitPoint,
    args::{Oriented, effective_shape},
    tail::BetaTail,
};
use crate::{
    formula::{Condition, Domain, Real, branch, epsilon, jvp, repeat, when},
    special::{Wide, density_at_zero},
};

functions! {
    /// The x at which [`betainc`](super::betainc)`(a, b, x)` is `p`, for finite `a` > 0 and `b` > 0, and
    /// `p` in [0, 1].
    ///
    /// For 1 − x where x is near 1, call `betainc_inv(b, a, 1 − p)`. An element of one shape may be ∞,
    /// which gives the limit.
    ///
    /// ```
    /// let x: f32 = burn_prob::special::betainc_inv::<1>(2.0, 1.0, 0.25).into_scalar();
    /// assert!((x - 0.5).abs() < 1e-7);
    /// ```
    #[doc(alias = "betaincinv")]
    pub fn betainc_inv(a: Positive, b: Positive, p: Probability);
}

impl UnitPoint {
    /// Where Iₓ(a, b) = p, for p in (0, 1).
    pub fn quantile(a: Real, b: Real, p: Real) -> Self {
        let (mirrored, [near_shape, far_shape, tail]) = from_smaller_side(a, b, p);
        let place = solve(near_shape, far_shape, tail);
        Self { direction: mirrored.select(-place.direction, place.direction), ..place }
    }

    /// 1 − x.
    pub fn mirrored(self) -> Self {
        Self { direction: -self.direction, ..self }
    }

    /// After a step in t. Below the floor a side is a power of the distance, so the step is exact.
    fn moved(self, step: Real) -> (Self, Condition) {
        let (s, inwards) = (self.distance.high, self.direction * step);
        let growth = inwards.exp_m1();
        let distance = (self.distance + s * ((1.0 - s) * growth / (1.0 + s * growth))).normalized();
        let leap = || Self::at_logit(self.direction * s.logit() + step).into_reals();
        let next = when(step.abs().greater(0.5), leap, Self { distance, ..self }.into_reals());
        let underflows = s.less_equal(Self::floor()) & inwards.less(0.0);
        (
            Self::from_reals(when(underflows, || Self { beyond: inwards, ..self }.into_reals(), next)),
            underflows,
        )
    }
}

/// Whether the upper side is the smaller, and the problem as seen from that side.
fn from_smaller_side(a: Real, b: Real, p: Real) -> (Condition, [Real; 3]) {
    let mirrored = p.greater(0.5);
    (mirrored, [(b, a), (a, b), (1.0 - p, p)].map(|(yes, no)| mirrored.select(yes, no).detach()))
}

/// A t whose lower side is at most p.
fn lower_bound(a: Real, b: Real, p: Real) -> Real {
    let asymptote = (p.ln() + a.ln() + a.lbeta(b)) / a;
    // Chernoff's bound, with either of the two terms of its exponent alone.
    let (c, depth) = (a + b, -p.ln());
    let shortfall = ((2.0 * depth).sqrt() * a.sqrt()).min((2.0 * depth).sqrt() * b.sqrt() + depth);
    let chernoff = ((a - shortfall) / c).ln() - ((b + shortfall) / c).ln();
    (chernoff.greater(asymptote) | asymptote.is_nan()).select(chernoff, asymptote)
}

/// For p ≤ 1/2.
fn solve(a: Real, b: Real, p: Real) -> UnitPoint {
    let (total, q) = (Wide::from(a) + b, (Wide::from(1.0) - p).normalized());
    // With two small shapes, nearly all of (0, 1) has a lower side near b/(a + b). So the series is
    // compared with the target over that level, which has to be exact.
    let excess = (total * p - b).normalized();
    let lower_level = (total * p).ln_over(b.into(), Some(excess));
    let upper_level = (total * q).ln_over(a.into(), Some(-excess));
    let tolerance = (epsilon() / (4.0 * (1.0 + effective_shape(a, b)))).sqrt().max(epsilon() * epsilon());
    UnitPoint::from_reals(repeat(40, UnitPoint::at_logit(lower_bound(a, b, p)).into_reals(), |place| {
        let place = UnitPoint::from_reals(place);
        let side = BetaTail::at(place.point(a, b));
        let Oriented { swapped, takes_series, .. } = side.oriented;
        let by_ratio = || side.probability().ln_over(swapped.select(q.high, p));
        let by_level = || (side.ln_over_weight() - Wide::select(swapped, upper_level, lower_level)).value();
        let step = swapped.select(1.0, -1.0) * branch(takes_series, by_level, by_ratio) / side.rate;
        let (next, underflows) = place.moved(step.is_nan().select(0.0, step));
        (next.into_reals(), step.abs().greater(tolerance) & !underflows)
    }))
}

/// The derivatives in a, b and p of the `x` that is at `place`.
fn slopes([a, b, p]: [Real; 3], place: UnitPoint, x: Real, wanted: [bool; 3]) -> [Real; 3] {
    let place = UnitPoint::from_reals(place.into_reals().map(Real::steady));
    let distance = (place.direction * x).with_value(place.distance.high);
    let point = UnitPoint { distance: Wide::new(distance, place.distance.low()), ..place }.point(a, b);
    let (side, slopes) = BetaTail::with_slopes(point, [wanted[0], wanted[1]]);
    let swapped = side.oriented.swapped;
    // How far x moves for a unit of the side's logarithm.
    let (reach, far) = (distance * (1.0 - distance) / side.rate, place.beyond.exp());
    let signed = swapped.select(reach, -reach);
    let [in_a, in_b] = side.ln_slopes(&slopes, signed);
    let in_a = in_a + signed.mul_or_zero(place.beyond);
    let solved = [swapped.select(in_b, in_a), swapped.select(in_a, in_b), reach / swapped.select(1.0 - p, p)];
    // Here the distribution is normal to within rounding, and may be narrower than a `UnitPoint` can resolve.
    let normal = || {
        let (c, [mean, rest]) = (a + b, [a, b].map(|shape| shape / (a + b)));
        let deviation = (mean * rest).sqrt() / c.sqrt();
        [rest / c, -mean / c, deviation * jvp(|[p]| p.ndtri(), [p], [1.0.into()]).1]
    };
    when(
        effective_shape(a, b).greater((32.0 / epsilon()).powi(2)),
        normal,
        solved.map(|slope| slope.mul_or_zero(far)),
    )
}

impl Real {
    /// The inverse of I(`self`, `b`) at `p`. See [`betainc_inv`].
    pub fn betainc_inv(self, b: impl Into<Real>, p: impl Into<Real>) -> Self {
        self.beta_quantile(b.into(), p.into(), false)
    }

    /// The same, or else the point with `p` above it. That is 1 less the inverse for the shapes in the other order.
    pub(crate) fn beta_quantile(self, b: Real, p: Real, upper: bool) -> Self {
        let (a, b, sign) = if upper { (b, self, -1.0) } else { (self, b, 1.0) };
        let [signed, reflected]: [&dyn Fn(Real) -> Real; 2] =
            if upper { [&|x| -x, &|x| 1.0 - x] } else { [&|x| x, &|x| x] };
        let (place, (_, [near_shape, far_shape, tail])) =
            (UnitPoint::quantile(a, b, p), from_smaller_side(a, b, p));
        let distance = place.distance.high * place.beyond.exp();
        let inside = (place
            .direction
            .equal(sign)
            .select(distance, (Wide::from(1.0) - place.distance).value()))
        .with_gradient([a, b, p], |wanted, x| slopes([a, b, p], place, signed(x), wanted).map(signed));
        let edge = p.detach().with_partial(p, |_| density_at_zero(near_shape, far_shape).recip().steady());
        let limit = a.equal(b).select(f64::NAN, a.less(b).select(0.0, 1.0));
        let is_infinite = a.equal(f64::INFINITY) | b.equal(f64::INFINITY);
        let valid = a.greater(0.0)
            & b.greater(0.0)
            & (is_infinite | (a + b).is_finite())
            & Domain::Probability.holds(p);
        let x = tail.equal(0.0).select(reflected(edge), is_infinite.select(reflected(limit), inside));
        x.first_order_where(tail.equal(0.0) & near_shape.greater_equal(0.5), &[p]).nan_unless(valid)
    }
}
