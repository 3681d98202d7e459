//! A family's methods on tensors. Each is one [`Call`], or the family's own function of operands.

use super::{Batch, Family, Member, Values, ending, formulas::*, member::Point};
use crate::{
    backend::{MAX_RANK, portable::roomy_worker, reshape},
    formula::{Call, Domain, Method, Operand, Options, PartsOf, Placement, Real, check, index_dtype},
    random::{Draw, Key, Stream, Unrounded},
    special::Tail,
};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};

impl<F: Family<N>, const D: usize, const N: usize> Batch<F, D, N> {
    const DRAWS_CLASSES: bool = matches!(F::VALUES, Values::Class { .. });

    /// With the parameters as its first inputs.
    pub(crate) fn call<const E: usize>(&self, method: &'static str) -> Call<E> {
        let inputs = self.family.parameters().into_iter().zip(&self.operands);
        let call = Call::of(Method(F::NAME, method));
        let call = inputs.fold(call, |call, ((name, _), operand)| call.input(name, operand.with_rank()));
        if F::VALUES.has_classes() { call.along([-1]) } else { call }
    }

    /// A function of the parameters alone, for each row, or else for each element or class.
    #[track_caller]
    pub(crate) fn statistic(
        &self,
        method: &'static str,
        per_row: bool,
        formula: impl Fn(F, [Real; N]) -> Real,
    ) -> Tensor<D> {
        let result = self
            .call(method)
            .per_row(per_row)
            .map_slice(self.family, move |inputs, family| Member::first(*family, inputs).statistic(&formula));
        if per_row { expanded(result, self.events()) } else { self.table(result) }
    }

    /// A result that keeps the size of its last axis.
    pub(crate) fn table(&self, result: Tensor<D>) -> Tensor<D> {
        let shape = ending(self.dims(), result.dims()[D - 1]);
        expanded(result, shape)
    }

    /// The parameter of this name if the constructor took it, and else what `formula` gives.
    #[track_caller]
    pub fn given_or(&self, name: &'static str, formula: impl Fn(F, [Real; N]) -> Real) -> Tensor<D> {
        if self.family.position(name).is_some() {
            self.parameter(name)
        } else {
            self.statistic(name, false, formula)
        }
    }

    /// A function of the parameters alone, in the shape of a draw.
    #[track_caller]
    pub fn moment(&self, method: &'static str, formula: impl Fn(F, [Real; N]) -> Real) -> Tensor<D> {
        self.statistic(method, Self::DRAWS_CLASSES, formula)
    }

    #[track_caller]
    pub fn entropy(&self) -> Tensor<D>
    where
        F: HasEntropy<N>,
    {
        self.statistic("entropy", F::VALUES.has_classes(), F::entropy_formula)
    }

    #[track_caller]
    pub fn mode<K: Basic>(&self) -> Tensor<D, K>
    where
        F: HasMode<N>,
    {
        if !Self::DRAWS_CLASSES {
            return Tensor::from_dispatch(self.moment("mode", F::mode_formula).into_dispatch());
        }
        let [class] = self
            .call("mode")
            .per_row(true)
            .map_wide(0, self.family, |x, family| [or_zero(Member::first(*family, x).mode())]);
        self.indices(&class, self.dims())
    }

    /// The numbers of classes. They never pass through half precision, and are `I32` if the device's own
    /// integers cannot number them all.
    pub(crate) fn indices<const E: usize, K: Basic>(
        &self,
        classes: &Operand<E>,
        shape: [usize; E],
    ) -> Tensor<E, K> {
        let device = self.device();
        let classes = classes.to_device(&device).expand(shape).into_tensor(&device);
        Tensor::from_dispatch(classes.cast(index_dtype(&device, self.last_class())).into_dispatch())
    }
}

/// An `Int` has no NaN.
fn or_zero(class: Real) -> Real {
    class.is_nan().select(0.0, class)
}

/// A family over classes may have more draws than parameters.
fn expanded<const E: usize>(result: Tensor<E>, shape: [usize; E]) -> Tensor<E> {
    if result.dims() == shape { result } else { Operand::from(result).expand(shape).tensor() }
}

