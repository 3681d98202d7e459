//! Two policies for the battery, and what each climbs.

use super::{
    battery::{Days, HOURS, OBSERVED, POWER},
    common::network::Mlp,
};
use burn::prelude::*;
use burn_prob::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Head {
    /// Buys whole units.
    Categorical,
    /// Buys any amount.
    TanhNormal,
}

#[derive(Module, Debug)]
pub struct Policy {
    network: Mlp,
    #[module(skip)]
    head: Head,
}

/// What happened, as `[days, HOURS]`.
pub struct Rollout {
    pub prices: Tensor<2>,
    pub charges: Tensor<2>,
    pub rewards: Tensor<2>,
    log_probs: Tensor<2>,
}

impl Policy {
    pub fn new(head: Head, device: &Device) -> Self {
        let outputs = match head {
            Head::Categorical => 2 * POWER as usize + 1,
            Head::TanhNormal => 2,
        };
        Self { network: Mlp::new(&[OBSERVED, 32, 32, outputs], device), head }
    }

    /// The amount to buy, and the log probability of that choice. With no key, it does not explore.
    fn act(&self, days: &Days, key: Option<Key>) -> (Tensor<2>, Tensor<2>) {
        let outputs = self.network.forward(days.observe());
        let (low, high) = days.limits();
        match self.head {
            Head::Categorical => {
                let amounts =
                    Tensor::arange(0..2 * POWER as i64 + 1, &low.device()).float().unsqueeze() - POWER;
                let illegal = amounts.clone().lower(low.clone()).bool_or(amounts.greater(high));
                let policy = Categorical::from_logits(outputs.mask_fill(illegal, f32::NEG_INFINITY));
                let choice = key.map_or_else(|| policy.mode(), |key| policy.sample_with(key, low.dims()));
                (choice.clone().float() - POWER, policy.log_prob(choice))
            }
            Head::TanhNormal => {
                let [loc, log_scale] = outputs.chunk(2, 1).try_into().expect("two columns");
                let policy = TanhNormal::new(loc, log_scale.exp());
                let (action, log_prob) = match key {
                    // This scores the draw before tanh, so it stays right when the action rounds to ±1.
                    Some(key) => policy.rsample_and_log_prob_with(key, low.dims()),
                    None => (policy.median().into(), policy.log_prob(policy.median())),
                };
                (low.clone() + (high - low) * (action.value() + 1) / 2, log_prob)
            }
        }
    }

    /// Draws each action.
    pub fn play(&self, key: Key, days: usize, device: &Device) -> Rollout {
        self.run(key, true, days, device)
    }

    /// Takes the likeliest class, or the median amount, on the days that `play` has for this key.
    pub fn evaluate(&self, key: Key, days: usize, device: &Device) -> Rollout {
        self.run(key, false, days, device)
    }

    fn run(&self, key: Key, explores: bool, days: usize, device: &Device) -> Rollout {
        let [price_key, action_key] = key.split();
        let mut days = Days::new(price_key, days, device);
        let mut columns: [Vec<Tensor<2>>; 4] = Default::default();
        for hour in 0..HOURS as u64 {
            let (amount, log_prob) = self.act(&days, explores.then(|| action_key.fold_in(hour)));
            let (price, reward) = (days.price(), days.step(amount));
            for (column, entry) in columns.iter_mut().zip([price, days.charge.clone(), reward, log_prob]) {
                column.push(entry);
            }
        }
        let [prices, charges, rewards, log_probs] = columns.map(|column| Tensor::cat(column, 1));
        Rollout { prices, charges, rewards, log_probs }
    }

    /// Its gradient estimates that of the mean reward plus `temperature` times the policy's entropy.
    pub fn objective(&self, rollout: Rollout, temperature: f64) -> Tensor<1> {
        let gains = rollout.rewards - rollout.log_probs.clone() * temperature;
        match self.head {
            // A choice has no gradient, so make those that did better than average more likely (REINFORCE).
            Head::Categorical => {
                let to_come = gains.detach().flip([1]).cumsum(1).flip([1]);
                ((to_come.clone() - to_come.mean_dim(0)) * rollout.log_probs).mean()
            }
            // Gradients flow through the draws and the battery.
            Head::TanhNormal => gains.mean(),
        }
    }
}
