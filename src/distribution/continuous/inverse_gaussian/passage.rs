//! The distribution function of the inverse Gaussian, and its inverse.
//!
//! Let s = √(λ/x), t = √(λx)/μ and u = t − s, and let M be Mills's ratio. The textbook's
//! Φ(u) + exp(2λ/μ) Φ(−s − t) is then φ(u) (M(−u) + M(s + t)), and the upper side is φ(u) (M(u) − M(s + t)).

use crate::{
    distribution::continuous::factored::{Factored, NEWTON_STEPS},
    formula::{Real, detached, epsilon, jvp, precision, repeat, when},
    random::UniformDraw,
    special::{GAUSS, Tail, Wide},
};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};

/// −M′(v) = 1 − v M(v), which keeps its digits for large v.
pub fn mills_fall(v: Real) -> Real {
    -jvp(|[v]| v.mills_ratio(), [v], [1.0.into()]).1
}

/// (M(start) − M(start + width))/width, by Gauss–Legendre on each half.
fn mean_fall(start: Real, width: Real) -> Real {
    let [sum, _] = repeat(2, [0.0.into(), start], |[sum, start]| {
        let nodes = GAUSS.of(precision()).as_chunks().0.iter();
        let terms = nodes.map(|&[node, weight]| weight * mills_fall(start + 0.5 * node * width));
        ([terms.fold(sum, |sum, term| sum + term), start + 0.5 * width], true.into())
    });
    0.5 * sum
}

/// √(λ/μ), which is √(st) at every value. It has no derivatives.
fn root_shape([mean, concentration]: [Real; 2]) -> Real {
    detached(|| concentration.sqrt() / mean.sqrt())
}

/// Where a value stands. Nothing here has derivatives.
#[derive(Clone, Copy)]
pub struct Passage {
    pub s: Real,
    pub t: Real,
    pub u: Real,
    /// u²/2.
    depth: Wide,
}

impl Passage {
    /// At x > 0, which is `gap` above the mean.
    pub fn at(x: Real, gap: Wide, parameters: [Real; 2]) -> Self {
        let (x, gap, [mean, concentration]) = (x.detach(), gap.detach(), parameters.map(Real::detach));
        let (s, low, high) = (concentration.sqrt() / x.sqrt(), x.min(mean), x.max(mean));
        // A share below 1, and the greater of s² and t².
        let (share, square) =
            (gap.over(high), Wide::from(concentration).over(low) * Wide::from(high).over(mean));
        let depth = (share * share).mul_or_zero(square).scaled(0.5);
        Self { s, t: s * (x / mean), u: s * (gap.high / mean), depth }
    }

    /// At the value that has this u.
    pub fn of_score(u: Real, parameters: [Real; 2]) -> Self {
        let (half, root) = (0.5 * u.abs(), root_shape(parameters));
        let greater = half + (half * half + root * root).sqrt().min(half + root);
        let (lesser, is_late) = (root * (root / greater), u.greater(0.0));
        let depth = (Wide::from(u) * u).scaled(0.5);
        Self { s: is_late.select(lesser, greater), t: is_late.select(greater, lesser), u, depth }
    }

    /// The value, with its distance from the mean where that is small.
    pub fn value(self, parameters: [Real; 2]) -> Wide {
        let ([mean, concentration], excess) = (parameters.map(Real::detach), self.u / self.s);
        let beside_mean = Wide::from(mean) + (mean * excess).rounded();
        Wide::select(excess.greater(-0.5), beside_mean, concentration / self.s / self.s)
    }

    /// The derivatives of ln x in ln μ and in ln λ, at a fixed quantile.
    pub fn elasticities(self) -> [Real; 2] {
        let v = self.s + self.t;
        [2.0 * self.t * v.mills_ratio(), mills_fall(v) - self.u * v.mills_ratio()]
    }

    /// Its G is s φ(u), the density of ln x.
    fn side(self) -> Factored {
        let Self { s, t, u, depth } = self;
        let (size, lesser) = (u.abs(), s.min(t));
        let [near, far] = [size, s + t].map(Real::mills_ratio);
        // The two ratios cancel far out, and wherever λ/μ is small.
        let close = || mean_fall(size, 2.0 * lesser) * (2.0 * lesser / s);
        let drop = when(lesser.less(0.3 * size + 0.4), close, (near - far) / s);
        // Below the mean, M(u) is M(|u|) and the probability within |u| of 0, over φ(u).
        let within = TAU.sqrt() * (FRAC_1_SQRT_2 * size).erf() * depth.high.exp() / s;
        let (above, below) = (u.less(0.0).select(within + drop, drop), (near + far) / s);
        let upper = u.greater(0.0) | above.less(below);
        Factored { upper, depth, unit: s / TAU.sqrt(), ratio: upper.select(above, below) }
    }

    /// `x` and `parameters` are those that it was made from.
    pub fn tail(self, x: Real, [mean, concentration]: [Real; 2], tail: Tail) -> Real {
        let side = self.side();
        side.tail(tail).with_partials(&[x, mean, concentration], |i, _| match i {
            0 => side.slope(tail, x.recip()),
            _ => -side.slope(tail, self.elasticities()[i - 1] / [mean, concentration][i - 1]),
        })
    }
}

/// The density of ln x is log-concave, so Newton's method converges on the logarithm of either side. It carries u,
/// which floats resolve however narrow the distribution is.
pub fn quantile(p: UniformDraw, parameters: [Real; 2]) -> Real {
    let fixed = UniformDraw { tail: p.tail.detach(), ..p };
    let u = detached(|| {
        // It starts further out. The lower side is below 2Φ(u), and the upper below both Φ(−u) and s √(2/π).
        let size =
            p.upper.select(p.tail, 0.5 * p.tail).max(precision().min_positive()).normal_upper_quantile();
        let (s, root) = (FRAC_PI_2.sqrt() * p.tail, root_shape(parameters));
        let u = repeat(NEWTON_STEPS, p.upper.select(size.min(root * (root / s) - s), -size), |u| {
            let passage = Passage::of_score(u, parameters);
            let (step, goes_on) = passage.side().step_to(fixed);
            let change = passage.t * (0.5 * step).exp_m1() - passage.s * (-0.5 * step).exp_m1();
            (u + change, goes_on & change.abs().greater(epsilon() * u.abs()))
        });
        p.tail.equal(0.0).select(p.upper.select(f64::INFINITY, f64::NEG_INFINITY), u)
    });
    let passage = Passage::of_score(u, parameters);
    let x = passage.value(parameters).high;
    let spread = || x.equal(0.0).select(f64::INFINITY, x * passage.side().spread(fixed));
    x.with_partials(&parameters, |i, _| (x / parameters[i]).mul_or_zero(passage.elasticities()[i]))
        .with_partial(p.tail, |_| p.upper.select(-1.0, 1.0) * spread())
}
