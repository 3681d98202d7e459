//! Families on the whole numbers.

mod bernoulli;
pub(crate) mod beta_binomial;
pub(crate) mod binomial;
mod categorical;
pub(crate) mod discrete_uniform;
pub(crate) mod entropies;
mod expectation;
mod geometric;
pub(crate) mod hypergeometric;
mod masses;
mod negative_binomial;
mod ordered_logistic;
pub(crate) mod poisson;
mod quantile;
pub(crate) mod skellam;
mod summed_tail;
mod trial_tail;
mod walk;
pub(crate) mod zipf;

pub use discrete_uniform::*;
pub use hypergeometric::*;
pub use skellam::*;
pub use zipf::*;

pub use bernoulli::Bernoulli;
pub use beta_binomial::BetaBinomial;
pub use binomial::Binomial;
pub use categorical::Categorical;
pub use geometric::Geometric;
pub use negative_binomial::NegativeBinomial;
pub use ordered_logistic::OrderedLogistic;
pub use poisson::Poisson;
