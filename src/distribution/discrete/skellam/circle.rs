//! A mass or a tail, as Cauchy's integral of the generating function exp(a(z − 1) + b(1/z − 1)) round the circle through its
//! saddle point. Nothing here has derivatives.
//!
//! The radius ρ gives the rates the sizes m = aρ and n = b/ρ, whose difference is k. The integrand is then exp(−D) times
//! w(θ) = exp(−(m + n)(1 − cos θ) − ik(θ − sin θ)), where D is the sum of the two Poisson deviances.
//!
//! The midpoint rule with N nodes adds in the masses at k ± N of the distribution with those rates. So N is a few standard
//! deviations, and w vanishes after about 12 nodes, however large the rates are (Trefethen and Weideman, 2014).

use crate::{
    formula::{Real, precision, repeat},
    special::{Ratio, Wide, WithLog},
};
use std::f64::consts::PI;

/// The most is 28, where w only just vanishes at θ = π.
const NODES: u32 = 40;

/// The sums leave out what is below exp(−`depth`) of the total.
fn depth() -> f64 {
    precision().pick(18.0, 39.0)
}

/// Σ (−θ²)ʲ/(`first` + 2j)!, for θ in [0, π].
fn alternating(angle: Real, first: u32) -> Real {
    let coefficient = |j: u32| (-1f64).powi(j as i32) / (1..=first + 2 * j).map(f64::from).product::<f64>();
    let coefficients = Vec::from_iter((0..precision().pick(9, 14)).map(coefficient));
    (angle * angle).polynomial(&coefficients)
}

#[derive(Clone, Copy)]
struct Node {
    /// 1 − cos θ.
    versine: Real,
    sine: Real,
    /// The real part of w, and its imaginary part with the sign changed.
    real: Real,
    lagging: Real,
}

pub struct Saddle {
    k: Real,
    rates: [Real; 2],
    past: Real,
    /// (m + n)/2.
    half_size: Real,
    /// 1/ρ, and 1 less that.
    inverse: Real,
    gap: Real,
    /// ρ − 1.
    growth: Real,
    deviance: Real,
}

impl Saddle {
    /// `past` is k − (a − b).
    pub fn new(k: Real, rates @ [a, b]: [Real; 2], past: Real) -> Self {
        let (half, root) = (0.5 * k.abs(), a.sqrt() * b.sqrt());
        let (long, short) = (half.max(root), half.min(root));
        let half_size = long.mul_or_zero((1.0 + (short / long).powi(2)).sqrt());
        let (greater, lesser) = (half_size + half, root.mul_or_zero(root / (half_size + half)));
        let (m, n) = (k.less(0.0).select(lesser, greater), k.less(0.0).select(greater, lesser));
        // ρ = (m + b)/(a + n), and the two differ by `past`. Halves, since the sums may overflow.
        let (top, bottom) = (0.5 * m + 0.5 * b, 0.5 * a + 0.5 * n);
        let gap = 0.5 * past / top;
        let deviance = Ratio::new(WithLog::exact(a), m, -(m * gap)).deviance
            + Ratio::new(WithLog::exact(b), n, b * gap).deviance;
        Self { k, rates, past, half_size, inverse: bottom / top, gap, growth: 0.5 * past / bottom, deviance }
    }

    /// N/2, by Bernstein's bound on the tails.
    fn half_count(&self) -> Real {
        let sixth = depth() / 6.0;
        (sixth + depth().sqrt() * (sixth * sixth / depth() + self.half_size).sqrt()).floor() + 1.0
    }

    /// The means round the circle of three even functions.
    fn means(&self, functions: impl Fn(Node) -> [Real; 3]) -> [Real; 3] {
        let count = self.half_count();
        let [_, sums @ ..] = repeat(NODES, [0.5, 0.0, 0.0, 0.0].map(Real::from), |[j, sums @ ..]| {
            let angle = j * (PI / count);
            // The second is 1 − (sin θ)/θ.
            let [versine, lag] = [2, 3].map(|first| angle * angle * alternating(angle, first));
            let [sin, cos] = Wide::from(2.0 * (self.k * angle * lag)).half_sin_cos();
            let fall = 2.0 * (self.half_size * versine);
            let size = (-fall).exp();
            let terms =
                functions(Node { versine, sine: angle - angle * lag, real: size * cos, lagging: size * sin });
            let [a, b, c] = std::array::from_fn(|i| sums[i] + terms[i]);
            ([j + 1.0, a, b, c], (j + 1.0).less(count) & fall.less(depth()))
        });
        sums.map(|sum| sum / count)
    }

    /// The logarithm of the mass and its slopes in the rates, for k ≥ 0 and ab > 1.
    pub fn log_mass(&self) -> [Real; 3] {
        let [mass, even, odd] =
            self.means(|Node { versine, sine, real, lagging }| [real, real * versine, lagging * sine]);
        // Under the rates m and n, the next mass over this one, less 1.
        let rise = -(even + odd) / mass;
        let [a, b] = self.rates;
        // Given k, each count's mean is its new rate plus n times that.
        let in_second = self.inverse * rise;
        [mass.ln() - self.deviance, self.growth + in_second * b / a, in_second - self.gap]
    }

    /// P(X ≥ k) and its logarithm, each with its slopes in the rates, for `past` ≥ 1/2. The tail's slopes are p(k − 1) and −p(k).
    pub fn tail(&self) -> [[Real; 3]; 2] {
        let Self { k, rates: [a, b], inverse, gap, deviance, .. } = *self;
        // The integrand has the further factor z/(z − 1). At k = 0, the earlier mass is integrated by parts.
        let [sum, mass, earlier] = self.means(|Node { versine, sine, real, lagging }| {
            let (along, across) = (gap + inverse * versine, inverse * sine);
            let earlier = k.equal(0.0).select(real * sine * sine, real * (1.0 - versine) + lagging * sine);
            [(real * along - lagging * across) / (along * along + across * across), real, earlier]
        });
        // If k − N is below the mean, the rule has added in a tail of nearly 1, which is the share of that factor's pole.
        let (ln_radius, nodes) =
            (gap.less(0.5).select(-(-gap).ln_1p(), -inverse.ln()), 2.0 * self.half_count());
        let pole = (deviance - nodes * ln_radius).exp() / (1.0 + (-nodes * ln_radius).exp());
        let sum = sum + (self.past.less(nodes) & deviance.is_finite()).select(pole, 0.0);

        let (factor, radius) = ((-deviance).exp(), k.equal(0.0).select(2.0 * b, inverse.recip()));
        let in_first = factor
            .greater(precision().min_positive())
            .select(factor * radius, (radius.ln() - deviance).exp());
        let from_zero = k.equal(1.0).select((-b).exp(), 0.0);
        let in_first = (a.equal(0.0) & k.greater(0.0)).select(from_zero, in_first * earlier);
        [
            [factor * sum, in_first, -(factor * mass)],
            [sum.ln() - deviance, radius * (earlier / sum), -(mass / sum)],
        ]
    }
}
