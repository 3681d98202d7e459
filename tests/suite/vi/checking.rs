//! Predictions, cross-validation, comparisons, and the file for ArviZ.

use super::*;
use burn_prob::Support;
use vi::{Loo, Trace};

#[test]
fn loo_and_comparisons_match_arviz() {
    let numbers = reference_numbers("loo");
    let (mut rest, mut cases) = (&numbers[..], Vec::new());
    while let [draws, points, efficiency, elpd, se, p_loo, difference, error, others @ ..] = rest {
        let shape @ [draws, points] = [*draws as usize, *points as usize];
        let (expected, table) = others.split_at(2 * points);
        rest = &table[draws * points..];
        let loo = Loo::new(shaped(&table[..draws * points], shape, &Device::flex(), DType::F64), *efficiency);
        assert_close(&[loo.elpd, loo.se, loo.p_loo], &[*elpd, *se, *p_loo], 1e-12);
        assert_close(&[&loo.pointwise[..], &loo.pareto_k].concat(), expected, 1e-10);
        cases.push((cases.len().to_string(), loo, [*difference, *error]));
    }
    let comparison = vi::compare(cases.iter().map(|(name, loo, _)| (name, loo)));
    assert!(comparison.rows().len() == 4 && comparison.rows().is_sorted_by_key(|row| -row.difference));
    for row in comparison.rows() {
        assert_close(
            &[row.difference, row.difference_se],
            &cases[row.name.parse::<usize>().unwrap()].2,
            1e-11,
        );
    }
}

/// A normal mean with a flat prior, which sees the data that are not NaN.
fn located(data: &[f64]) -> impl Fn(&mut Trace) {
    let data = host(data).unsqueeze::<2>();
    move |t| {
        let shape = [t.particles(), data.dims()[1]];
        let mean = t.flat("mean", Support::Real, [shape[0], 1]);
        let likelihood = Masked::new(Normal::new(mean, 1.0).expand(shape), data.clone().is_nan().bool_not());
        t.observe_as("y", &likelihood, &data);
    }
}

/// Each datum's density, given the others.
fn left_out(data: &[f64]) -> Vec<f64> {
    let (sum, others) = (data.iter().sum::<f64>(), data.len() as f64 - 1.0);
    data.iter().map(|y| log_normal_density(*y, (sum - y) / others, (1.0 + 1.0 / others).sqrt())).collect()
}

#[test]
fn a_fits_loo_is_the_exact_one_and_ignores_padding() {
    let data = normals(1, 20);
    let padded = [&data[..], &[NAN; 30]].concat();
    let [plain, padded] =
        [&data, &padded].map(|data| vi::infer(located(data), &Device::flex()).unwrap().loo(located(data)));
    assert_within(&plain.pointwise, &left_out(&data), 0.03);
    assert_within(&[padded.elpd, padded.se, padded.p_loo], &[plain.elpd, plain.se, plain.p_loo], 1e-3);
    assert!(
        plain.warning.is_none() && padded.warning.is_none() && padded.to_string().ends_with("from 20 points")
    );
    assert_panics("`plain` has 20", || vi::compare([("plain", &plain), ("padded", &padded)]));
}

#[test]
fn loo_corrects_a_guide_that_is_off() {
    let data = normals(1, 20);
    let guide = Chosen::new(located(&data), mean(&data) + 0.2, 0.4);
    let loo = vi::posterior(located(&data), &guide, Key::new(0), 8000).loo(located(&data));
    assert_within(&loo.pointwise, &left_out(&data), 0.03);
}

#[test]
fn loo_names_the_points_that_it_cannot_leave_out() {
    let data = [0.0, 0.5, 25.0, -0.5];
    let loo = vi::infer(located(&data), &Device::flex()).unwrap().loo(located(&data));
    let warning = loo.warning.clone().unwrap();
    assert!(loo.pareto_k[2] > 0.7 && warning.contains("2") && loo.to_string().ends_with(&warning), "{loo}");
    assert!(vi::compare([("a\u{1b}", &loo)]).to_string().contains("Warning for `a\\u{1b}`"));

    let point = vi::posterior(one_normal, &vi::AutoDelta::new(one_normal, &Device::flex()), Key::new(0), 50);
    assert_panics("a point estimate", || point.loo(one_normal));
    let blind = |t: &mut Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]));
    assert_panics("observes no data", || vi::infer(blind, &Device::flex()).unwrap().loo(blind));
}

