//! The pairs of families that have classes on their last axis.

use super::{Kl, NAME, clamp_kl, dirichlet::Totals, widened};
use crate::formula::check;
use crate::{
    distribution::{
        Beta, Categorical, Dirichlet, Distribution, OneHotCategorical, OneHotCategoricalStraightThrough,
        classes::{Classes, Form, Total, Weights, ending},
    },
    divergence::weights::{WeightRows, kl_of_rows},
    formula::{Array, Fold, Operand, Stages},
    special::Wide,
};
use burn::Tensor;

/// A family whose draws are one-hot vectors.
pub trait OneHot<const D: usize> {
    fn classes(&self) -> &Classes<D>;
}

impl<const D: usize> OneHot<D> for OneHotCategorical<D> {
    fn classes(&self) -> &Classes<D> {
        &self.0
    }
}

impl<const D: usize> OneHot<D> for OneHotCategoricalStraightThrough<D> {
    fn classes(&self) -> &Classes<D> {
        &self.0
    }
}

/// The entries of both, with as many classes each. Where draws are vectors, a plain number stands for every class.
#[track_caller]
fn entries<const D: usize, const E: usize>(
    p: &Classes<D>,
    q: &Classes<E>,
    draws_vectors: bool,
) -> [Operand<D>; 2] {
    let sides = [p.entries.clone(), q.entries.unsqueeze()];
    let ([own, other], count) = ([p.length(), q.length()], p.length().max(q.length()));
    let fits = |side: &Operand<D>| {
        side.dims()[D - 1] == count || (draws_vectors && side.number().is_some() && side.dims()[D - 1] == 1)
    };
    assert!(sides.iter().all(fits), "{NAME}: `p` has {own} classes, but `q` has {other}");
    sides.map(|side| side.expand(ending(side.dims(), count)))
}

#[track_caller]
fn of_weights<const D: usize, const E: usize>(
    p: &Classes<D>,
    q: &Classes<E>,
    draws_vectors: bool,
) -> Tensor<D> {
    let [own, other] = entries(p, q, draws_vectors);
    kl_of_rows(NAME, WeightRows::new(p.form, own), WeightRows::new(q.form, other), -1)
}

/// The slope of the cross-entropy H in a probability is −ln q − H.
#[track_caller]
pub fn at_certainty<const D: usize, const E: usize>(
    p: &Classes<D>,
    q: &Classes<E>,
    draws_vectors: bool,
) -> Option<Tensor<D>> {
    if p.form != Form::Probs || !Array::from(&p.entries).is_tracked() {
        return None;
    }
    let [own, other] = entries(p, q, draws_vectors);
    let (stages, [own, other]) = Stages::new(NAME, [("p", own), ("q", other.detach())], &[-1]);
    let probs = Weights::new(&stages, p.form, own.clone()).probs();
    let logs = Weights::new(&stages, q.form, other).log_probs();
    let [mean] = stages.reduce(Fold::Sum, [&probs.detach(), &logs], |[p, ln]| [p.mul_or_zero(ln)]);
    let [zeros] = stages.reduce(Fold::Sum, [&own.detach(), &probs, &logs, &mean], |[entry, p, ln, mean]| {
        [(entry.equal(0.0) & (mean - ln).is_finite()).select(p * (mean - ln), 0.0)]
    });
    let events = |dims: usize| if draws_vectors { 1 } else { dims };
    let shapes = (ending(p.dims(), events(p.dims()[D - 1])), ending(q.dims(), events(q.dims()[E - 1])));
    Some(widened(stages.finish(zeros), shapes.0, shapes.1))
}

#[track_caller]
pub fn categorical<const D: usize, const E: usize>(p: &Categorical<D>, q: &Categorical<E>) -> Tensor<D> {
    widened(of_weights(&p.0, &q.0, false), p.dims(), q.dims())
}

#[track_caller]
pub fn one_hot<const D: usize, const E: usize>(p: &impl OneHot<D>, q: &impl OneHot<E>) -> Tensor<D> {
    let (p, q) = (p.classes(), q.classes());
    widened(of_weights(p, q, true), ending(p.dims(), 1), ending(q.dims(), 1))
}

#[track_caller]
pub fn dirichlet<const D: usize, const E: usize>(p: &Dirichlet<D>, q: &Dirichlet<E>) -> Tensor<D> {
    let [a, c] = entries(&p.0, &q.0, true);
    let (shape, device, dtype) =
        check::call(&NAME, &[a.named("p.concentration"), c.named("q.concentration")]);
    let stages = Stages::along_last(NAME, std::array::from_fn(|axis| shape[axis]), device, dtype);
    let [a, c] = [a, c].map(|side| stages.prepare(&side));
    let [from, to] =
        [&a, &c].map(|side| Dirichlet::<D>::new::<Operand<D>>(side.clone()).0.rows("kl").total());
    let term = stages.map([&from[0], &from[1], &to[0], &to[1]], |[a, a_low, c, c_low]| {
        Totals::new([Wide::new(a, a_low), Wide::new(c, c_low)]).term
    });
    let inputs = [&a, &c, &from[0], &from[1], &from[2], &to[0], &to[1], &to[2], &term[1], &term[2]];
    let [sum, dominant] = stages.reduce(Fold::Sum, inputs, |x| {
        let [from, to] = [2, 5].map(|at| Total::new([x[at], x[at + 1], x[at + 2]]));
        let totals = Totals { sums: [from.sum, to.sum], term: [0.0.into(), x[8], x[9]] };
        let (term, dominates) = totals.class(
            [x[0], x[1]],
            totals.rescaled([x[0], x[1]]),
            [from.without(x[0].detach()), to.without(x[1].detach())],
        );
        [term, dominates.select(1.0, 0.0)]
    });
    let [kl] =
        stages.map([&sum, &dominant.detach(), &term[0], &from[0], &to[0]], |[sum, dominant, term, a, c]| {
            [clamp_kl(sum - dominant.equal(0.0).select(term, 0.0), a.is_finite() & c.is_finite())]
        });
    widened(stages.finish(kl), ending(p.dims(), 1), ending(q.dims(), 1))
}

/// The distribution of the first of two entries.
#[track_caller]
fn as_beta<const D: usize>(name: &str, dirichlet: &Dirichlet<D>) -> Beta<D> {
    let (entries, dims) = (&dirichlet.0.entries, dirichlet.dims());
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
