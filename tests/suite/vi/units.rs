//! Default fits of raw data, against exact posteriors.

use super::*;
use burn_prob::Support;
use proptest::prelude::*;
use vi::{AutoDelta, AutoLowRankMultivariateNormal, AutoMultivariateNormal, AutoNormal, FitConfig, Trace};

/// A regression with known noise and flat priors. Its two predictors are correlated, lie far from 0 and have
/// units a million apart.
struct Regression {
    columns: [Vec<f64>; 3],
    y: Vec<f64>,
}

impl Regression {
    const NOISE: f64 = 300.0;

    fn new(rows: usize) -> Self {
        let [common, own, errors] = [0, 1, 2].map(|seed| normals(seed, rows));
        let years = Vec::from_iter(common.iter().map(|x| (2000.0 + 10.0 * x).round()));
        let doses = common.iter().zip(own).map(|(x, e)| rounded(1e-5 * (20.0 + x + 0.2 * e), DType::F32));
        let doses = Vec::from_iter(doses);
        let y =
            (0..rows).map(|i| (-9e4 + 50.0 * years[i] - 4e7 * doses[i] + Self::NOISE * errors[i]).round());
        Self { y: y.collect(), columns: [vec![1.0; rows], years, doses] }
    }

    /// The means, the sds, and each sd when the other weights are known, from the centred normal equations.
    fn exact(&self) -> [Vec<f64>; 3] {
        let ([_, a, b], count) = (&self.columns, self.y.len() as f64);
        let (a_mean, b_mean) = (mean(a), mean(b));
        let cross = |u: &[f64], v: &[f64]| {
            let (u_mean, v_mean) = (mean(u), mean(v));
            u.iter().zip(v).map(|(u, v)| (u - u_mean) * (v - v_mean)).sum::<f64>()
        };
        let [aa, ab, bb, ay, by] =
            [(a, a), (a, b), (b, b), (a, &self.y), (b, &self.y)].map(|(u, v)| cross(u, v));
        let det = aa * bb - ab * ab;
        let slopes = [(bb * ay - ab * by) / det, (aa * by - ab * ay) / det];
        let of_level = (bb * a_mean * a_mean - 2.0 * ab * a_mean * b_mean + aa * b_mean * b_mean) / det;
        [
            vec![mean(&self.y) - slopes[0] * a_mean - slopes[1] * b_mean, slopes[0], slopes[1]],
            [1.0 / count + of_level, bb / det, aa / det].map(|x| Self::NOISE * x.sqrt()).into(),
            self.columns.iter().map(|x| Self::NOISE / x.iter().map(|x| x * x).sum::<f64>().sqrt()).collect(),
        ]
    }

    fn model(&self, device: &Device, batch: usize) -> impl Fn(&mut Trace) + use<> {
        let (columns, y) = (self.columns.each_ref().map(|x| single(x, device)), single(&self.y, device));
        move |t| {
            let weights = t.flat("weights", Support::Real, [t.particles(), 3]);
            t.minibatch(y.dims()[0], batch, |t, rows| {
                let part = |x: &Tensor<1>| x.clone().select(0, rows.clone());
                let term = |i: usize| weights.clone().narrow(1, i, 1) * part(&columns[i]).unsqueeze();
                t.observe(&Normal::new(term(0) + term(1) + term(2), Self::NOISE), part(&y));
            });
        }
    }
}

#[track_caller]
fn assert_means(found: &[f64], [means, sds]: [&[f64]; 2], distance: f64) {
    let errors =
        Vec::from_iter(found.iter().zip(means).zip(sds).map(|((found, mean), sd)| (found - mean) / sd));
    assert_within(&errors, &vec![0.0; means.len()], distance);
}

/// The means and sds of a default fit.
#[track_caller]
fn moments(model: impl Fn(&mut Trace), guide: impl vi::Guide) -> (Vec<f64>, Vec<f64>) {
    let guide = converged(&model, guide);
    means_and_sds(&vi::posterior(latents_of(&guide), &guide, Key::new(1), 10_000))
}

/// A model with the guide's one real latent and no terms, whose posterior draws cost nothing to score.
fn latents_of(guide: &impl vi::Guide) -> impl Fn(&mut Trace) {
    let size = guide.layout().size();
    move |t| drop(t.flat("weights", Support::Real, [t.particles(), size]))
}

