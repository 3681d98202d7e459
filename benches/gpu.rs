//! Our side of `tools/gpu.py`: work that fills a training run on a GPU.
//!
//! `BURN_DEVICE` chooses the device, and the arguments choose groups. For each workload it prints the milliseconds of
//! a call, those of the first call, which compiles, and the bytes that any implementation must move, where that is known.

mod timing;

use burn::{
    nn::{Linear, LinearConfig, loss::Reduction::Mean},
    optim::{AdamConfig, GradientsParams},
    prelude::*,
    tensor::{DType, Distribution::Uniform, activation},
};
use burn_prob::{
    divergence,
    info::Ksg,
    linalg,
    loss::{LinearCrossEntropyLossConfig, LinearLogits, NllLoss},
    prelude::*,
    special, vi,
};
use std::time::Instant;

fn uniform<const D: usize>(shape: [usize; D], low: f64, high: f64) -> Tensor<D> {
    Tensor::random(shape, Uniform(low, high), &Device::default())
}

fn tracked<const D: usize>(tensor: &Tensor<D>) -> Tensor<D> {
    tensor.clone().autodiff().require_grad()
}

/// The results are held until the device has finished, so that fusion cannot drop the work.
fn time_moving<T>(name: &str, calls: usize, bytes: usize, mut work: impl FnMut() -> T) {
    let wait = || Device::default().sync().expect("the device works");
    let mut run = |calls: usize| {
        wait();
        let start = Instant::now();
        let _held = Vec::from_iter((0..calls).map(|_| work()));
        wait();
        start.elapsed().as_secs_f64() * 1e3 / calls as f64
    };
    let first = run(1);
    let best = (0..6).map(|_| run(calls)).fold(f64::INFINITY, f64::min);
    println!("{name}\t{best:.4}\t{first:.0}\t{bytes}");
}

fn time<T>(name: &str, calls: usize, work: impl FnMut() -> T) {
    time_moving(name, calls, 0, work);
}

fn logits(dtype: DType) {
    let [p, q] = [(); 2].map(|()| uniform([4096, 128_256], -5.0, 5.0).cast(dtype));
    let (labels, own) = (uniform([4096, 1], 0.0, 128_000.0).int(), tracked(&q));
    let (teacher, tracked_labels) = (p.clone().autodiff(), labels.clone().autodiff());
    let (name, size) =
        (|what: &str| format!("{} {what}", dtype.name()), p.shape().num_elements() * dtype.size());
    time_moving(&name("logsumexp"), 5, size, || special::logsumexp(&p, 1));
    time_moving(&name("log_softmax"), 5, 2 * size, || special::log_softmax(&p, 1));
    time_moving(&name("log_prob"), 5, size, || Categorical::from_logits(&p).log_prob(&labels));
    time_moving(&name("log_prob, grad"), 5, 3 * size, || {
        Categorical::from_logits(&own).log_prob(&tracked_labels).sum().backward()
    });
    time_moving(&name("entropy, grad"), 5, 3 * size, || {
        Categorical::from_logits(&own).entropy().sum().backward()
    });
    time_moving(&name("KL, grad"), 5, 5 * size, || {
        divergence::kl_from_logits(&teacher, &own, 1).sum().backward()
    });
    time_moving(&name("JS, grad"), 5, 5 * size, || {
        divergence::js_divergence_from_logits(&teacher, &own, 1).sum().backward()
    });
    let few = p.narrow(0, 0, 256);
    time(&name("sample, 256 rows"), 5, || Categorical::from_logits(&few).sample());
    time(&name("top-p, 256 rows"), 5, || Categorical::from_logits(&few).top_p(0.9));
}

/// Rows of every kind that the kernels tell apart, with 2²⁸ entries in all.
fn rows() {
    for classes in [10, 100, 1000, 4096, 50_257, 1 << 26] {
        let rows = (1 << 28) / classes;
        let x = uniform([rows * classes], -5.0, 5.0).reshape([rows, classes]);
        let bytes = 4 * rows * (classes + 1);
        time_moving(&format!("logsumexp, {classes} classes"), 5, bytes, || special::logsumexp(&x, 1));
    }
}

/// Cross-entropy from hidden states, in chunks and from the whole logits.
fn head() {
    for dtype in [DType::F32, DType::BF16] {
        let [hidden, weight] = [([4096, 512], 1.0), ([512, 128_000], 0.1)]
            .map(|(shape, scale)| tracked(&uniform(shape, -scale, scale).cast(dtype)));
        let targets = uniform([4096, 1], 0.0, 127_999.0).int().autodiff();
        let name = |what: &str| format!("{} cross-entropy from hidden states, {what}", dtype.name());
        time(&name("grad"), 2, || {
            let logits = LinearLogits::from_weight(hidden.clone(), weight.clone());
            LinearCrossEntropyLossConfig::new().init().forward(&logits, targets.clone(), Mean).backward()
        });
        time(&name("whole logits, grad"), 2, || {
            let p = Categorical::from_logits(upcast(hidden.clone().matmul(weight.clone())));
            NllLoss::new().forward(&p, &targets, Mean).backward()
        });
    }
}

