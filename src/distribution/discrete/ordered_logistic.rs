use super::quantile::finish_upwards;
use crate::{
    distribution::{
        Cdf, Entropy, Mode,
        chance::wide_expit,
        classes::{
            pick::{at_class, concatenated, filling, part, pick},
            step,
            tree::SumTree,
        },
        family::{Batch, family},
    },
    formula::{Domain, Operand, Placement, Real, Value, check_rank, row},
    random::Key,
    special::{Tail, WeightForm, Weights, Wide},
};
use burn::{prelude::*, tensor::DType};

family! {
    /// One of k ordered classes, with P(X ≤ j) = expit(cⱼ − η): the proportional odds model (McCullagh, 1980).
    ///
    /// A `predictor` of shape `[batch, 1]` and `cutpoints` of shape `[batch, k − 1]` or `[1, k − 1]` draw an
    /// `Int` tensor `[batch, 1]`, with the conventions of [`Categorical`](super::Categorical). The class
    /// between two equal cutpoints has probability 0. The [`Cdf`] methods take and return floats.
    ///
    /// A probability is never taken as a difference of two values of `expit`. So it keeps its digits between
    /// close cutpoints and far from the predictor, and so does the rate at which the class is drawn.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let grade = OrderedLogistic::new(-500.0, Tensor::<1>::from_floats([0.0, 1.0], &Device::flex()));
    /// assert_eq!([grade.predictor().dims(), grade.cutpoints().dims()], [[1], [2]]);
    /// assert_eq!(grade.probs().into_data(), [1.0f32, 0.0, 0.0].into());
    /// // The last class has probability expit(−501), whose logarithm does not underflow.
    /// assert_eq!(grade.logits().narrow(0, 2, 1).into_scalar::<f32>(), -501.0);
    /// ```
    #[doc(alias = "OrderedLogit")]
    pub struct OrderedLogistic(OrderedLogisticFormulas);
    /// With a finite `predictor`, and finite `cutpoints` in ascending order along the last axis.
    pub fn new(
        /// The predictor, η.
        predictor: Finite,
        /// The cutpoints, c.
        cutpoints: [Ascending],
    );
    support = classes + 1;
    log_prob = log_prob;
    prob = prob;
    draw = draw;
}

/// The parameters, ready for a method. Each class lies between two neighbouring cutpoints, so no method is one formula.
struct Edges<const D: usize> {
    placement: Placement,
    /// The cutpoints, between −∞ and ∞.
    edges: Operand<D>,
    /// NaN wherever either parameter is invalid.
    predictor: Operand<D>,
    classes: usize,
}

impl<const D: usize> Edges<D> {
    fn new(
        batch: &Batch<OrderedLogisticFormulas, D, 2>,
        method: &'static str,
        value: Option<&Operand<D>>,
    ) -> Self {
        let (placement, count) =
            (batch.placement(method, value.map(|value| value.named("value"))), batch.length());
        let [predictor, cutpoints] = batch.entered(&placement);
        let [first, last] = [f64::NEG_INFINITY, f64::INFINITY].map(|end| filling(&cutpoints, end, 1));
        let edges = concatenated([&first, &cutpoints, &last]);
        let predictor = step([&predictor, &part(&edges.detach(), 0, count), &cutpoints.detach()]).reduce(
            |[eta, before, cutpoint]| {
                let faults = row::sum((cutpoint.is_finite() & before.less_equal(cutpoint)).select(0.0, 1.0));
                eta.nan_unless(eta.is_finite() & faults.equal(0.0))
            },
        );
        Self { placement, edges, predictor: predictor.into(), classes: count + 1 }
    }

    /// The probability of each class, or its logarithm.
    ///
    /// expit(b) − expit(a) = expit(b) expit(−a) (1 − exp(a − b)), and a − b does not involve the predictor.
    fn table(&self, log: bool) -> Operand<D> {
        let [low, high] = [0, 1].map(|start| part(&self.edges, start, self.classes));
        Operand::from(step([&low, &high, &self.predictor]).map_with(log, |[low, high, eta], log| {
            match log {
                true => (high - eta).log_expit() + (eta - low).log_expit() + (low - high).log1mexp(),
                false => {
                    side(high, eta, Tail::LOWER) * side(low, eta, Tail::UPPER) * (0.0 - (low - high).exp_m1())
                }
            }
            .checked_result(!eta.is_nan())
        }))
    }

    fn density(&self, value: &Operand<D>, log: bool) -> Tensor<D> {
        let outside = if log { f64::NEG_INFINITY } else { 0.0 };
        self.placement.finish(at_class(&self.table(log), &self.placement.enter_operand(value), outside))
    }

    fn tail(&self, value: &Operand<D>, tail: Tail) -> Tensor<D> {
        let value = self.placement.enter_operand(&value.widened());
        let above = step([&value.detach(), &self.classes.into()])
            .map(|[x, classes]| x.greater_equal(0.0).select((x.floor() + 1.0).min(classes), 0.0));
        let call = step([&pick(&self.edges, &above.into()), &self.predictor, &value]);
        self.placement.finish(call.map_with(tail, |[edge, eta, x], tail| {
            side(edge, eta, *tail).checked_result(!eta.is_nan() & !x.is_nan())
        }))
    }

