//! What Student's t and the generalized normal share: a shape, a location and a scale, and a density that
//! falls with z = |x − loc|/scale. Their parameters are taken here in that order.

use super::sides::{folded, rise};
use crate::{
    distribution::Query,
    formula::{Condition, Real, branch, detached, when},
    random::{Drawn, Unrounded, rounding::without_overflow},
    special::{Tail, Wide, WithLog},
};
use std::f64::consts::LN_2;

/// One z of one shape. No method's result has derivatives.
pub(super) trait Symmetric: Copy {
    /// At z = `distance`/`scale`.
    fn at(shape: Real, distance: Wide, scale: Real) -> Self;
    fn at_ln(shape: Real, z: Real, ln_z: Real) -> Self;
    /// Where [`Self::outside`] is this.
    fn with_outside(shape: Real, probability: Real) -> Self;
    fn z(self) -> Real;
    /// Finite after z overflows or underflows.
    fn ln_z(self) -> Real;
    /// ln(f(z)/`scale`).
    fn log_density(self, scale: Real) -> Real;
    /// The derivatives of that in the shape, in z, and in ln scale at a fixed distance.
    fn scores(self) -> [Real; 3];
    /// The probability of a greater z, on both sides together.
    fn outside(self) -> WithLog;
    /// How fast the logarithm of that falls with ln z.
    fn rate(self) -> Real;
    /// How ln z moves with the shape when that probability is held fixed.
    fn drift(self) -> Real;
}

/// The point, and the sign of x − loc.
fn locate<P: Symmetric>(x: Real, [shape, loc, scale]: [Real; 3]) -> (P, Real) {
    let sign = x.less(loc).select(-1.0, 1.0);
    (P::at(shape.detach(), (Wide::from(x) - loc).detach().scaled(sign), scale.detach()), sign)
}

/// It moves with the parameters as a quantile does.
fn value_at(z: Real, drift: Real, is_below: Condition, [shape, loc, scale]: [Real; 3]) -> Real {
    let score = is_below.select(-z, z);
    loc + scale * score.with_partial(shape, |_| score.mul_or_zero(drift))
}

pub(super) fn log_prob<P: Symmetric>(x: Real, parameters @ [shape, loc, scale]: [Real; 3]) -> Real {
    let (point, sign) = locate::<P>(x, parameters);
    point.log_density(scale.detach()).with_gradient([shape, x - loc, scale], |_, _| {
        let [in_shape, in_z, in_ln_scale] = point.scores();
        [in_shape, sign * in_z / scale, in_ln_scale / scale]
    })
}

/// The value and its log density.
pub(super) fn draw(point: impl Symmetric, is_below: Condition, parameters: [Real; 3]) -> Drawn {
    let ([shape, loc, scale], drift) = (parameters, point.drift());
    let log_prob = point.log_density(scale.detach()).with_gradient([shape, scale], |_, _| {
        let [in_shape, _, in_ln_scale] = point.scores();
        [in_shape - (in_ln_scale + 1.0).mul_or_zero(drift), -scale.recip()]
    });
    let x = without_overflow(parameters, |parameters| value_at(point.z(), drift, is_below, parameters));
    let ln = scale.ln() + point.ln_z().with_partial(shape, |_| drift);
    Unrounded::located(loc, value_at(point.z(), drift, is_below, [shape, 0.0.into(), scale]), is_below, ln)
        .beside(x.clamp_finite_about(loc), log_prob)
}

/// `location` is the position of `loc` among the family's own parameters.
pub(super) fn at_draw<P: Symmetric>(
    query: Query<3>,
    location: usize,
    parameters @ [shape, loc, scale]: [Real; 3],
) -> Real {
    let (is_below, distance) = query.x.away_from(loc);
    let (ln_z, is_extreme) = (distance.ln - scale.ln(), distance.is_extreme());
    let z = detached(|| is_extreme.select(ln_z.exp(), distance.value / scale));
    let point = P::at_ln(shape.detach(), z, ln_z.detach());
    if let Some(tail) = query.tail {
        // Only one of the two has derivatives.
        let offset = query.x.minus(loc);
        let moving = [is_extreme.select(offset.detach(), offset), is_extreme.select(distance.ln, 0.0)];
        return tail_at(point, is_below.select(-1.0, 1.0), moving, parameters, tail);
    }
    let by_ln = || {
        point.log_density(scale.detach()).with_gradient([shape, ln_z, scale], |_, _| {
            let [in_shape, _, in_ln_scale] = point.scores();
            [in_shape, -(in_ln_scale + 1.0), -scale.recip()]
        })
    };
    branch(is_extreme, by_ln, || query.centred(&[location]))
}

pub(super) fn tail<P: Symmetric>(x: Real, parameters @ [_, loc, _]: [Real; 3], tail: Tail) -> Real {
    let (point, sign) = locate::<P>(x, parameters);
    tail_at(point, sign, [x - loc, 0.0.into()], parameters, tail)
}

/// The value moves with its `offset` from `loc`, and with the logarithm of its distance from there.
fn tail_at(
    point: impl Symmetric,
    sign: Real,
    [offset, ln]: [Real; 2],
    [shape, _, scale]: [Real; 3],
    tail: Tail,
) -> Real {
    let outside = point.outside();
    let far = 0.5 * outside.value;
    let ln_far = (outside.ln() - LN_2).with_gradient([shape, offset, ln, scale], |_, _| {
        let rate = point.rate();
        // The rate vanishes with z, and may underflow.
        let by_density =
            || -2.0 * detached(|| point.log_density(1.0.into())).exp() / outside.value / scale * sign;
        [
            rate.mul_or_zero(point.drift()),
            when(point.z().less(1e-6), by_density, -rate / offset),
            -rate,
            rate / scale,
        ]
    });
    let is_far = (sign * tail.sign()).less(0.0);
    let inside = if tail.log {
        is_far.select(ln_far, (-far).ln_1p().with_partial(ln_far, |_| -far / (1.0 - far)))
    } else {
        is_far.select(far, 1.0 - far).with_partial(ln_far, |_| is_far.select(far, -far))
    };
    offset.is_finite().select(inside, sign.less(0.0).select(tail.certain(false), tail.certain(true)))
}

pub(super) fn quantile<P: Symmetric>(
    p: Real,
    parameters @ [shape, _, scale]: [Real; 3],
    upper: bool,
) -> Real {
    let is_below = if upper { p.greater(0.5) } else { p.less(0.5) };
    let point = P::with_outside(shape.detach(), 2.0 * folded(p.detach()).tail);
    value_at(point.z(), point.drift(), is_below, parameters)
        .with_partial(p, |_| rise(upper) * (-point.log_density(scale.detach())).exp())
}
