//! Variational inference, against exact answers.

mod angles;
mod checking;
mod densities;
mod estimators;
mod fits;
mod guides;
mod models;
mod objectives;
mod pumps;
mod results;
mod saved;
mod starts;
mod units;
mod verdicts;

use crate::support::*;
use burn::{
    module::{ModuleVisitor, Param},
    prelude::*,
    tensor::DType,
};
use burn_prob::{
    prelude::*,
    vi::{self, Guide as _},
};

fn host(values: &[f64]) -> Tensor<1> {
    single(values, &Device::flex())
}

/// A user's own guide, whose parameters a test can set and read.
#[derive(Module, Debug)]
struct Chosen {
    loc: Param<Tensor<1>>,
    scale: Param<Tensor<1>>,
    layout: vi::Layout,
}

impl Chosen {
    fn new(model: impl FnMut(&mut vi::Trace), loc: f64, scale: f64) -> Self {
        Self::on(&Device::flex(), DType::F32, model, [loc, scale])
    }

    fn on(device: &Device, dtype: DType, model: impl FnMut(&mut vi::Trace), values: [f64; 2]) -> Self {
        let layout = vi::Layout::new(model, (device, dtype));
        let [loc, scale] =
            values.map(|x| Param::from_tensor(vector(&vec![x; layout.size()], device, dtype).autodiff()));
        Self { loc, scale, layout }
    }

    /// The bound, then its gradient in each `loc` and each `scale`.
    fn with_gradients(&self, bound: Tensor<1>) -> Vec<f64> {
        let gradients = bound.backward();
        let [loc, scale] = [&self.loc, &self.scale].map(|x| read(x.grad(&gradients).unwrap()));
        [read(bound), loc, scale].concat()
    }
}

impl vi::Guide for Chosen {
    fn layout(&self) -> &vi::Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        Normal::new(&self.loc, &self.scale).to_event(1)
    }

    fn independent_normals(&self) -> Option<Normal<1>> {
        Some(Normal::new(&self.loc, &self.scale))
    }
}

/// A user's own guide, whose scale stays positive.
#[derive(Module, Debug)]
struct LogScale {
    loc: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    layout: vi::Layout,
}

impl LogScale {
    fn new(model: impl FnMut(&mut vi::Trace), scale: f64) -> Self {
        let Chosen { loc, scale: log_scale, layout } = Chosen::new(model, 0.0, scale.ln());
        Self { loc, log_scale, layout }
    }
}

impl vi::Guide for LogScale {
    fn layout(&self) -> &vi::Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        Normal::new(&self.loc, self.log_scale.val().exp()).to_event(1)
    }
}

/// The one observation of [`one_normal`].
const X: f64 = 1.5;

/// Its posterior is Normal(X/2, √½).
fn one_normal(t: &mut vi::Trace) {
    let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 1]);
    t.observe(&Normal::new(z, 1.0), X);
}

/// Its density has no bound as `scale` shrinks.
fn funnel(t: &mut vi::Trace) {
    let scale = t.latent("scale", &HalfCauchy::new(5.0), [t.particles(), 1]);
    let effects = t.latent("effects", &Normal::new(0.0, scale), [t.particles(), 3]);
    t.observe(&Normal::new(effects, 10.0), host(&[28.0, 8.0, -3.0]));
}

fn normals(seed: u64, count: usize) -> Vec<f64> {
    read(Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [count]))
}

/// The guide of a default fit, which must have converged.
#[track_caller]
fn converged<G: vi::Guide>(model: impl Fn(&mut vi::Trace), guide: G) -> G {
    let fit = vi::fit(model, guide, &vi::FitConfig::new()).unwrap();
    assert!(fit.converged, "{:?}", fit.warning);
    fit.guide
}

/// The numbers of each, in the order of the guide's fields.
fn parameters(guide: &impl Module) -> Vec<Vec<f64>> {
    struct Gather(Vec<Vec<f64>>);

    impl ModuleVisitor for Gather {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.0.push(read(param.val()));
        }
    }

    let mut gather = Gather(Vec::new());
    guide.visit(&mut gather);
    gather.0
}

fn log_normal_density(x: f64, loc: f64, scale: f64) -> f64 {
    -0.5 * ((x - loc) / scale).powi(2) - (scale * std::f64::consts::TAU.sqrt()).ln()
}

/// A short fit. Burn is not optimised in tests, so a step is slow and particles are cheap.
fn brief(steps: usize) -> vi::FitConfig {
    vi::FitConfig::new()
        .with_steps(steps)
        .with_particles(64)
        .with_learning_rate(0.1)
        .with_final_learning_rate(0.005)
}

fn means_and_sds(posterior: &vi::Posterior) -> (Vec<f64>, Vec<f64>) {
    posterior.summary().rows().iter().map(|row| (row.mean, row.sd)).unzip()
}
