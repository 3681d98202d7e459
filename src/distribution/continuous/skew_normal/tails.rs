//! The distribution function of the standard skew normal, and its inverse.
//!
//! For h, b ≥ 0, let W be the probability below −h at skewness b. The textbook's Φ − 2T cancels there, so W is
//! integrated. Nothing else cancels: below h lies erf(h/√2) + W, and above it 2Φ(−h) − W, which is at least Φ(−h).

use crate::{
    distribution::continuous::{
        factored::{Factored, NEWTON_STEPS},
        truncated_normal::piece::Piece,
    },
    formula::{Real, detached, jvp, precision, repeat},
    random::UniformDraw,
    special::{LONG_GAUSS, Tail, Wide},
};
use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2, TAU};

/// The cosine and sine of atan |a|, with no derivatives.
pub fn angle(a: Real) -> [Real; 2] {
    let size = a.detach().abs();
    let is_steep = size.greater(1.0);
    let slope = is_steep.select(size.recip(), size);
    let long = (1.0 + slope * slope).sqrt().recip();
    [is_steep.select(slope * long, long), is_steep.select(long, slope * long)]
}

/// φ(k)/Φ(k).
pub fn inverse_mills(k: Real) -> Real {
    jvp(|[k]| k.log_ndtr(), [k], [1.0.into()]).1
}

/// z as it moves with the skewness at a fixed quantile, which is at the rate −(∂F/∂a)/f.
pub fn at_fixed_quantile(z: Real, a: Real) -> Real {
    let [cos, _] = angle(a);
    z.with_partial(a, |a| cos * (cos * inverse_mills(a.mul_or_zero(z))))
}

/// ∫ exp(−rv − v²/2) M(k + v sin θ) dv over v > 0, where M is Mills's ratio. With b = tan θ, k = bh and r² = h² + k²,
/// this times cos θ exp(−r²/2)/π is W = 2 ∫ φ(t) Φ(−bt) dt over t > h.
///
/// Unlike Owen's, the integrand has no poles, so one rule serves for every h and b.
fn wedge(r: Real, k: Real, sin: Real) -> Real {
    let piece = Piece { slope: r, root: 1.0.into(), width: f64::INFINITY.into() };
    let end = piece.reach(precision().pick(19.0, 39.0).into());
    let (linear, square, rise) = (-r.mul_or_zero(end), -0.5 * end * end, sin * end);
    let terms = LONG_GAUSS.of(precision()).as_chunks().0.iter().rev().map(|&[node, weight]| {
        weight * (linear * node + square * (node * node)).exp() * (k + rise * node).mills_ratio()
    });
    end * terms.reduce(|sum, term| sum + term).expect("the rule has nodes")
}

/// Where a standard score stands. Nothing here has derivatives.
struct Place {
    side: Factored,
    /// The derivatives of the distribution function in z and in the skewness, over the side's G.
    density: Real,
    skewness_slope: Real,
}

impl Place {
    fn new(z: Wide, a: Real) -> Self {
        let (z, a) = (z.detach(), a.detach());
        let (tilted, falls, [cos, sin]) = (z.mul_or_zero(a), a.less(0.0), angle(a));
        let (h, k) = (z.high.abs(), tilted.high.abs());
        let [own, other] = [z, tilted].map(|x| (x * x).scaled(0.5));
        let (is_thin, wedge) = (falls.select(-z.high, z.high).less_equal(0.0), wedge(h / cos, k, sin));

        // On the thick side of 0, G is exp(−h²/2)/π.
        let damping = (-other).exp();
        let spill = damping * cos * wedge;
        let inner = PI * (FRAC_1_SQRT_2 * h).erf() * own.high.exp() + spill;
        let outer = TAU.sqrt() * h.mills_ratio() - spill;
        let is_outer = !is_thin & outer.less(inner);
        let side = Factored {
            upper: is_outer & !falls | !is_outer & falls,
            depth: Wide::select(is_thin, own + other, own),
            unit: is_thin.select(cos, 1.0) / PI,
            ratio: is_thin.select(wedge, is_outer.select(outer, inner)),
        };
        let density = is_thin.select(k.mills_ratio() / cos, TAU.sqrt() - damping * k.mills_ratio());
        Self { side, density, skewness_slope: -is_thin.select(cos, damping * cos * cos) }
    }
}

pub fn tail(x: Real, [loc, scale, a]: [Real; 3], tail: Tail) -> Real {
    let z = (Wide::from(x) - loc).over(scale);
    let Place { side, density, skewness_slope } = Place::new(z, a);
    side.tail(tail).with_partials(&[x, loc, scale, a], |i, _| match i {
        0 => side.slope(tail, density / scale),
        1 => -side.slope(tail, density / scale),
        2 => -side.slope(tail, density * z.high / scale),
        _ => side.slope(tail, skewness_slope),
    })
}

/// A score near the quantile of `u`, from bounds on each side.
fn guess(u: UniformDraw, a: Real) -> Real {
    let (falls, p) = (a.less(0.0), u.tail);
    let outer = (0.5 * p).max(precision().min_positive()).normal_upper_quantile();
    // W is at most its value at 0, times exp(−r²/2).
    let depth = (Real::from(1.0).atan2(a.abs()) / PI).ln() - p.ln();
    let inner = depth.greater(0.0).select(-(2.0 * depth).sqrt() * angle(a)[0], SQRT_2 * p.erf_inv());
    falls.select(-u.upper.select(inner, outer), u.upper.select(outer, inner))
}

/// The density is log-concave, and so are both sides. Newton's method therefore converges on their logarithms.
pub fn quantile(u: UniformDraw, a: Real) -> Real {
    let fixed = UniformDraw { tail: u.tail.detach(), ..u };
    let z = detached(|| {
        let z = repeat(NEWTON_STEPS, guess(fixed, a), |z| {
            let place = Place::new(z.into(), a);
            let (step, goes_on) = place.side.step_to(fixed);
            (z + step / place.density, goes_on)
        });
        u.tail.equal(0.0).select(u.upper.select(f64::INFINITY, f64::NEG_INFINITY), z)
    });
    at_fixed_quantile(z, a).with_partial(u.tail, |_| {
        let place = Place::new(z.into(), a);
        u.upper.select(-1.0, 1.0) * place.side.spread(fixed) / place.density
    })
}
