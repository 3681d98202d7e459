//! The reference tables of everything but the distributions, which are in `families`.

use crate::{support::*, table::rows};
use burn::prelude::*;

mod airy;
mod bessel;
mod complex;
mod confluent;
mod cylinder;
mod divergences;
mod error;
mod gamma;
mod hypergeometric;
mod incomplete;
mod integrals;
mod intervals;
mod kl;
mod log_space;
mod polynomials;
mod reductions;
mod trigonometry;
mod weights;
