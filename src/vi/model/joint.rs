//! The terms of a log joint, and their sum for each particle.

use crate::{
    backend::{self, AnyTensor},
    formula::{Array, Fold, Placement},
};
use burn::{backend::TensorMetadata, prelude::*};
use std::{fmt, panic::Location, sync::Arc};

/// Where a term came from.
#[derive(Clone, Debug)]
pub enum Role {
    Prior(Arc<str>),
    Jacobian(Arc<str>),
    Observe(&'static Location<'static>),
    Factor(&'static Location<'static>),
    Guide,
}

impl fmt::Display for Role {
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
    pub role: Role,
    pub value: Array,
    weight: f64,
}

pub struct Joint {
    pub particles: usize,
    pub placement: Placement,
    pub terms: Vec<JointTerm>,
}

impl Joint {
    #[track_caller]
    pub fn add(&mut self, role: Role, value: impl Into<Array>, weight: f64) {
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
        self.terms.iter().map(|term| term.value.dims()[1..].iter().product::<usize>()).sum()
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
        let Self { particles, placement, terms } = self;
        let (axes, share, count) =
            if is_mean { (2, 1.0 / *particles as f64, 1) } else { (1, 1.0, *particles) };
        let shape: [usize; D] = std::array::from_fn(|axis| if axis == 0 { count } else { 1 });
        if terms.is_empty() {
            return Tensor::zeros(shape, (&placement.device, placement.dtype));
        }
        let entered = Vec::from_iter(terms.iter().map(|term| placement.enter(term.value.clone()).tensor()));
        let rows = entered.iter().zip(terms).map(|(tensor, term)| {
            let shape = [*particles, tensor.shape().num_elements() / particles];
            let rows = backend::reshape(backend::without_autodiff(tensor.clone()), &shape);
            weighted(Tensor::from_dispatch(rows), term.weight)
        });
        let inputs = [&Array::from(Tensor::cat(rows.collect(), 1)), &Array::from(share)];
        let total = Array::reduce(Fold::Sum, axes, inputs, |[x, share]| x * share).reshape(&shape).tensor();

        let tracked = entered.iter().zip(terms).filter(|(tensor, _)| backend::is_tracked(tensor));
        let (parents, targets): (Vec<_>, Vec<_>) =
            tracked.map(|(tensor, term)| (tensor, (tensor.shape(), term.weight))).unzip();
        let pullback = move |upstream: AnyTensor| {
            let upstream = weighted(Tensor::from_dispatch(backend::reshape(upstream, &[count, 1])), share);
            let spread = |(shape, weight): (Shape, f64)| {
                let rows =
                    weighted(upstream.clone(), weight).expand([shape[0], shape.num_elements() / shape[0]]);
                backend::reshape(rows.into_dispatch(), &shape)
            };
            targets.into_iter().map(spread).collect()
        };
        let total = match parents.is_empty() {
            true => backend::with_autodiff_of(total, &placement.device),
            false => backend::attach(total, &parents, Box::new(pullback)),
        };
        placement.finish(total)
    }
}

fn weighted(tensor: Tensor<2>, weight: f64) -> Tensor<2> {
    if weight == 1.0 { tensor } else { tensor * weight }
}