fn broadcast() {
    let x = uniform([4096, 4096], 0.1, 20.0).autodiff();
    let [a, b] = [(); 2].map(|()| tracked(&uniform([1, 1], 2.0, 3.0)));
    let [loc, scale] = [(); 2].map(|()| tracked(&uniform([1, 4096], 2.0, 3.0)));
    time("gamma, scalar parameters, grad", 20, || Gamma::new(&a, &b).log_prob(&x).sum().backward());
    time("normal, row parameters, grad", 20, || Normal::new(&loc, &scale).log_prob(&x).sum().backward());
    let (few, labels) =
        (tracked(&uniform([1 << 20, 10], -5.0, 5.0)), uniform([1 << 20, 1], 0.0, 9.9).int().autodiff());
    time("10 classes, log_prob and entropy, grad", 20, || {
        let p = Categorical::from_logits(&few);
        (p.log_prob(&labels) + p.entropy()).sum().backward()
    });
    let small = uniform([64], 0.1, 20.0);
    let own = tracked(&small);
    time("64 elements, log_prob", 100, || Gamma::new(&small, &small).log_prob(&small));
    time("64 elements, log_prob, grad", 100, || Gamma::new(&own, &own).log_prob(&own).sum().backward());
}

fn covariance(batch: usize, size: usize) -> Tensor<3> {
    let root = uniform([batch, size, size], -1.0, 1.0);
    root.clone().matmul(root.transpose())
        + Tensor::<2>::eye(size, &Device::default()).unsqueeze() * size as f64
}

fn matrices() {
    for (batch, size) in [(4096, 32), (1, 2048)] {
        let matrix = covariance(batch, size);
        time(&format!("cholesky, {batch} of {size}"), 5, || linalg::cholesky(&matrix));
    }
    let (matrix, loc) =
        (tracked(&covariance(1, 256).squeeze_dim::<2>(0)), tracked(&uniform([1, 256], -1.0, 1.0)));
    let x = uniform([16_384, 256], -1.0, 1.0).autodiff();
    time("normal, 16384 x 256, log_prob, grad", 5, || {
        MultivariateNormal::<2>::from_covariance(&loc, &matrix).log_prob(&x).sum().backward()
    });
}

#[derive(Module, Debug)]
struct Vae {
    layers: Vec<Linear>,
}

fn vae() {
    let device = Device::default().autodiff();
    let sizes = [(784, 400), (400, 40), (20, 400), (400, 784)];
    let mut vae = Vae { layers: sizes.map(|(from, to)| LinearConfig::new(from, to).init(&device)).into() };
    let (images, mut adam) = (uniform([128, 784], 0.0, 1.0).round().autodiff(), AdamConfig::new().init());
    time("VAE step", 50, || {
        let two =
            |first: usize, x| vae.layers[first + 1].forward(activation::relu(vae.layers[first].forward(x)));
        let code = two(0, images.clone());
        let half = |i: usize| code.clone().narrow(1, i * 20, 20);
        let q = Normal::new(half(0), special::softplus(half(1)));
        let fit = Bernoulli::from_logits(two(2, q.rsample())).log_prob(&images).sum();
        let loss = kl_divergence(&q, &Normal::new(0.0, 1.0)).sum() - fit;
        let gradients = GradientsParams::from_grads(loss.backward(), &vae);
        vae = adam.step(1e-3, vae.clone(), gradients);
    });
}

fn fit_step(name: &str, model: impl Fn(&mut vi::Trace) + Copy) {
    let fit = |steps: usize| {
        let config = vi::FitConfig::new().with_steps(steps).with_early_stop(false).with_progress(false);
        let guide = || vi::AutoNormal::new(model, &Device::default());
        timing::seconds(|| vi::fit(model, guide(), &config).expect("the model is valid")) * 1e3
    };
    // The difference leaves out the search for a start.
    let [first, short, long] = [50, 50, 350].map(fit);
    println!("{name}\t{:.4}\t{first:.0}\t0", (long - short) / 300.0);
}

fn inference() {
    let device = Device::default();
    let failures = Tensor::<1>::from_floats([5., 1., 5., 14., 3., 19., 1., 1., 4., 22.], &device);
    let hours =
        Tensor::<1>::from_floats([94.3, 15.7, 62.9, 126., 5.24, 31.4, 1.05, 1.05, 2.1, 10.5], &device);
    fit_step("VI step, pumps", |t| {
        let p = t.particles();
        let alpha = t.latent("alpha", &Exponential::new(1.0), [p, 1]);
        let beta = t.latent("beta", &Gamma::new(0.1, 1.0), [p, 1]);
        let theta = t.latent("theta", &Gamma::new(alpha, beta), [p, 10]);
        t.observe(&Poisson::new(theta * hours.clone().unsqueeze()), &failures);
    });
    let (x, y) = (uniform([50, 500_000], -1.0, 1.0), uniform([500_000], 0.0, 1.0).round());
    fit_step("VI step, logistic 500000 x 50", |t| {
        let weights = t.latent("weights", &Normal::new(0.0, 1.0), [t.particles(), 50]);
        t.observe(&Bernoulli::from_logits(weights.matmul(x.clone())), &y);
    });
}

fn ksg() {
    for (rows, columns) in [(10_000, 1), (100_000, 1), (100_000, 3)] {
        for (place, device) in [("on the device", Device::default()), ("on the CPU", Device::flex())] {
            let [x, y, z] = [(); 3].map(|()| uniform([rows, columns], 0.0, 1.0).to_device(&device));
            let name = format!("KSG, {rows} x {columns}, {place}");
            time(&name, 1, || {
                Ksg::new().conditional_mutual_information(&x, &y, &z).expect("the data is valid")
            });
        }
    }
}

fn main() {
    for group in timing::arguments() {
        match group.as_str() {
            "f32" => logits(DType::F32),
            "bf16" => logits(DType::BF16),
            "rows" => rows(),
            "head" => head(),
            "broadcast" => broadcast(),
            "matrices" => matrices(),
            "vae" => vae(),
            "inference" => inference(),
            "ksg" => ksg(),
            other => panic!("no group is called {other}"),
        }
    }
}
