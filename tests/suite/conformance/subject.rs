//! A family with its types erased, so that the checks are compiled once.

use super::Space;
use crate::{support::*, table::Bounds};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};
use burn_prob::{InvalidParameter, Support, formula::Operand, prelude::*};

/// Values and draws have this rank, which leaves room for a sample axis.
pub const RANK: usize = 5;
pub const TAILS: [&str; 4] = ["cdf", "log_cdf", "sf", "log_sf"];

/// What a method may take. A draw has the value's shape.
type Method = Box<dyn Fn(&[Tensor<2>], Tensor<RANK>, Key) -> Tensor<RANK>>;

/// `log_prob_between`, from the parameters and the two ends.
type Between = Box<dyn Fn(&[Tensor<2>], [Tensor<RANK>; 2]) -> Tensor<RANK>>;

pub struct Facts {
    dims: Vec<usize>,
    ends: Box<dyn FnOnce() -> [f64; 2]>,
    validate: Box<dyn FnOnce() -> Result<(), InvalidParameter>>,
}

type Describe = Box<dyn Fn(&[Tensor<2>]) -> Facts>;

pub struct Subject {
    pub name: &'static str,
    pub space: Space,
    pub widths: Vec<usize>,
    pub sets: Vec<Vec<f64>>,
    pub extremes: Vec<Vec<f64>>,
    pub tables: Vec<(&'static str, Bounds)>,
    pub methods: Vec<(&'static str, Method)>,
    pub between: Option<Between>,
    pub describe: Describe,
    pub draws_integers: bool,
    pub is_circular: bool,
    pub has_atom: bool,
    /// For a set of parameters, the places at which the density is not smooth. Quadrature breaks there.
    pub kinks: fn(&[f64]) -> Vec<f64>,
}

pub trait FromFloat: Basic {
    const IS_INTEGER: bool;

    fn from_float(value: Tensor<RANK>) -> Tensor<RANK, Self>;
}

impl FromFloat for Float {
    const IS_INTEGER: bool = false;

    fn from_float(value: Tensor<RANK>) -> Tensor<RANK> {
        value
    }
}

impl FromFloat for Int {
    const IS_INTEGER: bool = true;

    fn from_float(value: Tensor<RANK>) -> Tensor<RANK, Int> {
        value.int()
    }
}

fn as_float<const D: usize, K: Basic>(result: Tensor<D, K>) -> Tensor<RANK> {
    let device = result.device();
    Operand::from(result).unsqueeze().into_tensor(&device)
}

fn ends<const D: usize>(support: Support<D>) -> [f64; 2] {
    let end = |end: Operand<D>| {
        let exact = Tensor::<D>::zeros([1; D], (&Device::flex(), DType::F64));
        read(burn_prob::formula::map(|[end, _]| end, [end, exact.into()]))[0]
    };
    match support {
        Support::Positive => [0.0, INF],
        Support::GreaterThan(low) => [end(low), INF],
        Support::LessThan(high) => [-INF, end(high)],
        Support::Interval(low, high) | Support::Integers(low, high) => [end(low), end(high)],
        _ => [-INF, INF],
    }
}

/// Collects the methods of a family.
pub struct Entry<P, const D: usize> {
    build: fn(&[Tensor<2>]) -> P,
    pub subject: Subject,
}

impl<P: Distribution<D, Kind: FromFloat> + 'static, const D: usize> Entry<P, D> {
    pub fn new(name: &'static str, space: Space, build: fn(&[Tensor<2>]) -> P) -> Self {
        let describe: Describe = Box::new(move |parameters| {
            let (p, again) = (build(parameters), build(parameters));
            Facts {
                dims: p.dims().into(),
                ends: Box::new(move || ends(p.support())),
                validate: Box::new(move || again.validate()),
            }
        });
        let subject = Subject {
            name,
            space,
            widths: vec![],
            sets: vec![],
            extremes: vec![],
            tables: vec![],
            methods: vec![],
            between: None,
            describe,
            draws_integers: P::Kind::IS_INTEGER,
            is_circular: false,
            has_atom: false,
            kinks: |_| Vec::new(),
        };
        Self { build, subject }
            .with("log_prob", |p, x, _| {
                let log_prob = p.log_prob(P::Kind::from_float(x.clone()));
                // An integer leaves the graph. This gives the float that it came from its gradient, 0. A ranking
                // has several along its last axis.
                if P::Kind::IS_INTEGER { log_prob + (x * 0.0).sum_dim(RANK - 1) } else { log_prob }
            })
            .with("sample", |p, x, key| as_float(p.sample_with(key, x.dims())))
    }

    fn with(mut self, name: &'static str, method: fn(P, Tensor<RANK>, Key) -> Tensor<RANK>) -> Self {
        let build = self.build;
        self.subject.methods.push((name, Box::new(move |given, x, key| method(build(given), x, key))));
        self
    }

    pub fn rsample(self) -> Self
    where
        P: Reparameterized<D>,
    {
        self.with("rsample", |p, x, key| p.rsample_with(key, x.dims()))
            .with("scored_draw", |p, x, key| p.rsample_and_log_prob_with(key, x.dims()).1)
    }

    pub fn entropy(self) -> Self
    where
        P: Entropy<D>,
    {
        self.with("entropy", |p, _, _| as_float(p.entropy()))
    }

    pub fn moments(self) -> Self
    where
        P: Moments<D>,
    {
        self.with("mean", |p, _, _| as_float(p.mean()))
            .with("variance", |p, _, _| as_float(p.variance()))
            .with("stddev", |p, _, _| as_float(p.stddev()))
    }

    /// Values are angles, and the moments are the circular ones.
    pub fn circular(mut self) -> Self {
        self.subject.is_circular = true;
        self
    }

    /// The lower end has a mass, which `log_prob` gives there.
    pub fn atom(mut self) -> Self {
        self.subject.has_atom = true;
        self
    }

    pub fn mode(self) -> Self
    where
        P: Mode<D>,
    {
        self.with("mode", |p, _, _| as_float(p.mode()))
    }

    pub fn cdf(mut self) -> Self
    where
        P: Cdf<D>,
    {
        let build = self.build;
        self.subject.between =
            Some(Box::new(move |given, [low, high]| build(given).log_prob_between(low, high)));
        self.with("cdf", |p, x, _| p.cdf(x))
            .with("log_cdf", |p, x, _| p.log_cdf(x))
            .with("sf", |p, x, _| p.sf(x))
            .with("log_sf", |p, x, _| p.log_sf(x))
            .with("icdf", |p, x, _| p.icdf(x))
            .with("isf", |p, x, _| p.isf(x))
    }
}

pub fn takes_value(method: &str) -> bool {
    method == "log_prob" || is_quantile(method) || TAILS.contains(&method)
}

pub fn is_quantile(method: &str) -> bool {
    ["icdf", "isf"].contains(&method)
}

pub fn is_draw(method: &str) -> bool {
    ["sample", "rsample", "scored_draw"].contains(&method)
}

impl Subject {
    pub fn has(&self, method: &str) -> bool {
        self.method_names().any(|name| name == method)
    }

