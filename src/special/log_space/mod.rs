//! Arithmetic on logarithms, the logistic function and its kin, products with logarithms, and Lambert's function.

mod box_cox;
mod elementary;
mod lambert;
mod logistic;
mod products;
mod sums;

pub use box_cox::{boxcox, boxcox1p};
pub use elementary::{exp2, log1p, round};
pub use lambert::{lambertw, lambertw_with};
pub use logistic::{expit, log_expit, logit, softplus, softplus_inv};
pub use products::{entr, kl_div, rel_entr, xlog1py, xlogy};
pub use sums::{expm1, log1mexp, log1pmx, logaddexp, logaddexp2, logsubexp};

pub(crate) use box_cox::box_cox;
