//! What CubeCL is asked to do: how many launches, how many kernels, and no waiting.
//!
//! CubeCL counts for a whole process, so each test takes one of its own.

use crate::support::*;
use burn::{backend::DispatchDevice, prelude::*, tensor::DType};
use burn_prob::prelude::*;
use cubecl::{
    launched::LaunchedKernels,
    logging::{LaunchObservation, LaunchObserver},
};
use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

macro_rules! on_cube {
    ($($name:ident),*) => {$(
        mod $name {
            #[cfg(feature = "wgpu")]
            #[test]
            fn wgpu() {
                if super::in_own_process(&[]).is_none() {
                    crate::devices::on_wgpu(super::$name);
                }
            }

            #[cfg(feature = "cuda")]
            #[test]
            fn cuda() {
                if super::in_own_process(&[]).is_none() {
                    super::$name(&burn::tensor::Device::cuda(0));
                }
            }
        }
    )*};
}
on_cube!(
    a_row_operation_takes_one_launch_each_way,
    a_broadcast_gradient_takes_one_small_launch_more_and_stores_nothing,
    small_matrices_take_one_launch,
    launches_along_time_grow_with_its_logarithm,
    a_row_has_the_same_bits_in_any_batch,
    a_family_takes_one_launch_and_never_waits,
    each_replay_of_a_graph_draws_afresh,
    numbers_and_shapes_choose_among_few_kernels,
    the_backward_pass_keeps_one_tensor_for_each_tracked_input
);

#[derive(Default)]
struct Counter(AtomicUsize);

