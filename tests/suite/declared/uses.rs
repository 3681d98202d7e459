//! A user's families get the checks of the crate's own, and work wherever those do.

use super::families::*;
use crate::{
    conformance::{Entry, Space, Subject, space::triangle},
    support::*,
};
use burn::{prelude::*, tensor::DType};
use burn_prob::{divergence::cross_entropy, kl_monte_carlo, prelude::*, special, transform, vi};

fn rayleigh() -> Subject {
    let entry = Entry::new("Rayleigh", Space::Line, |p| Rayleigh::new(&p[0]));
    let subject = entry.rsample().entropy().moments().mode().cdf().subject;
    Subject { widths: vec![1], sets: vec![vec![1.5], vec![0.01]], ..subject }
}

fn lapsing() -> Subject {
    let subject =
        Entry::new("Lapsing", Space::Counts, |p| Lapsing::new(&p[0], &p[1])).entropy().mode().subject;
    Subject {
        widths: vec![3, 1],
        sets: vec![vec![0.5, -1.0, 2.0, 0.25], vec![90.0, -INF, 91.0, 0.1]],
        ..subject
    }
}

/// The first entry has a beta distribution.
fn first_share(p: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let a = burn::tensor::activation::softmax(p[0].clone(), 1).narrow(1, 0, 1) * p[1].clone();
    special::betainc(&a, p[1].clone() - a.clone(), draws.narrow(1, 0, 1))
}

fn shares() -> Subject {
    let space = Space::Region(|_| triangle(1.0 / 12.0, 4.0), first_share);
    let subject =
        Entry::new("Shares", space, |p| Shares::new(&p[0], &p[1])).rsample().entropy().moments().subject;
    Subject { widths: vec![3, 1], sets: vec![vec![0.5, 0.0, 1.0, 8.0]], ..subject }
}

macro_rules! checks {
    ($($family:ident)*) => {$(
        mod $family {
            checks!($family: agrees_with_quadrature draws_fit gradients_match_differences keeps_shapes_and_types survives_the_edges);
        }
    )*};
    ($family:ident: $($check:ident)*) => {$(
        #[test]
        fn $check() {
            super::$family().$check();
        }
    )*};
}

checks!(rayleigh lapsing shares);

on_devices!(a_declared_family_matches_its_closed_forms, a_row_gives_several_classes);

fn a_declared_family_matches_its_closed_forms(device: &Device) {
    let results = with_gradients(&[single(&[2.0, -1.0], device)], |s| Rayleigh::new(&s[0]).log_prob(3.0));
    assert_close(&results.concat(), &[0.75f64.ln() - 1.125, NAN, 0.125, NAN], 1e-6);

    let logits = matrix(&[[0.0, 3f64.ln()], [-INF, -INF], [0.0, 0.0]], device);
    let lapse = matrix(&[[0.5], [0.5], [2.0]], device);
    let choice = Lapsing::new(logits, lapse);
    assert_close(&read(choice.prob(1)), &[0.625, NAN, NAN], 1e-6);
    assert_eq!(Vec::from_iter(choice.mode().into_data().iter::<i64>()), [1, 0, 0]);
}

fn a_row_gives_several_classes(device: &Device) {
    let logits = matrix(&[[0.0, -INF, -INF], [-INF, -INF, 0.0]], device);
    let draws = Lapsing::new(&logits, 0.0).sample_with(Key::new(0), [2, 2, 4]);
    assert_eq!(read(draws.float()), [[0.0; 4], [2.0; 4]].concat().repeat(2));

    let classes = Tensor::<2, Int>::from_ints([[0, 1, 3]], device);
    let results =
        with_gradients(&[matrix(&[[0.3], [0.6]], device)], |x| Lapsing::new(&logits, &x[0]).prob(&classes));
    assert_close(&results[0], &[0.8, 0.1, 0.0, 0.2, 0.2, 0.0], 1e-6);
    assert_close(&results[1], &[-1.0 / 3.0, 2.0 / 3.0], 1e-6);
}

#[test]
fn an_empty_batch_gives_several_classes() {
    let device = Device::flex();
    for [rows, draws] in [[0, 3], [2, 0], [0, 0]] {
        let choice = Lapsing::new(Tensor::<2>::zeros([rows, 4], &device), 0.5);
        let classes = choice.sample_with(Key::new(0), [rows, draws]);
        assert_eq!([classes.dims(), choice.log_prob(&classes).dims()], [[rows, draws]; 2]);
    }
}