/// Several classes from each row lie along the last axis, where a call needs the row. This swaps them with the first of
/// [`MAX_RANK`] axes, or back. They must be on a [`roomy_worker`].
#[track_caller]
fn swapped<const E: usize, const R: usize, K: Basic>(classes: Tensor<E, K>) -> Tensor<R, K> {
    assert!(E.min(R) < MAX_RANK, "several classes from each row need a rank below {MAX_RANK}");
    let full = Operand::from(classes.clone()).with_rank::<MAX_RANK>().dims();
    // Burn's own `reshape` does not take a size of 0 as it is.
    let swapped = Tensor::<MAX_RANK, K>::from_dispatch(reshape(classes.into_dispatch(), &full))
        .swap_dims(0, MAX_RANK - 1);
    let dims: [usize; R] = Operand::from(&swapped).with_rank().dims();
    Tensor::from_dispatch(reshape(swapped.into_dispatch(), &dims))
}

impl<F: HasDefaults<N>, const D: usize, const N: usize> Batch<F, D, N> {
    #[track_caller]
    fn at<const E: usize, O: Options>(
        &self,
        method: &'static str,
        (name, value): (&'static str, Operand<E>),
        options: O,
        formula: impl Fn(Member<F, N>, Point, &O) -> Real,
    ) -> Tensor<E> {
        let is_draw = value.is_unrounded() && name == "value";
        let options = (self.family, is_draw, options);
        let formula = move |inputs: &[Real], (family, is_draw, options): &(F, bool, O)| {
            formula(
                Member::first(*family, inputs),
                (inputs[N], is_draw.then(|| Unrounded::of(inputs[N]))),
                options,
            )
        };
        let shape = if F::VALUES.has_classes() { Some(self.events_at(method, name, &value)) } else { None };
        let result = if Self::DRAWS_CLASSES && value.dims()[E - 1] != 1 {
            let Placement { device, .. } = self.placement(method, Some(value.named(name)));
            let worker = roomy_worker(&device);
            let (batch, value) =
                (self.with_each(|operand| operand.to_device(&worker)), value.to_device(&worker));
            let value: Operand<MAX_RANK> = match check::tensors(&method, &[value.named(name)]) {
                (Some(_), None) => swapped::<E, MAX_RANK, Int>(value.with_kind().into_tensor(&worker)).into(),
                _ => swapped::<E, MAX_RANK, Float>(value.into_tensor(&worker)).into(),
            };
            let call = batch.call(method).input(name, value).per_row(true);
            let result: Tensor<E> = swapped(call.map_slice((options.0, false, options.2), formula));
            Operand::from(result).to_device(&device).tensor()
        } else {
            let has_counts = F::VALUES == Values::Vector && value.named(name).may_round(DType::F32);
            let call = if has_counts { self.call(method).for_integers() } else { self.call(method) };
            let call = if is_draw { call.draw(name, &value) } else { call.input(name, value) };
            call.per_row(F::VALUES.has_classes()).map_slice(options, formula)
        };
        if let Some(shape) = shape { expanded(result, shape) } else { result }
    }

    /// `log_prob`, or else `prob`.
    #[track_caller]
    pub fn density<const E: usize>(&self, value: Operand<E>, log: bool) -> Tensor<E>
    where
        F: HasLogProb<N>,
    {
        self.at(if log { "log_prob" } else { "prob" }, ("value", value), log, |member, x, log| {
            member.density(x, *log)
        })
    }

    #[track_caller]
    pub fn side<const E: usize>(&self, method: &'static str, value: Operand<E>, tail: Tail) -> Tensor<E>
    where
        F: HasCdf<N>,
    {
        self.at(method, ("value", value), tail, |member, x, tail| member.side(x, *tail))
    }

    #[track_caller]
    pub fn icdf<const E: usize>(&self, probability: Operand<E>) -> Tensor<E>
    where
        F: HasCdf<N>,
    {
        Domain::Probability.check(Method(F::NAME, "icdf"), "probability", probability.number());
        self.at("icdf", ("probability", probability), (), |member, (p, _), ()| member.icdf(p))
    }

    /// For a family that has the formula.
    #[track_caller]
    pub fn isf<const E: usize>(&self, probability: Operand<E>) -> Tensor<E>
    where
        F: HasCdf<N>,
    {
        Domain::Probability.check(Method(F::NAME, "isf"), "probability", probability.number());
        self.at("isf", ("probability", probability), (), |member, (p, _), ()| member.isf(p))
    }

    /// Checks a value, and gives it to a family's own `function`, with the parameters at its rank.
    #[track_caller]
    pub fn at_operands<const E: usize>(
        &self,
        method: &'static str,
        value: Operand<E>,
        function: impl FnOnce(Batch<F, E, N>, Operand<E>) -> Tensor<E>,
    ) -> Tensor<E> {
        let (name, domain) = if matches!(method, "icdf" | "isf") {
            ("probability", Domain::Probability)
        } else {
            ("value", Domain::Anything)
        };
        domain.check(Method(F::NAME, method), name, value.number());
        let shape = self.events_at(method, name, &value);
        self.placement(method, Some(value.named(name))).check(&Method(F::NAME, method), &shape);
        expanded(function(self.unsqueeze(), value), shape)
    }

    /// Checks the shape of some draws, for a family's own function of operands.
    #[track_caller]
    pub fn for_draws<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Batch<F, E, N> {
        self.to_draw(method, shape).placement(method, None).check(&Method(F::NAME, method), &shape);
        self.unsqueeze()
    }
}

impl<F: HasDraw<N>, const D: usize, const N: usize> Batch<F, D, N> {
    /// A call with an element for each entry of the draws, or for each class of each draw.
    #[track_caller]
    fn drawing<const E: usize>(&self, method: &'static str, key: Key, shape: [usize; E]) -> Call<E> {
        let mut batch = self.to_draw(method, shape);
        if F::VALUES.has_classes() {
            batch = batch.with_each(|operand| operand.expand(ending(shape, operand.dims()[E - 1])));
        }
        batch.call(method).key(key)
    }

    #[track_caller]
    pub fn draw<const E: usize, K: Basic>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
    ) -> Tensor<E, K> {
        let draw = |inputs: &[Real], family: &F| Member::first(*family, inputs).draw(Stream::current());
        if !Self::DRAWS_CLASSES {
            let draws = self.drawing(method, key, shape).map_slice(self.family, draw);
            return Tensor::from_dispatch(draws.into_dispatch());
        }
        let class = move |inputs: &[Real], family: &F| [or_zero(draw(inputs, family))];
        if shape[E - 1] == 1 {
            let [classes] = self.drawing(method, key, shape).per_row(true).map_wide(0, self.family, class);
            return self.indices(&classes, shape);
        }
        let mut apart = self.to_draw(method, shape).unsqueeze::<MAX_RANK>().dims();
        apart.swap(0, MAX_RANK - 1);
        let worker = roomy_worker(&self.device());
        let operands = self.unsqueeze::<MAX_RANK>().operands.map(|operand| operand.to_device(&worker));
        let rows = Batch::new(method, self.family, operands);
        let [classes] = rows.drawing(method, key, apart).per_row(true).map_wide(0, self.family, class);
        let classes: Tensor<E> = swapped(classes.expand(apart).into_tensor(&worker));
        self.indices(&classes.into(), shape)
    }

    /// The draws, with where they were before they were rounded.
    #[track_caller]
    pub fn unrounded<const E: usize, K: Basic>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
    ) -> Operand<E, K> {
        if Self::DRAWS_CLASSES {
            return Operand::from(self.draw::<E, K>(method, key, shape)).with_kind();
        }
        let [draw, parts @ ..] =
            self.drawing(method, key, shape).map_wide(1, self.family, |inputs, family| {
                let [draw, _, anchor, low, gap, ln] = Member::first(*family, inputs).drawn(Stream::current());
                [draw, anchor, low, gap, ln]
            });
        draw.with_parts(PartsOf::Entries, parts).with_kind()
    }

    /// The same, with their log density. `log_prob` gives that if the formula does not.
    #[track_caller]
    pub fn scored<const E: usize>(
        &self,
        key: Key,
        shape: [usize; E],
        log_prob: impl FnOnce(Operand<E>) -> Tensor<E>,
    ) -> (Draw<E>, Tensor<E>) {
        const METHOD: &str = "rsample_and_log_prob";
        let (draw, log_prob) = if F::IS_SCORED {
            let call = self.drawing(METHOD, key, shape);
            let call = if F::VALUES == Values::Vector { call.with_row_output(1) } else { call };
            call.map_unrounded(self.family, |inputs, family| {
                Member::first(*family, inputs).drawn(Stream::current())
            })
        } else {
            let draw = self.unrounded(METHOD, key, shape);
            (draw.clone(), log_prob(draw))
        };
        (Draw::of(draw), log_prob)
    }
}
