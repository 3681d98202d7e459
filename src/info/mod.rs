//! Mutual information, transfer entropy and entropy from samples, by nearest neighbours.
//!
//! The estimators are those of Kraskov, Stögbauer and Grassberger (2004), with the conditional form of
//! Frenzel and Pompe (2007). Variables are `[samples, columns]`, and results are in nats. Columns may be
//! discrete, rounded, mixed or heavy-tailed, and rows may be a time series.
//!
//! They count neighbours, so they have **no gradient**. To train on mutual information, use the bounds in
//! [`loss`](crate::loss).
//!
//! ```
//! use burn::prelude::*;
//! use burn_prob::info::{Ksg, Problem};
//! use burn_prob::prelude::*;
//!
//! let [first, second, shuffles] = Key::new(0).split();
//! let normal = Normal::new(0.0, 1.0).to_device(&Device::flex());
//! let x = normal.sample_with(first, [500, 1]);
//! let y = normal.sample_with(second, [500, 1]) + x.clone();
//!
//! // The true value is ln(2) / 2.
//! let estimate = Ksg::new().with_k(4).mutual_information(&x, &y)?;
//! assert!((estimate.value - 0.347).abs() < 0.1);
//!
//! let problem = Problem::mutual_information(&x, &y).with_surrogates(19, shuffles);
//! let significance = Ksg::new().estimate(&problem)?.significance.unwrap();
//! assert_eq!(significance.p_value, 0.05);
//! # Ok::<(), burn_prob::info::Error>(())
//! ```

mod batch;
mod column;
mod coordinates;
mod copies;
mod embedding;
mod entropy;
mod error;
mod estimate;
mod estimators;
mod ksg;
mod locals;
mod plan;
mod problem;
mod statistics;
mod surrogates;
mod table;

pub use embedding::Embedding;
pub use error::Error;
pub use estimate::{Estimate, Progress, Significance, Ties};
pub use ksg::{Algorithm, Ksg, Norm};
pub use problem::Problem;