fn check_every_guide(rows: usize, batch: usize) {
    let (data, device) = (Regression::new(rows), Device::flex());
    let ([means, sds, conditional], model) = (data.exact(), data.model(&device, batch));
    for (found, expected) in [
        (moments(&model, AutoMultivariateNormal::new(&model, &device)), &sds),
        (moments(&model, AutoLowRankMultivariateNormal::new(&model, &device)), &sds),
        (moments(&model, AutoNormal::new(&model, &device)), &conditional),
    ] {
        assert_means(&found.0, [&means, &sds], 0.04);
        assert_close(&found.1, expected, 0.04);
    }
    assert_means(&moments(&model, AutoDelta::new(&model, &device)).0, [&means, &sds], 0.01);
}

#[test]
fn a_badly_scaled_regression_gives_its_exact_posterior() {
    check_every_guide(60, 60);
}

/// One batch alone would move the means by 14 standard deviations.
#[test]
fn minibatches_give_the_posterior_of_all_the_data() {
    check_every_guide(2000, 10);
}

/// There are more rows than a start reads at once, and they do not divide evenly.
#[test]
fn the_anchor_reads_every_row_of_a_large_table() {
    let rows = 200_003;
    let y = Vec::from_iter((0..rows).map(|row| f64::from(row / 1000)));
    let data = host(&y);
    let model = |t: &mut Trace| {
        let level = t.flat("weights", Support::Real, [t.particles(), 1]);
        t.minibatch(y.len(), 50, |t, rows| {
            t.observe(&Normal::new(level, 60.0), data.clone().select(0, rows))
        });
    };
    let (means, _) = moments(model, AutoDelta::new(model, &Device::flex()));
    assert_means(&means, [&[mean(&y)], &[60.0 / f64::from(rows).sqrt()]], 0.01);
}

#[test]
fn a_latent_for_each_row_is_fitted_from_minibatches() {
    let y = Vec::from_iter(normals(3, 300).iter().map(|x| 1000.0 + 250.0 * x));
    let data = host(&y);
    let model = |t: &mut Trace| {
        let x = t.latent("x", &Normal::new(1000.0, 200.0), [t.particles(), 300]);
        t.minibatch(300, 10, |t, rows| {
            t.observe(&Normal::new(x.select(1, rows.clone()), 100.0), data.clone().select(0, rows));
        });
    };
    let normals = converged(model, AutoNormal::new(model, &Device::flex())).independent_normals().unwrap();
    let (means, sds) = (Vec::from_iter(y.iter().map(|y| 200.0 + 0.8 * y)), [8000f64.sqrt(); 300]);
    assert_means(&read(normals.loc()), [&means, &sds], 0.005);
    assert_close(&read(normals.scale()), &sds, 0.02);
}

on_devices!(a_raw_regression_fits_on_every_device);

fn a_raw_regression_fits_on_every_device(device: &Device) {
    let data = Regression::new(60);
    let ([means, sds, _], model) = (data.exact(), data.model(device, 60));
    let found = moments(&model, AutoMultivariateNormal::new(&model, device));
    assert_means(&found.0, [&means, &sds], 0.04);
    assert_close(&found.1, &sds, 0.04);
}

#[test]
fn a_flow_and_every_objective_find_a_raw_regression() {
    let (data, device) = (Regression::new(60), Device::flex());
    let ([means, sds, _], model) = (data.exact(), data.model(&device, 60));
    let check = |guide: &dyn Fn(FitConfig) -> vi::Posterior, objective| {
        let found = means_and_sds(&guide(FitConfig::new().with_steps(200).with_objective(objective)));
        assert_means(&found.0, [&means, &sds], 0.06);
        assert_close(&found.1, &sds, 0.06);
    };
    let flow = |config| {
        let fit = vi::fit(&model, vi::AutoFlow::with_layers(&model, &device, 2, 4), &config).unwrap();
        vi::posterior(&model, &fit.guide, Key::new(1), 4000)
    };
    check(&flow, vi::Objective::Elbo);
    use vi::Objective::*;
    for objective in [AnalyticKl, PathOnly, ImportanceWeighted, Renyi(0.5), ScoreFunction] {
        check(&|config| vi::infer_with(&model, &device, &config).unwrap(), objective);
    }
}

/// Each group has its own line through raw years, so there are as many ridges as groups.
#[test]
fn a_mean_field_guide_follows_many_ridges() {
    const GROUPS: usize = 12;
    let (slopes, years) = (normals(4, GROUPS), [2000.0, 2001.0, 2002.0]);
    let y = Vec::from_iter(slopes.iter().flat_map(|slope| years.map(|year| 50.0 + slope * (year - 2001.0))));
    let (x, y) = (host(&years).unsqueeze::<3>(), host(&y).reshape([GROUPS, 3]));
    let model = |t: &mut Trace| {
        let [a, b] = ["a", "b"].map(|name| t.flat(name, Support::Real, [t.particles(), GROUPS, 1]));
        t.observe(&Normal::new(a + b * x.clone(), 1.0), &y);
    };
    let normals = converged(model, AutoNormal::new(model, &Device::flex())).independent_normals().unwrap();
    assert_means(&read(normals.loc())[GROUPS..], [&slopes, &[0.5f64.sqrt(); GROUPS]], 0.005);
}

