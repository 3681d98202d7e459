//! The pairs of families that have classes on their last axis.

use super::{
    Kl, NAME,
    dirichlet::Totals,
    pair_formula::{between, class_count},
    widened,
};
use crate::{
    distribution::{
        Beta, Dirichlet, Distribution,
        classes::{Total, weight_form},
        family::{Declared, ending},
    },
    divergence::weights::Pair,
    formula::{Array, Call, Operand, row},
    special::{WeightForm, Weights},
};
use burn::Tensor;

/// The weights of both, with as many classes each.
#[track_caller]
fn weights<const D: usize, const E: usize>(
    p: &impl Declared<D, 1>,
    q: &impl Declared<E, 1>,
) -> [(WeightForm, Operand<D>); 2] {
    let (p, q) = (p.batch(), q.batch());
    let count = class_count(p, q);
    [(weight_form(p.family), p.operands[0].clone()), (weight_form(q.family), q.operands[0].unsqueeze())]
        .map(|(form, entries)| (form, entries.expand(ending(entries.dims(), count))))
}

#[track_caller]
pub fn of_weights<const D: usize, const E: usize>(
    p: &impl Declared<D, 1>,
    q: &impl Declared<E, 1>,
) -> Tensor<D> {
    widened(Pair::new(NAME, weights(p, q), -1).kl(1.0), p.batch().events(), q.batch().events())
}

/// The slope of the cross-entropy H in a probability is −ln q − H.
#[track_caller]
pub fn at_certainty<const D: usize, const E: usize>(
    p: &impl Declared<D, 1>,
    q: &impl Declared<E, 1>,
) -> Option<Tensor<D>> {
    let [(WeightForm::Probs, own), (form, other)] = weights(p, q) else { return None };
    if !Array::from(&own).is_tracked() {
        return None;
    }
    let call = Call::new(NAME).input("p", own).input("q", other.detach()).along([-1]);
    let zeros = call.reduce_with(form, |[own, other], form| {
        let (p, ln) = (Weights::new(WeightForm::Probs, own).prob(), Weights::new(*form, other).log_prob());
        let slope = row::sum(p.detach().mul_or_zero(ln)) - ln;
        row::sum((own.equal(0.0) & slope.is_finite()).select(p * slope, 0.0))
    });
    Some(widened(zeros, p.batch().events(), q.batch().events()))
}

#[track_caller]
pub fn dirichlet<const D: usize, const E: usize>(p: &Dirichlet<D>, q: &Dirichlet<E>) -> Tensor<D> {
    between(p, q, |p, q| {
        let both @ [a, c] = [p.parameters[0], q.parameters[0]];
        let [from, to] = both.map(Total::of);
        let totals = Totals::new([from.sum, to.sum]);
        let totals = Totals { term: totals.term.map(row::stored), ..totals };
        let others = [from.without(a.detach()), to.without(c.detach())];
        let (term, dominates) = totals.class(both, totals.rescaled(both), others);
        row::sum(term) - row::sum(dominates.select(1.0, 0.0)).equal(0.0).select(totals.term[0], 0.0)
    })
}

/// The distribution of the first of two entries.
#[track_caller]
fn as_beta<const D: usize>(name: &str, dirichlet: &Dirichlet<D>) -> Beta<D> {
    let (entries, dims) = (&dirichlet.0.operands[0], dirichlet.dims());
    assert!(dims[D - 1] == 2, "{NAME}: `{name}` must have 2 classes to meet a `Beta`, found {}", dims[D - 1]);
    let [a, b] = [0, 1].map(|class| match entries.number() {
        Some(number) => Operand::from(number).to_device(&dirichlet.device()),
        None => entries.clone().into_tensor(&dirichlet.device()).narrow(D - 1, class, 1).into(),
    });
    Beta::<D>::new::<Operand<D>, Operand<D>>(a, b).expand(ending(dims, 1))
}

#[track_caller]
pub fn beta_dirichlet<const D: usize, const E: usize>(p: &Beta<D>, q: &Dirichlet<E>) -> Tensor<D> {
    p.kl(&as_beta("q", q))
}

#[track_caller]
pub fn dirichlet_beta<const D: usize, const E: usize>(p: &Dirichlet<D>, q: &Beta<E>) -> Tensor<D> {
    as_beta("p", p).kl(q)
}