#[test]
fn messages_name_the_family_and_its_parameters() {
    let device = Device::flex();
    assert_panics("Rayleigh::new: `scale` must be positive and finite, found 0", || Rayleigh::new(0.0));
    assert_panics("Ramp::new: `high` must be greater than `low`, which is 2, found 1", || {
        Ramp::new(2.0, 1.0)
    });
    let rows = matrix(&[[0.0, 1.0], [-INF, -INF]], &device);
    assert_panics("Lapsing::new: `lapse` must have size 1 on its last axis", || Lapsing::new(&rows, &rows));
    let error = Lapsing::new(&rows, 0.5).validate().unwrap_err().to_string();
    assert_eq!(error, "Lapsing: `logits` must be finite somewhere in each row, found -inf at [1, 0]");
    assert_eq!(
        format!("{:?}", Lapsing::new(&rows, 0.5)),
        "Lapsing { logits: Tensor([2, 2], F32), lapse: 0.5 }"
    );
    assert_panics("Shares::log_prob: `value` has shape [1, 3], but its last axis must have size 2", || {
        Shares::new(&rows, 1.0).log_prob(matrix(&[[0.2, 0.3, 0.5]], &device))
    });
    assert_panics("kl_divergence: `p` has 2 classes, but `q` has 1", || {
        kl_divergence(&Lapsing::new(&rows, 0.5), &Lapsing::new(0.0, 0.5))
    });
    assert_panics("Reversed::sample: a draw has shape [2, 1]", || Reversed::new(&rows).sample_shaped([3, 1]));
}

#[test]
fn half_precision_is_rounded_once() {
    let device = Device::flex();
    for dtype in half_precisions(&device) {
        let scale = vector(&[2.0], &device, dtype);
        let log_prob = Rayleigh::new(&scale).log_prob(3.0);
        assert_eq!(
            (log_prob.dtype(), read(log_prob)),
            (dtype, read(vector(&[0.75f64.ln() - 1.125], &device, dtype)))
        );

        // No half float holds this class's number.
        let mut logits = vec![-INF; 5000];
        logits[4099] = 0.0;
        let choice = Lapsing::new(vector(&logits, &device, dtype), 0.0);
        let classes = [choice.sample_with(Key::new(0), [1]), choice.mode()];
        assert_eq!(classes.map(Tensor::into_scalar::<i64>), [4099; 2]);
        assert_eq!(read(choice.log_prob(4099)), [0.0]);
    }
}

#[test]
fn a_location_keeps_large_integers_and_may_be_infinite_in_a_draw() {
    let device = Device::flex();
    let far = Tensor::<1, Int>::from_data([(1i64 << 30) + 3], (&device, DType::I64));
    let expected = -4.5 - 0.5 * std::f64::consts::TAU.ln();
    let bell = Bell::new(single(&[f64::from(1 << 30)], &device));
    assert_close(&read(bell.log_prob(burn_prob::formula::Operand::<1>::from(far))), &[expected], 1e-6);
    assert_same(&read(Bell::new(single(&[-INF, NAN], &device)).sample_with(Key::new(0), [2])), &[-INF, NAN]);

    // These draws are narrower than their floats.
    let (draws, log_prob) = Normal::new(bell.centre(), 1.0).rsample_and_log_prob_with(Key::new(0), [50]);
    assert_close(&read(bell.log_prob(&draws)), &read(log_prob), 1e-6);

    let ramp = Ramp::new(single(&[1.0, 3.0], &device), 3.0);
    assert_close(&read(ramp.log_prob(2.0)), &[0.5f64.ln(), NAN], 1e-6);
    assert_eq!(ramp.validate().unwrap_err().index, [1]);
}

#[test]
fn a_method_may_take_operands() {
    let reversed = Reversed::new(matrix(&[[0.0, -INF, -INF]], &Device::flex())).expand([2, 1]);
    assert_eq!(read(reversed.sample_with(Key::new(0), [2, 3]).float()), [2.0; 6]);
    assert_eq!(read(reversed.prob(2)), [1.0; 2]);
}

