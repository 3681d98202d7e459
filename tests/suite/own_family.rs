//! A family and a KL pair written by hand outside the crate, with only its public items.

use crate::support::*;
use burn::prelude::*;
use burn_prob::{
    Support,
    formula::{self, Operand, Parameters, Value},
    prelude::*,
};

on_devices!(a_family_of_ones_own_gets_every_provided_method);

#[derive(Clone, Debug)]
struct Rayleigh<const D: usize> {
    scale: Operand<D>,
}

impl<const D: usize> Rayleigh<D> {
    fn new<A>(scale: A) -> Self
    where
        (A,): Parameters<D, 1>,
    {
        let [scale] = (scale,).into_operands();
        Self { scale }
    }

    /// A method of its own, with the name of one of `Mode`'s.
    fn mode(&self) -> Tensor<D> {
        self.scale.clone().into_tensor(&self.device())
    }
}

impl<const D: usize> Distribution<D> for Rayleigh<D> {
    type Kind = Float;

    fn dims(&self) -> [usize; D] {
        self.scale.dims()
    }

    fn device(&self) -> Device {
        self.scale.device().unwrap_or_default()
    }

    fn support(&self) -> Support<D> {
        Support::Positive
    }

    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        formula::map(
            |[x, s]| (x / (s * s)).ln() - x * x / (2.0 * s * s),
            [value.into_operand(), self.scale.unsqueeze()],
        )
    }

    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        self.detach().rsample_with(key, shape)
    }

    fn detach(&self) -> Self {
        Self { scale: self.scale.detach() }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { scale: self.scale.to_device(device) }
    }
}

impl<const D: usize> Reparameterized<D> for Rayleigh<D> {
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        let square = Exponential::new(0.5).to_device(&self.device()).sample_with(key, shape);
        formula::map(|[square, s]| square.sqrt() * s, [square.into(), self.scale.unsqueeze()])
    }
}

impl<const D: usize, const E: usize> Kl<Rayleigh<E>, D> for Gamma<D> {
    fn kl(&self, q: &Rayleigh<E>) -> Tensor<D> {
        let cross_entropy = |[a, b, s]: [formula::Real; 3]| {
            2.0 * s.ln() + b.ln() - a.digamma() + a * (a + 1.0) / (2.0 * (b * s).powi(2))
        };
        formula::map(cross_entropy, [self.concentration().into(), self.rate().into(), q.scale.unsqueeze()])
            - self.entropy()
    }
}

/// The other order. A Rayleigh distribution is a Weibull of shape 2.
impl<const D: usize, const E: usize> Kl<Gamma<E>, D> for Rayleigh<D> {
    fn kl(&self, q: &Gamma<E>) -> Tensor<D> {
        Weibull::new(self.scale.clone().into_tensor(&self.device()) * 2f64.sqrt(), 2.0).kl(q)
    }
}

#[test]
fn the_prelude_hides_no_method_of_ones_own() {
    let rayleigh = &mut Rayleigh::new(single(&[2.0], &Device::flex()));
    assert_same(&read(rayleigh.mode()), &[2.0]);
}

#[test]
fn a_pair_of_ones_own_may_come_in_either_order() {
    let (p, q) = (Rayleigh::new(single(&[2.0], &Device::flex())), Gamma::new(2.0, 3.0));
    assert_close(
        &read(kl_divergence(&p, &q)),
        &read(burn_prob::kl_monte_carlo(&p, &q, Key::new(0), 100_000)),
        0.01,
    );
}

fn a_family_of_ones_own_gets_every_provided_method(device: &Device) {
    let scale = [single(&[2.0, 4.0], device)];
    let results = with_gradients(&scale, |s| {
        Rayleigh::new(&s[0]).to_event(1).rsample_and_log_prob_with(Key::new(0), [2]).1
    });
    assert_close(&results[1], &[-0.5, -0.25], 1e-6);

    let (p, q) = (Gamma::new(&scale[0], 1.0).to_event(1), Rayleigh::new(3.0).to_event(1));
    let draws = p.sample_with(Key::new(0), [200_000, 2]);
    let estimate = mean(&read(p.log_prob(&draws) - q.log_prob(&draws)));
    assert_close(&read(kl_divergence(&p, &q)), &[estimate], 0.02);
}
