use crate::{
    distribution::{
        Cdf,
        chance::wide_expit,
        classes::{Form, Rows, Weights, classes},
    },
    formula::{Domain, Fold, Operand, Parameters, Real, Value, check_rank},
    random::Key,
    special::{Tail, Wide},
};
use burn::{Tensor, tensor::DType};

classes! {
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
    pub struct OrderedLogistic(Int, predictor = Finite): Entropy, Mode;
    support = |classes| Support::Integers(0.into(), classes.length().into());
    prob = prob;
}

impl<const D: usize> OrderedLogistic<D> {
    /// With a finite `predictor`, and finite `cutpoints` in ascending order along the last axis.
    #[track_caller]
    pub fn new<A, B>(predictor: A, cutpoints: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::of("new", Form::Cutpoints, (predictor, cutpoints).into_operands())
    }

    /// The predictor, η.
    pub fn predictor(&self) -> Tensor<D> {
        let rows = self.0.rows("predictor");
        rows.table(rows.per_row.clone())
    }

    /// The cutpoints, c.
    pub fn cutpoints(&self) -> Tensor<D> {
        let rows = self.0.rows("cutpoints");
        rows.table(rows.entries.clone())
    }

    /// The probability of each class, along the last axis.
    pub fn probs(&self) -> Tensor<D> {
        let rows = self.0.rows("probs");
        rows.table(probs(&rows))
    }

    /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
    pub fn logits(&self) -> Tensor<D> {
        let rows = self.0.rows("logits");
        rows.table(log_probs(&rows))
    }

    #[track_caller]
    fn tail<const E: usize>(&self, method: &'static str, value: Operand<E>, tail: Tail) -> Tensor<E> {
        let (rows, value) = self.0.rows_at(method, value);
        let (edges, predictor) = edges(&rows);
        let [above] = rows.map([&value.detach(), &(rows.count() + 1).into()], |[x, classes]| {
            [x.greater_equal(0.0).select((x.floor() + 1.0).min(classes), 0.0)]
        });
        let [side] =
            rows.map_with(tail, [&rows.pick(&edges, &above), &predictor, &value], |tail, [edge, eta, x]| {
                [side(edge, eta, tail).checked_result(!eta.is_nan() & !x.is_nan())]
            });
        rows.result(side)
    }
}

impl<const D: usize> Cdf<D> for OrderedLogistic<D> {
    #[track_caller]
    fn cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.tail("cdf", value.into_operand(), Tail::LOWER)
    }

    #[track_caller]
    fn log_cdf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.tail("log_cdf", value.into_operand(), Tail::LN_LOWER)
    }

    #[track_caller]
    fn sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.tail("sf", value.into_operand(), Tail::UPPER)
    }

    #[track_caller]
    fn log_sf<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.tail("log_sf", value.into_operand(), Tail::LN_UPPER)
    }

    /// A binary search for the last class whose lower edge has less than the probability below it. It compares
    /// logits, in pairs of floats, so that neither tail is rounded away.
    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let probability = probability.into_operand();
        Domain::Probability.check("OrderedLogistic::icdf", "probability", probability.number());
        let given = probability.number();
        let (rows, p) = self.0.rows_at("icdf", probability);
        // The distance of a plain number from 1 may be lost when it is rounded.
        let rounds = rows.dtype() != DType::F64;
        let lost = given.filter(|_| rounds).map_or(0.0, |p| p - f64::from(p as f32));
        let logit = rows.map([&p.detach(), &lost.into()], |[p, lost]| {
            let p = Wide::new(p, lost);
            let logit = p.fine_ln() - (Wide::from(1.0) - p).normalized().fine_ln();
            [logit.high, logit.low()]
        });
        let ((edges, predictor), last) = (edges(&rows), rows.count().into());
        let mut index = rows.prepare(&0.into());
        for bit in (0..=rows.count().ilog2()).rev() {
            let [next] = rows
                .map([&index.detach(), &(1usize << bit).into(), &last], |[index, stride, last]| {
                    [(index + stride).min(last)]
                });
            let inputs = [&index, &next, &rows.pick(&edges, &next), &predictor, &logit[0], &logit[1]];
            [index] = rows.map(inputs, |[index, next, edge, eta, high, low]| {
                let is_short = (Wide::from(edge) - eta - Wide::new(high, low)).value().less(0.0);
                [(is_short | high.equal(f64::INFINITY)).select(next, index)]
            });
        }
        let [quantile] = rows.map([&index, &predictor, &p], |[index, eta, p]| {
            [index.nan_unless(!eta.is_nan() & Domain::Probability.holds(p))]
        });
        rows.finish_upwards(quantile.expand(rows.shape))
    }
}

/// The cutpoints between −∞ and ∞, and the predictor, which is NaN wherever either is invalid.
fn edges<const D: usize>(rows: &Rows<D>) -> (Operand<D>, Operand<D>) {
    let [first, last] = [f64::NEG_INFINITY, f64::INFINITY].map(|end| rows.filling(&rows.entries, end, 1));
    let edges = rows.concatenated([&first, &rows.entries, &last]);
    let inputs = [&rows.part(&edges.detach(), 0, rows.count()), &rows.entries.detach()];
    let [faults] = rows.reduce(Fold::Sum, inputs, |[before, cutpoint]| {
        [(cutpoint.is_finite() & before.less_equal(cutpoint)).select(0.0, 1.0)]
    });
    let [predictor] = rows
        .map([&rows.per_row, &faults], |[eta, faults]| [eta.nan_unless(eta.is_finite() & faults.equal(0.0))]);
    (edges, predictor)
}

/// The probability on one side of an edge.
fn side(edge: Real, eta: Real, tail: Tail) -> Real {
    wide_expit((Wide::from(edge) - eta).scaled(tail.sign()), tail.log)
}

/// Each class's lower and upper edge, and the predictor.
fn intervals<const D: usize>(rows: &Rows<D>) -> [Operand<D>; 3] {
    let (edges, predictor) = edges(rows);
    [rows.part(&edges, 0, rows.count() + 1), rows.part(&edges, 1, rows.count() + 1), predictor]
}

/// expit(b) − expit(a) = expit(b) expit(−a) (1 − exp(a − b)), and a − b does not involve the predictor.
fn probs<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let [probs] = rows.map(intervals(rows).each_ref(), |[low, high, eta]| {
        let both = side(high, eta, Tail::LOWER) * side(low, eta, Tail::UPPER);
        [(both * (0.0 - (low - high).exp_m1())).checked_result(!eta.is_nan())]
    });
    probs
}

fn log_probs<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    let [log_probs] = rows.map(intervals(rows).each_ref(), |[low, high, eta]| {
        let both = (high - eta).log_expit() + (eta - low).log_expit();
        [(both + (low - high).log1mexp()).checked_result(!eta.is_nan())]
    });
    log_probs
}

fn weights<const D: usize>(rows: &Rows<D>) -> Weights<'_, D> {
    Weights::new(rows, Form::Probs, probs(rows))
}

fn log_prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    rows.at_class(&log_probs(rows), &value, f64::NEG_INFINITY)
}

fn prob<const D: usize>(rows: &Rows<D>, value: Operand<D>) -> Operand<D> {
    rows.at_class(&probs(rows), &value, 0.0)
}

fn draw<const D: usize>(rows: &Rows<D>, key: Key) -> Operand<D> {
    weights(rows).choose(key, rows.shape).index
}

fn entropy<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    weights(rows).entropy()
}

fn mode<const D: usize>(rows: &Rows<D>) -> Operand<D> {
    weights(rows).mode().index
}