#[test]
fn declared_families_work_in_wrappers() {
    let device = Device::flex();
    let (scales, at) =
        (matrix(&[[1.0, 2.0]], &device), |x: f64, s: f64| (x / (s * s)).ln() - 0.5 * (x / s).powi(2));
    let rayleigh = Rayleigh::new(&scales);
    let close = |found: Tensor<2>, expected: &[f64]| assert_close(&read(found), expected, 2e-6);
    close(rayleigh.to_event(1).log_prob(matrix(&[[3.0, 3.0]], &device)), &[at(3.0, 1.0) + at(3.0, 2.0)]);
    close(rayleigh.scaled(2.0).shifted(1.0).log_prob(7.0), &[at(6.0, 2.0), at(6.0, 4.0)]);
    close(
        rayleigh.transformed(transform::Exp).cdf(1f64.exp()),
        &[-(-0.5f64).exp_m1(), -(-0.125f64).exp_m1()],
    );
    close(
        ZeroInflated::from_probs(rayleigh.clone(), 0.5).prob(3.0),
        &[1.0, 2.0].map(|s| 0.5 * at(3.0, s).exp()),
    );
    let mask = Tensor::<2, Bool>::from_bool([[true, false]], &device);
    close(Masked::new(rayleigh.clone(), &mask).log_prob(3.0), &[at(3.0, 1.0), 0.0]);
    let mixture = MixtureSameFamily::new(Categorical::from_probs(&scales), rayleigh.clone());
    close(mixture.prob(3.0), &[(at(3.0, 1.0).exp() + 2.0 * at(3.0, 2.0).exp()) / 3.0]);
    close(kl_divergence(&Delta::new(3.0).expand([1, 2]), &rayleigh), &[-at(3.0, 1.0), -at(3.0, 2.0)]);

    let choices = Lapsing::new(matrix(&[[0.0, -INF], [-INF, 0.0]], &device), 0.5);
    close(choices.to_event(2).prob(Tensor::<2, Int>::zeros([2, 1], &device)), &[0.75 * 0.25]);
    close(Masked::new(choices.clone(), mask.transpose()).log_prob(0), &[0.75f64.ln(), 0.0]);
    close(kl_divergence(&Delta::new(1.0).expand([2, 1]), &choices), &[4f64.ln(), -0.75f64.ln()]);
}

#[test]
fn declared_pairs_match_their_definitions() {
    let device = Device::flex();
    let (p, q) = (Rayleigh::new(single(&[2.0, 1.0], &device)), Rayleigh::new(1.5));
    assert_close(&read(kl_divergence(&p, &q)), &read(kl_monte_carlo(&p, &q, Key::new(0), 100_000)), 0.03);
    assert_close(&read(cross_entropy(&p, &p)), &read(p.entropy()), 1e-6);
    assert_same(&read(kl_divergence(&Rayleigh::new(single(&[-1.0], &device)), &q)), &[NAN]);

    let logits = single(&[0.0, -INF], &device);
    let kl = kl_divergence(&Lapsing::new(&logits, 0.5).expand([2, 1]), &Lapsing::new(&logits, 1.0));
    assert_close(&read(kl), &[0.75 * 1.5f64.ln() + 0.25 * 0.5f64.ln(); 2], 1e-6);
}

/// The posterior of each latent is found by quadrature.
#[test]
fn declared_families_work_in_a_model() {
    let device = Device::flex();
    let lengths = [1.2, 2.5, 0.7, 3.1, 1.9, 2.2, 1.4, 2.8];
    let (data, logits) = (single(&lengths, &device), single(&[0.0, -INF], &device));
    let picks = Tensor::<1, Int>::from_ints([0, 0, 1, 0, 0, 0, 1, 0, 0, 0], &device);
    let model = |t: &mut vi::Trace| {
        let scale = t.latent("scale", &Rayleigh::new(2.0), [t.particles(), 1]);
        t.observe(&Rayleigh::new(scale), &data);
        let lapse = t.latent("lapse", &Ramp::new(0.0, 1.0), [t.particles(), 1]);
        t.observe(&Lapsing::new(logits.clone().unsqueeze::<2>(), lapse), &picks);
    };
    let summary = vi::infer(model, &device).unwrap().summary();

    let rayleigh = |x: f64, s: f64| x / (s * s) * (-0.5 * (x / s).powi(2)).exp();
    let of_scale = |s: f64| rayleigh(s, 2.0) * lengths.iter().map(|x| rayleigh(*x, s)).product::<f64>();
    let of_lapse = |l: f64| l * (1.0 - 0.5 * l).powi(8) * l * l;
    let mean_of = |density: &dyn Fn(f64) -> f64, end: f64| {
        let nodes = || (0..2000).map(|i| (f64::from(i) + 0.5) * end / 2000.0);
        nodes().map(|x| x * density(x)).sum::<f64>() / nodes().map(density).sum::<f64>()
    };
    let found = Vec::from_iter(summary.rows().iter().map(|row| row.mean));
    assert_close(&found, &[mean_of(&of_scale, 8.0), mean_of(&of_lapse, 1.0)], 0.03);
}

/// Over a third of these draws lie below the least `f32`, where the log density still goes as ln x. With X from
/// Gamma(a, 1), E ln X is ψ(a), which is −100.5609 by mpmath, and E X² is a (a + 1).
#[test]
fn an_estimate_is_right_where_draws_underflow() {
    let sparse = Gamma::new(0.01, 1.0).to_device(&Device::flex());
    let expected = 100.5609 + 0.5 * 0.0101 - read(sparse.entropy())[0];
    let options = burn_prob::divergence::MonteCarloOptions::new();
    let found = burn_prob::divergence::kl_monte_carlo_with(
        &sparse,
        &Rayleigh::new(1.0),
        Key::new(0),
        100_000,
        options,
    );
    assert!((read(found.value)[0] - expected).abs() < 4.0 * read(found.standard_error)[0]);
}
