//! Dirichlet and RelaxedOneHotCategorical.

use super::*;
use crate::conformance::{
    Space,
    space::{Grid, product, triangle},
};
use crate::table::rows;
use burn_prob::{prelude::*, special};

fn entries(rows: &Tensor<2>) -> [Tensor<2>; 3] {
    [0, 1, 2].map(|i| rows.clone().narrow(1, i, 1))
}

/// The breaks of the stick are independent betas.
fn dirichlet_uniforms(parameters: &[Tensor<2>], draws: Tensor<2>) -> Tensor<2> {
    let ([a, b, c], [x, y, z]) = (entries(&parameters[0]), entries(&draws));
    let first = special::betainc(a, b.clone() + c.clone(), x);
    Tensor::cat(vec![first, special::betainc(b, c, y.clone() / (y + z))], 1)
}

/// The trapezoid rule, in τ times the logarithms of the ratios.
fn log_ratios(set: &[f64]) -> Grid {
    let rule = Vec::from_iter((-50..=50).map(|i| (0.45 * f64::from(i) / set[0], 0.45 / set[0])));
    product(&[rule.clone(), rule], |t| {
        let x = [t[0].exp(), t[1].exp(), 1.0].map(|weight| weight / (t[0].exp() + t[1].exp() + 1.0));
        (x.into(), x.iter().product())
    })
}

/// The exponentials of minus the Gumbel noise, over their sum, are uniform on the simplex.
fn relaxed_uniforms(temperature: &Tensor<2>, logits: Tensor<2>, draws: Tensor<2>) -> Tensor<2> {
    let flat = special::log_softmax(logits - temperature.clone() * draws.log(), 1).exp();
    dirichlet_uniforms(&[flat.ones_like()], flat)
}

conform! {
    dirichlet "Dirichlet" |a: 3| Dirichlet::new(a), [rsample entropy moments mode],
        Space::Region(|_| triangle(1.0 / 12.0, 4.0), dirichlet_uniforms),
        sets: [[2.5, 1.5, 4], [0.3, 0.5, 1.125], [0.999, 1.001, 12]], extremes: [[1e8, 3e7, 5e7], [0.2, 2, 1e8]],
        tables: [log_prob [3, 15], entropy [10, 34]];
    relaxed "RelaxedOneHotCategorical" |t, l: 3| RelaxedOneHotCategorical::from_logits(t, l), [rsample],
        Space::Region(log_ratios, |p, x| relaxed_uniforms(&p[0], p[1].clone(), x)),
        sets: [[1.5, 0.5, -1, 1], [0.5, 100, 101, 100.5]], extremes: [[1e3, 0, 1, -2]],
        tables: [log_prob [5, 4]];
    relaxed_probs "RelaxedOneHotCategoricalProbs" |t, p: 3| RelaxedOneHotCategorical::from_probs(t, p), [rsample],
        Space::Region(log_ratios, |p, x| relaxed_uniforms(&p[0], p[1].clone().log(), x)),
        sets: [[2, 1, 3, 0.5]],
        tables: [log_prob [5, 4]];
}

tables! {
    omitted_entry "Dirichlet.log_prob.omitted" [3, 9],
        |a, b, c, x, y| Dirichlet::new(rows([a, b, c])).log_prob(rows([x, y])).squeeze_dim(1);
}

#[test]
fn off_the_simplex_is_impossible() {
    let (epsilon, inside) = (f64::from(f32::EPSILON), (120.0f64 * 0.25 * 0.25 * 0.5).ln());
    let values = table(&[
        [0.25, 0.25, 0.5 + 3.0 * epsilon],
        [0.25, 0.25, 0.5 + 4.0 * epsilon],
        [0.25, 0.25, 0.5 - 4.0 * epsilon],
        [-0.25, 0.75, 0.5],
        [INF, -INF, 1.0],
        [0.0, 0.5, 0.5],
        [0.0, 0.0, 0.0],
    ]);
    let inputs = [table(&[[2.0; 3]; 7]), values];
    let results = with_gradients(&inputs, |x| Dirichlet::new(&x[0]).log_prob(&x[1]));
    assert_close(&results[0], &[inside, -INF, -INF, -INF, -INF, -INF, -INF], 1e-6);
    assert_eq!([&results[1][3..], &results[2][3..]], [[0.0; 18]; 2]);

    let dirichlet = Dirichlet::new(table(&[[2.0; 3]]));
    let omitted = table(&[[0.25, 0.25], [0.75, 0.5], [-0.25, 0.5], [NAN, 0.5]]);
    assert_close(&read(dirichlet.log_prob(omitted)), &[inside, -INF, -INF, NAN], 1e-6);
    assert_same(&read(dirichlet.log_prob(table(&[[NAN, 0.5, 0.5]]))), &[NAN]);
}

