//! A family's parameters as tensors: their shapes, checks and devices.

use super::{Family, Order, Values, ending, formulas::HasDefaults};
use crate::{
    distribution::{Distribution, InvalidParameter, Support},
    formula::{Array, LINE_UP, Method, NamedOperand, Operand, Placement, check, upcast, working_dtype},
};
use burn::{prelude::*, tensor::DType};
use std::fmt;

/// A class's number passes through formulas, and `f32` counts no further.
const MAX_CLASSES: usize = 1 << 24;

/// A distribution that [`family!`](super::family) declared.
#[diagnostic::on_unimplemented(
    message = "`{Self}` was not declared by `family!`",
    note = "write `impl Kl` for this pair, in place of `kl_pair!`"
)]
pub trait Declared<const D: usize, const N: usize>: Distribution<D> {
    type Formulas: HasDefaults<N>;

    fn batch(&self) -> &Batch<Self::Formulas, D, N>;
}

#[derive(Clone)]
pub struct Batch<F, const D: usize, const N: usize> {
    pub family: F,
    /// Those of a family over classes are not expanded to `dims`, so that work on a row is never repeated.
    pub operands: [Operand<D>; N],
    dims: [usize; D],
}

impl<F: Family<N>, const D: usize, const N: usize> Batch<F, D, N> {
    #[track_caller]
    pub fn new(constructor: &'static str, family: F, operands: [Operand<D>; N]) -> Self {
        let (method, mut batch) = (Method(F::NAME, constructor), Self { family, operands, dims: [1; D] });
        for ((name, domain), operand) in family.parameters().into_iter().zip(&batch.operands) {
            domain.check(method, name, operand.number());
        }
        for order @ Order { names, rule, .. } in F::ORDERED {
            if let [Some(low), Some(high)] = names.map(|name| batch.operand(name).number()) {
                let name = names[1];
                assert!(
                    order.contains(low, high),
                    "{method}: `{name}` must be {rule}, which is {low}, found {high}"
                );
            }
        }
        batch.check_rows(method);
        let inputs = batch.named();
        check::tensors(&method, &inputs);
        let shape = if N == 0 { vec![1; D] } else { check::broadcast(&method, &inputs) };
        batch.dims = std::array::from_fn(|axis| shape[axis]);
        if let Values::Class { .. } = F::VALUES {
            batch.dims[D - 1] = 1;
        }
        batch
    }

    #[track_caller]
    fn check_rows(&self, method: Method) {
        for i in (0..N).filter(|_| F::VALUES.has_classes()) {
            let ((name, domain), dims) = (self.family.parameters()[i], self.operands[i].dims());
            if !self.family.vectors()[i] {
                assert!(
                    dims[D - 1] == 1,
                    "{method}: `{name}` must have size 1 on its last axis, found shape {dims:?}"
                );
                continue;
            }
            assert!(
                (1..MAX_CLASSES).contains(&dims[D - 1]),
                "{method}: `{name}` must have from 1 to {} entries on its last axis, found shape {dims:?}",
                MAX_CLASSES - 1,
            );
            if let Some(number) = self.operands[i].number()
                && let Some((rule, _)) = domain.broken_in_row(&[number])
            {
                panic!("{method}: `{name}` must be {rule}, found {number}");
            }
        }
    }

    pub(crate) fn named(&self) -> [NamedOperand<'_>; N] {
        let parameters = self.family.parameters();
        std::array::from_fn(|i| self.operands[i].named(parameters[i].0))
    }

    fn operand(&self, name: &str) -> &Operand<D> {
        &self.operands[self.family.position(name).expect("the declaration was checked")]
    }

    pub fn dims(&self) -> [usize; D] {
        self.dims
    }

    /// The shape of a result that has one number for each event.
    pub(crate) fn events(&self) -> [usize; D] {
        if F::VALUES == Values::Vector { ending(self.dims, 1) } else { self.dims }
    }

