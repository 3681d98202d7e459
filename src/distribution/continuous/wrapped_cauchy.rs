use super::{
    cauchy::sin_cos_pi,
    sides::{Smaller, both_quantiles, folded_from, rise},
};
use crate::{
    distribution::family::family,
    formula::{Real, detached},
    random::Stream,
    special::{Phase, Tail},
};
use std::f64::consts::{FRAC_1_PI, PI, TAU};

family! {
    /// The wrapped Cauchy distribution of an angle, with density (1 − ρ²)/(2π (1 + ρ² − 2ρ cos(x − μ))).
    ///
    /// Draws, `mean`, `mode` and `icdf` lie in [−π, π], whatever `loc` is, and `cdf` is measured from −π.
    /// `log_prob` is periodic, and takes any finite angle. The moments are circular: the variance is 1 − ρ.
    ///
    /// Draws are by inversion about `loc`, and turn with it. So the gradients of `rsample` are unbiased
    /// for a function that is continuous on the circle, which x itself is not.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let angle = WrappedCauchy::new(1.0, 0.25);
    /// assert_eq!([angle.concentration(), angle.variance()].map(Tensor::into_scalar::<f32>), [0.25, 0.75]);
    /// let peak: f32 = angle.prob(angle.loc()).into_scalar();
    /// assert!((peak - 1.25 / 0.75 / std::f32::consts::TAU).abs() < 1e-6);
    /// ```
    #[doc(alias = "wrapcauchy")]
    pub struct WrappedCauchy(WrappedCauchyFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// About the finite angle `loc`, in radians, with `concentration` in [0, 1). At 0 it is uniform.
    pub fn new(
        /// The mean direction, μ, as it was given.
        loc: Finite,
        /// The mean resultant length, ρ.
        concentration: BelowOne,
    );
    support = Support::Interval((-PI).into(), PI.into());
    bounded = true;
}

/// An angle θ from the mode is the point ((1 − ρ) cos(θ/2), (1 + ρ) sin(θ/2)) of an ellipse. The
/// probability of an arc is the angle between its two points over π, and the density is (1 − ρ²)/(2π)
/// over a point's squared length. Neither cancels as ρ nears 1.
#[derive(Clone, Copy)]
struct Ellipse {
    narrow: Real,
    broad: Real,
}

impl Ellipse {
    fn new(rho: Real) -> Self {
        Self { narrow: 1.0 - rho, broad: 1.0 + rho }
    }

    /// From the sine and cosine of half of the angle.
    fn point(self, (sin, cos): (Real, Real)) -> [Real; 2] {
        [self.narrow * cos, self.broad * sin]
    }

    /// 1 − ρ².
    fn area(self) -> Real {
        self.narrow * self.broad
    }
}

fn squared_length([x, y]: [Real; 2]) -> Real {
    x * x + y * y
}

/// The sine and cosine of half of the angle from `origin` to `x`. Both may have the opposite sign.
fn halves(x: Real, origin: Real) -> (Real, Real) {
    Phase::of(x).sin_cos_from(Phase::of(origin), 0.5)
}

impl WrappedCauchyFormulas {
    fn log_prob(self, x: Real, [loc, rho]: [Real; 2]) -> Real {
        let (ellipse, (sin, cos)) = (Ellipse::new(rho), halves(x, loc));
        let length = squared_length(ellipse.point((sin, cos)));
        let turning = || 4.0 * rho * sin * cos / length;
        let value = detached(|| (ellipse.area() / (TAU * length)).ln());
        let inside = value.with_partials(&[x, loc, rho], |i, _| match i {
            0 => -turning(),
            1 => turning(),
            _ => {
                let [width, height] = ellipse.point((sin, cos));
                2.0 * (width - height) * (width + height) / (ellipse.area() * length)
            }
        });
        x.is_finite().select(inside, f64::NEG_INFINITY)
    }

    fn draw(self, stream: Stream, [loc, rho]: [Real; 2]) -> [Real; 2] {
        let (ellipse, u) = (Ellipse::new(rho), stream.uniform());
        let [height, width] = ellipse.point(sin_cos_pi(u.tail).into());
        let angle = u.upper.select(2.0, -2.0) * height.atan2(width);
        [Phase::of(loc).turned(angle), (squared_length([width, height]) / (TAU * ellipse.area())).ln()]
    }

    fn entropy(self, [_, rho]: [Real; 2]) -> Real {
        let area = Ellipse::new(rho).area();
        detached(|| (TAU * area).ln()).with_partial(rho, |rho| -2.0 * rho / area)
    }

    fn mean(self, [loc, _]: [Real; 2]) -> Real {
        Phase::of(loc).0.high
    }

    fn variance(self, [_, rho]: [Real; 2]) -> Real {
        1.0 - rho
    }

    fn mode(self, parameters: [Real; 2]) -> Real {
        self.mean(parameters)
    }

    fn tail(self, x: Real, [loc, rho]: [Real; 2], tail: Tail) -> Real {
        let (ellipse, inner) = (Ellipse::new(rho), x.abs().less(PI));
        let (loc_sin, loc_cos) = halves(loc, 0.0.into());
        let (first, last) = ((-loc_cos, -loc_sin), halves(x, loc));
        let [from, to] = [first, last].map(|angle| ellipse.point(angle));
        // The cross product of the two points is 1 − ρ² times the sine of half of the arc.
        let (arc_sin, dot) = (halves(x, 0.0.into()).1, from[0] * to[0] + from[1] * to[1]);
        let upper = dot.less(0.0);
        let (sign, lengths) = (upper.select(-FRAC_1_PI, FRAC_1_PI), [from, to].map(squared_length));
        let shared = sign * (2.0 * arc_sin / lengths[0] / lengths[1]);
        let value = detached(|| (ellipse.area() * arc_sin).atan2(dot.abs()) * FRAC_1_PI);
        let probability = value.with_partials(&[x, loc, rho], |i, _| match i {
            0 => sign * (0.5 * ellipse.area() / lengths[1]),
            1 => shared * (rho * ellipse.area()) * (last.0 * first.1 + last.1 * first.0),
            _ => shared * (from[0] * to[0] - from[1] * to[1]),
        });
        let inside = Smaller { upper, probability, ln: probability.ln() }.tail(tail);
        inner.select(inside, x.less(0.0).select(tail.certain(false), tail.certain(true)))
    }

    /// The point of −π, turned by πp and taken back to an angle.
    fn quantile(self, p: Real, [loc, rho]: [Real; 2], upper: bool) -> Real {
        let (ellipse, u) = (Ellipse::new(rho), folded_from(p, upper));
        let ([sin, cos], (half_sin, half_cos)) = (sin_cos_pi(u.tail), halves(loc, 0.0.into()));
        let (cos, loc_sin) = (u.upper.select(-cos, cos), 2.0 * half_sin * half_cos);
        let start @ [width, height] = ellipse.point((half_cos, half_sin));
        let point = [sin * squared_length(start), 2.0 * rho * sin * loc_sin - ellipse.area() * cos];
        let (length, contrast) = (squared_length(point), (height - width) * (height + width));
        detached(|| 2.0 * point[1].atan2(point[0])).with_partials(&[p, loc, rho], |i, _| match i {
            0 => rise(upper) * TAU * ellipse.area() * (squared_length(start) / length),
            1 => 4.0 * rho * sin * (sin * contrast - ellipse.area() * cos * loc_sin) / length,
            _ => 4.0 * sin * (ellipse.area() * sin * loc_sin + cos * contrast) / length,
        })
    }

    both_quantiles!(2);
}
