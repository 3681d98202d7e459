//! The parts of the examples that their printed figures rest on. Training them takes a release build.

#[path = "../../examples/policy/agent.rs"]
mod agent;
#[path = "../../examples/policy/battery.rs"]
mod battery;
#[path = "../../examples/common"]
#[allow(dead_code)]
mod common {
    pub mod data;
    pub mod network;
}
#[path = "../../examples/vae/model.rs"]
#[allow(dead_code)]
mod vae;

use crate::support::*;
use agent::{Head, Policy};
use burn::prelude::*;
use burn_prob::{Key, vi::objective};
use common::{data, network::maximize};
use vae::{Family, Vae};

#[test]
fn a_split_keeps_each_row_once_with_its_label() {
    let device = Device::flex();
    let table = data::wdbc(&device);
    assert_eq!(table.features.dims(), [569, 30]);
    let sorted_rows = |tables: &[data::Table]| {
        let joined =
            |t: &data::Table| Tensor::cat(vec![t.features.clone(), t.labels.clone().unsqueeze_dim(1)], 1);
        let all = read(Tensor::cat(tables.iter().map(joined).collect(), 0));
        let mut rows: Vec<_> = all.chunks(31).map(<[f64]>::to_vec).collect();
        rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
        rows
    };
    let [first, again, other] = [0, 0, 1].map(|seed| table.split(Key::new(seed), 100));
    assert_eq!([first[0].rows(), first[1].rows()], [469, 100]);
    assert_eq!(sorted_rows(&first), sorted_rows(&[table]));
    assert_eq!(sorted_rows(&first[1..]), sorted_rows(&again[1..]));
    assert_ne!(sorted_rows(&first[1..]), sorted_rows(&other[1..]));
}

#[test]
fn every_vae_raises_its_bound() {
    let device = Device::flex().autodiff();
    let images = data::digits(&device).features.slice_dim(0, ..2);
    for family in [Family::Normal, Family::Gamma, Family::Dirichlet, Family::VonMises] {
        let mut history = Vec::new();
        with_seed_lock(|| {
            device.seed(0);
            maximize(Vae::new(family, &device), 3, 0.005, |vae, _| {
                let elbo = objective::elbo(vae.log_weights(images.clone(), Key::new(0), 1)).mean();
                history.extend(read(elbo.clone()));
                elbo
            })
        });
        assert!(history[0] < history[1] && history[1] < history[2], "{family:?}: {history:?}");
    }
}

#[test]
fn policies_keep_to_the_limits_of_the_battery() {
    let device = Device::flex().autodiff();
    for head in [Head::Categorical, Head::TanhNormal] {
        with_seed_lock(|| {
            device.seed(0);
            // The second step would show a NaN in the first one's gradient.
            maximize(Policy::new(head, &device), 3, 0.01, |policy, step| {
                let play = if step == 1 { Policy::evaluate } else { Policy::play };
                let rollout = play(policy, Key::new(step), 16, &device);
                let [prices, charges, rewards] =
                    [&rollout.prices, &rollout.charges, &rollout.rewards].map(|table| read(table.clone()));
                for (i, charge) in charges.iter().enumerate() {
                    let amount = charge - if i % battery::HOURS == 0 { 0.0 } else { charges[i - 1] };
                    assert!(
                        (0.0..=4.0).contains(charge) && amount.abs() <= 2.0,
                        "{head:?}: {charge}, {amount}"
                    );
                    assert!((rewards[i] + prices[i] * amount + 0.25 * amount * amount).abs() < 1e-5);
                }
                policy.objective(rollout, 0.1)
            })
        });
    }
}

#[test]
fn the_best_return_settles_as_the_amounts_get_finer() {
    let [whole, coarse, fine] = [1, 50, 100].map(battery::best_return);
    assert!(whole < coarse && coarse < fine && fine - coarse < 1e-3, "{whole}, {coarse}, {fine}");
}