    /// The number of entries in a row.
    pub(crate) fn length(&self) -> usize {
        self.operands.iter().map(|operand| operand.dims()[D - 1]).fold(1, usize::max)
    }

    /// Whether its draws are vectors, and its one entry is a plain number.
    pub(crate) fn fits_any_length(&self) -> bool {
        let is_free = |i: usize| !self.family.vectors()[i] || self.operands[i].number().is_some();
        F::VALUES == Values::Vector && self.length() == 1 && (0..N).all(is_free)
    }

    pub fn classes(&self) -> Support<D> {
        Support::Integers(0.into(), self.last_class().into())
    }

    pub(super) fn last_class(&self) -> usize {
        self.length() + F::VALUES.extra() - 1
    }

    pub fn device(&self) -> Device {
        Placement::shared(&F::NAME, &self.named()).device
    }

    pub fn dtype(&self) -> DType {
        Placement::shared(&F::NAME, &self.named()).dtype
    }

    pub fn upcast(&self) -> Self {
        self.with_each(|operand| upcast(operand.clone()))
    }

    /// Where the results of a method belong, which may take a value.
    #[track_caller]
    pub(crate) fn placement(&self, method: &'static str, value: Option<NamedOperand>) -> Placement {
        let inputs = Vec::from_iter(self.named().into_iter().chain(value));
        Placement::shared(&Method(F::NAME, method), &inputs)
    }

    /// The parameters, ready for a method that takes several calls.
    pub(crate) fn entered(&self, placement: &Placement) -> [Operand<D>; N] {
        self.operands.each_ref().map(|operand| placement.enter_operand(operand))
    }

    pub fn with_each(&self, change: impl Fn(&Operand<D>) -> Operand<D>) -> Self {
        Self { operands: self.operands.each_ref().map(change), ..*self }
    }

    /// Its tensors must already be of this device and dtype.
    #[track_caller]
    pub fn meeting(&self, device: &Device, dtype: DType) -> Self {
        let inputs = self.named();
        for input in inputs {
            input.check_meets(F::NAME, device, dtype);
        }
        if check::tensors(&F::NAME, &inputs).1.is_some() {
            self.with_each(Operand::clone)
        } else {
            self.with_each(|operand| operand.meeting(F::NAME, device, dtype))
        }
    }

    pub(crate) fn unsqueeze<const E: usize>(&self) -> Batch<F, E, N> {
        let dims = std::array::from_fn(|axis| (axis + D).checked_sub(E).map_or(1, |own| self.dims[own]));
        Batch { family: self.family, operands: self.operands.each_ref().map(Operand::with_rank), dims }
    }

    /// Where draws are vectors, a single entry is repeated for as many classes as `shape` has.
    #[track_caller]
    pub fn expand<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Batch<F, E, N> {
        let (method, mut expanded) = (Method(F::NAME, method), Batch { dims: shape, ..self.unsqueeze() });
        if F::VALUES.has_classes() {
            Operand::<D>::from(0).expand(self.dims).expand_in(method, "a draw", shape);
        }
        for (i, operand) in expanded.operands.iter_mut().enumerate() {
            let name = self.family.parameters()[i].0;
            if F::VALUES == Values::Number {
                *operand = self.operands[i].expand_in(method, format_args!("`{name}`"), shape);
            } else if F::VALUES == Values::Vector && self.family.vectors()[i] {
                *operand = operand.expand(ending(operand.dims(), shape[E - 1]));
            }
        }
        expanded.check_rows(method);
        expanded
    }

    /// [`Self::expand`], for draws of this shape.
    #[track_caller]
    pub(super) fn to_draw<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Batch<F, E, N> {
        self.check_classes(method, "`shape` is", &shape, false);
        self.expand(method, shape)
    }

