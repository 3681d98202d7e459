//! KL(Dirichlet(a) ‖ Dirichlet(c)), class by class. The beta pair has two classes.
//!
//! Let A and C be the totals. It is the sum of KL(Gamma(aᵢ, A) ‖ Gamma(cᵢ, C)) over the classes, less
//! KL(Gamma(A, A) ‖ Gamma(C, C)). In the last, the means agree and only the shapes' term is left.

use super::gamma::{at_fixed_rates, shapes_slope, shapes_term};
use crate::{
    formula::{Condition, Real, precision, when},
    special::{Ratio, Wide, WithLog},
};

/// What the classes of a row share. Nothing here has derivatives.
#[derive(Clone, Copy)]
pub struct Totals {
    pub sums: [Wide; 2],
    /// The totals' term, and its derivatives in A and in C.
    pub term: [Real; 3],
}

impl Totals {
    pub fn new(sums @ [a, c]: [Wide; 2]) -> Self {
        let step = (c - a).value();
        let [term, in_c] = shapes_term(a.high, c.high, step);
        Self { sums, term: [term, shapes_slope(a.high, step) / a.high, in_c] }
    }

    /// a C/A, and how far it exceeds c. Over a row, these excesses add up to 0.
    pub fn rescaled(self, [a, c]: [Real; 2]) -> (WithLog, Real) {
        let [from, to] = self.sums;
        let m = WithLog::scaled_ratio(a, to.high, from.high);
        (m, m.minus(c.detach()) + m.value * (to.low() / to.high - from.low() / from.high))
    }

    /// A class's term, with the whole divergence's derivatives in its two concentrations. `others` are the sums
    /// over the other classes. The condition says that the totals' term has been taken off this one.
    pub fn class(
        self,
        concentrations: [Real; 2],
        (m, excess): (WithLog, Real),
        others: [Real; 2],
    ) -> (Real, Condition) {
        let [a, c] = concentrations.map(Real::detach);
        let term = at_fixed_rates(concentrations, m, excess);
        // A class that holds nearly everything has nearly the totals' term. Their difference is then a central
        // one with the other classes magnified, up to the share at which rounding and truncation both cost ε^(2/3).
        let shrink = (others[0] / a).max(others[1] / c) / precision().pick(5e-3, 6e-6);
        let dominates = shrink.less(1.0);
        let net = || {
            let [below, above] = [-0.5, 0.5].map(|side| {
                let [to_a, to_c, to_step] =
                    [others[0], others[1], others[1] - others[0]].map(|x| 0.5 * x + side * x / shrink);
                shapes_term(a + to_a, c + to_c, (c - a) + to_step)[0]
            });
            Ratio::new(m, c, excess).deviance - shrink.mul_or_zero(above - below)
        };
        let term = term.with_value(when(dominates, net, term.detach()));
        (term.with_partials(&concentrations, |i, _| -self.term[i + 1]), dominates)
    }
}

pub fn beta(p: [Real; 2], q: [Real; 2]) -> Real {
    let totals = Totals::new([p, q].map(|[a, b]| (Wide::from(a) + b).detach()));
    let rescaled = [0, 1].map(|i| totals.rescaled([p[i], q[i]]));
    // The lesser class knows the excess better.
    let excess = q[0].less(q[1]).select(rescaled[0].1, -rescaled[1].1);
    let [(first, first_dominates), (second, second_dominates)] = [0, 1].map(|i| {
        totals.class(
            [p[i], q[i]],
            (rescaled[i].0, [excess, -excess][i]),
            [p[1 - i], q[1 - i]].map(Real::detach),
        )
    });
    (first + second) - (first_dominates | second_dominates).select(0.0, totals.term[0])
}
