//! The built-in guides, as distributions and as approximations.

use super::*;
use burn::module::ModuleMapper;
use vi::Guide;

/// Moves every parameter away from its start, where much of a guide is the identity.
pub struct Shake(pub u64);

impl ModuleMapper for Shake {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.0 += 1;
        let noise = Normal::new(0.0, 0.5).to_device(&Device::flex());
        let noise = noise.sample_with(Key::new(self.0), [param.shape().num_elements()]).into_data();
        param.map(|x| {
            let noise = Tensor::<1>::from_data(noise, (&x.device(), x.dtype())).reshape(x.dims());
            (x + noise).detach().require_grad()
        })
    }
}

fn three(t: &mut vi::Trace) {
    t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 3]);
}

#[track_caller]
fn check_draws(guide: impl Guide, tolerance: f64) {
    let guide = guide.map(&mut Shake(0));
    let ((draws, terms), q) = (guide.draw(Key::new(1), 6), guide.distribution());
    let log_q = read(terms.sum_dim(1));
    let (same, same_log_q) = q.rsample_and_log_prob_with(Key::new(1), [2, 3, 3]);
    assert_within(&read(same.value()), &read(draws.clone()), tolerance);
    assert_within(&read(same_log_q), &log_q, tolerance);
    assert_within(&read(q.log_prob(&draws)), &log_q, tolerance);
    assert!(!q.detach().log_prob(draws.detach().set_require_grad(false)).is_tracked());
}

#[test]
fn a_guides_draws_are_those_of_its_distribution() {
    let device = Device::flex();
    for (dtype, tolerance) in [(DType::F32, 2e-5), (DType::F64, 1e-13)] {
        check_draws(vi::AutoDelta::new(three, (&device, dtype)), 0.0);
        check_draws(vi::AutoNormal::new(three, (&device, dtype)), tolerance);
        check_draws(vi::AutoLowRankMultivariateNormal::new(three, (&device, dtype)), tolerance);
        check_draws(vi::AutoMultivariateNormal::new(three, (&device, dtype)), tolerance);
        check_draws(vi::AutoFlow::new(three, (&device, dtype)), tolerance);
    }
}

on_devices!(a_flow_draws_alike_on_every_device);

fn a_flow_draws_alike_on_every_device(device: &Device) {
    let guide = vi::AutoFlow::with_layers(three, &Device::flex(), 1, 4).map(&mut Shake(0)).valid();
    let draw = |guide: vi::AutoFlow| <[_; 2]>::from(guide.draw(Key::new(1), 6)).map(read).concat();
    assert_within(&draw(guide.clone().to_device(device)), &draw(guide), 1e-5);
}

#[test]
fn a_flows_density_integrates_to_one() {
    let two = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 2]));
    let guide = vi::AutoFlow::new(two, &Device::flex()).map(&mut Shake(0)).valid();
    let centre = guide.distribution().sample_with(Key::new(0), [200, 2]).mean_dim(0);
    // The grid is even in u, where x = centre + sinh(u)/20, so that it reaches the tails.
    let axis = Vec::from_iter((-40..=40).map(|i| f64::from(i) * 0.125));
    let grid = Vec::from_iter(axis.iter().flat_map(|u| axis.iter().flat_map(move |v| [*u, *v])));
    let grid = host(&grid).reshape([81 * 81, 2]);
    let density = read(guide.distribution().prob(centre + grid.clone().sinh() / 20.0));
    let widths = read(grid.cosh() * (0.125 / 20.0));
    let total: f64 = density.iter().zip(widths.chunks(2)).map(|(q, width)| q * width[0] * width[1]).sum();
    assert_within(&[total], &[1.0], 1e-4);
}

#[test]
fn a_guide_too_large_to_hold_is_refused() {
    let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(0.0, 1.0), [t.particles(), 60_000]));
    let (device, advice) = (Device::flex(), "the limit is 268435456 entries: use `AutoLowRank");
    assert_panics(advice, || vi::AutoMultivariateNormal::new(model, &device));
    assert_panics(advice, || vi::AutoFlow::new(model, &device));
    assert_panics(advice, || vi::AutoLowRankMultivariateNormal::with_rank(model, &device, 5000));
}

/// A line through three points, with unit noise and standard normal priors.
mod line {
    use super::*;

    const XS: [f64; 3] = [1.0, 2.0, 3.0];
    const YS: [f64; 3] = [1.0, 3.0, 2.0];
    /// The posterior's precision is [[4, 6], [6, 15]], whose determinant is 24, and Xᵀy is (6, 13).
    const MEAN: [f64; 2] = [12.0 / 24.0, 16.0 / 24.0];
    const VARIANCE: [f64; 2] = [15.0 / 24.0, 4.0 / 24.0];

    fn model(t: &mut vi::Trace) {
        let [a, b] = ["a", "b"].map(|name| t.latent(name, &Normal::new(0.0, 1.0), [t.particles(), 1]));
        t.observe(&Normal::new(a + b * host(&XS).unsqueeze(), 1.0), host(&YS));
    }

