//! Draws, summaries, diagnostics and export.

use super::*;
use burn_prob::Support;
use vi::Trace;

#[test]
fn pareto_k_matches_arviz() {
    let numbers = reference_numbers("pareto_k");
    let (mut rest, mut cases) = (&numbers[..], 0);
    while let [count, k, others @ ..] = rest {
        let log_weights;
        (log_weights, rest) = others.split_at(*count as usize);
        assert_close(&[vi::pareto_k(log_weights)], &[*k], 1e-11);
        cases += 1;
    }
    assert_eq!(cases, 14);
}

#[test]
fn pareto_k_takes_any_weights() {
    let with = |odd: f64| vi::pareto_k(&Vec::from_iter((0..100).map(f64::from).chain([odd])));
    assert_same(
        &[vi::pareto_k(&[]), vi::pareto_k(&[-INF; 100]), with(NAN), with(INF)],
        &[INF, INF, NAN, NAN],
    );
    assert!(with(-INF) > 0.7 && with(1e300) > 0.7);
}

#[test]
fn a_guide_that_is_too_narrow_is_flagged_and_a_good_one_is_not() {
    let of_width = |factor: f64, draws| {
        vi::posterior(
            one_normal,
            &Chosen::new(one_normal, X / 2.0, factor * 0.5f64.sqrt()),
            Key::new(0),
            draws,
        )
    };
    // The weights' true k is 1 − factor².
    let narrow = of_width(0.2, 4000);
    assert!(narrow.pareto_k() > 0.7, "{}", narrow.pareto_k());
    assert!(narrow.summary().to_string().contains("\nWarning: the guide fits the posterior poorly"));
    for factor in [0.9, 1.0, 1.000_01, 3.0] {
        let good = of_width(factor, 4000);
        assert_eq!(good.warning(), None, "{factor}");
        assert_within(&[good.log_evidence()], &[log_normal_density(X, 0.0, 2f64.sqrt())], 0.03);
    }
    assert!(of_width(1.0, 50).warning().unwrap().contains("too few"));
}

#[test]
fn draws_that_the_model_rules_out_are_counted() {
    let model = |t: &mut Trace| {
        let x = t.flat("x", Support::Real, [t.particles()]);
        t.factor(HalfNormal::new(1.0).log_prob(x));
    };
    let posterior = vi::posterior(model, &Chosen::new(model, 0.0, 1.0), Key::new(0), 1000);
    let outside = read(posterior.get::<1>("x")).iter().filter(|x| **x < 0.0).count();
    assert!(posterior.warning().unwrap().contains(&format!("at {outside} of the 1000 draws")));
    assert_within(&[posterior.log_evidence()], &[(2.0 - outside as f64 / 500.0).ln()], 1e-6);
}

#[test]
fn the_summary_prints_each_element() {
    let model = |t: &mut Trace| {
        let p = t.particles();
        t.record("x", Tensor::<1, Int>::arange(0..p as i64, &Device::flex()).float());
        t.record("tiny\n", (host(&[1e-3, 2e-20]).unsqueeze::<3>()).repeat_dim(0, p));
        t.latent("w", &Exponential::new(1.0), [p, 1]);
    };
    let posterior = vi::posterior(model, &vi::AutoDelta::new(model, &Device::flex()), Key::new(0), 11);
    let expected = [
        "                   mean        sd          5%         50%         95%",
        "x                 5.000     3.317       0.500       5.000       9.500",
        "tiny\\n[0,0]    0.001000  0.000000    0.001000    0.001000    0.001000",
        "tiny\\n[0,1]  2.0000e-20  0.0000e0  2.0000e-20  2.0000e-20  2.0000e-20",
        "w                 1.008     0.000       1.008       1.008       1.008",
    ];
    assert_eq!(Vec::from_iter(posterior.summary().to_string().lines().take(5)), expected);
    assert_eq!(Vec::from_iter(posterior.names()), ["x", "tiny\n", "w"]);
    assert_panics("there is no `y` among [\"x\"", || posterior.get::<1>("y"));
    assert_panics("`w` has shape [11, 1], whose rank is not 1", || posterior.get::<1>("w"));
}

#[test]
fn much_data_is_scored_a_few_draws_at_a_time() {
    let (data, mut counts) = (Tensor::<1>::zeros([200_000], &Device::flex()), Vec::new());
    let model = |t: &mut Trace| {
        counts.push(t.particles());
        let z = t.flat("z", Support::Real, [t.particles(), 1]);
        t.factor(z.expand([t.particles(), data.dims()[0]]));
    };
    let posterior = vi::posterior(model, &Chosen::new(one_normal, 0.0, 1.0), Key::new(0), 40);
    assert_eq!(counts, [16, 20, 4]);
    let expected =
        read(posterior.get::<2>("z")).into_iter().map(|z| 2e5 * z - log_normal_density(z, 0.0, 1.0));
    assert_close(posterior.log_weights(), &Vec::from_iter(expected), 1e-6);
}

#[test]
fn predictive_draws_follow_each_likelihood() {
    let classes = Tensor::<2, Int>::zeros([3, 1], &Device::flex());
    let model = |t: &mut Trace| {
        let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 1]);
        t.minibatch(2, 1, |t, rows| t.observe(&Normal::new(&z, 2.0), host(&[0.0, 0.0]).select(0, rows)));
        t.observe(&Normal::new(&z, 2.0), 0.0);
        let logits = Tensor::cat(vec![z.zeros_like(), (z - 1.0) * 1e9], 1).unsqueeze_dim::<3>(1);
        t.observe(&Categorical::from_logits(logits), &classes);
    };
    let (guide, count) = (Chosen::new(model, 1.0, 0.5), 5000);
    let predictive = vi::predictive(model, &guide, Key::new(0), count);
    let z = vi::posterior(model, &guide, Key::new(0), count).get::<2>("z");
    let noise = Tensor::cat(vec![predictive.get(0), predictive.get(1)], 1) - z.clone();
    let covariance = noise.clone().transpose().matmul(noise) / count as f64;
    assert_within(&read(covariance), &[4.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 4.0], 0.2);
    assert_same(&read(predictive.get::<3>(2)), &read(z.greater_elem(1.0).float().repeat_dim(1, 3)));
    assert_panics("the model calls `observe` 3 times", || predictive.get::<2>(3));
}

#[test]
fn csv_holds_every_digit_and_keeps_names_as_text() {
    for dtype in [DType::F32, DType::F64] {
        let model = |t: &mut Trace| {
            t.flat("=1+1", Support::Real, [t.particles()]);
            t.flat("a \"b\",\nc", Support::Positive, [t.particles(), 1, 2]);
        };
        let posterior =
            vi::posterior(model, &Chosen::on(&Device::flex(), dtype, model, [0.0, 20.0]), Key::new(0), 20);
        let mut bytes = Vec::new();
        posterior.write_csv(&mut bytes).unwrap();
        let mut reader = csv::Reader::from_reader(&bytes[..]);
        assert_eq!(reader.headers().unwrap(), vec!["'=1+1", "a \"b\",\nc[0,0]", "a \"b\",\nc[0,1]"]);
        let rows: Vec<Vec<f64>> = reader.deserialize().map(Result::unwrap).collect();
        let found = shaped(&rows.concat(), [20, 3], &Device::flex(), dtype);
        assert_same(&read(found.clone().slice_dim(1, ..1)), &read(posterior.get::<1>("=1+1")));
        assert_same(&read(found.slice_dim(1, 1..)), &read(posterior.get::<3>("a \"b\",\nc")));
        assert!(posterior.write_csv(&mut [0u8; 10][..]).is_err());
    }
}
