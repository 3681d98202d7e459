//! Coupling and autoregressive layers, and stacks of them.

use super::*;
use burn::{
    module::{ModuleMapper, ModuleVisitor, Param},
    optim::{AdamConfig, GradientsParams},
};
use burn_prob::{
    flow::{AutoregressiveConfig, CouplingConfig, Elementwise, Flow, FlowConfig, LayerKind},
    transform::{Compose, Transform},
};

const KINDS: [LayerKind; 2] = [LayerKind::Coupling, LayerKind::Autoregressive];

/// Gives each trained parameter seeded values.
struct Shake(u64);

impl ModuleMapper for Shake {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.0 += 1;
        let shaken = |old: Tensor<D>| {
            shaped(
                &read(noise(self.0, 0.2, [old.shape().num_elements()])),
                old.dims(),
                &old.device(),
                old.dtype(),
            )
        };
        if param.is_require_grad() { param.map(|old| shaken(old).require_grad()) } else { param }
    }
}

/// A module in `f64`, with autodiff, which is far from the identity.
fn shaken<M: Module>(init: impl FnOnce((&Device, DType)) -> M) -> M {
    with_seed_lock(|| init((&Device::flex().autodiff(), DType::F64))).map(&mut Shake(0))
}

fn small(features: usize, kind: LayerKind) -> FlowConfig {
    FlowConfig::new(features)
        .with_kind(kind)
        .with_layers(2)
        .with_hidden(vec![12])
        .with_bins(5)
        .with_bound(2.0)
}

fn density<T: Transform>(transform: T) -> Transformed<Normal<2>, T> {
    Normal::new(0.0, 1.0).expand([1, 1]).transformed(transform)
}

/// For each input, the derivative of each output.
fn jacobian(transform: &impl Transform, x: &Tensor<1>) -> Vec<Vec<f64>> {
    differences(x, |x| read(transform.forward(x)))
}

fn ln_determinant(mut matrix: Vec<Vec<f64>>) -> f64 {
    let mut total = 0.0;
    for k in 0..matrix.len() {
        matrix[k..].sort_by(|a, b| b[k].abs().total_cmp(&a[k].abs()));
        let pivot = matrix[k].clone();
        total += pivot[k].abs().ln();
        for row in &mut matrix[k + 1..] {
            let factor = row[k] / pivot[k];
            row.iter_mut().zip(&pivot).for_each(|(x, p)| *x -= factor * p);
        }
    }
    total
}

/// The sum of each parameter's gradient in size, if it has one.
fn gradient_sizes(module: &impl Module, loss: Tensor<1>) -> Vec<Option<f64>> {
    struct Sizes(GradientsParams, Vec<Option<f64>>);
    impl ModuleVisitor for Sizes {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.1.push(self.0.get::<D>(param.id).map(|gradient| read(gradient.abs().sum())[0]));
        }
    }
    let mut sizes = Sizes(GradientsParams::from_grads(loss.backward(), module), Vec::new());
    module.visit(&mut sizes);
    sizes.1
}

fn a_flow_starts_as_the_identity_and_undoes_itself(device: &Device) {
    for kind in KINDS {
        let flow = with_seed_lock(|| small(3, kind).init_standard(&device.clone().autodiff()));
        let x = shaped(&read(noise(0, 1.5, [30])), [2, 5, 3], device, DType::F32);
        let (y, log_det) = flow.forward_and_log_det(x.clone());
        assert_same(&read(y), &read(x.clone()));
        assert_eq!((log_det.dims(), read(log_det)), ([2, 5, 1], vec![0.0; 10]));

        let flow = flow.map(&mut Shake(0));
        let (y, there) = flow.forward_and_log_det(x.clone());
        let (again, back) = flow.inverse_and_log_det(y);
        assert!(greatest(&read(there.clone())) > 0.3);
        assert_within(&read(again), &read(x), 1e-4);
        assert_within(&read(back), &read(-there), 1e-3);
    }
}
on_devices!(a_flow_starts_as_the_identity_and_undoes_itself);

#[test]
fn log_determinants_match_differences() {
    for kind in KINDS {
        for (features, map) in [(1, Elementwise::Spline), (2, Elementwise::Affine), (5, Elementwise::Spline)]
        {
            let flow =
                shaken(|device| small(features, kind).with_context(2).with_map(map).init_standard(device));
            let (flow, x) = (flow.valid().given(noise(1, 1.0, [2])), noise(2, 1.0, [features]));
            let (y, log_det) = flow.forward_and_log_det(x.clone());
            assert_within(&read(log_det.clone()), &[ln_determinant(jacobian(&flow, &x))], 1e-7);
            let (again, back) = flow.inverse_and_log_det(y);
            assert_within(&read(again), &read(x), 1e-12);
            assert_within(&read(back), &read(-log_det), 1e-12);
        }
    }
}

