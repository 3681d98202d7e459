//! Draws that each leave out the classes drawn before.
//!
//! The classes with the greatest log weights, once Gumbel noise is added, are such draws (Kool, van Hoof and Welling,
//! 2019). Their probability is that of Plackett and Luce.

use super::{Categorical, ranking::greatest};
use crate::{
    backend::reshaped,
    distribution::{
        classes::{
            pick::{concatenated, part, pick},
            step, weight_form,
        },
        family::ending,
    },
    formula::{
        Array, Call, Condition, Domain, Method, Operand, Placement, Real, Value, check, check_rank, detached,
        row,
    },
    random::{Key, Stream},
    special::{WeightForm, Wide, running_totals},
};
use burn::{
    prelude::*,
    tensor::{IndexingUpdateOp, IntDType},
};

impl<const D: usize> Categorical<D> {
    /// `count` different classes from each row, along the last axis and in the order of their drawing. Each is drawn by
    /// the weights of the classes that are left. It takes its key from the stream that `Device::seed` sets.
    ///
    /// A row with too few classes that can be drawn goes on with its masked ones, and then has
    /// [`log_prob_without_replacement`](Self::log_prob_without_replacement) −∞. On a GPU nothing waits for the device, and
    /// the time grows with `count` times the number of classes.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let urn = Categorical::from_logits(Tensor::<2>::from_floats([[0.0, 200.0, 100.0]], &Device::flex()));
    /// assert_eq!(Vec::from_iter(urn.sample_without_replacement(3).into_data().iter::<i64>()), [1, 2, 0]);
    /// assert_eq!(urn.expand([5, 1]).sample_without_replacement_with(Key::new(0), 2).dims(), [5, 2]);
    /// ```
    ///
    /// # Panics
    /// Unless `count` is from 1 to the number of classes.
    #[doc(alias = "gumbel_top_k", alias = "multinomial")]
    #[track_caller]
    pub fn sample_without_replacement(&self, count: usize) -> Tensor<D, Int> {
        self.sample_without_replacement_with(Key::random(&self.0.device()), count)
    }

    /// [`sample_without_replacement`](Self::sample_without_replacement), from this key. More draws from the same key begin
    /// with the fewer.
    #[track_caller]
    pub fn sample_without_replacement_with(&self, key: Key, count: usize) -> Tensor<D, Int> {
        let (function, classes) = (Method("Categorical", "sample_without_replacement"), self.0.length());
        assert!(
            (1..=classes).contains(&count),
            "{function}: `count` must be from 1 to {classes}, the number of classes, found {count}"
        );
        self.ranked(function, Some(key), count)
    }

    /// The first `count` classes by their noisy weights, or with no key by the weights themselves. Masked classes come last.
    #[track_caller]
    pub(crate) fn ranked(&self, function: Method, key: Option<Key>, count: usize) -> Tensor<D, Int> {
        let Self(batch) = self;
        let (placement, classes) = (Placement::shared(&function, &batch.named()), batch.length());
        let (shape, table) = (ending(batch.dims(), count), ending(batch.dims(), classes));
        placement.check(&function, &table);
        if shape.contains(&0) {
            return batch.indices(&0.into(), shape);
        }
        let [entries] = batch.entered(&placement);
        let (call, options) =
            (step([&entries.detach().expand(table)]), (weight_form(batch.family), key.is_some()));
        let call = key.into_iter().fold(call, Call::key);
        let scores = call.map_with(options, |[x], &(form, is_noisy)| {
            // In one float, the noise would be lost beside a logit such as −10⁹.
            let score = if is_noisy {
                let noise = -Stream::current().uniform().exponential().ln();
                Wide::from(ln_weight(form, x, row::max(x))) + noise.rounded()
            } else {
                Wide::from(x)
            };
            let is_live = form.is_live(x) & form.domain().holds_in_row(x);
            [is_live.select(score.high, f64::NEG_INFINITY), is_live.select(score.low(), 0.0)]
        });
        batch.indices(&greatest(scores, count).into(), shape)
    }

    /// The log probability that draws without replacement give the `classes` along the last axis, in that order. That axis
    /// keeps size 1.
    ///
    /// What is left for each draw is added up, and never subtracted from the whole. So the value and its gradient keep their
    /// digits when the classes hold nearly all the mass. A class that is repeated, masked or out of range gives −∞, with
    /// gradient 0.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let device = Device::flex();
    /// let urn = Categorical::from_logits(Tensor::<1>::from_floats([0.0, 100.0, 0.0], &device));
    /// let log_prob = urn.log_prob_without_replacement(Tensor::<1, Int>::from_data([1, 2], &device));
    /// assert!((log_prob.into_scalar::<f32>() - 0.5f32.ln()).abs() < 1e-7);
    /// ```
    ///
    /// # Panics
    /// If the last axis of `classes` is empty, or its other axes or its device do not match.
    #[track_caller]
    pub fn log_prob_without_replacement<const E: usize>(&self, classes: impl Value<D, E, Int>) -> Tensor<E> {
        check_rank!(E >= D);
        let function = Method("Categorical", "log_prob_without_replacement");
        self.log_prob_in_order(function, ("classes", Operand::from(&classes.into_operand())), false)
    }