    pub fn method_names(&self) -> impl Iterator<Item = &'static str> {
        self.methods.iter().map(|(name, _)| *name)
    }

    /// Integers have no gradient.
    pub fn is_differentiable(&self, method: &str) -> bool {
        method != "sample" && !(self.draws_integers && method == "mode")
    }

    /// A tensor for each parameter, with a row for each set.
    pub fn parameters(&self, sets: &[impl AsRef<[f64]>], device: &Device, dtype: DType) -> Vec<Tensor<2>> {
        let mut start = 0;
        let parameter = |&width: &usize| {
            let values =
                Vec::from_iter(sets.iter().flat_map(|set| &set.as_ref()[start..start + width]).copied());
            start += width;
            shaped(&values, [sets.len(), width], device, dtype)
        };
        self.widths.iter().map(parameter).collect()
    }

    pub fn exact(&self, sets: &[impl AsRef<[f64]>]) -> Vec<Tensor<2>> {
        self.parameters(sets, &Device::flex(), DType::F64)
    }

    /// The shape of `count` values, which lie along the batch axis.
    pub fn shape(&self, count: usize) -> [usize; RANK] {
        let dims = (self.describe)(&self.exact(&self.sets[..1])).dims;
        let mut shape = [1; RANK];
        shape[RANK - dims.len()..].copy_from_slice(&dims);
        shape[RANK - dims.len()] = count;
        shape
    }