#[test]
fn each_feature_reads_just_those_that_it_should() {
    fn check(layer: impl Transform, reads: impl Fn(usize, usize) -> bool) {
        for (input, outputs) in jacobian(&layer, &noise(3, 1.0, [5])).iter().enumerate() {
            for (output, slope) in outputs.iter().enumerate() {
                assert_eq!(*slope != 0.0, input == output || reads(output, input), "{output} from {input}");
            }
        }
    }
    for position in 0..6 {
        let config = CouplingConfig::new(5).with_hidden(vec![12]).with_position(position);
        let is_kept = |feature: usize| (feature >> (position / 2)) % 2 == position % 2;
        check(shaken(|device| config.init(device)).valid(), |output, input| {
            is_kept(input) && !is_kept(output)
        });
    }
    for (position, hidden) in [(0, vec![40, 40]), (1, vec![])] {
        let config = AutoregressiveConfig::new(5).with_hidden(hidden).with_position(position);
        check(shaken(|device| config.init(device)).valid(), |output, input| {
            (input < output) == (position == 0)
        });
    }
}

#[test]
fn a_density_integrates_to_one() {
    // The midpoint rule in u, where each coordinate is sinh u.
    const SIDE: usize = 200;
    let (step, places) =
        (10.0 / SIDE as f64, Vec::from_iter((0..SIDE).map(|i| (i as f64 + 0.5) / SIDE as f64 * 10.0 - 5.0)));
    let grid = combinations(&[&places, &places]);
    let points = Vec::from_iter(grid.concat().iter().map(|u| u.sinh()));
    for kind in KINDS {
        let flow = shaken(|device| small(2, kind).with_hidden(vec![3]).init_standard(device)).valid();
        let densities =
            read(density(flow).prob(shaped(&points, [grid.len(), 2], &Device::flex(), DType::F64)));
        let masses = densities.iter().zip(&grid).map(|(p, u)| p * u[0].cosh() * u[1].cosh() * step * step);
        assert_within(&[masses.sum()], &[1.0], 2e-3);
    }
}

#[test]
fn gradients_in_values_and_contexts_match_differences() {
    for kind in KINDS {
        let flow = shaken(|device| small(3, kind).with_context(2).init_standard(device)).valid();
        let inputs = [noise(1, 1.0, [2, 3]), noise(2, 1.0, [1, 2])];
        let score = |[x, context]: [&Tensor<2>; 2]| {
            let given = flow.given(context);
            given.forward(x.clone()).sum_dim(1) + density(given).log_prob(x)
        };
        let found = with_gradients(&inputs, |inputs| score([&inputs[0], &inputs[1]]));
        assert_within(
            &found[1],
            &differences(&inputs[0], |x| read(score([&x, &inputs[1]]).sum())).concat(),
            1e-6,
        );
        assert_within(
            &found[2],
            &differences(&inputs[1], |c| read(score([&inputs[0], &c]).sum())).concat(),
            1e-6,
        );
    }
}

#[test]
fn gradients_reach_every_parameter_of_a_stack_unless_it_is_detached() {
    let coupling = shaken(|device| CouplingConfig::new(3).with_hidden(vec![6]).init(device));
    let masked = shaken(|device| AutoregressiveConfig::new(3).with_hidden(vec![6]).init(device));
    let (both, x) = ((coupling.clone(), masked.clone()), noise(1, 1.0, [8, 3]));
    let p = density(coupling.then(Compose::new(vec![masked])));
    let draws = p.rsample_with(Key::new(0), [8, 3]);
    for result in [p.log_prob(&x), p.to_device(&Device::flex()).log_prob(&x), draws] {
        let sizes = gradient_sizes(&both, result.sum());
        assert!(
            sizes.len() == 24 && sizes.iter().all(|size| size.is_some_and(|size| size > 0.0)),
            "{sizes:?}"
        );
    }
    assert_eq!(gradient_sizes(&both, p.detach().log_prob(tracked(x)).sum()), [None; 24]);
}

/// The mean log density before and after a few steps, and the flow then.
fn trained(data: &Tensor<2>, context: &Tensor<2>) -> ([f64; 2], Flow) {
    let mut flow = with_seed_lock(|| {
        data.device().seed(0);
        small(1, LayerKind::Coupling).with_context(1).init_given(&data.clone().autodiff(), context).unfreeze()
    });
    let (mut adam, mut history) = (AdamConfig::new().init(), Vec::new());
    for _ in 0..15 {
        let score = density(flow.given(context)).log_prob(data).mean();
        history.extend(read(score.clone()));
        let gradients = GradientsParams::from_grads(score.neg().backward(), &flow);
        flow = adam.step(0.01, flow, gradients);
    }
    ([history[0], history[14]], flow)
}