/// One direction can follow one of four ridges. Each choice is an optimum, and the longest ridge is the best.
#[test]
fn a_low_rank_guide_takes_the_longest_of_several_like_ridges() {
    let model = |t: &mut Trace| {
        let sums = t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 4, 2]).sum_dim(2);
        t.observe(&Normal::new(sums, host(&[0.33, 0.32, 0.3, 0.34]).reshape([1, 4, 1])), 0.0);
    };
    for seed in 0..6 {
        let guide = AutoLowRankMultivariateNormal::with_rank(model, &Device::flex(), 1);
        let guide = vi::fit(model, guide, &FitConfig::new().with_seed(seed)).unwrap().guide;
        let [_, _, factor] = parameters(&guide).try_into().unwrap();
        assert!((0..8).all(|i| (factor[i].abs() > 1.0) == (i / 2 == 2)), "{factor:?}");
    }
}

/// Effects in units from 10⁻³ to 10³ around one mean, whose spread a mean-field guide understates by √2.
#[test]
fn a_hundred_thousand_latents_fit_in_units_a_million_apart() {
    const COUNT: usize = 100_000;
    let units =
        Vec::from_iter((0..COUNT).map(|i| rounded(10f64.powf((i % 61) as f64 / 10.0 - 3.0), DType::F32)));
    let standard = Vec::from_iter(normals(5, COUNT).iter().map(|x| 3.0 + 2f64.sqrt() * x));
    let unit = host(&units).unsqueeze::<2>();
    let y = host(&standard).unsqueeze() * unit.clone();
    let model = |t: &mut Trace| {
        let level = t.flat("level", Support::Real, [t.particles(), 1]);
        let effects = t.flat("effects", Support::Real, [t.particles(), COUNT]);
        // One formula, since Burn's own operations are not optimised in tests.
        t.factor(burn_prob::formula::map(
            |[level, effect, unit, y]| {
                -0.5 * ((effect / unit - level).powi(2) + ((y - effect) / unit).powi(2))
            },
            [level.into(), effects.into(), (&unit).into(), (&y).into()],
        ));
    };
    let (level, level_sd) = (mean(&standard), (2.0 / COUNT as f64).sqrt());
    let effects = standard.iter().zip(&units).map(|(y, unit)| unit * (level + y) / 2.0);
    let means = Vec::from_iter([level].into_iter().chain(effects));
    let mut sds = Vec::from_iter([level_sd].into_iter().chain(units.iter().map(|unit| unit * 0.5f64.sqrt())));

    let guide = converged(model, AutoLowRankMultivariateNormal::with_rank(model, &Device::flex(), 1));
    assert_eq!(guide.num_params(), 3 * (COUNT + 1));
    let [loc, log_scale, factor] = parameters(&guide).try_into().unwrap();
    assert_means(&loc, [&means, &sds], 0.01);
    assert_close(
        &Vec::from_iter(log_scale.iter().zip(factor).map(|(x, w)| x.exp() * w.hypot(1.0))),
        &sds,
        0.04,
    );

    let [loc, log_scale] =
        parameters(&converged(model, AutoNormal::new(model, &Device::flex()))).try_into().unwrap();
    assert_means(&loc, [&means, &sds], 0.01);
    sds[0] /= 2f64.sqrt();
    assert_close(&Vec::from_iter(log_scale.into_iter().map(f64::exp)), &sds, 0.04);
}

/// A hierarchy with a skewed posterior, in other units and around another origin.
#[test]
fn rescaling_or_shifting_the_units_rescales_the_answer() {
    let in_units = |unit: f64, origin: f64| {
        let y = host(&[3.0, 8.0, -4.0, 12.0, 5.0, -1.0, 9.0, 2.0].map(|y| unit * (y + origin)));
        let model = |t: &mut Trace| {
            let level = t.latent("level", &Normal::new(unit * origin, unit * 10.0), [t.particles(), 1]);
            let spread = t.latent("spread", &HalfCauchy::new(unit * 5.0), [t.particles(), 1]);
            let effects = t.latent("effects", &Normal::new(level, spread), [t.particles(), 8]);
            t.observe(&Normal::new(effects, unit), &y);
        };
        let (means, sds) = means_and_sds(&vi::infer(model, &Device::flex()).unwrap());
        let mut means = Vec::from_iter(means.iter().map(|mean| mean / unit - origin));
        means[1] += origin;
        (means, Vec::from_iter(sds.iter().map(|sd| sd / unit)))
    };
    let (means, sds) = in_units(1.0, 0.0);
    for (power, origin) in seeded((-9.0..9.0f64, (-3.0..4.0f64, any::<bool>())), 6) {
        let found = in_units(10f64.powf(power), 10f64.powf(origin.0) * if origin.1 { 1.0 } else { -1.0 });
        assert_means(&found.0, [&means, &sds], 0.05);
        assert_close(&found.1, &sds, 0.05);
    }
}

