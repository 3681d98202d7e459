//! The families that draw a count for each class.

use super::*;
use crate::conformance::Space;
use burn_prob::prelude::*;

/// Every way to split `total` among three classes.
fn splits(total: f64) -> Vec<Vec<f64>> {
    let total = total as u32;
    let split = |(a, b): (u32, u32)| [a, b, total - a - b].map(f64::from).into();
    (0..=total).flat_map(|a| (0..=total - a).map(move |b| (a, b))).map(split).collect()
}

conform! {
    one_hot "OneHotCategorical" |l: 3| OneHotCategorical::from_logits(l), [entropy moments mode],
        Space::Points(|_| splits(1.0)), sets: [[0.5, -1, 2], [1.25, -INF, -0.5]],
        tables: [log_prob [3, 4]];
    one_hot_probs "OneHotCategoricalProbs" |p: 3| OneHotCategorical::from_probs(p), [entropy moments mode],
        Space::Points(|_| splits(1.0)), sets: [[0.25, 0.125, 2]], extremes: [[0, 1, 0]],
        tables: [log_prob [3, 4]];
    straight_through "OneHotCategorical" |l: 3| OneHotCategoricalStraightThrough::from_logits(l), [entropy moments mode],
        Space::Points(|_| splits(1.0)), sets: [[0.5, -1, 2]],
        tables: [log_prob [3, 4]];
    multinomial "Multinomial" |n, l: 3| Multinomial::from_logits(n, l), [entropy moments],
        Space::Points(|set| splits(set[0])), sets: [[6, 0.5, -1, 1], [90, 0, 0.5, -0.25], [30, 1, -INF, 0]],
        extremes: [[0, 1, 2, 3], [5, 0, -200, 1e30]],
        tables: [log_prob [4, 9], entropy [3, 4]];
    multinomial_probs "MultinomialProbs" |n, p: 3| Multinomial::from_probs(n, p), [entropy moments],
        Space::Points(|set| splits(set[0])), sets: [[6, 0.5, 1, 2], [100, 0.99, 0.009, 0.001]], extremes: [[9, 0, 1, 2]],
        tables: [log_prob [3, 4], entropy [3, 4]];
    dirichlet_multinomial "DirichletMultinomial" |a: 3, n| DirichletMultinomial::new(a, n), [entropy moments],
        Space::Points(|set| splits(set[3])), sets: [[2.5, 0.5, 4, 6], [0.1, 0.3, 0.2, 20], [40, 90, 25, 70]],
        extremes: [[1e-6, 2e-6, 1e-6, 9], [1e8, 3e7, 5e7, 12], [1, 2, 3, 0]],
        tables: [log_prob [3, 10], entropy [4, 14]];
}

#[test]
fn straight_through_draws_are_one_hot_with_the_gradient_of_the_probabilities() {
    let weights = table(&[[1.0, 5.0, 3.0]]);
    let inputs = [table(&[[0.25, 0.0, 0.75]; 50])];
    let with = |f: fn(OneHotCategoricalStraightThrough<2>) -> Tensor<2>| {
        with_gradients(&inputs, |x| {
            f(OneHotCategoricalStraightThrough::from_probs(&x[0])) * weights.clone().to_device(&x[0].device())
        })
    };
    let (drawn, mean) = (with(|p| p.rsample_with(Key::new(1), [50, 3])), with(|p| p.mean()));
    let plain = OneHotCategorical::from_probs(&inputs[0]).sample_with(Key::new(1), [50, 3]) * weights;
    assert_eq!((&drawn[0], &drawn[1]), (&read(plain), &mean[1]));
    assert_close(&drawn[1][..3], &[-1.5, 2.5, 0.5], 1e-6);
}

#[test]
fn other_vectors_are_impossible() {
    let values = table(&[[0.0, 0.0], [1.0, 1.0], [0.5, 0.5], [2.0, -1.0], [INF, 0.0], [NAN, 1.0]]);
    let families: [fn(&Tensor<2>, &Tensor<2>) -> Tensor<2>; 3] = [
        |p, x| OneHotCategorical::from_probs(p).log_prob(x),
        |p, x| Multinomial::from_probs(1, p).log_prob(x),
        |a, x| DirichletMultinomial::new(a, 1).log_prob(x),
    ];
    for log_prob in families {
        let results = with_gradients(&[table(&[[1.0, 3.0]; 6]), values.clone()], |x| log_prob(&x[0], &x[1]));
        assert_same(&results[0], &[-INF, -INF, -INF, -INF, -INF, NAN]);
        assert_eq!(results[1][..10], [0.0; 10]);
    }
}

#[test]
fn a_masked_class_has_no_counts() {
    let inputs = [table(&[[1.0, 0.0, 3.0], [1.0, 0.0, 3.0], [0.0, 0.0, 2.0]])];
    let counts = table(&[[1.0, 0.0, 1.0], [1.0, 1.0, 0.0], [0.0, 0.0, 2.0]]);
    let results = with_gradients(&inputs, |x| Multinomial::from_probs(2, &x[0]).log_prob(&counts));
    assert_close(&results[0], &[0.375f64.ln(), -INF, 0.0], 1e-6);
    assert_close(&results[1], &[0.5, -0.5, -1.0 / 6.0, 0.0, 0.0, 0.0, -1.0, -1.0, 0.0], 1e-6);
}