    /// A binary search for the last class whose lower edge has less than the probability below it. It compares
    /// logits, in pairs of floats, so that neither tail is rounded away.
    fn quantile(&self, probability: &Operand<D>) -> Tensor<D> {
        // The distance of a plain number from 1 may be lost when it is rounded.
        let rounds = self.placement.dtype != DType::F64;
        let lost = probability.number().filter(|_| rounds).map_or(0.0, |p| p - f64::from(p as f32));
        let p = self.placement.enter_operand(&probability.widened());
        let logit = step([&p.detach(), &lost.into()]).map(|[p, lost]| {
            let p = Wide::new(p, lost);
            let logit = p.fine_ln() - (Wide::from(1.0) - p).normalized().fine_ln();
            [logit.high, logit.low()]
        });
        let ([high, low], last) = (logit.map(Operand::from), self.classes - 1);
        let mut index = self.placement.enter_operand(&0.into());
        for bit in (0..=last.ilog2()).rev() {
            let call = step([&index.detach(), &(1usize << bit).into(), &last.into()]);
            let next = call.map(|[index, stride, last]| (index + stride).min(last)).into();
            let call = step([&index, &next, &pick(&self.edges, &next), &self.predictor, &high, &low]);
            index = Operand::from(call.map(|[index, next, edge, eta, high, low]| {
                let is_short = (Wide::from(edge) - eta - Wide::new(high, low)).value().less(0.0);
                (is_short | high.equal(f64::INFINITY)).select(next, index)
            }));
        }
        let quantile = step([&index, &self.predictor, &p])
            .map(|[index, eta, p]| index.nan_unless(!eta.is_nan() & Domain::Probability.holds(p)));
        finish_upwards(&self.placement, quantile)
    }
}

/// The probability on one side of an edge.
fn side(edge: Real, eta: Real, tail: Tail) -> Real {
    wide_expit((Wide::from(edge) - eta).scaled(tail.sign()), tail.log)
}

fn log_prob<const E: usize>(p: &OrderedLogistic<E>, value: Operand<E>) -> Tensor<E> {
    Edges::new(&p.0, "log_prob", Some(&value)).density(&value, true)
}

fn prob<const E: usize>(p: &OrderedLogistic<E>, value: Operand<E>) -> Tensor<E> {
    Edges::new(&p.0, "prob", Some(&value)).density(&value, false)
}

fn draw<const E: usize>(p: &OrderedLogistic<E>, key: Key, shape: [usize; E]) -> Tensor<E, Int> {
    let probs = Edges::new(&p.0, "sample", None).table(false);
    p.0.indices(&SumTree::new(WeightForm::Probs, &probs).choose(key, shape), shape)
}

impl<const D: usize> OrderedLogistic<D> {
    /// The probability of each class, along the last axis.
    pub fn probs(&self) -> Tensor<D> {
        let edges = Edges::new(&self.0, "probs", None);
        self.0.table(edges.placement.finish(&edges.table(false)))
    }

    /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
    pub fn logits(&self) -> Tensor<D> {
        let edges = Edges::new(&self.0, "logits", None);
        self.0.table(edges.placement.finish(&edges.table(true)))
    }
}

impl<const D: usize> Entropy<D> for OrderedLogistic<D> {
    fn entropy(&self) -> Tensor<D> {
        let edges = Edges::new(&self.0, "entropy", None);
        let entropy = step([&edges.table(false)]).reduce(|[p]| Weights::new(WeightForm::Probs, p).entropy());
        Operand::from(edges.placement.finish::<D>(entropy)).expand(self.0.dims()).tensor()
    }
}

impl<const D: usize> Mode<D> for OrderedLogistic<D> {
    fn mode(&self) -> Tensor<D, Int> {
        let mode = step([&Edges::new(&self.0, "mode", None).table(false).detach()]).reduce(|[p]| {
            let mode = Weights::new(WeightForm::Probs, p).mode();
            mode.is_nan().select(0.0, mode)
        });
        self.0.indices(&mode.into(), self.0.dims())
    }
}

macro_rules! at_value {
    ($($method:ident: $function:ident($($tail:expr)?)),*) => {$(
        #[track_caller]
        fn $method<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
            check_rank!(E >= D);
            self.0.at_operands(stringify!($method), value.into_operand(), |batch, value| {
                Edges::new(&batch, stringify!($method), Some(&value)).$function(&value $(, $tail)?)
            })
        }
    )*};
}

impl<const D: usize> Cdf<D> for OrderedLogistic<D> {
    at_value!(cdf: tail(Tail::LOWER), log_cdf: tail(Tail::LN_LOWER), sf: tail(Tail::UPPER), log_sf: tail(Tail::LN_UPPER));
    at_value!(icdf: quantile());
}