    fn log_evidence() -> f64 {
        let residual = 14.0 - (6.0 * MEAN[0] + 13.0 * MEAN[1]);
        -0.5 * (residual + 24f64.ln() + 3.0 * std::f64::consts::TAU.ln())
    }

    fn fitted(guide: impl Guide, config: vi::FitConfig) -> vi::Posterior {
        vi::posterior(model, &vi::fit(model, guide, &config).unwrap().guide, Key::new(1), 10_000)
    }

    #[track_caller]
    fn check_is_exact(posterior: vi::Posterior) {
        let (means, sds) = means_and_sds(&posterior);
        assert_within(&means, &MEAN, 0.04);
        assert_close(&sds, &VARIANCE.map(f64::sqrt), 0.05);
        assert_within(&[posterior.log_evidence(), posterior.elbo()], &[log_evidence(); 2], 0.015);
        assert_eq!(posterior.warning(), None);
    }

    #[test]
    fn full_rank_recovers_the_posterior_and_the_evidence() {
        check_is_exact(fitted(vi::AutoMultivariateNormal::new(model, &Device::flex()), brief(250)));
    }

    #[test]
    fn low_rank_recovers_the_posterior_and_the_evidence() {
        let guide = vi::AutoLowRankMultivariateNormal::with_rank(model, &Device::flex(), 1);
        check_is_exact(fitted(guide, brief(200).with_objective(vi::Objective::PathOnly)));
    }

    #[test]
    fn mean_field_finds_the_conditional_spreads() {
        let posterior = fitted(vi::AutoNormal::new(model, &Device::flex()), brief(250));
        let (means, sds) = means_and_sds(&posterior);
        assert_within(&means, &MEAN, 0.03);
        assert_close(&sds, &[4.0, 15.0].map(|precision: f64| precision.powf(-0.5)), 0.03);
        assert_within(&[posterior.elbo()], &[log_evidence() - 0.5 * (60f64 / 24.0).ln()], 0.02);
    }
}

/// The posterior is Gamma(22, 5), whose mode is 4.2. In the logarithm, the mode would be at 4.4.
fn counts(t: &mut vi::Trace) {
    let rate = t.latent("rate", &Gamma::new(2.0, 1.0), [t.particles(), 1]);
    t.observe(&Poisson::new(rate), host(&[3.0, 7.0, 4.0, 6.0]));
}

#[test]
fn a_point_guide_finds_the_mode_of_the_constrained_density() {
    let fit = vi::fit(counts, vi::AutoDelta::new(counts, &Device::flex()), &brief(200)).unwrap();
    let posterior = vi::posterior(counts, &fit.guide, Key::new(0), 1);
    assert_within(&read(posterior.get::<2>("rate")), &[4.2], 2e-3);
    assert!(posterior.log_evidence().is_nan() && posterior.pareto_k().is_nan());
    assert!(
        posterior
            .summary()
            .to_string()
            .contains("Warning: this is a point estimate, which says nothing of uncertainty. For that, fit")
    );
}

#[test]
fn a_gamma_poisson_model_gives_its_posterior_and_evidence() {
    let fit = vi::fit(counts, vi::AutoNormal::new(counts, &Device::flex()), &brief(200)).unwrap();
    let posterior = vi::posterior(counts, &fit.guide, Key::new(0), 10_000);
    let (means, sds) = means_and_sds(&posterior);
    assert_close(&[means[0], sds[0]], &[4.4, 22f64.sqrt() / 5.0], 0.03);
    let log_factorial = |n: u32| (1..=n).map(|i| f64::from(i).ln()).sum::<f64>();
    let exact = log_factorial(21) - 22.0 * 5f64.ln() - [3, 7, 4, 6].map(log_factorial).iter().sum::<f64>();
    assert_within(&[posterior.log_evidence()], &[exact], 0.005);
}

/// Its normals come from a layer that reads each observation.
#[derive(Module, Debug)]
struct Amortised {
    slope: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    data: Tensor<1>,
    layout: vi::Layout,
}

impl Guide for Amortised {
    fn layout(&self) -> &vi::Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        Normal::new(self.slope.val() * self.data.clone(), self.log_scale.val().exp()).to_event(1)
    }
}

#[test]
fn an_amortised_guide_made_without_autodiff_fits() {
    let data = host(&[-2.0, 0.5, 1.0, 3.0]);
    let model = |t: &mut vi::Trace| {
        let z = t.latent("z", &Normal::new(0.0, 1.0), [t.particles(), 4]);
        t.observe(&Normal::new(z, 1.0), &data);
    };
    let [slope, log_scale] = [0.0; 2].map(|x| Param::from_tensor(host(&[x])));
    let guide =
        Amortised { slope, log_scale, data: data.clone(), layout: vi::Layout::new(model, &Device::flex()) };
    let guide =
        vi::fit(model, guide, &brief(150).with_objective(vi::Objective::ImportanceWeighted)).unwrap().guide;
    assert_within(&[guide.slope, guide.log_scale].map(|x| read(x.val())[0]), &[0.5, -0.5 * 2f64.ln()], 2e-3);
}
