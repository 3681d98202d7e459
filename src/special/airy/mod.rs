//! Airy's functions, the solutions of y″ = x y.
//!
//! Each, and each first derivative, is Taylor's series beside 0. Further out it is built on ζ = (2/3) |x|^(3/2): on the
//! right as exp(∓ζ) times a fit (DLMF §9.7), and on the left from fits of its modulus and its phase (DLMF §9.8).

mod phase;

use super::{Wide, coefficients as table, sin_pi_over_pi};
use crate::formula::{Real, branch, detached};
use phase::{Distance, is_huge};

/// Left of this, the terms of the series would cancel.
const LEFT: f64 = -2.0;
/// Those of Ai cancel on the right too.
const AI_RIGHT: f64 = 1.0;
const BI_RIGHT: f64 = 5.0;
/// By here, Ai has underflowed and Bi has overflowed.
const LAST: f64 = 128.0;

functions! {
    /// Airy's function Ai(x) = (1/π) ∫ cos(t³/3 + x t) dt over t ≥ 0, for any real `x`: the solution of y″ = x y that
    /// decays to the right. Its gradient is SciPy's `Aip`.
    ///
    /// On the left it oscillates, and its error is relative to the envelope. It is 0 at −∞. But below −10⁹ in `f32` and
    /// −10²⁰ in `f64`, where neighbouring floats are many thousands of waves apart, it is NaN.
    ///
    /// ```
    /// let y: f32 = burn_prob::special::airy_ai::<1>(1.0).into_scalar();
    /// assert!((y - 0.135_292_42).abs() < 1e-7);
    /// ```
    #[doc(alias = "airy", alias = "airyai")]
    pub fn airy_ai(x: Anything);

    /// Airy's function Bi(x), for any real `x`: the solution of y″ = x y that on the left has the amplitude of Ai, and is
    /// a quarter of a wave from it. It grows to the right. Its gradient is SciPy's `Bip`.
    ///
    /// On the left, it has the accuracy and the reach of [`airy_ai`].
    ///
    /// ```
    /// let y: f32 = burn_prob::special::airy_bi::<1>(1.0).into_scalar();
    /// assert!((y - 1.207_423_6).abs() < 3e-7);
    /// ```
    #[doc(alias = "airy", alias = "airybi")]
    pub fn airy_bi(x: Anything);
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ai,
    Bi,
}

/// Ai or Bi, or with an `order` of 1 its derivative. No method has derivatives of its own.
#[derive(Clone, Copy)]
struct Airy {
    kind: Kind,
    order: usize,
}

impl Airy {
    fn near(self, x: Real) -> Real {
        let [first, second] = match self.kind {
            Kind::Ai => [&table::AI_NEAR, &table::AI_SLOPE_NEAR],
            Kind::Bi => [&table::BI_NEAR, &table::BI_SLOPE_NEAR],
        }[self.order];
        let cube = x * x * x;
        cube.fitted(first) + [x, x * x][self.order] * cube.fitted(second)
    }

    /// The quotient of `top` and `bottom`, times |x|^(∓1/4).
    fn amplitude(self, distance: Distance, [top, bottom]: [Real; 2]) -> Real {
        let root = distance.root.sqrt();
        if self.order == 0 { top / (bottom * root) } else { top * root / bottom }
    }

    fn right(self, x: Real, distance: Distance) -> Real {
        let (zeta, r) = (Wide::constant(&table::TWO_THIRDS) * distance.power, distance.inverse_power);
        let (value, limit) = match self.kind {
            Kind::Ai => {
                let fit = [&table::AI_FAR, &table::AI_SLOPE_FAR][self.order].each_ref();
                ((-zeta).exp() * self.amplitude(distance, fit.map(|part| r.fitted(part))), 0.0)
            }
            Kind::Bi => {
                let fit = (r - 3.0 / 64.0).fitted([&table::BI_FAR, &table::BI_SLOPE_FAR][self.order]);
                (zeta.exp_times(self.amplitude(distance, [fit, 1.0.into()])), f64::INFINITY)
            }
        };
        x.greater(LAST).select(limit, value)
    }

    /// The modulus times sin(ζ + a multiple of π/4 + a small rest). Angles are in `half_turns`, which reduce exactly.
    fn left(self, distance: Distance, half_turns: Wide) -> Real {
        let (modulus, phase) = [
            (&table::AIRY_MODULUS, &table::AIRY_PHASE),
            (&table::AIRY_SLOPE_MODULUS, &table::AIRY_SLOPE_PHASE),
        ][self.order];
        let offset = if self.kind == Kind::Ai { [0.25, -0.25] } else { [0.75, 0.25] }[self.order];
        let r = distance.inverse_power;
        let small = half_turns.low() + r * (r * r).rational(phase);
        let whole = (half_turns.high + (small + offset)).round();
        let sine = whole.minus_one_to_it() * sin_pi_over_pi((half_turns.high - whole + offset) + small);
        sine * self.amplitude(distance, modulus.each_ref().map(|part| (r * r).fitted(part)))
    }

    fn at(self, x: Real) -> Real {
        let x = x.detach();
        let distance = Distance::of(x);
        let huge =
            || x.equal(f64::NEG_INFINITY).select(0.0, self.left(distance, distance.huge_half_turns(x)));
        let far =
            || branch(x.less(0.0), || self.left(distance, distance.half_turns()), || self.right(x, distance));
        let is_near = x.greater(LEFT) & x.less(if self.kind == Kind::Ai { AI_RIGHT } else { BI_RIGHT });
        // With the rare and long case outermost, the others are short enough to be compiled together.
        detached(|| branch(is_huge(x), huge, || branch(is_near, || self.near(x), far)))
    }
}

fn airy(kind: Kind, x: Real) -> Real {
    Airy { kind, order: 0 }.at(x).with_partials(&[x], |_, value| {
        Airy { kind, order: 1 }.at(x).with_partial(x, |x| x.mul_or_zero(value))
    })
}

impl Real {
    /// See [`airy_ai`].
    pub fn airy_ai(self) -> Self {
        airy(Kind::Ai, self)
    }

    /// See [`airy_bi`].
    pub fn airy_bi(self) -> Self {
        airy(Kind::Bi, self)
    }
}