    /// With `has_padding`, masked classes may follow once no other is left, and add nothing.
    #[track_caller]
    pub(crate) fn log_prob_in_order<const E: usize>(
        &self,
        function: Method,
        (name, value): (&'static str, Operand<E>),
        has_padding: bool,
    ) -> Tensor<E> {
        let batch = self.0.unsqueeze::<E>();
        let (given, length, form) = (value.dims(), batch.length(), weight_form(batch.family));
        let count = given[E - 1];
        assert!(count > 0, "{function}: `{name}` must have a class in each row, found shape {given:?}");
        let shape = check::joint_shape(&function, &[("self", ending(batch.dims(), 1)), (name, given)]);
        let placement = Placement::shared(&function, &[batch.named()[0], value.named(name)]);
        placement.check(&function, &ending(shape, length.max(count + 1)));
        let [entries] = batch.entered(&placement);
        if shape.contains(&0) {
            let sums = step([&entries.expand(ending(shape, length))]).reduce(|[x]| row::sum(x));
            return placement.finish(sums);
        }

        // From the last draw to the first. Each then has before it all that was left.
        let value = Operand::from(placement.enter_operand(&value).expand(shape).tensor().flip([-1]));
        let index =
            step([&value, &length.into()]).map(|[class, length]| is_class(class, length).select(class, 0.0));
        let call = step([&entries, &marks(index.clone(), length).into()]);
        let [peak, left, beyond, zeros, different] = call.reduce_with(form, never_drawn).map(Operand::from);
        let picked = step([&pick(&entries, &index.into()), &peak]);
        let logs =
            picked.map_with(form, |[x, peak], &form| [ln_weight(form, x, peak), ln_rest(form, x, peak)]);
        let [own, rest] = logs.map(Operand::from);
        let (terms, rests) = (concatenated([&left, &own]), concatenated([&beyond, &rest]));
        let (peaks, excess) = running_totals(&Array::from(&terms), rests, E - 1, false);
        let [peaks, excess] = [peaks.into(), excess.operand()].map(|totals| part(&totals, 0, count));

        let call = step([&own, &rest, &peaks, &excess, &value, &length.into(), &peak, &zeros, &different]);
        placement.finish(call.reduce_with(
            (form, has_padding),
            |[own, rest, peak, excess, class, length, unit, zeros, different], &(form, has_padding)| {
                let is_live = own.greater(f64::NEG_INFINITY);
                let is_padding = peak.equal(f64::NEG_INFINITY) & Condition::from(has_padding);
                let faults = row::sum((is_class(class, length) & (is_live | is_padding)).select(0.0, 1.0));
                let is_possible = faults.equal(0.0) & different.equal(row::length());
                // The log odds against the draw. Their rounding would become a relative error of a nearly certain one.
                let against = (Wide::from(peak) - own) + excess - rest;
                let mut surprise =
                    against.high.less(0.0).select(against.exp().ln_1p(), against.high.softplus());
                if form == WeightForm::Probs {
                    let ln_left = (own + surprise).detach();
                    surprise = surprise.with_partial(zeros, |_| (-ln_left).exp() / unit.detach());
                }
                let total = 0.0 - row::sum(is_live.select(surprise, 0.0));
                is_possible.select(total, f64::NEG_INFINITY).checked_result(!different.is_nan())
            },
        ))
    }
}

fn is_class(class: Real, length: Real) -> Condition {
    Domain::Count.holds(class) & class.less(length)
}

/// Up to a constant for the row. A logit is taken as it is, since a subtraction would round it.
fn ln_weight(form: WeightForm, x: Real, peak: Real) -> Real {
    if form == WeightForm::Logits { x } else { form.ln_weight(x, peak) }
}

/// What rounding took from [`ln_weight`]. It would become a relative error of a weight that is far below the peak.
fn ln_rest(form: WeightForm, x: Real, peak: Real) -> Real {
    if form == WeightForm::Logits {
        return 0.0.into();
    }
    detached(|| {
        let rest = (Wide::from(x).ln_over(peak.into(), None) - ln_weight(form, x, peak)).value();
        (form.is_live(x) & rest.is_finite()).select(rest, 0.0)
    })
}

/// How often each of `length` classes is in a row of `index`.
fn marks<const E: usize>(index: Tensor<E>, length: usize) -> Tensor<E> {
    let dims = index.dims();
    let rows = dims[..E - 1].iter().product();
    let index = reshaped(index, [rows, dims[E - 1]]);
    let (zeros, ones) = (Tensor::zeros([rows, length], (&index.device(), index.dtype())), index.ones_like());
    reshaped(zeros.scatter(1, index.cast(IntDType::I32), ones, IndexingUpdateOp::Add), ending(dims, length))
}

/// The row's peak. Then the weight of the classes that are masked or have no mark, as exp(left) (1 + beyond), where `left` has the whole
/// gradient. A weight of 0 has no logarithm to carry one, so the next result is a 0 that does. Last, the number of classes
/// with a mark, or NaN in an invalid row.
fn never_drawn([tracked, marks]: [Real; 2], &form: &WeightForm) -> [Real; 5] {
    let x = tracked.detach();
    let is_left = marks.equal(0.0) | !form.is_live(x);
    let (peak, top) = (row::max(x), row::max((is_left & form.is_live(x)).select(x, f64::NEG_INFINITY)));
    let has_any = top.greater(f64::NEG_INFINITY);
    let weight = form.weight(x, top);
    let slope = if form == WeightForm::Logits { weight } else { top.recip() };
    let total = row::sum((is_left & has_any).select(weight.with_partial(tracked, |_| slope), 0.0));
    let left = ln_weight(form, top, peak).with_partial(total, |total| total.recip());
    let different = row::sum(marks.equal(0.0).select(0.0, 1.0)).nan_unless(form.domain().holds_in_row(x));
    let zeros = if form == WeightForm::Probs {
        row::sum((is_left & !has_any).select(tracked, 0.0))
    } else {
        0.0.into()
    };
    [
        peak,
        has_any.select(left, f64::NEG_INFINITY),
        has_any.select((total.detach() - 1.0) + total.detach() * ln_rest(form, top, peak), 0.0),
        zeros,
        different,
    ]
}
