//! Moves an argument of Γ to [1, ∞), where Stirling's form holds.

use crate::{
    formula::{Condition, Real, when},
    special::{Wide, sinc::Turns},
};

/// Γ(z) = Γ(`moved`)^±1/`divisor`, by the recurrence below 1, and by reflection from 0 down. It has
/// no derivatives.
#[derive(Clone, Copy)]
pub struct ReducedArgument {
    pub moved: Wide,
    pub reflected: Condition,
    pub raised: Condition,
    /// 1, z, or sin(πz)/π. At a pole it is the slope of the last, which is ±1.
    pub divisor: Real,
    /// −∞ counts as one.
    pub is_pole: Condition,
}

impl ReducedArgument {
    pub fn new(z: impl Into<Wide>) -> Self {
        let z = z.into().normalized().detach();
        let reflected = z.high.less_equal(0.0);
        let raised = z.high.less(1.0) & !reflected;
        let sine = || {
            let turns = Turns::of(z);
            let at_pole = turns.is_whole();
            [at_pole.select(turns.sign, turns.sin_over_pi()), at_pole.select(1.0, 0.0)]
        };
        let [divisor, poles] = when(reflected, sine, [raised.select(z.high, 1.0), 0.0.into()]);
        let moved = z.scaled(reflected.select(-1.0, 1.0)) + z.high.less(1.0).select(1.0, 0.0);
        Self { moved: moved.normalized(), reflected, raised, divisor, is_pole: poles.equal(1.0) }
    }
}

/// Whether it is 0, −1, −2, …, where Γ has its poles and a rising factorial ends, or −∞.
pub fn is_pole(x: Real) -> Condition {
    x.less_equal(0.0) & x.equal(x.floor())
}
