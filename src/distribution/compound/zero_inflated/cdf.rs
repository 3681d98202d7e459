//! The distribution function: (1 − g) times the base's, plus g on the side that holds 0.

use super::{ZeroInflated, ln_with_gate, ln_without_gate, typed_as};
use crate::{
    distribution::{
        Cdf, Distribution,
        compound::search::{complement, least, reaches, shares},
        interval::Interval,
    },
    formula::{self, Condition, Domain, Method, Operand, Real, Value, check_rank},
    special::Tail,
};
use burn::prelude::*;

impl<P: Cdf<D, Kind = Float>, const D: usize> ZeroInflated<P, D> {
    /// `isf` if it is the `upper` one, and else `icdf`.
    #[track_caller]
    fn quantile<const E: usize>(&self, p: Operand<E>, upper: bool) -> Tensor<E> {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(Method("ZeroInflated", method), "probability", p.number());
        if self.base.support().is_discrete() {
            return self.least_point(method, p, upper);
        }
        let p = self.value(p);
        let zero = typed_as(Operand::<E>::from(0), &p);
        let up_to_zero = Operand::from(self.base.side(zero, Tail { upper, log: false }, false)).detach();
        // The base's own probability. Within the jump, any that leads to 0 will do.
        let inner = self.apply(method, [p.clone(), up_to_zero.clone()], (), |gate, [p, up_to_zero], ()| {
            let beyond = p.greater(0.5).select(1.0 - (1.0 - p) / gate.q, (p - gate.p) / gate.q);
            let inner = p.less_equal(gate.q * up_to_zero).select(p / gate.q, beyond.max(up_to_zero));
            let inner = inner.greater(1.0).select(1.0, inner);
            gate.q.equal(0.0).select(0.5, inner).nan_unless(Domain::Probability.holds(p))
        });
        let quantile = if upper { self.base.isf(inner) } else { self.base.icdf(inner) }.into();
        self.apply(method, [p, up_to_zero, quantile], upper, |gate, [p, up_to_zero, x], upper| {
            let (start, is_shut) = (gate.q * up_to_zero, gate.p.equal(0.0));
            // From either side, a tie goes to the lesser value.
            let [below, above] = match upper {
                false => [p.less_equal(start), p.greater(start + gate.p) | is_shut | p.equal(1.0)],
                true => {
                    [p.greater_equal(start + gate.p) | p.equal(1.0), p.less(start) | is_shut | p.equal(0.0)]
                }
            };
            let is_off_zero = (below & x.less(0.0)) | (above & x.greater(0.0));
            (is_off_zero & gate.q.greater(0.0)).select(x, Real::from(0.0))
        })
    }

    /// The same for a discrete base. The base's own probability would round, so this searches between
    /// the base's quantile and 0.
    #[track_caller]
    fn least_point<const E: usize>(&self, method: &'static str, p: Operand<E>, upper: bool) -> Tensor<E> {
        let (plain, given) = (self.detach(), p.detach());
        let quantile = if upper { plain.base.isf(given.clone()) } else { plain.base.icdf(given.clone()) };
        let quantile = self.beside(quantile.into());
        let [target, rest] = if upper { [complement(&p), given] } else { [given, complement(&p)] };
        let ends = [false, true].map(|is_upper| {
            plain.apply(method, [quantile.clone()], is_upper, |gate, [x], is_upper| {
                let end = if is_upper { x.max(0.0) } else { x.min(0.0) };
                gate.q.equal(0.0).select(0.0, gate.p.equal(0.0).select(x, end))
            })
        });
        let x = least(ends, &|x| {
            let [cdf, sf] = [plain.base.cdf(x.clone()), plain.base.sf(x.clone())].map(Operand::from);
            plain.apply(
                method,
                [x, cdf, sf, target.clone(), rest.clone()],
                (),
                |gate, [x, cdf, sf, p, rest], ()| {
                    let step = x.less(0.0).select(0.0, 1.0);
                    let [zero, base] = [shares(gate.p, step, 1.0 - step), shares(gate.q, cdf, sf)];
                    reaches(std::array::from_fn(|i| zero[i] + base[i]), p, rest)
                },
            )
        });
        // A step function has gradient 0.
        let flat = formula::map(|[x, _, _]| x, [(&x).into(), p, self.cdf(&x).into()]);
        self.nearest_atom(&x).or(flat)
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for ZeroInflated<P, D> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let method = [["cdf", "log_cdf"], ["sf", "log_sf"]][usize::from(tail.upper)][usize::from(tail.log)];
        let value = self.value(value);
        let base = self.base.side(value.clone(), tail, strictly).into();
        self.apply(method, [value, base], (tail, strictly), |gate, [x, base], (tail, strictly)| {
            let is_past = is_past_zero(x, strictly);
            let holds_zero = if tail.upper { !is_past } else { is_past };
            if tail.log {
                return holds_zero.select(ln_with_gate(gate, base), ln_without_gate(gate, base));
            }
            // g and 1 − g need not add up to 1 once they are rounded.
            let whole = 1.0 - gate.q * (1.0 - base);
            let sum = whole.with_value(whole.greater(0.5).select(whole, gate.p + gate.q * base));
            holds_zero.select(sum, gate.q * base)
        })
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        let ([low, high], strictly) = (interval.ends.clone().map(|end| self.value(end)), interval.strictly);
        let base = self.base.log_mass(Interval { ends: [low.clone(), high.clone()], ..interval });
        self.apply(
            "log_prob_between",
            [low, high, base.into()],
            strictly,
            |gate, [low, high, base], strictly| {
                let holds_zero = !is_past_zero(low, strictly[0]) & is_past_zero(high, strictly[1]);
                holds_zero.select(ln_with_gate(gate, base), ln_without_gate(gate, base))
            },
        )
    }
}

/// Whether the distribution function at x counts 0.
fn is_past_zero(x: Real, strictly: bool) -> Condition {
    if strictly { x.greater(0.0) } else { x.greater_equal(0.0) }
}
