//! What the families with classes on their last axis share: shapes, checks and devices.
//!
//! Each has one parameter with an entry for each class, and perhaps another with one for each row.

mod concentration;
mod family;
pub(super) mod pick;
mod rows;
pub(super) mod sums;
mod tree;
mod weights;

pub(super) use {concentration::Gammas, family::classes};
pub(crate) use {concentration::Total, rows::Rows, weights::Weights};

use super::{InvalidParameter, univariate::Method};
use crate::formula::check;
use crate::formula::{Array, Domain, LINE_UP, NamedOperand, Operand, Stages, working_dtype};
use burn::{prelude::*, tensor::DType};
use std::fmt;

/// A class's number passes through formulas, and `f32` counts no further.
const MAX_CLASSES: usize = 1 << 24;

/// What the entries along the last axis are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Probs,
    Logits,
    Concentration,
    Cutpoints,
}

impl From<Form> for crate::special::WeightForm {
    fn from(form: Form) -> Self {
        if form == Form::Logits { Self::Logits } else { Self::Probs }
    }
}

impl Form {
    pub fn parameter(self) -> (&'static str, Domain) {
        match self {
            Self::Probs => ("probs", Domain::NonNegative),
            Self::Logits => ("logits", Domain::BelowInfinity),
            Self::Concentration => ("concentration", Domain::Positive),
            Self::Cutpoints => ("cutpoints", Domain::Finite),
        }
    }

    /// What a row of valid entries must also be, and the first position at which this one is not.
    fn row_rule(self, row: &[f64]) -> Option<(&'static str, usize)> {
        let all_masked = |masked: f64| row.iter().all(|x| *x == masked);
        match self {
            Self::Probs => all_masked(0.0).then_some(("positive somewhere in each row", 0)),
            Self::Logits => all_masked(f64::NEG_INFINITY).then_some(("finite somewhere in each row", 0)),
            Self::Concentration => None,
            Self::Cutpoints => {
                (1..row.len()).find(|i| row[*i] < row[i - 1]).map(|i| ("in ascending order", i))
            }
        }
    }
}

/// What a family is, apart from its parameters' values.
#[derive(Clone, Copy)]
pub struct FamilySpec {
    pub name: &'static str,
    /// Whether a draw has an entry for each class. If not, it is the number of one class.
    pub draws_vectors: bool,
    pub per_row: Option<(&'static str, Domain)>,
}

#[derive(Clone)]
pub struct Classes<const D: usize> {
    layout: FamilySpec,
    pub form: Form,
    /// Neither parameter is expanded to `dims`, so that work on a row is never repeated.
    pub entries: Operand<D>,
    /// The number 1, if the family has no such parameter.
    pub per_row: Operand<D>,
    dims: [usize; D],
}

/// `shape`, with this size on its last axis.
pub fn ending<const D: usize>(mut shape: [usize; D], size: usize) -> [usize; D] {
    shape[D - 1] = size;
    shape
}

impl<const D: usize> Classes<D> {
    #[track_caller]
    pub fn new(
        layout: FamilySpec,
        constructor: &'static str,
        form: Form,
        [per_row, entries]: [Operand<D>; 2],
    ) -> Self {
        let (method, (name, domain)) = (Method(layout.name, constructor), form.parameter());
        let length = entries.dims()[D - 1];
        if let Some((name, domain)) = layout.per_row {
            domain.check(&method, name, per_row.number());
            let dims = per_row.dims();
            assert!(
                dims[D - 1] == 1,
                "{method}: `{name}` must have size 1 on its last axis, found shape {dims:?}"
            );
        }
        domain.check(&method, name, entries.number());
        if let Some(number) = entries.number()
            && let Some((rule, _)) = form.row_rule(&[number])
        {
            panic!("{method}: `{name}` must be {rule}, found {number}");
        }
        let mut classes = Self { layout, form, dims: entries.dims(), entries, per_row };
        classes.check_length(&method);
        check::tensors(&method, &classes.inputs());
        let shape = check::broadcast(&method, &classes.inputs());
        classes.dims =
            ending(std::array::from_fn(|axis| shape[axis]), if layout.draws_vectors { length } else { 1 });
        classes
    }

    #[track_caller]
    fn check_length(&self, method: &Method) {
        assert!(
            (1..MAX_CLASSES).contains(&self.length()),
            "{method}: `{}` must have from 1 to {} entries on its last axis, found shape {:?}",
            self.form.parameter().0,
            MAX_CLASSES - 1,
            self.entries.dims(),
        );
    }

    fn inputs(&self) -> [NamedOperand<'_>; 2] {
        let per_row = self.layout.per_row.map_or("", |(name, _)| name);
        [self.per_row.named(per_row), self.entries.named(self.form.parameter().0)]
    }

    /// The number of entries in a row.
    pub fn length(&self) -> usize {
        self.entries.dims()[D - 1]
    }

    pub fn dims(&self) -> [usize; D] {
        self.dims
    }

    pub fn device(&self) -> Device {
        check::placement(&self.layout.name, &self.inputs()).0
    }

    pub fn with_each(&self, change: impl Fn(&Operand<D>) -> Operand<D>) -> Self {
        Self { entries: change(&self.entries), per_row: change(&self.per_row), ..*self }
    }

