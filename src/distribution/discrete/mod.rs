//! Families on the whole numbers.

mod bernoulli;
pub(crate) mod beta_binomial;
pub(crate) mod binomial;
mod categorical;
mod discrete_uniform;
pub(crate) mod entropies;
mod expectation;
mod geometric;
mod hypergeometric;
mod masses;
mod negative_binomial;
mod ordered_logistic;
pub(crate) mod poisson;
mod quantile;
mod skellam;
mod summed_tail;
mod trial_tail;
mod walk;
mod zipf;

pub use bernoulli::Bernoulli;
pub use beta_binomial::BetaBinomial;
pub use binomial::Binomial;
pub use categorical::Categorical;
pub use discrete_uniform::DiscreteUniform;
pub use geometric::Geometric;
pub use hypergeometric::Hypergeometric;
pub use negative_binomial::NegativeBinomial;
pub use ordered_logistic::OrderedLogistic;
pub use poisson::Poisson;
pub use skellam::Skellam;
pub use zipf::Zipf;
