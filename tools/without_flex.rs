//! A program that chose ndarray, and that also has Burn's capture device. `tools/builds` runs it.
#![allow(deprecated)]

use burn::prelude::*;
use burn_prob::{info::Ksg, prelude::*, vi};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn assert_refused<T>(action: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(action)).err().expect("a panic");
    assert!(payload.downcast_ref::<&str>().is_some_and(|message| message.contains("Device::capture()")));
}

fn main() {
    let device = Device::default();
    assert_eq!(device, Device::ndarray());

    // Both of these also compute in host memory.
    let model = |t: &mut vi::Trace| drop(t.latent("x", &Normal::new(3.0, 1.0), [t.particles(), 1]));
    let fit = vi::fit(model, vi::AutoNormal::new(model, &device), &vi::FitConfig::new()).expect("a fit");
    let draws = vi::posterior(model, &fit.guide, Key::new(0), 4000).get::<2>("x");
    assert!((draws.clone().mean().into_scalar::<f64>() - 3.0).abs() < 0.1);
    assert!((Ksg::new().entropy(&draws).expect("an estimate").value - 1.419).abs() < 0.1);

    std::panic::set_hook(Box::new(|_| ()));
    let capture = Device::capture();
    assert_refused(|| Key::random(&capture));
    assert_refused(|| Normal::new(0.0, 1.0).to_device(&capture).entropy());
    capture
        .capture_scope(|scope| {
            let x = Tensor::<1>::ones([3], &capture);
            assert_refused(|| Normal::new(0.0, 1.0).log_prob(&x));
            assert_refused(|| burn_prob::special::logsumexp(&x, 0));
            scope.complete([], [])
        })
        .expect("an empty graph");
}
