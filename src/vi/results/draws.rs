//! Draws by name, whatever made them.

use crate::{
    Key, backend,
    vi::{
        Layout,
        model::{Model, ModelRun, Purpose, Values},
    },
};
use burn::{prelude::*, tensor::DType};
use std::ops::Range;

/// The model is called with this many draws first, and then with as many as give its terms about
/// `ELEMENTS_PER_CALL` elements. So much data and many draws need not be in memory together.
const FIRST_DRAWS: usize = 16;
const ELEMENTS_PER_CALL: usize = 1 << 22;

/// Draws of a model's latents and [recorded](crate::vi::Trace::record) quantities, and all that can be done with them.
///
/// The posterior of a fit and that of `mcmc::nuts` both dereference to this, and so have its methods.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// let device = Device::flex();
/// let counts = Tensor::<1>::from_floats([3.0, 7.0, 4.0, 6.0], &device);
/// let model = |t: &mut vi::Trace| {
///     let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
///     t.observe_as("counts", &Poisson::new(rate), &counts);
/// };
/// let posterior = vi::infer(model, &device)?;
/// let draws: &vi::Draws = &posterior;
/// assert!(draws.names().eq(["rate"]));
/// assert_eq!([draws.get::<2>("rate").dims(), draws.unconstrained().dims()], [[4000, 1]; 2]);
/// assert_eq!(draws.thinned(10).predictive(model, Key::new(0)).get::<2>("counts").dims(), [400, 4]);
/// # Ok::<(), vi::FitError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Draws {
    pub(super) layout: Layout,
    pub(super) vectors: Tensor<2>,
    pub(super) values: Vec<Values>,
    /// The draws come chain by chain.
    pub(crate) chains: usize,
    /// Their effective size over their number.
    pub(crate) efficiency: f64,
    /// Of a guide's draws, towards the posterior. Others have none.
    pub(super) log_weights: Vec<f64>,
    pub(super) is_point: bool,
    /// Of the fit or the chains that gave them.
    pub(crate) warning: Option<String>,
    /// A sampler's, under ArviZ's names.
    pub(crate) statistics: Vec<(&'static str, Statistic)>,
}

/// One for each draw.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "mcmc"), allow(dead_code, reason = "only chains have flags and counts"))]
pub enum Statistic {
    Flags(Vec<bool>),
    Counts(Vec<u64>),
    Numbers(Vec<f64>),
}

impl Draws {
    /// `see` gets each run of the model, and the rows of `vectors` that it was at.
    #[track_caller]
    pub(in crate::vi) fn new(
        model: Model,
        layout: Layout,
        vectors: Tensor<2>,
        key: Key,
        mut see: impl FnMut(Range<usize>, ModelRun),
    ) -> Self {
        let mut draws = Self {
            layout,
            vectors,
            values: Vec::new(),
            chains: 1,
            efficiency: 1.0,
            log_weights: Vec::new(),
            is_point: false,
            warning: None,
            statistics: Vec::new(),
        };
        let mut calls = Vec::new();
        draws.in_calls(model, key, Purpose::Posterior, |rows, mut run| {
            calls.push(std::mem::take(&mut run.values));
            see(rows, run);
        });
        let joined = |(position, first): (usize, &Values)| Values {
            rows: Tensor::cat(calls.iter().map(|call| call[position].rows.clone()).collect(), 0),
            ..first.clone()
        };
        draws.values = calls[0].iter().enumerate().map(joined).collect();
        draws
    }

    #[track_caller]
    pub(super) fn in_calls(
        &self,
        model: Model,
        key: Key,
        purpose: Purpose,
        mut see: impl FnMut(Range<usize>, ModelRun),
    ) {
        let (mut first, mut count) = (0, FIRST_DRAWS);
        while first < self.count() {
            let rows = first..self.count().min(first + count);
            let vectors = self.vectors.clone().slice_dim(0, rows.clone());
            let run = ModelRun::at(&self.layout, vectors, key.clone(), purpose).through(model);
            let width = run.joint.width() + self.layout.size();
            (first, count) = (rows.end, (ELEMENTS_PER_CALL / width).max(FIRST_DRAWS));
            see(rows, run);
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.vectors.dims()[0]
    }

    /// The names of the latents and the recorded quantities, in the model's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|values| values.name.as_str())
    }