    #[track_caller]
    fn check_classes(&self, method: &'static str, what: &str, shape: &[usize], may_omit_one: bool) {
        let (classes, found) = (self.dims[D - 1], shape[shape.len() - 1]);
        assert!(
            F::VALUES != Values::Vector || found == classes || (may_omit_one && found == classes - 1),
            "{}: {what} {shape:?}, but its last axis must have size {classes}, the number of classes{}",
            Method(F::NAME, method),
            if may_omit_one { ", or one less" } else { "" },
        );
    }

    /// As it was given, but in the distribution's shape, dtype and device.
    pub fn parameter(&self, name: &'static str) -> Tensor<D> {
        let (Placement { device, dtype }, operand) = (self.placement(name, None), self.operand(name));
        let shape =
            if F::VALUES == Values::Number { self.dims } else { ending(self.dims, operand.dims()[D - 1]) };
        operand.cast(&device, dtype).expand(shape).into_tensor(&device)
    }

    pub fn validate(&self) -> Result<(), InvalidParameter> {
        let Placement { device, dtype } = self.placement("validate", None);
        // A number was valid as given, but may not be once it is rounded.
        let read = |operand: &Operand<D>| -> Vec<f64> {
            operand.cast(&device, working_dtype(dtype)).into_tensor(&device).into_data().iter().collect()
        };
        for ((name, domain), operand) in self.family.parameters().into_iter().zip(&self.operands) {
            let (values, dims) = (read(operand), operand.dims());
            InvalidParameter::check(F::NAME, name, domain.rule(), &dims, &values, |i| {
                domain.contains(values[i])
            })?;
            let rows = values.chunks(dims[D - 1].max(1)).filter(|_| F::VALUES.has_classes());
            for (row, entries) in rows.enumerate() {
                if let Some((rule, at)) = domain.broken_in_row(entries) {
                    let broken = row * entries.len() + at;
                    InvalidParameter::check(F::NAME, name, rule, &dims, &values, |i| i != broken)?;
                }
            }
        }
        let shape = if F::VALUES == Values::Number { self.dims } else { ending(self.dims, self.length()) };
        F::ORDERED.iter().try_for_each(|order @ Order { names, rule, .. }| {
            let [low, high] = names.map(|name| read(&self.operand(name).expand(shape)));
            InvalidParameter::check(F::NAME, names[1], rule, &shape, &high, |i| {
                order.contains(low[i], high[i])
            })
        })
    }
}

impl<F: HasDefaults<N>, const D: usize, const N: usize> Batch<F, D, N> {
    /// The shape of a result at this value.
    #[track_caller]
    pub(super) fn events_at<const E: usize>(
        &self,
        method: &'static str,
        name: &str,
        value: &Operand<E>,
    ) -> [usize; E] {
        let (own, mut given) = (self.unsqueeze::<E>(), value.dims());
        if F::VALUES == Values::Number {
            let inputs = Vec::from_iter(own.named().into_iter().chain([value.named(name)]));
            let shape = check::broadcast(&Method(F::NAME, method), &inputs);
            return std::array::from_fn(|axis| shape[axis]);
        }
        if F::VALUES == Values::Vector {
            let may_omit = self.family.value_may_omit_last() && self.length() > 1;
            self.check_classes(method, "`value` has shape", &given, may_omit);
            given[E - 1] = 1;
        }
        let Some(shape) = Array::broadcast(&own.events(), &given) else {
            panic!(
                "{}: `{name}` has shape {:?}, which does not broadcast with the shape {:?} of a draw: {LINE_UP}",
                Method(F::NAME, method),
                value.dims(),
                self.dims,
            );
        };
        std::array::from_fn(|axis| shape[axis])
    }
}

impl<F: Family<N>, const D: usize, const N: usize> fmt::Debug for Batch<F, D, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct(F::NAME);
        for ((name, _), operand) in self.family.parameters().into_iter().zip(&self.operands) {
            fields.field(name, operand);
        }
        fields.finish()
    }
}