    /// How many numbers a value has.
    pub fn width(&self) -> usize {
        self.shape(1).iter().product()
    }

    /// The least and greatest values of a univariate family.
    pub fn ends(&self, set: &[f64]) -> [f64; 2] {
        ((self.describe)(&self.exact(&[set])).ends)()
    }

    pub fn validate(&self, parameters: &[Tensor<2>]) -> Result<(), InvalidParameter> {
        ((self.describe)(parameters).validate)()
    }

    /// Flattened values, as a tensor that fits these parameters.
    pub fn values(&self, values: &[f64], parameters: &[Tensor<2>]) -> Tensor<RANK> {
        shaped(
            values,
            self.shape(values.len() / self.width()),
            &parameters[0].device(),
            parameters[0].dtype(),
        )
    }

    pub fn call(
        &self,
        method: &str,
        parameters: &[Tensor<2>],
        value: Tensor<RANK>,
        seed: u64,
    ) -> Tensor<RANK> {
        let found = self.methods.iter().find(|(name, _)| *name == method);
        found.unwrap_or_else(|| panic!("{} has no {method}", self.name)).1(parameters, value, Key::new(seed))
    }

    /// A method of one set, in `f64`.
    pub fn at(&self, method: &str, set: &[f64], values: &[f64]) -> Vec<f64> {
        let parameters = self.exact(&[set]);
        read(self.call(method, &parameters, self.values(values, &parameters), 0))
    }

    pub fn draw(&self, method: &str, parameters: &[Tensor<2>], count: usize, seed: u64) -> Tensor<RANK> {
        let like = Tensor::zeros(self.shape(count), (&parameters[0].device(), parameters[0].dtype()));
        self.call(method, parameters, like, seed)
    }

    /// For each row of `parameters`, something that `method` can take: a draw, or a probability.
    pub fn arguments(&self, method: &str, parameters: &[Tensor<2>]) -> Vec<f64> {
        let [count, _] = parameters[0].dims();
        match method {
            "icdf" | "isf" => [0.11, 0.62, 0.93].into_iter().cycle().take(count).collect(),
            _ => read(self.draw("sample", parameters, count, 1)),
        }
    }

    /// Each of the sets, this many times over.
    pub fn repeated(sets: &[Vec<f64>], times: usize) -> Vec<Vec<f64>> {
        sets.iter().flat_map(|set| vec![set.clone(); times]).collect()
    }
}

/// For a result, a weight for each element. They differ, since the entries of an event may have a fixed sum.
pub fn weights(result: &Tensor<RANK>, rows: usize) -> Vec<f64> {
    let count = result.shape().num_elements();
    (0..count).map(|i| 1.0 + (i % (count / rows)) as f64 / 4.0).collect()
}

/// The result, then the gradient of its weighted sum in each input.
pub fn with_weighted_gradients(
    inputs: &[Tensor<2>],
    rows: usize,
    f: impl FnOnce(&[Tensor<2>]) -> Tensor<RANK>,
) -> Vec<Vec<f64>> {
    let mut plain = Vec::new();
    let mut results = with_gradients(inputs, |inputs| {
        let result = f(inputs);
        plain = read(result.clone());
        let weights = shaped(&weights(&result, rows), result.dims(), &result.device(), result.dtype());
        (result * weights).reshape([plain.len(), 1])
    });
    results[0] = plain;
    results
}