#[test]
fn pointwise_terms_have_every_row_and_no_batch_weight() {
    let data = normals(2, 3000);
    let model = |t: &mut Trace| {
        let mean = t.latent("mean", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.observe(&Bernoulli::from_logits(&mean), 1.0);
        t.minibatch(3000, 10, |t, rows| {
            t.observe_as("y", &Normal::new(mean, 2.0), host(&data).select(0, rows))
        });
    };
    let posterior = vi::posterior(model, &Chosen::new(model, 0.0, 1.0), Key::new(0), 20);
    let (terms, means) = (posterior.log_likelihood(model), read(posterior.get::<2>("mean")));
    let expected = means.iter().flat_map(|mean| data.iter().map(|y| log_normal_density(*y, *mean, 2.0)));
    assert_close(&read(terms.get::<2>("y")), &Vec::from_iter(expected), 1e-6);
    assert_eq!([terms.get::<2>(0).dims(), terms.get(1).dims()], [[20, 1], [20, 3000]]);
    assert_panics("there is no `z` among [\"y\"]", || terms.get::<2>("z"));
}

#[test]
fn prior_draws_pass_down_a_hierarchy() {
    let model = |t: &mut Trace| {
        let p = t.particles();
        let rate = t.latent("rate", &Gamma::new(4.0, 2.0), [p, 1]);
        let each = t.latent("each", &Gamma::new(3.0, &rate), [p, 2]);
        t.record("total", each.clone().sum_dim(1));
        t.observe_as("y", &Poisson::new(each), host(&[1000.0, NAN]));
    };
    let prior = vi::prior_predictive(model, &Device::flex(), Key::new(0), 40_000);
    // The mean of 1/rate is 2/3.
    let means = ["rate", "each", "total", "y"].map(|name| mean(&read(prior.get::<2>(name))));
    assert_close(&means, &[2.0, 2.0, 4.0, 2.0], 0.02);
    assert_panics("`mean` is flat", || {
        vi::prior_predictive(located(&[0.0]), &Device::flex(), Key::new(0), 1)
    });
    let twice = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.observe_as("x", &Normal::new(x, 1.0), 0.0);
    };
    assert_panics("`x` is used twice", || vi::Layout::new(twice, &Device::flex()));
}

#[test]
fn the_file_for_arviz_has_shapes_and_any_name() {
    let device = Device::flex();
    let model = |t: &mut Trace| {
        let x = t.flat("a\"\n</script>", Support::Real, [t.particles(), 1, 2]);
        t.record("draw", x.clone().reshape([-1, 2]).narrow(1, 0, 1).log());
        t.observe(&Categorical::from_logits(x), Tensor::<2, Int>::from_data([[1], [0]], &device));
    };
    let mut density = vi::LogDensity::new(model, &device);
    let draws = density.constrain(matrix(&[[0.0, -INF], [-0.1, -INF]], &device));
    let (terms, mut file) = (draws.log_likelihood(model), Vec::new());
    draws.to_arviz().with_log_likelihood(&terms).write_json(&mut file).unwrap();
    let expected = r#"{"posterior":{"a\"\n<∕script>":[[[[0.0,-Infinity]],[[-0.1,-Infinity]]]],"draw_":[[[-Infinity],[NaN]]]},
"log_likelihood":{"observed_0":[[[[-Infinity],[0.0]],[[-Infinity],[0.0]]]]},
"observed_data":{"observed_0":[[1.0],[0.0]]}}
"#;
    assert_eq!(String::from_utf8(file).unwrap().replace("-0.0", "0.0"), expected);

    let (other, mut file) = (density.constrain(matrix(&[[0.0, 0.0]], &device)), Vec::new());
    assert!(other.to_arviz().with_log_likelihood(&terms).write_json(&mut file).is_err() && file.is_empty());
}
