//! Gauss's hypergeometric function.

use super::*;
use crate::table::{Bounds, check};
use burn_prob::special;

special_functions! {
    "hypergeometric", is_in_domain;
    hyp2f1 "hyp2f1" [7, 3] * ln, |a, b, c, x| special::hyp2f1(a, b, c, x);
}

fn is_in_domain(_: &str, x: &[f64]) -> Option<bool> {
    (x.iter().all(|x| x.abs() <= 50.0) && x[3] < 1.0).then_some(true)
}

on_devices!(larger_arguments_are_right_or_nan);

fn larger_arguments_are_right_or_nan(device: &Device) {
    let bounds = Bounds::new([6.0, 2.0], "ln").or_nan(0.1);
    check(device, &main_precisions(device), "hyp2f1.outside", 4, bounds, &|x| {
        special::hyp2f1(&x[0], &x[1], &x[2], &x[3])
    });
}
