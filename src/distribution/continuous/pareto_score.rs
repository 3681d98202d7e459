//! ln(1 + ξz)/ξ for z = (x − μ)/σ, and its inverse. It is the cumulative hazard of the generalized Pareto
//! distribution, and it takes a generalized extreme value to a standard Gumbel variable.

use crate::{
    formula::{Condition, Real, detached, epsilon, when},
    random::{Distance, Unrounded},
    special::{Wide, box_cox},
};

/// μ − σ/ξ, where 1 + ξz is 0.
pub fn end([loc, scale, shape]: [Real; 3]) -> Wide {
    (Wide::from(loc) - Wide::from(scale).over(shape)).normalized()
}

/// A value with its parameters. Nothing here has derivatives.
#[derive(Clone, Copy)]
pub struct ParetoScore {
    pub gap: Wide,
    scale: Real,
    shape: Real,
    /// σ (1 + ξz), which keeps its digits up to the end of the support.
    pub base: Real,
    /// ln(1 + ξz).
    growth: Real,
    /// ln(1 + ξz)/ξ.
    pub hazard: Wide,
}

impl ParetoScore {
    pub fn new(x: Real, parameters: [Real; 3]) -> Self {
        let [loc, scale, shape] = parameters.map(Real::detach);
        let gap = Wide::from(x.detach()) - loc;
        let excess = (gap * shape).normalized();
        let base = (excess + scale).normalized();
        let overflowed = || (shape.abs().ln() + gap.high.abs().ln() - scale.ln()).softplus();
        let growth = base.ln_over(scale.into(), Some(excess));
        let is_finite = base.high.is_finite();
        let growth =
            Wide::new(when(!is_finite, overflowed, growth.high), is_finite.select(growth.low(), 0.0));
        let is_exponential = (excess.high / scale).abs().less(epsilon() / 64.0);
        let hazard = Wide::select(is_exponential, gap.over(scale), growth.over(shape));
        Self { gap, scale, shape, base: base.high, growth: growth.high, hazard }
    }

    /// By one plain logarithm, to a few ε. The hazard is not finite where a step overflows.
    pub fn rough(x: Real, parameters: [Real; 3]) -> Self {
        let [loc, scale, shape] = parameters.map(Real::detach);
        let gap = Wide::from(x.detach()) - loc;
        let (base, z) = ((gap * shape + scale).value(), gap.high / scale);
        let (factor, excess) = (base / scale, shape * z);
        let growth = factor.ln() + excess.abs().less(0.5).select(excess - (factor - 1.0), 0.0);
        let hazard = excess.abs().less(epsilon() / 64.0).select(z, growth / shape);
        Self { gap, scale, shape, base, growth, hazard: hazard.into() }
    }

    /// Whether it is past the [`end`], or at infinity.
    pub fn is_beyond(&self) -> Condition {
        self.base.less(0.0) | !self.gap.high.is_finite()
    }

    /// A number over `base`, even where that overflows.
    pub fn over_base(&self, number: Real) -> Real {
        let gap = self.gap.high;
        self.base.is_finite().select(number / self.base, number / gap / (self.shape + self.scale / gap))
    }

    /// z/(1 + ξz).
    pub fn ratio(&self) -> Real {
        self.over_base(self.gap.high)
    }

    /// The hazard's derivative in ξ, which is (1 − e⁻ᵍ − g)/ξ² for the growth g.
    pub fn shape_slope(&self) -> Real {
        let near = -self.hazard.value() * (self.hazard.value() * self.growth.exp_without(2, -1.0));
        let far = (self.shape * self.ratio() - self.growth) / self.shape / self.shape;
        self.growth.abs().less(1.0).select(near, far)
    }

    /// The hazard, with its derivatives in the arguments that this was made from.
    pub fn moving_hazard(&self, x: Real, [loc, scale, shape]: [Real; 3]) -> Wide {
        let mut hazard = self.hazard;
        hazard.high = hazard.high.with_partials(&[x, loc, scale, shape], |i, _| match i {
            0 => self.over_base(1.0.into()),
            1 => -self.over_base(1.0.into()),
            2 => -self.ratio() / scale,
            _ => self.shape_slope(),
        });
        hazard
    }
}

/// The value that has this `hazard`, where `power` is exp(−`hazard`).
pub fn from_power(power: Wide, hazard: Real, [loc, scale, shape]: [Real; 3]) -> Real {
    let (z, growth) = (-box_cox(power, -shape), shape * hazard);
    // A small scale may bring the result back into range.
    let huge = || Wide::from(growth).exp_times(scale / shape);
    loc + when(!z.is_finite() & growth.greater(0.0), huge, scale * z)
}

/// That value as a draw, measured from the [`end`] if it is near that.
pub fn unrounded(power: Wide, hazard: Real, parameters @ [loc, scale, shape]: [Real; 3]) -> Unrounded {
    let (growth, ln_unit) = (shape * hazard, scale.ln() - shape.abs().ln());
    let from_end = Distance { value: (ln_unit + growth).exp(), ln: ln_unit + growth };
    let offset = from_power(power, hazard, [0.0.into(), scale, shape]);
    let far = Distance { value: offset.abs(), ln: from_end.ln + (-(-growth).exp()).ln_1p() };
    Unrounded::select(
        growth.less(-1.0),
        Unrounded::new(end(parameters), shape.less(0.0), from_end),
        Unrounded::select(
            growth.greater(1.0),
            Unrounded::new(loc, shape.less(0.0), far),
            Unrounded::sum(loc, offset),
        ),
    )
}

/// For ξ < 0, a draw x with this growth, as a float below the [`end`].
pub fn before_end(x: Real, growth: Real, parameters @ [_, scale, shape]: [Real; 3]) -> Real {
    let end = end(parameters).detach();
    // The margin covers the rounding of the end, here and in `log_prob`. An exact end at 0 needs none.
    let inexact = Wide::from(scale).over(shape).low().abs() + end.high.abs();
    let margin = detached(|| -8.0 * epsilon() * inexact.min(epsilon() * (scale / shape).abs()));
    // The end may be far nearer to 0 than `loc` is, so a draw beside it is measured from there.
    let from_end = detached(|| (end + scale / shape * growth.exp()).value());
    let x = x.with_value((growth.less(-2.0) & from_end.is_finite()).select(from_end, x));
    x.clamp_below((end + margin).normalized())
}