impl LaunchObserver for Counter {
    fn launched(&self, _: &'static str) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Counts them while CubeCL records a graph, during which it refuses to read or to wait.
fn launches<T>(device: &Device, work: impl Fn() -> T) -> usize {
    let DispatchDevice::Cube(cube) = device.as_dispatch() else { unreachable!("only CubeCL launches") };
    let (client, counter) = (cube.client(), Arc::new(Counter::default()));
    let run = |times: usize| {
        let results = Vec::from_iter((0..times).map(|_| work()));
        device.flush().expect("the launches are accepted");
        drop(results);
        device.flush().expect("the memory is freed");
    };
    device.sync().expect("the inputs are ready");
    client.graph_prepare().expect("the device has graphs");
    // A recording may not allocate, so this leaves memory to spare.
    run(3);
    client.start_capture().expect("the device has graphs");
    let observation = LaunchObservation::new(counter.clone());
    run(1);
    drop(observation);
    client.stop_capture().expect("nothing waited for the device");
    counter.0.load(Ordering::Relaxed)
}

fn a_family_takes_one_launch_and_never_waits(device: &Device) {
    let filled = |value: f64, length: usize| tracked(vector(&vec![value; length], device, DType::F32));
    let [low, high, whole] = [0.25, 0.75, 3.0].map(|value| filled(value, 64));
    let key_launches = launches(device, || Key::random(device));
    assert!(key_launches <= 2, "a key takes {key_launches}");

    macro_rules! check {
        ($($family:ident $new:ident $arguments:tt $($kl:ident)?;)*) => {$({
            let (p, name) = ($family::$new $arguments, stringify!($family));
            assert_eq!(launches(device, || p.log_prob(&low)), 1, "{name}::log_prob");
            assert_eq!(launches(device, || p.sample()), 1 + key_launches, "{name}::sample");
            $(assert_eq!(launches(device, || p.$kl(&p)), 1, "the KL of {name}");)?
        })*};
    }
    check! {
        Normal new(&low, &high) kl;
        Gamma new(&low, &high) kl;
        Poisson new(&low) kl;
    }
    let normal = Normal::new(&low, &high);
    assert_eq!(launches(device, || normal.rsample_and_log_prob_with(Key::new(1), [64])), 1);

    // The work on one pair of parameters is done ahead, in a launch of one element.
    let (gamma, many) = (Gamma::new(filled(2.0, 1), 3.0), filled(1.0, 1 << 18));
    assert_eq!(launches(device, || gamma.log_prob(&many)), 2);
    if is_brief(device) {
        return;
    }
    check! {
        Bernoulli from_logits(&low) kl;
        Beta new(&low, &high) kl;
        BetaBinomial new(&low, &high, &whole);
        Binomial from_probs(&whole, &low) kl;
        Cauchy new(&low, &high) kl;
        Chi2 new(&low) kl;
        ContinuousBernoulli from_logits(&low) kl;
        Exponential new(&low) kl;
        FisherSnedecor new(&low, &high);
        GeneralizedNormal new(&low, &high, &whole);
        GeneralizedPareto new(&low, &high, &low);
        Geometric from_probs(&low) kl;
        Gumbel new(&low, &high) kl;
        HalfCauchy new(&low);
        HalfNormal new(&low) kl;
        InverseGamma new(&low, &high) kl;
        Kumaraswamy new(&low, &high);
        Laplace new(&low, &high) kl;
        LogNormal new(&low, &high) kl;
        Logistic new(&low, &high);
        NegativeBinomial from_probs(&whole, &low);
        Pareto new(&low, &high) kl;
        RelaxedBernoulli from_logits(&low, &high);
        StudentT new(&whole, &low, &high);
        TanhNormal new(&low, &high) kl;
        TruncatedNormal new(&low, &high, &low, &whole) kl;
        Uniform new(&low, &high) kl;
        VonMises new(&low, &high) kl;
        Weibull new(&low, &high) kl;
        WrappedCauchy new(&low, &high);
    }
}

/// Those of a backward pass alone, without what Burn launches to begin it.
fn backward_launches(device: &Device, work: &dyn Fn() -> Tensor<2>) -> usize {
    let x = tracked(shaped(&[1.0; 2], [1, 2], device, DType::F32));
    let burns = launches(device, || burn_prob::formula::map(|[x]| -x, [(&x).into()]).backward()) - 2;
    launches(device, || work().backward()) - launches(device, work) - burns
}

fn a_row_operation_takes_one_launch_each_way(device: &Device) {
    use burn_prob::{divergence, special};
    for shape in [[8, 10], [8000, 10], [8, 1000], [70, 1001], [2, 128_000]] {
        let [p, q] = [0.5, 1.5]
            .map(|value| tracked(shaped(&vec![value; shape[0] * shape[1]], shape, device, DType::F32)));
        let labels =
            Tensor::<2, Int>::from_data(TensorData::new(vec![1; shape[0]], [shape[0], 1]), &p.device());
        let operations: [&dyn Fn() -> Tensor<2>; 6] = [
            &|| special::logsumexp(&p, 1),
            &|| special::log_softmax(&p, 1),
            &|| Categorical::from_logits(&p).log_prob(&labels),
            &|| Categorical::from_logits(&p).entropy(),
            &|| divergence::kl_from_logits(&p, &q, 1),
            &|| divergence::js_divergence_from_logits(&p, &q, 1),
        ];
        for (position, work) in operations.into_iter().enumerate() {
            let counts = [launches(device, work), backward_launches(device, work)];
            assert_eq!(counts, [1, 1], "operation {position}, shape {shape:?}");
        }
    }
}

fn bytes_held(device: &Device) -> u64 {
    device.sync().expect("the launches succeed");
    device.memory_pool_usage().expect("CubeCL counts its memory").bytes_in_use
}

fn a_broadcast_gradient_takes_one_small_launch_more_and_stores_nothing(device: &Device) {
    const ROWS: usize = 4096;
    let filled = |shape: [usize; 2]| shaped(&vec![2.0; shape[0] * shape[1]], shape, device, DType::F32);
    let x = filled([ROWS, 64]).autodiff();
    for (shape, expected) in [([1, 1], 2), ([1, 64], 2), ([ROWS, 1], 1)] {
        let [a, b] = [(); 2].map(|()| tracked(filled(shape)));
        let densities: [&dyn Fn() -> Tensor<2>; 2] =
            [&|| Gamma::new(&a, &b).log_prob(&x), &|| Normal::new(&a, &b).log_prob(&x)];
        for work in densities {
            assert_eq!(backward_launches(device, work), expected, "{shape:?}");
            let (before, _result) = (bytes_held(device), work());
            let kept = (bytes_held(device) - before) as f64 / (4 * ROWS * 64) as f64;
            assert!(kept < 1.01, "{kept} times the result, for {shape:?}");
        }
    }
}

fn small_matrices_take_one_launch(device: &Device) {
    use burn_prob::linalg::{cholesky, solve_triangular};
    for size in [2, 7, 32] {
        let entries = (0..50 * size * size).map(|i| f64::from(i / size % size == i % size));
        let matrices = shaped(&Vec::from_iter(entries), [50, size, size], device, DType::F32);
        assert_eq!(launches(device, || cholesky(&matrices)), 1);
        assert_eq!(launches(device, || solve_triangular(&matrices, &matrices)), 1);
    }
}

fn launches_along_time_grow_with_its_logarithm(device: &Device) {
    use burn_prob::sequence::{hmm_marginal, linear_recurrence};
    let counts = [64, 4096].map(|steps| {
        let filled = |shape: [usize; 3]| tracked(Tensor::<3>::full(shape, -0.5, (device, DType::F32)));
        let (gains, moves, inputs) = (filled([4, 1, 2]), filled([4, 2, 2]), filled([4, steps, 2]));
        [
            launches(device, || linear_recurrence(&gains, &inputs, 1).backward()),
            launches(device, || hmm_marginal(&gains, &moves, &inputs).backward()),
        ]
    });
    // The logarithm doubles.
    assert!(counts[0].iter().zip(counts[1]).all(|(short, long)| long <= 2 * short), "{counts:?}");
}

/// So the ratio of a policy's probabilities at a rollout and in a training batch is exactly 1.
fn a_row_has_the_same_bits_in_any_batch(device: &Device) {
    for classes in [10, 1001, 32_000] {
        let values = Vec::from_iter((0..37 * classes).map(|i| (i as f64 * 0.37).sin() * 5.0));
        let log_probs = |rows: std::ops::Range<usize>| {
            let logits = shaped(
                &values[rows.start * classes..rows.end * classes],
                [rows.len(), classes],
                device,
                DType::F32,
            );
            read(Categorical::from_logits(logits).log_prob(3))
        };
        assert_identical(&log_probs(0..37)[33..36], &[log_probs(33..34), log_probs(34..36)].concat());
    }
}

fn each_replay_of_a_graph_draws_afresh(device: &Device) {
    const LENGTH: usize = 64;
    let normal = Normal::new(single(&[0.0; LENGTH], device), 1.0);
    let replays = |seed: u64| {
        device.seed(seed);
        let mut graph = burn::tensor::capture(device, || {
            let folded = normal.sample_with(Key::random(device).fold_in(1), [LENGTH]);
            [normal.sample(), normal.rsample(), folded, normal.sample_with(Key::new(0), [LENGTH])]
        });
        assert!(graph.is_hardware());
        // SAFETY: the graph's only input outlives it, and this thread alone uses either.
        Vec::from_iter((0..40).map(|_| unsafe { graph.replay() }.clone().map(read)))
    };
    let draws = replays(1);
    assert_eq!(draws, replays(1));
    assert_ne!(draws[0][0], replays(2)[0][0]);
    let keyed = read(normal.sample_with(Key::new(0), [LENGTH]));
    assert!(draws.iter().all(|replay| replay[3] == keyed));

    // Independent draws are unrelated to those of the replay before, and of the other calls.
    let calls = Vec::from_iter(draws.iter().flat_map(|replay| &replay[..3]));
    for lag in 1..=4 {
        let pairs = calls.iter().zip(&calls[lag..]).flat_map(|(a, b)| a.iter().zip(*b));
        let products = Vec::from_iter(pairs.map(|(a, b)| a * b));
        let (centre, spread) = (mean(&products), variance(&products));
        assert!(centre.abs() < 4.0 * standard_error(&products), "{centre} at lag {lag}");
        assert!((spread - 1.0).abs() < 0.2, "{spread} at lag {lag}");
    }
}

fn numbers_and_shapes_choose_among_few_kernels(device: &Device) {
    let ones = |shape: [usize; 2]| shaped(&vec![1.0; shape[0] * shape[1]], shape, device, DType::F32);
    let kernels = |work: &dyn Fn(usize) -> Tensor<2>, cases: usize| {
        let collection = LaunchedKernels::new();
        let results = Vec::from_iter((0..cases).map(work));
        device.sync().expect("the launches succeed");
        drop(results);
        collection.finish().len()
    };
    let x = ones([3, 128]);
    assert_eq!(kernels(&|i| Normal::new(i as f64, 1.0 + i as f64).log_prob(&x), 20), 1);
    assert_eq!(
        kernels(&|i| Normal::new(&x, 0.5 + i as f64).rsample_with(Key::new(i as u64), [3, 128]), 20),
        1
    );

    // With and without vectors, each with and without a prelude, whose size may be 1.
    let length = |i: usize| 2 + i * i * i * 5;
    let dense = kernels(&|i| Normal::new(0.0, 2.0).log_prob(ones([1, length(i)])), 44);
    assert!((2..=4).contains(&dense), "{dense} kernels");
    let by_rows = |i: usize| Normal::new(ones([2 + i, 1]), 2.0).log_prob(ones([2 + i, 128 * (1 + i * 3)]));
    let broadcast = kernels(&by_rows, 30);
    assert!((2..=4).contains(&broadcast), "{broadcast} kernels");
}

fn the_backward_pass_keeps_one_tensor_for_each_tracked_input(device: &Device) {
    let held = || bytes_held(device);
    let before = held();
    let [a, rate, x] = [2.0, 3.0, 0.5].map(|value| vector(&vec![value; 1 << 15], device, DType::F32));
    let one = (held() - before) / 3;
    let kept = |work: &dyn Fn() -> Tensor<1>| {
        let before = held();
        let _result = work();
        ((held() - before) as f64 / one as f64).round()
    };
    let (tracked_a, tracked_rate) = (tracked(a.clone()), tracked(rate.clone()));
    assert_eq!(kept(&|| Gamma::new(&a, &rate).log_prob(&x)), 1.0);
    assert_eq!(kept(&|| Gamma::new(&tracked_a, &rate).log_prob(&x)), 2.0);
    assert_eq!(kept(&|| Gamma::new(&tracked_a, &tracked_rate).rsample()), 3.0);
    assert_eq!(kept(&|| burn_prob::special::logsumexp(&tracked_a, 0)), 0.0);
    // A cheap formula keeps no partials.
    assert_eq!(kept(&|| Normal::new(&tracked_a, &tracked_rate).log_prob(tracked(x.clone()))), 1.0);
}

/// The kernels that no table reaches. On the stand-in for the driver, only a failure to compile shows.
#[cfg(feature = "cuda")]
#[test]
fn matrices_scans_rows_and_searches_compile_for_cuda() {
    use burn_prob::{
        info::{Algorithm, Ksg, Norm},
        linalg, special,
    };
    let device = Device::cuda(0);
    for dtype in precisions(&device) {
        let matrix =
            Tensor::<2>::from_data(Tensor::<2>::eye(100, &Device::flex()).into_data(), (&device, dtype));
        let results = with_gradients(&[matrix.clone(), matrix], |x| {
            special::logcumsumexp(linalg::solve_triangular(linalg::cholesky(&x[0]), &x[1]), 1)
        });
        assert!(only_compiles(&device) || results.concat().iter().all(|x| x.is_finite()));

        // A thread, a warp and a cube to a row.
        for classes in [10, 1000, 5000] {
            let logits =
                [0.5, 1.5].map(|value| shaped(&vec![value; 2 * classes], [2, classes], &device, dtype));
            let results = with_gradients(&logits, |x| burn_prob::divergence::kl_from_logits(&x[0], &x[1], 1));
            assert!(only_compiles(&device) || results.concat().iter().all(|x| *x == 0.0));
        }

        let [x, y] = [0.37, 0.59].map(|step| {
            shaped(&Vec::from_iter((0..600).map(|i| (f64::from(i) * step).sin())), [300, 2], &device, dtype)
        });
        for (algorithm, norm) in [(Algorithm::One, Norm::Max), (Algorithm::Two, Norm::Euclidean)] {
            let estimate = Ksg::new().with_algorithm(algorithm).with_norm(norm).mutual_information(&x, &y);
            assert!(estimate.is_ok(), "{estimate:?}");
        }
    }
}

/// CubeCL gives a shuffle the mask of the running threads, so a warp that has diverged would exchange nothing.
#[cfg(feature = "cuda")]
#[test]
fn warps_gather_before_they_shuffle_as_rows_compile_for_cuda() {
    const DUMP: &str = "CUBECL_CUDA_DUMP_PTX";
    let folder = tempfile::tempdir().expect("there is room for the kernels");
    if in_own_process(&[(DUMP, &folder.path().to_string_lossy())]).is_none() {
        read(burn_prob::special::logsumexp(single(&[0.5; 101], &Device::cuda(0)), 0));
        return;
    }
    let files = std::fs::read_dir(folder.path()).expect("the folder is there").flatten();
    let kernels = String::from_iter(files.flat_map(|file| std::fs::read_to_string(file.path())));
    let shuffling = Vec::from_iter(kernels.split("$L__").filter_map(|block| block.split_once("activemask")));
    assert!(!shuffling.is_empty(), "{kernels}");
    assert!(shuffling.iter().all(|(before, _)| before.contains("bar.warp.sync")), "{kernels}");
}