#[test]
fn a_fit_does_not_depend_on_units_and_is_saved_whole() {
    let context = noise(1, 1.0, [64, 1]);
    let data = context.clone() + noise(2, 0.3, [64, 1]);
    let ([before, after], _) = trained(&data, &context);
    assert!(after > before + 0.5, "{before}, {after}");
    for unit in [1e-6, 1e8] {
        let (data, context) = ((data.clone() + 300.0) * unit, (context.clone() - 50.0) / unit);
        let (scores, flow) = trained(&data, &context);
        assert_within(&scores.map(|score| score + f64::ln(unit)), &[before, after], 1e-8);

        let folder = tempfile::tempdir().unwrap();
        flow.clone().save_file(folder.path().join("flow")).unwrap();
        let fresh = shaken(|device| small(1, LayerKind::Coupling).with_context(1).init_standard(device));
        let [loaded, saved] = [fresh.load_file(folder.path().join("flow")), flow]
            .map(|flow| read(density(flow.given(&context)).log_prob(&data)));
        assert_same(&loaded, &saved);
    }
}

#[test]
fn a_record_holds_the_order_of_the_features() {
    fn check<M: Module + Transform>(init: impl Fn(usize, (&Device, DType)) -> M) {
        let (saved, x) = (shaken(|device| init(0, device)), noise(1, 1.0, [3, 4]));
        let loaded = shaken(|device| init(1, device)).load_record(saved.clone().into_record());
        assert_same(&read(loaded.inverse(x.clone())), &read(saved.inverse(x)));
    }
    check(|position, device| {
        CouplingConfig::new(4).with_hidden(vec![6]).with_position(position).init(device)
    });
    check(|position, device| {
        AutoregressiveConfig::new(4).with_hidden(vec![6]).with_position(position).init(device)
    });
}

#[test]
fn a_bad_row_spoils_no_other() {
    let device = Device::flex();
    let values = shaped(&[0.5, -1.0, NAN, 0.0, INF, 0.0, 0.0, 0.0], [4, 2], &device, DType::F64);
    let context = shaped(&[1.0, 1.0, 1.0, NAN], [4, 1], &device, DType::F64);
    for kind in KINDS {
        let flow = shaken(|device| small(2, kind).with_context(1).init_standard(device));
        let first =
            density(flow.given(context.clone().narrow(0, 0, 1))).log_prob(values.clone().narrow(0, 0, 1));
        let p = density(flow.given(&context));
        assert_close(&read(p.log_prob(&values)), &[read(first.clone())[0], NAN, -INF, NAN], 1e-13);
        let padded =
            Masked::new(p, Tensor::<2, Bool>::from_bool([[true], [false], [true], [false]], &device));
        let [found, expected] = [padded.log_prob(&values), first]
            .map(|score| Vec::from_iter(gradient_sizes(&flow, score.sum()).into_iter().flatten()));
        assert_close(&found, &expected, 1e-12);
    }
}

#[test]
fn shapes_and_types_are_kept_or_refused() {
    let device = Device::flex();
    let config = small(3, LayerKind::Coupling).with_context(2);
    for dtype in [DType::F16, DType::BF16, DType::F32] {
        let flow = with_seed_lock(|| config.init_standard((&device, dtype)));
        let p = density(flow.given(Tensor::<2>::ones([4, 2], (&device, dtype))));
        let (draws, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2, 4, 3]);
        assert_eq!((p.dims(), log_prob.dims(), log_prob.dtype()), ([4, 3], [2, 4, 1], dtype));
        assert_close(&read(p.log_prob(draws)), &read(log_prob), 4.0 * epsilon(dtype));
        assert_eq!(p.log_prob(Tensor::<3>::zeros([0, 4, 3], (&device, dtype))).dims(), [0, 4, 1]);
    }
    let (flow, x) = (shaken(|device| config.init_standard(device)), noise(0, 1.0, [4, 3]));
    assert_panics("Flow: it needs a context", || flow.forward(x.clone()));
    assert_panics("the config's `context` is 2", || flow.given(&x));
    let given = flow.given(noise(0, 1.0, [4, 2]));
    assert_panics("the config's `features` is 3", || given.forward(noise(0, 1.0, [4, 2])));
    assert_panics("does not broadcast", || given.forward(noise(0, 1.0, [5, 3])));
    assert_panics("has dtype F32", || given.forward(x.clone().cast(DType::F32)));
    assert_panics("use `init_given`", || config.init(&x));
    assert_panics("but `features` is 2", || with_seed_lock(|| FlowConfig::new(2).init(&x)));
    assert_panics("from 2 to 999 bins", || CouplingConfig::new(2).with_bins(1).init(&device));
}

#[test]
fn a_layer_warns_of_raw_units() {
    if let Some(printed) = in_own_process(&[]) {
        let (before, after) = printed.split_once("raw data follow").expect("it was printed");
        assert!(!before.contains("Warning") && after.matches("will fit badly").count() == 1, "{printed}");
        return;
    }
    let (data, config) = (noise(0, 1.0, [32, 2]).autodiff(), CouplingConfig::new(2).with_hidden(vec![]));
    let layer = || config.init((&data.device(), DType::F64));
    let raw = data.clone() * 10.0 + 500.0;
    layer().inverse(data.clone());
    layer().valid().inverse(raw.clone());
    small(2, LayerKind::Coupling).init(&raw).inverse(raw.clone());
    eprintln!("raw data follow");
    layer().then(layer()).inverse(raw);
}
