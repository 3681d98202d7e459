//! The two bounds of a truncated or a censored distribution.

use super::wrapped::Wrapped;
use crate::{
    distribution::{Distribution, Family, Support},
    formula::{Operand, Real},
};
use burn::prelude::*;

/// Declares the type that names a wrapper's `low` and `high`, and checks them.
macro_rules! bounds {
    ($type:ty, $name:literal, $may_tie:literal, $rule:literal) => {
        impl $crate::distribution::Family<2> for $type {
            const NAME: &str = $name;
            const ORDERED: &[$crate::distribution::family::Order] = &[$crate::distribution::family::Order {
                names: ["low", "high"],
                may_tie: $may_tie,
                rule: $rule,
            }];

            fn parameters(self) -> [(&'static str, $crate::formula::Domain); 2] {
                use $crate::formula::Domain::{AboveMinusInfinity, BelowInfinity};
                [("low", BelowInfinity), ("high", AboveMinusInfinity)]
            }
        }
    };
}

pub(super) use bounds;

impl<P: Distribution<D, Kind = Float>, F: Family<2>, const D: usize> Wrapped<P, F, D, 2> {
    pub fn bounds<const E: usize>(&self) -> [Operand<E>; 2] {
        self.own.operands.each_ref().map(Operand::unsqueeze)
    }

    /// Two ends, each moved to the nearest place within the bounds. With `whole`, that is a whole number.
    pub fn within(&self, ends: [Operand<D>; 2], whole: bool) -> [Operand<D>; 2] {
        let [low, high] = self.bounds::<D>();
        let moved = |(end, own, other, side): (Operand<D>, &Operand<D>, &Operand<D>, f64)| {
            // An infinite end passes the other bound only if the bounds are invalid.
            let other = other.number().or(end.number().filter(|end| end.is_infinite()).map(|end| -end));
            if let (Some(end), Some(own), Some(other)) = (end.number(), own.number(), other) {
                let end = (side * end).min(side * own).max(side * other);
                return Operand::from(side * if whole { end.floor() } else { end });
            }
            let formula = |[low, high]: [Real; 2], [end]: [Real; 1], (whole, is_upper): (bool, bool)| {
                let end = end.less(low).select(low, end.greater(high).select(high, end));
                match (whole, is_upper) {
                    (false, _) => end,
                    (true, true) => end.floor(),
                    (true, false) => -(-end).floor(),
                }
            };
            self.apply("support", [end], (whole, side > 0.0), formula).into()
        };
        let [first, last] = ends;
        [(first, &low, &high, -1.0), (last, &high, &low, 1.0)].map(moved)
    }

    /// The part of a support that lies within the bounds, as far as its kind can say.
    pub fn cut(&self, support: Support<D>) -> Support<D> {
        match (support.ends(), support) {
            (Some(ends), _) => Support::between(self.within(ends, false)),
            (_, Support::Integers(low, high)) => {
                let [low, high] = self.within([low, high], true);
                Support::Integers(low, high)
            }
            (_, Support::Lattice { origin, step, low, high }) => {
                // The nearest points, since one on a bound may be a rounding beyond it.
                let indices = |bounds: [Real; 2], [origin, step, low, high]: [Real; 4], ()| {
                    let [first, second] = bounds.map(|bound| ((bound - origin) / step).detach());
                    [first.min(second).round().max(low), first.max(second).round().min(high)]
                };
                let inputs = [origin.clone(), step.clone(), low, high];
                let [low, high] = self.apply("support", inputs, (), indices).map(Operand::from);
                Support::Lattice { origin, step, low, high }
            }
            (_, other) => other,
        }
    }
}