    /// Where draws are vectors, a single entry is repeated for as many classes as `shape` has.
    #[track_caller]
    pub fn expand<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Classes<E> {
        let (layout, form, method) = (self.layout, self.form, Method(self.layout.name, method));
        Operand::<D>::from(0).expand(self.dims).expand_in(&method, "a draw", shape);
        let mut entries = self.entries.unsqueeze::<E>();
        if layout.draws_vectors {
            entries = entries.expand(ending(entries.dims(), shape[E - 1]));
        }
        let expanded = Classes { layout, form, entries, per_row: self.per_row.unsqueeze(), dims: shape };
        expanded.check_length(&method);
        expanded
    }

    /// The parameters, ready for a method whose result follows the distribution's shape.
    #[track_caller]
    pub fn rows(&self, method: &'static str) -> Rows<D> {
        self.rows_beside(method, &0.into())
    }

    #[track_caller]
    fn rows_beside(&self, method: &'static str, value: &Operand<D>) -> Rows<D> {
        let method = Method(self.layout.name, method);
        let (device, dtype) =
            check::placement(&method, &[&self.inputs()[..], &[value.named("value")]].concat());
        check::call(&method, &[Operand::<D>::from(0).to_device(&device).expand(self.dims).named("")]);
        let stages = Stages::along_last(self.layout.name, self.dims, device, dtype);
        let has_integers = self.layout.draws_vectors && value.named("").may_round(DType::F32);
        let stages = if has_integers { stages.widened() } else { stages };
        Rows {
            entries: stages.prepare(&self.entries),
            per_row: if self.layout.per_row.is_some() { stages.prepare(&self.per_row) } else { 1.into() },
            form: self.form,
            shape: self.dims,
            draws_vectors: self.layout.draws_vectors,
            dtype: if has_integers { DType::F64 } else { dtype },
            stages,
        }
    }

    /// The parameters, ready to make draws of this shape.
    #[track_caller]
    pub fn rows_to_draw<const E: usize>(&self, method: &'static str, shape: [usize; E]) -> Rows<E> {
        if self.layout.draws_vectors {
            self.check_classes(method, "`shape` is", &shape, false);
        }
        self.expand(method, shape).rows(method)
    }

    /// The parameters and a value, ready to meet.
    #[track_caller]
    pub fn rows_at<const E: usize>(&self, method: &'static str, value: Operand<E>) -> (Rows<E>, Operand<E>) {
        let (own, mut given) =
            (Operand::<D>::from(0).expand(self.dims).unsqueeze::<E>().dims(), value.dims());
        if self.layout.draws_vectors {
            let may_omit = self.form == Form::Concentration && self.layout.per_row.is_none();
            self.check_classes(method, "`value` has shape", &given, may_omit && self.length() > 1);
            given = ending(given, self.length());
        }
        let Some(shape) = Array::broadcast(&own, &given) else {
            panic!(
                "{}: `value` has shape {:?}, which does not broadcast with the shape {:?} of a draw: {LINE_UP}",
                Method(self.layout.name, method),
                value.dims(),
                self.dims,
            );
        };
        let rows =
            self.expand::<E>(method, std::array::from_fn(|axis| shape[axis])).rows_beside(method, &value);
        let value = rows.prepare(&value.widened());
        (rows, value)
    }

    #[track_caller]
    fn check_classes(&self, method: &'static str, what: &str, shape: &[usize], may_omit_one: bool) {
        let (classes, found) = (self.length(), shape[shape.len() - 1]);
        assert!(
            found == classes || (may_omit_one && found == classes - 1),
            "{}: {what} {shape:?}, but its last axis must have size {classes}, the number of classes{}",
            Method(self.layout.name, method),
            if may_omit_one { ", or one less" } else { "" },
        );
    }

    pub fn validate(&self) -> Result<(), InvalidParameter> {
        let (device, dtype) = check::placement(&self.layout.name, &self.inputs());
        let check = |(name, domain): (&'static str, Domain), operand: &Operand<D>| {
            let tensor = operand.cast(&device, working_dtype(dtype)).into_tensor(&device);
            let values = Vec::from_iter(tensor.into_data().iter::<f64>());
            let holds = |i: usize| domain.contains(values[i]);
            InvalidParameter::check(self.layout.name, name, domain.rule(), &operand.dims(), &values, holds)?;
            Ok(values)
        };
        if let Some(parameter) = self.layout.per_row {
            check(parameter, &self.per_row)?;
        }
        let values = check(self.form.parameter(), &self.entries)?;
        let mut rows = values.chunks(self.length()).enumerate();
        let Some((row, (rule, at))) = rows.find_map(|(i, row)| Some((i, self.form.row_rule(row)?))) else {
            return Ok(());
        };
        let (name, dims, first) = (self.form.parameter().0, self.entries.dims(), row * self.length() + at);
        InvalidParameter::check(self.layout.name, name, rule, &dims, &values, |i| i != first)
    }
}

impl<const D: usize> fmt::Debug for Classes<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct(self.layout.name);
        if let Some((name, _)) = self.layout.per_row {
            fields.field(name, &self.per_row);
        }
        fields.field(self.form.parameter().0, &self.entries).finish()
    }
}