#[test]
fn the_density_on_a_face_is_its_limit() {
    let dirichlet = Dirichlet::new(table(&[[1.0, 1.0, 3.0], [0.5, 1.0, 3.0], [0.5, 2.0, 3.0]]));
    for vertex in [dirichlet.log_prob(table(&[[0.0, 0.0, 1.0]])), dirichlet.log_prob(table(&[[0.0, 0.0]]))] {
        assert_close(&read(vertex), &[12f64.ln(), INF, -INF], 1e-6);
    }
    let modes = Dirichlet::new(table(&[[0.5, 2.0, 4.0], [0.5, 0.75, 0.25], [1.0; 3]])).mode();
    assert_same(&read(modes), &[0.0, 0.25, 0.75, 0.0, 1.0, 0.0, NAN, NAN, NAN]);
}

/// ln Γ(100,000), which is the log density everywhere.
#[test]
fn a_number_expands_to_a_symmetric_dirichlet() {
    let flat = Dirichlet::new(1.0).to_device(&Device::flex()).expand([100_000]);
    let (draw, scored) = flat.rsample_and_log_prob_with(Key::new(1), [100_000]);
    let found = [flat.log_prob(draw), scored, -flat.entropy()].map(read).concat();
    assert_close(&found, &[1_051_287.708_973_657; 3], 1e-6);
}

/// Rows of a draw: how often each class has more than half.
fn leaders(draws: &[f64]) -> [usize; 3] {
    [0, 1, 2].map(|class| draws.chunks(3).filter(|draw| draw[class] > 0.5).count())
}

#[test]
fn tiny_concentrations_draw_vertices_and_score_the_true_draw() {
    const DRAWS: usize = 20_000;
    for (scale, dtype) in [(1e-6, DType::F32), (1e-6, DType::F64), (1e-25, DType::F32), (1e-3, DType::F16)] {
        let concentration = tracked(vector(&[scale, 3.0 * scale, 4.0 * scale], &Device::flex(), dtype));
        let dirichlet = Dirichlet::new(&concentration);
        let (draws, scored) = dirichlet.rsample_and_log_prob_with(Key::new(2), [DRAWS, 3]);
        for (count, share) in leaders(&read(draws.value())).into_iter().zip([0.125, 0.375, 0.5]) {
            assert_rate(count, DRAWS, share);
        }
        let rescored = dirichlet.log_prob(draws.value());
        assert!(read(rescored.clone()).iter().all(|x| x.is_finite()));
        assert_close(&[-mean(&read(scored.clone()))], &read(dirichlet.entropy()), 0.03);
        let gradient = concentration.grad(&(rescored + scored).narrow(0, 0, 1).backward()).unwrap();
        assert!(!read(gradient).iter().any(|x| x.is_nan()));
    }
}

/// Rounding a draw to `f32` would move its log density by 10⁻³.
#[test]
fn a_sharp_draw_is_scored_alike_in_both_precisions() {
    let [single, double] = [DType::F32, DType::F64].map(|dtype| {
        let dirichlet = Dirichlet::new(vector(&[1e8, 3e7, 5e7], &Device::flex(), dtype));
        let (draws, scored) = dirichlet.rsample_and_log_prob_with(Key::new(3), [20_000, 3]);
        let [scored, rescored] = [scored, dirichlet.log_prob(draws)].map(read);
        assert!(scored.iter().zip(rescored).all(|(a, b)| (a - b).abs() < 0.05));
        assert!((mean(&scored) + read(dirichlet.entropy())[0]).abs() < 0.03);
        mean(&scored)
    });
    assert_close(&[single], &[double], 1e-6);
}

