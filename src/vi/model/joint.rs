//! The terms of a log joint, and their sum for each particle.

use crate::formula::{Array, Placement};
use burn::prelude::*;
use std::{fmt, panic::Location, sync::Arc};

/// Where a term came from.
#[derive(Clone, Debug)]
pub enum TermRole {
    Prior(Arc<str>),
    Jacobian(Arc<str>),
    Observe(&'static Location<'static>),
    Factor(&'static Location<'static>),
    Guide,
}

impl fmt::Display for TermRole {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Prior(name) => write!(formatter, "the prior of `{name}`"),
            Self::Jacobian(name) => write!(formatter, "the Jacobian of `{name}`"),
            Self::Observe(place) => write!(formatter, "the likelihood at {place}"),
            Self::Factor(place) => write!(formatter, "the factor at {place}"),
            Self::Guide => formatter.write_str("the guide's log density"),
        }
    }
}

pub struct JointTerm {
    pub role: TermRole,
    pub value: Array,
    weight: f64,
}

pub struct Joint {
    pub particles: usize,
    pub placement: Placement,
    pub terms: Vec<JointTerm>,
    /// Whether its sums are `f64`, where the device has it.
    pub is_wide: bool,
}

impl Joint {
    #[track_caller]
    pub fn add(&mut self, role: TermRole, value: impl Into<Array>, weight: f64) {
        let (value, particles) = (value.into(), self.particles);
        assert!(
            value.dims().first() == Some(&particles),
            "vi: {role} has shape {:?}, but axis 0 must be the particle, of which there are {particles}: \
             keep axis 0 of the latents that it comes from, and `unsqueeze` the data",
            value.dims(),
        );
        if !value.dims().contains(&0) {
            self.terms.push(JointTerm { role, value, weight });
        }
    }

    /// The number of elements in one particle's terms.
    pub fn width(&self) -> usize {
        self.terms.iter().map(|term| row_shape(term.value.dims())[1]).sum()
    }

    /// Each particle's sum, `[particles, 1]`.
    pub fn total(&self) -> Tensor<2> {
        self.sum(false)
    }

    /// The mean of those sums.
    pub fn mean(&self) -> Tensor<1> {
        self.sum(true)
    }

    /// It is one autodiff node, however many terms there are: with a small model, the nodes are most of a
    /// step's cost.
    fn sum<const D: usize>(&self, is_mean: bool) -> Tensor<D> {
        let Self { particles, placement, terms, is_wide } = self;
        let (axes, share, count) =
            if is_mean { (2, 1.0 / *particles as f64, 1) } else { (1, 1.0, *particles) };
        let shape: [usize; D] = std::array::from_fn(|axis| if axis == 0 { count } else { 1 });
        if terms.is_empty() {
            return Tensor::zeros(shape, (&placement.device, placement.dtype));
        }
        let entered = Vec::from_iter(terms.iter().map(|term| placement.enter(&term.value)));
        let rows =
            entered.iter().zip(terms).map(|(value, term)| weighted(as_rows(&value.plain()), term.weight));
        let rows = Tensor::cat(rows.collect(), 1);
        let (working, result) =
            (rows.dtype(), if *is_wide { placement.widened() } else { placement.clone() });
        let inputs =
            [&Array::from(if *is_wide { rows.cast(result.dtype) } else { rows }), &Array::from(share)];
        let total = Array::sum(axes, inputs, |[x, share]| x * share).reshape(&shape);

        let targets = Vec::from_iter(terms.iter().map(|term| (term.value.dims().to_vec(), term.weight)));
        result.finish(total.with_pullback(&Vec::from_iter(&entered), move |upstream, wanted| {
            let upstream = weighted(as_rows(&upstream).cast(working), share);
            let spread = |(dims, weight): (Vec<usize>, f64)| {
                Array::from(weighted(upstream.clone(), weight).expand(row_shape(&dims))).reshape(&dims)
            };
            Vec::from_iter(
                targets.into_iter().zip(wanted).map(|(target, wanted)| wanted.then(|| spread(target))),
            )
        }))
    }
}

/// A row for each particle.
fn row_shape(dims: &[usize]) -> [usize; 2] {
    [dims[0], dims[1..].iter().product()]
}

fn as_rows(array: &Array) -> Tensor<2> {
    Tensor::from_dispatch(array.reshape(&row_shape(array.dims())).tensor())
}

fn weighted(tensor: Tensor<2>, weight: f64) -> Tensor<2> {
    if weight == 1.0 { tensor } else { tensor * weight }
}
