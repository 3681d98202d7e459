//! The reference tables of everything but the distributions, which are in `families`.

use crate::{support::*, table::rows};
use burn::prelude::*;

mod divergences;
mod intervals;
mod kl;
mod reductions;
mod special;
mod trigonometry;
mod weights;
