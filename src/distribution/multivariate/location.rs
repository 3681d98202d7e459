//! What the families of vectors and matrices about a `loc` share: shapes, checks, devices and normal noise.

use super::matrix::Matrix;
use crate::{
    distribution::InvalidParameter,
    formula::{
        Array, Call, Domain, LINE_UP, NamedOperand, Operand, PARTS, PartsOf, Placement, Real, WHOLE_SHAPE,
        row,
    },
    random::{Key, Stream, Unrounded},
    special::LN_SQRT_TAU,
};
use burn::prelude::*;
use std::fmt::Display;

/// A family's `loc`, and the shape of its draws.
///
/// Its methods take a `log_det`, with one number for each event, that is NaN for each invalid entry of the batch.
#[derive(Clone)]
pub struct Location<const D: usize> {
    family: &'static str,
    pub loc: Operand<D>,
    pub dims: [usize; D],
    pub event_rank: usize,
    pub placement: Placement,
}

impl<const D: usize> Location<D> {
    /// `matrix` is `[.., k, _]`, and each of `vectors` broadcasts to `[.., k]`.
    #[track_caller]
    pub fn new(
        (family, constructor): (&'static str, &str),
        loc: Operand<D>,
        (matrix_name, matrix): (&str, &Array),
        vectors: &[(&str, &Operand<D>)],
    ) -> Self {
        let function = format!("{family}::{constructor}");
        Domain::Finite.check(&function, "loc", loc.number());
        let mut inputs = vec![matrix.named(matrix_name)];
        let mut dims = matrix.dims()[..matrix.dims().len() - 1].to_vec();
        for (name, vector) in [&[("loc", &loc)], vectors].concat() {
            let source = format_args!("`{matrix_name}`, of shape {:?}, gives", matrix.dims());
            dims = joined(&function, name, &vector.dims(), (&dims, 1), source);
            inputs.push(vector.named(name));
        }
        let placement = Placement::of(&function, &inputs);
        placement.check(&function, &[&dims[..], &[1]].concat());
        Self { family, dims: std::array::from_fn(|axis| dims[axis]), event_rank: 1, placement, loc }
    }

    /// For draws `[.., n, p]`, where the `scales` are `[.., n, n]` and `[.., p, p]`.
    #[track_caller]
    pub fn of_matrices(
        (family, constructor): (&'static str, &str),
        loc: Operand<D>,
        scales @ [rows, columns]: [&Matrix; 2],
    ) -> Self {
        let function = format!("{family}::{constructor}");
        Domain::Finite.check(&function, "loc", loc.number());
        let [first, second] =
            scales.map(|scale| format!("`{}`, of shape {:?},", scale.name, scale.given.dims()));
        let Some(batch) = Array::broadcast(rows.given.batch(), columns.given.batch()) else {
            panic!("{function}: the batch axes of {first} and {second} do not broadcast")
        };
        let dims = [&batch[..], &scales.map(Matrix::size)].concat();
        let dims =
            joined(&function, "loc", &loc.dims(), (&dims, 2), format_args!("{first} and {second} give"));
        let placement = Placement::of(&function, &[rows.named(), columns.named(), loc.named("loc")]);
        placement.check(&function, &dims);
        Self { family, dims: std::array::from_fn(|axis| dims[axis]), event_rank: 2, placement, loc }
    }

    fn event(&self) -> &[usize] {
        &self.dims[D - self.event_rank..]
    }

    /// The number of entries in an event.
    pub fn size(&self) -> usize {
        self.event().iter().product()
    }

    pub fn detach(&self) -> Self {
        Self { loc: self.loc.detach(), ..self.clone() }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        Self { loc: self.loc.to_device(device), placement: self.placement.to_device(device), ..*self }
    }

    #[track_caller]
    pub fn expand<const E: usize>(&self, method: &str, shape: [usize; E]) -> Location<E> {
        let (family, dims, loc) = (self.family, self.dims, self.loc.unsqueeze());
        let fits = shape.ends_with(self.event())
            && Array::broadcast(&dims, &shape).is_some_and(|both| both == shape);
        assert!(
            fits,
            "{family}::{method}: a draw has shape {dims:?}, which does not broadcast to {shape:?}: {WHOLE_SHAPE}"
        );
        self.placement.check(&format_args!("{family}::{method}"), &[&shape[..], &[1]].concat());
        Location { family, loc, dims: shape, event_rank: self.event_rank, placement: self.placement.clone() }
    }

    /// A parameter that lines up with the draws, ready for a call.
    pub fn enter(&self, vector: impl Into<Array>) -> Array {
        self.placement.enter(vector).expand(&self.dims)
    }

    /// Checks a value against the shape, and against the dtype and device of `matrix`.
    #[track_caller]
    pub fn value<const E: usize>(&self, method: &str, matrix: NamedOperand, value: Operand<E>) -> Array {
        let function = format_args!("{}::{method}", self.family);
        let own = self.loc.unsqueeze::<E>();
        let dims = joined(&function, "value", &value.dims(), (&self.dims, self.event_rank), "a draw has");
        let placement = Placement::of(&function, &[matrix, own.named("loc"), value.named("value")]);
        placement.check(&function, &[&dims[..], &[1]].concat());
        placement.enter(&value).expand(&dims)
    }

    /// The parts of a draw that knows more than its floats, ready for a call.
    pub fn parts<const E: usize>(&self, value: &Operand<E>) -> Option<[Array; PARTS]> {
        Some(value.parts(PartsOf::Entries)?.map(|part| self.placement.enter(&part)))
    }

    /// The [`value`](Self::value), and its offset from `loc`.
    #[track_caller]
    pub fn offset<const E: usize>(
        &self,
        method: &str,
        matrix: NamedOperand,
        value: Operand<E>,
    ) -> [Array; 2] {
        let (parts, x, loc) = (self.parts(&value), self.value(method, matrix, value), self.enter(&self.loc));
        let offset = match &parts {
            Some([anchor, low, gap, ln]) => Array::map([&loc, anchor, low, gap, ln], |[loc, parts @ ..]| {
                Unrounded::from_reals(&parts).minus(loc)
            }),
            None => Array::map([&x, &loc], |[x, loc]| x - loc),
        };
        [x, offset]
    }

    /// A `log_det` for the whole batch, from one that knows nothing of `loc`.
    pub fn checked(&self, log_det: &Array) -> Array {
        Array::reduce(self.event_rank, [log_det, &self.enter(&self.loc)], |[log_det, loc]| {
            log_det + row::sum(loc.is_finite().select(0.0, f64::NAN))
        })
    }

    /// A result with a number for each coordinate.
    pub fn statistic(&self, vector: &Array, log_det: &Array) -> Tensor<D> {
        self.placement.finish(Array::map([vector, log_det], |[x, log_det]| x.nan_unless(log_det.is_finite())))
    }

    /// A matrix for each entry along the last `M` − 2 axes of the batch.
    #[track_caller]
    pub fn matrices<const M: usize>(&self, method: &str, matrices: &Array) -> Tensor<M> {
        const { assert!(2 <= M && M <= D + 1, "a matrix has from 2 axes to one more than a draw has") };
        let own = matrices.dims();
        let (dropped, kept) = own.split_at(own.len().saturating_sub(M));
        assert!(
            dropped.iter().all(|size| *size == 1),
            "{}::{method}: the result has shape {own:?}, which needs more than rank {M}",
            self.family,
        );
        let shape = [&self.dims[D + 1 - M..], &[matrices.length()]].concat();
        self.placement.check(&format_args!("{}::{method}", self.family), &shape);
        self.placement.finish(matrices.reshape(kept).expand(&shape))
    }

    /// Standard normal numbers, shaped as a draw but with `length` along the last axis.
    pub fn noise(&self, key: Key, length: usize) -> Array {
        let shape = self.placement.enter(0.0).expand(&[&self.dims[..D - 1], &[length]].concat());
        Array::call(&[&shape]).key(key).map(|[_]| Stream::current().uniform().normal()).into()
    }

    /// The draws at this offset from `loc`. Here `log_det` knows nothing of `loc`. An entry that would overflow becomes the
    /// greatest float of its sign, unless its `loc` is infinite. If the offset may have overflowed, `far` has one factor
    /// of it, and the logarithm of the other.
    pub fn draw(
        &self,
        offset: Array,
        far: Option<[&Array; 2]>,
        log_det: &Array,
        is_unrounded: bool,
    ) -> Operand<D> {
        let (loc, greatest) =
            (self.enter(&self.loc), self.placement.dtype.finfo().map_or(f64::MAX, |limits| limits.max));
        let inputs = [&loc, &offset, &log_det.detach(), &greatest.into()];
        let stored = self.placement.finish(Array::map(inputs, |[loc, offset, log_det, greatest]| {
            let kept = (loc + offset).clamp(-greatest, greatest);
            loc.is_finite().select(kept, loc.detach()).nan_unless(log_det.is_finite())
        }));
        if !is_unrounded {
            return stored.into();
        }
        let call = Call::new(self.family).inputs([&loc, &offset].map(Array::operand));
        let Some(far) = far else {
            return call.map_parts(stored, PartsOf::Entries, |[loc, offset]| Unrounded::sum(loc, offset));
        };
        call.inputs(far.map(Array::operand)).map_parts(
            stored,
            PartsOf::Entries,
            |[loc, offset, factor, ln]| {
                Unrounded::located(loc, offset, factor.less(0.0), factor.abs().ln() + ln)
            },
        )
    }

    /// A normal's log density, at this squared Mahalanobis distance.
    pub fn normal_log_density(&self, distance: &Array, log_det: &Array) -> Array {
        Array::map(
            [distance, log_det, &(self.size() as f64 * LN_SQRT_TAU).into()],
            |[distance, log_det, constant]| {
                (-0.5 * distance - (log_det + constant)).checked_result(true.into())
            },
        )
    }

    pub fn normal_entropy(&self, log_det: &Array) -> Tensor<D> {
        let constant = (self.size() as f64 * (LN_SQRT_TAU + 0.5)).into();
        self.placement.finish(Array::map([log_det, &constant], |[log_det, constant]| {
            (log_det + constant).checked_result(true.into())
        }))
    }

    /// From the logarithm in the working type, so that half precision is rounded after the exponential.
    pub fn density<const E: usize>(&self, log_density: &Array) -> Tensor<E> {
        self.placement.finish(Array::map([log_density], |[log_density]| log_density.exp()))
    }

    pub fn validate(
        &self,
        name: &'static str,
        domain: Domain,
        vector: impl Into<Array>,
    ) -> Result<(), InvalidParameter> {
        let vector = self.placement.enter(vector);
        let values = vector.read();
        InvalidParameter::check(self.family, name, domain.rule(), vector.dims(), &values, |i| {
            domain.contains(values[i])
        })
    }
}

/// The shape that an argument gives with `dims`, whose last `event_rank` axes may not grow.
#[track_caller]
fn joined(
    function: &dyn Display,
    name: &str,
    own: &[usize],
    (dims, event_rank): (&[usize], usize),
    source: impl Display,
) -> Vec<usize> {
    let event = &dims[dims.len() - event_rank..];
    let Some(both) = Array::broadcast(own, dims).filter(|both| both.ends_with(event)) else {
        panic!(
            "{function}: `{name}` has shape {own:?}, which does not fit the shape {dims:?} that {source}: {LINE_UP}"
        )
    };
    both
}

/// A term of a squared distance, from the whitened coordinate `z` of the value `x`. With valid parameters, z
/// is NaN only where x is, or where infinities have met.
pub fn square_or_infinity(z: Real, x: Real) -> Real {
    x.is_nan().select(f64::NAN, z.is_nan().select(f64::INFINITY, z * z))
}

pub fn squared_length(vectors: &Array) -> Array {
    Array::sum(1, [vectors], |[x]| x * x)
}