#[test]
fn narrow_and_wide_latents_fit_together() {
    let (means, sds) = ([1.0, 3e-12, -3e12], [1e-4, 1e-13, 1e11]);
    let model =
        |t: &mut Trace| drop(t.latent("weights", &Normal::new(host(&means), host(&sds)), [t.particles(), 3]));
    let found = moments(model, AutoNormal::new(model, &Device::flex()));
    assert_means(&found.0, [&means, &sds], 0.03);
    assert_close(&found.1, &sds, 0.03);
}

#[test]
fn a_point_guide_finds_a_mode_at_a_kink() {
    let y = [-500.0, -150.0, 20.0, 190.0, 260.0];
    let model = |t: &mut Trace| {
        let weights = t.latent("weights", &Laplace::new(0.0, 50.0), [t.particles(), 5]);
        t.observe(&Normal::new(weights, 100.0), host(&y));
    };
    // Soft thresholding, by 100²/50.
    let (found, _) = moments(model, AutoDelta::new(model, &Device::flex()));
    assert_within(&found, &[-300.0, 0.0, 0.0, 0.0, 60.0], 4.0);
}

/// Far along this ridge the noise explains the curve, and the density bends upwards.
#[test]
fn a_parabola_in_raw_years_is_found_with_unknown_noise() {
    // The errors are orthogonal to any parabola, so the true curvature is the least-squares one.
    let errors = [1.0, -4.0, 6.0, -4.0, 1.0];
    let years = Vec::from_iter((1970..2020).map(f64::from));
    let y =
        Vec::from_iter(years.iter().zip(errors.iter().cycle()).map(|(x, e)| 0.08 * (x - 1985.0).powi(2) + e));
    let (x, y) = (host(&years).unsqueeze::<2>(), host(&y));
    let model = |t: &mut Trace| {
        let [c, b, a] = ["c", "b", "a"].map(|name| t.flat(name, Support::Real, [t.particles(), 1]));
        let noise = t.flat("noise", Support::Positive, [t.particles(), 1]);
        t.observe(&Normal::new(a + b * x.clone() + c * x.clone().square(), noise), &y);
    };
    // Its posterior sd is 0.003.
    let device = Device::flex();
    let curvatures = [
        parameters(&converged(model, AutoNormal::new(model, &device))),
        parameters(&converged(model, AutoDelta::new(model, &device))),
    ];
    assert_within(&curvatures.map(|found| found[0][0]), &[0.08; 2], 2e-4);
}

#[test]
fn a_mode_at_the_end_of_its_support_has_converged() {
    let model = |t: &mut Trace| {
        let chance = t.latent("chance", &Beta::new(1.0, 1.0), [t.particles(), 1]);
        t.observe(&Binomial::from_probs(20.0, chance), 0.0);
    };
    let guide = converged(model, AutoDelta::new(model, &Device::flex()));
    assert_within(&read(vi::posterior(model, &guide, Key::new(0), 1).get::<2>("chance")), &[0.0], 1e-5);
}

/// With a flat prior, the mode is the sample's mean and covariance.
#[test]
fn a_covariance_is_found_in_units_a_million_apart() {
    let (units, noise) = ([1e4, 1.0, 1e-2], normals(8, 150));
    let standard = Vec::from_iter(noise.iter().enumerate().map(|(i, x)| x + noise[i - i % 3] + 20.0));
    let y = host(&standard).reshape([50, 3]) * host(&units).unsqueeze();
    let model = |t: &mut Trace| {
        let centre = t.flat("centre", Support::Real, [t.particles(), 1, 3]);
        let covariance = t.flat("covariance", Support::PositiveDefinite, [t.particles(), 1, 3, 3]);
        t.observe(&MultivariateNormal::<3>::from_covariance::<4>(centre, covariance), &y);
    };
    let guide = converged(model, AutoDelta::new(model, &Device::flex()));
    let found = read(vi::posterior(model, &guide, Key::new(0), 1).get::<4>("covariance"));
    let exact =
        |i: usize| units[i].powi(2) * variance(&Vec::from_iter(standard.iter().copied().skip(i).step_by(3)));
    assert_close(&[found[0], found[4], found[8]], &[0, 1, 2].map(exact), 2e-3);
}