#[test]
fn cold_draws_choose_classes_and_can_be_scored() {
    const DRAWS: usize = 20_000;
    for cold in [0.03125, 1e-6, 1e-30] {
        let inputs = [table(&[[cold]]), table(&[[0.0, -INF, 3f64.ln()]])].map(tracked);
        let relaxed = RelaxedOneHotCategorical::from_logits(&inputs[0], &inputs[1]);
        let (draws, scored) = relaxed.rsample_and_log_prob_with(Key::new(4), [DRAWS, 3]);
        let values = read(draws.value());
        assert!(values.chunks(3).all(|x| x[0] > 0.0 && x[1] == 0.0 && x[2] > 0.0));
        assert_rate(leaders(&values)[0], DRAWS, 0.25);
        let both = relaxed.log_prob(draws.value()) + scored;
        assert!(read(both.clone()).iter().all(|x| x.is_finite()));
        let gradients = both.backward();
        let [in_temperature, in_logits] = inputs.map(|input| read(input.grad(&gradients).unwrap()));
        assert!(
            !in_temperature[0].is_nan() && in_logits.iter().all(|x| x.is_finite()) && in_logits[1] == 0.0
        );
    }
}

#[test]
fn a_masked_class_leaves_the_density_of_the_others() {
    let values =
        table(&[[0.25, 0.0, 0.75], [0.25, 0.25, 0.5], [0.0, 0.0, 1.0], [0.25, 0.0, 0.5], [-1.0, 0.0, 2.0]]);
    let inputs = [table(&[[0.5]]), table(&[[1.0, 0.0, 2.0]]), values];
    let masked =
        with_gradients(&inputs, |x| RelaxedOneHotCategorical::from_probs(&x[0], &x[1]).log_prob(&x[2]));
    let inputs = [table(&[[0.5]]), table(&[[1.0, 2.0]]), table(&[[0.25, 0.75]])];
    let pair =
        with_gradients(&inputs, |x| RelaxedOneHotCategorical::from_probs(&x[0], &x[1]).log_prob(&x[2]));
    assert_close(&masked[0], &[pair[0][0], -INF, -INF, -INF, -INF], 1e-6);
    assert_close(&[masked[1][0], masked[2][0], masked[2][2]], &[pair[1][0], pair[2][0], pair[2][1]], 1e-5);
    assert_eq!(masked[3][3..], [0.0; 12]);
}

#[test]
fn bad_numbers_and_shapes_are_named() {
    let (weights, dirichlet) = (table(&[[1.0; 3]]), Dirichlet::new(table(&[[1.0, 0.0, 1.0]])));
    let expected = "Dirichlet: `concentration` must be positive and finite, found 0 at [0, 1]";
    assert_eq!(dirichlet.validate().unwrap_err().to_string(), expected);
    assert_same(&read(dirichlet.sample_with(Key::new(0), [1, 3])), &[NAN; 3]);
    assert_panics(
        "Dirichlet::log_prob: `value` has shape [1, 4], but its last axis must have size 3, the number of classes, or one less",
        || dirichlet.log_prob(table(&[[0.25; 4]])),
    );
    assert_panics("Dirichlet::rsample: `shape` is [5, 2], but its last axis must have size 3", || {
        dirichlet.rsample_with(Key::new(0), [5, 2])
    });
    assert_panics("Dirichlet::log_prob: `value` has dtype F64, but `concentration` has F32", || {
        dirichlet.log_prob(weights.clone().cast(DType::F64))
    });
    assert_panics(
        "RelaxedOneHotCategorical::from_probs: `temperature` must be positive and finite, found 0",
        || RelaxedOneHotCategorical::from_probs(0.0, &weights),
    );
    assert_panics("`temperature` must have size 1 on its last axis, found shape [1, 3]", || {
        RelaxedOneHotCategorical::from_probs(&weights, &weights)
    });
}