#[test]
fn two_live_classes_have_the_entropy_of_a_binomial() {
    for n in [0.0, 1.0, 7.0, 1e6] {
        let inputs = [table(&[[0.25, 0.0, 0.75], [0.0, 2.0, 0.0]])];
        let found = with_gradients(&inputs, |x| Multinomial::from_probs(n, &x[0]).entropy());
        let expected = with_gradients(&[table(&[[0.25]])], |x| Binomial::from_probs(n, &x[0]).entropy());
        let (entropy, slope) = (expected[0][0], expected[1][0]);
        assert_close(&found[0], &[entropy, 0.0], 1e-6);
        assert_close(&found[1], &[0.75 * slope, 0.0, -0.25 * slope, 0.0, 0.0, 0.0], 2e-6);
    }
}

/// The rare class is lost to `f32` if it is taken as what the common one leaves.
#[test]
fn huge_totals_have_the_right_moments_and_can_be_scored() {
    const DRAWS: usize = 10_000;
    fn check(family: impl Moments<1, Kind = Float>) {
        let draws = family.sample_with(Key::new(2), [DRAWS, 5]);
        assert!(read(family.log_prob(&draws)).iter().all(|x| x.is_finite()));
        let (draws, means, deviations) = (read(draws), read(family.mean()), read(family.stddev()));
        for class in 0..5 {
            let scores =
                Vec::from_iter(draws.chunks(5).map(|x| (x[class] - means[class]) / deviations[class]));
            let square = mean(&Vec::from_iter(scores.iter().map(|z| z * z)));
            assert!(mean(&scores).abs() < 0.045 && (square - 1.0).abs() < 0.09, "class {class}: {square}");
        }
    }
    for (total, dtype) in [(1e7, DType::F32), (1e9, DType::F32), (1e15, DType::F64)] {
        let weights = vector(&[3e8, 1e8, 3e9 / total, 5e8, 1e6], &Device::flex(), dtype);
        check(Multinomial::from_probs(total, &weights));
        check(DirichletMultinomial::new(weights.clamp_min(5.0), total));
    }
}

#[test]
fn an_invalid_total_is_nan_and_named() {
    let (probs, totals) = (table(&[[0.0, 1.0]]), table(&[[3.0], [2.5]]));
    let multinomial = Multinomial::from_probs(&totals, &probs);
    for found in [multinomial.sample_with(Key::new(3), [2, 2]), multinomial.mean()] {
        assert_same(&read(found), &[0.0, 3.0, NAN, NAN]);
    }
    let expected = "Multinomial: `total_count` must be a whole number, at least 0, found 2.5 at [1, 0]";
    assert_eq!(multinomial.validate().unwrap_err().to_string(), expected);
    assert_panics(
        "DirichletMultinomial::new: `total_count` must be a whole number, at least 0, found -1",
        || DirichletMultinomial::new(&probs, -1),
    );
    assert_panics(
        "`probs` has shape [3, 2], which does not broadcast with the shape [2, 1] of `total_count`",
        || Multinomial::from_probs(&totals, table(&[[1.0; 2]; 3])),
    );
    let masked = table(&[[0.0, 0.0]]);
    assert_same(&read(Multinomial::from_probs(0, &masked).sample_with(Key::new(3), [1, 2])), &[NAN; 2]);
    assert_same(&read(OneHotCategorical::from_probs(&masked).sample_with(Key::new(3), [1, 2])), &[NAN; 2]);
}

#[test]
fn a_single_class_is_certain() {
    let (weight, key) = (table(&[[0.3]]), || Key::new(4));
    fn check(family: impl Moments<2, Kind = Float>, key: Key, expected: f64) {
        let draw = family.sample_with(key, [2, 1]);
        assert_eq!((read(draw.clone()), read(family.mean())), (vec![expected; 2], vec![expected]));
        assert!(read(family.log_prob(draw)).iter().all(|x| x.abs() < 1e-7));
        assert_eq!(read(family.variance()), [0.0]);
    }
    check(OneHotCategorical::from_probs(&weight), key(), 1.0);
    check(Multinomial::from_logits(1e8, &weight), key(), 1e8);
    check(DirichletMultinomial::new(&weight, 1e8), key(), 1e8);
    check(Dirichlet::new(&weight), key(), 1.0);
    let entropies =
        [Multinomial::from_logits(1e8, &weight).entropy(), DirichletMultinomial::new(&weight, 1e8).entropy()];
    assert_eq!(entropies.map(read), [[0.0]; 2]);
    assert_eq!(read_classes(Categorical::from_probs(&weight).sample_with(key(), [2, 1])), [0, 0]);
}

/// With equal weights, every list of distinct classes has mass n!/kⁿ.
#[test]
fn many_classes_are_split_and_scored() {
    const CLASSES: usize = 100_000;
    let multinomial = Multinomial::from_logits(3, 0.0).to_device(&Device::flex()).expand([CLASSES]);
    let draw = multinomial.sample_with(Key::new(5), [CLASSES]);
    assert_eq!(read(draw.clone()).into_iter().filter(|x| *x != 0.0).collect::<Vec<_>>(), [1.0; 3]);
    assert_close(&read(multinomial.log_prob(draw)), &[6e-15f64.ln()], 3e-7);
    // Two draws agree with chance 3/k, and such a list has half the mass.
    assert_close(&read(multinomial.entropy()), &[3e-5 * 2f64.ln() - 6e-15f64.ln()], 5e-7);
}
