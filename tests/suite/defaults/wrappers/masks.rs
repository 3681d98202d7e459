//! A masked entry adds nothing, wherever the mask lies.

use super::*;
use burn::nn::loss::Reduction;
use burn_prob::{divergence::*, loss::NllLoss, transform::StickBreaking};

/// Standard in its second entry, and invalid in the first.
fn padded() -> Masked<Normal<1>, 1> {
    Masked::new(Normal::new(double(&[NAN, 0.0]), 1.0), flags([false, true]))
}

#[test]
fn a_masked_entry_gets_no_jacobian() {
    let (p, ln_scale) = (padded().scaled(10.0), 10f64.ln());
    assert_close(&read(p.log_prob(double(&[1.0, 0.0]))), &[0.0, -LN_ROOT_TAU - ln_scale], 1e-15);
    let entropy = 0.5 + LN_ROOT_TAU + ln_scale;
    assert_close(&read(p.entropy()), &[0.0, entropy], 1e-15);
    let joint = padded().to_event(1).scaled(2.0).scaled(5.0);
    assert_close(&read(joint.entropy()), &[entropy], 1e-15);
    let (draw, log_prob) = p.rsample_and_log_prob_with(Key::new(0), [2]);
    assert_close(&read(log_prob), &read(p.log_prob(&draw)), 1e-14);
    let (draw, log_prob) = joint.rsample_and_log_prob_with(Key::new(0), [2]);
    assert_close(&read(log_prob), &read(p.log_prob(&draw))[1..], 1e-14);
}

#[test]
fn padding_passes_no_nan_to_a_transform() {
    let (inputs, y) = ([double(&[2.0])], double(&[NAN, 4.0]));
    let expected = [0.0, -2.0 - LN_ROOT_TAU - 2f64.ln(), 1.5];
    let unit = || Masked::new(Normal::new(double(&[0.0; 2]), 1.0), flags([false, true]));
    assert_close(&with_gradients(&inputs, |x| unit().scaled(&x[0]).log_prob(&y)).concat(), &expected, 1e-15);
    let own = with_gradients(&inputs, |x| unit().transformed(OwnScale(x[0].clone())).log_prob(&y));
    assert_close(&own.concat(), &expected, 1e-15);
}

#[test]
fn a_transform_of_vectors_takes_or_leaves_each() {
    let base = Normal::new(double(&[0.0; 6]).reshape([3, 2]), 1.0);
    let mask = flags([false, false, true, true, true, false]).reshape([3, 2]);
    let y = double(&[0.2, 0.3, 0.5]).unsqueeze::<2>();
    let whole = read(base.transformed(StickBreaking).log_prob(&y))[0];
    assert_same(&read(Masked::new(base, mask).transformed(StickBreaking).log_prob(y)), &[0.0, whole, NAN]);
}

#[test]
fn components_are_masked_alike() {
    let components = Normal::new(double(&[0.0; 6]).reshape([3, 2]), 1.0);
    let mask = flags([false, false, true, true, true, false]).reshape([3, 2]);
    let p =
        MixtureSameFamily::new(Categorical::from_probs(double(&[0.3, 0.7])), Masked::new(components, mask));
    assert_close(&read(p.log_prob(0.0)), &[0.0, -LN_ROOT_TAU, NAN], 1e-15);
}

#[test]
fn a_mask_on_one_side_counts() {
    let (p, q, key) = (padded(), Normal::new(double(&[1.0; 2]), 1.0), || Key::new(0));
    let whole = Normal::new(double(&[0.0; 2]), 1.0);
    let second = |both: Tensor<1>| [0.0, read(both)[1]];
    assert_same(&[read(p.kl(&q)), read(q.kl(&p))].concat(), &[0.0, 0.5, 0.0, 0.5]);
    assert_close(&read(cross_entropy(&q, &p)), &[0.0, 1.0 + LN_ROOT_TAU], 1e-15);
    let [there, back] =
        [kl_monte_carlo(&whole, &q, key(), 50), kl_monte_carlo(&q, &whole, key(), 50)].map(second);
    assert_same(&read(kl_monte_carlo(&p, &q, key(), 50)), &there);
    assert_same(&read(kl_monte_carlo(&q, &p, key(), 50)), &back);
    assert_same(
        &read(js_monte_carlo(&q, &p, key(), 50).value),
        &second(js_monte_carlo(&q, &whole, key(), 50).value),
    );

    let (p, q) = (p.to_event(1).scaled(3.0), q.to_event(1).scaled(3.0));
    assert_same(&read(q.kl(&p)), &[0.5]);
    assert_close(&read(cross_entropy(&q, &p)), &[1.0 + LN_ROOT_TAU + 3f64.ln()], 1e-15);
    assert_close(&read(kl_monte_carlo(&p, &q, key(), 50)), &there[1..], 1e-13);
    assert_close(&read(kl_monte_carlo(&q, &p, key(), 50)), &back[1..], 1e-13);
    assert_same(&read(kl_monte_carlo(&Dirichlet::new(double(&[1.0; 2])), &p, key(), 5)), &[NAN]);
}

#[test]
fn a_mask_counts_in_a_sum_over_values() {
    let found = with_gradients(&[double(&[NAN, 0.0])], |x| {
        let coins = Masked::new(Bernoulli::from_probs(&x[0]), flags([false, true]));
        jensen_shannon(&Bernoulli::from_probs(double(&[1.0; 2])), &coins)
    });
    assert_close(&[found[0][0], found[0][1], found[1][0]], &[0.0, 2f64.ln(), 0.0], 1e-15);
}

#[test]
fn the_mean_loss_is_over_the_terms_that_are_kept() {
    let (loss, targets) = (NllLoss::new(), double(&[NAN, 0.0]));
    let found = [
        loss.forward(&padded(), &targets, Reduction::Mean),
        loss.forward(&padded().shifted(0.0), &targets, Reduction::Auto),
        loss.forward(&padded().to_event(1), &targets, Reduction::Mean),
        loss.forward(&padded(), targets.clone().expand([3, 2]), Reduction::Mean),
        loss.forward(&padded(), &targets, Reduction::Sum),
    ];
    assert_close(&found.map(read).concat(), &[LN_ROOT_TAU; 5], 1e-15);
    let gated = ZeroInflated::from_probs(padded(), 0.25);
    assert_close(&read(loss.forward(&gated, &targets, Reduction::Mean)), &[4f64.ln()], 1e-15);
    assert_same(
        &read(loss.forward(&Masked::new(padded(), flags([true, false])), &targets, Reduction::Mean)),
        &[0.0],
    );

    let labels = Tensor::<2, Int>::from_ints([[-100], [1]], &Device::flex());
    let found = with_gradients(&[double(&[0.0; 4])], |x| {
        let classes = Categorical::from_logits(x[0].clone().reshape([2, 2]));
        loss.forward(&Masked::new(classes, labels.clone().greater_equal_elem(0)), &labels, Reduction::Mean)
    });
    assert_close(&found.concat(), &[2f64.ln(), 0.0, 0.0, 0.5, -0.5], 1e-15);
}
