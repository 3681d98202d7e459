//! Traps for those who extend the crate.

use crate::support::*;
use burn::{
    module::Param,
    optim::{GradientsParams, SgdConfig},
    prelude::*,
};
use burn_prob::prelude::*;

on_devices!(a_distribution_that_outlives_its_parameter_stops_the_training);

type Loss = fn(&Param<Tensor<1>>) -> Box<dyn Fn() -> Tensor<1>>;

#[derive(Module, Debug)]
struct Model {
    loc: Param<Tensor<1>>,
}

fn step(model: Model, loss: Tensor<1>) -> Model {
    let gradients = GradientsParams::from_grads(loss.sum().backward(), &model);
    SgdConfig::new().init().step(0.5, model, gradients)
}

fn a_distribution_that_outlives_its_parameter_stops_the_training(device: &Device) {
    macro_rules! kept {
        (|$loc:ident| $distribution:expr, |$p:ident| $loss:expr) => {
            |$loc| {
                let $p = $distribution;
                Box::new(move || $loss)
            }
        };
    }
    let losses: [Loss; 4] = [
        kept!(|loc| Normal::new(loc, 1.0), |p| -p.log_prob(1.0)),
        kept!(|loc| Normal::new(loc, 1.0).scaled(2.0).to_event(1), |p| -p.log_prob(2.0)),
        kept!(|loc| Categorical::from_logits(loc), |p| p.entropy()),
        kept!(|loc| MultivariateNormal::from_scale_tril(loc, Tensor::<2>::eye(2, &loc.device())), |p| -p
            .log_prob(1.0)),
    ];
    let fresh = || Model { loc: Param::from_tensor(single(&[0.0, -1.0], &device.clone().autodiff())) };
    for loss in losses {
        let model = fresh();
        let kept = loss(&model.loc);
        let model = step(model, kept());
        assert_panics("recompute the forward pass", || step(model, kept()));
    }
    // Made anew for each step, it halves the distance to 1.
    let trained = (0..3).fold(fresh(), |model, _| {
        let loss = losses[0](&model.loc)();
        step(model, loss)
    });
    assert_same(&read(trained.loc.val()), &[0.875, 0.75]);
}

#[test]
fn a_kept_distribution_may_be_read_or_detached() {
    let model = Model { loc: Param::from_tensor(single(&[0.0], &Device::flex().autodiff())) };
    let old = Normal::new(&model.loc, 1.0);
    let mut model = step(model, -old.log_prob(1.0));
    assert_same(&read(old.mean()), &[0.0]);
    for _ in 0..2 {
        let divergence = kl_divergence(&old.detach(), &Normal::new(&model.loc, 1.0));
        model = step(model, divergence);
    }
    assert_same(&read(model.loc.val()), &[0.125]);
}
