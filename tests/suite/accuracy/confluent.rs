//! The confluent hypergeometric function.

use super::*;
use crate::table::{Bounds, check};
use burn_prob::special;

special_functions! {
    "confluent", is_in_domain;
    hyp1f1 "hyp1f1" [8, 8] * ln, |a, b, x| special::hyp1f1(a, b, x);
}

fn is_in_domain(_: &str, x: &[f64]) -> Option<bool> {
    x.iter().all(|x| x.abs() <= 50.0).then_some(true)
}

on_devices!(larger_arguments_are_right_or_nan);

fn larger_arguments_are_right_or_nan(device: &Device) {
    let bounds = Bounds::new([8.0, 8.0], "ln").or_nan(0.025);
    check(device, &main_precisions(device), "hyp1f1.outside", 3, bounds, &|x| {
        special::hyp1f1(&x[0], &x[1], &x[2])
    });
}