    /// The draws of this name, `[draws, ..]`, in the shape that the model gave it. Chains follow one another.
    ///
    /// # Panics
    /// If there is no such name, or its rank is not `D`.
    #[track_caller]
    pub fn get<const D: usize>(&self, name: &str) -> Tensor<D> {
        let Some(values) = self.values.iter().find(|values| values.name == name) else {
            panic!("Posterior::get: there is no `{name}` among {:?}", Vec::from_iter(self.names()));
        };
        values.tensor("Posterior::get")
    }

    /// Every `step`-th draw of each chain. Predictions and log-likelihoods take memory for each draw and each datum, so with
    /// much data, thin the draws first.
    ///
    /// # Panics
    /// If `step` is 0.
    #[track_caller]
    pub fn thinned(&self, step: usize) -> Self {
        assert!(step > 0, "thinned: `step` must be at least 1");
        let length = self.count() / self.chains;
        let kept = Vec::from_iter((0..self.count()).filter(|draw| (draw % length).is_multiple_of(step)));
        let places = TensorData::new(Vec::from_iter(kept.iter().map(|draw| *draw as i32)), [kept.len()]);
        let places = Tensor::<1, Int>::from_data(places, (&self.vectors.device(), DType::I32));
        let rows = |all: &Tensor<2>| match all.dims() {
            [_, 0] => backend::reshaped(all.clone(), [kept.len(), 0]),
            _ => all.clone().select(0, places.clone()),
        };
        fn picked<T: Copy>(all: &[T], kept: &[usize]) -> Vec<T> {
            kept.iter().filter_map(|draw| all.get(*draw).copied()).collect()
        }
        let statistic = |(name, all): &(&'static str, Statistic)| match all {
            Statistic::Flags(all) => (*name, Statistic::Flags(picked(all, &kept))),
            Statistic::Counts(all) => (*name, Statistic::Counts(picked(all, &kept))),
            Statistic::Numbers(all) => (*name, Statistic::Numbers(picked(all, &kept))),
        };
        Self {
            vectors: rows(&self.vectors),
            values: self
                .values
                .iter()
                .map(|values| Values { rows: rows(&values.rows), ..values.clone() })
                .collect(),
            efficiency: (self.efficiency * step as f64).min(if step > 1 { 1.0 } else { f64::INFINITY }),
            log_weights: picked(&self.log_weights, &kept),
            statistics: self.statistics.iter().map(statistic).collect(),
            ..self.clone()
        }
    }

    /// The unconstrained vectors, `[draws, size]`, as the model's [`Layout`] orders them.
    pub fn unconstrained(&self) -> Tensor<2> {
        self.vectors.clone()
    }
}

impl Values {
    #[track_caller]
    pub(super) fn tensor<const D: usize>(&self, function: &str) -> Tensor<D> {
        let (name, shape) = (&self.name, [&self.rows.dims()[..1], &self.shape[..]].concat());
        assert!(shape.len() == D, "{function}: `{name}` has shape {shape:?}, whose rank is not {D}");
        Tensor::from_dispatch(backend::reshape(self.rows.clone().into_dispatch(), &shape))
    }

    /// A name for each element, in row-major order: `x` if there is one, else `x[0]` or `x[0,1]`.
    pub(super) fn labels(&self) -> impl Iterator<Item = String> {
        let count = self.shape.iter().product();
        (0..count).map(move |mut element: usize| {
            let mut index = Vec::new();
            for size in self.shape.iter().rev() {
                index.insert(0, (element % size).to_string());
                element /= size;
            }
            if count == 1 { self.name.clone() } else { format!("{}[{}]", self.name, index.join(",")) }
        })
    }

    pub(super) fn read(&self) -> Vec<f64> {
        self.rows.to_data().iter().collect()
    }
}
