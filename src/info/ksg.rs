//! The estimator's options.

use burn::config::Config;

/// Which of the two estimators of Kraskov, Stögbauer and Grassberger. Entropy has only one. [`Ksg`] has an
/// example.
#[derive(Config, Debug, Copy, PartialEq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Counts the rows strictly within the joint distance to the k-th neighbour.
    One,
    /// Gives each variable its own radius, the least that holds the k neighbours, and counts the rows up to
    /// and on it. Of tied neighbours it takes the earliest.
    Two,
}

/// The distance within a variable. Across variables it is always the greatest of theirs. [`Ksg`] has an example.
#[derive(Config, Debug, Copy, PartialEq)]
#[non_exhaustive]
pub enum Norm {
    /// The largest absolute difference in a column.
    Max,
    /// The root of the summed squared differences.
    Euclidean,
}

/// The nearest-neighbour estimators. They have no gradient, and wait for the device.
///
/// Below, N is the number of rows, ψ is the digamma function, and n_x counts the rows that are close to a
/// given one in X. Each call returns an [`Error`](super::Error) if the data is not finite, the variables do not match, or
/// N ≤ `k` + 2 `theiler`. For significance, see [`Problem`](super::Problem).
///
/// The data may have ties. A row that equals `k` others is counted as an atom, after Gao, Kannan, Oh and
/// Viswanath (2017). Other ties are broken at random, in the same way in every run.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// use burn_prob::info::{Algorithm, Estimate, Ksg, Norm};
///
/// # let draw = |seed| Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [1000, 2]);
/// // Each of two normal columns, under noise of its own size, gives ln(2)/2.
/// let (x, noise) = (draw(0), draw(1));
/// let ksg = Ksg::new().with_k(6).with_algorithm(Algorithm::Two).with_norm(Norm::Euclidean);
/// let ksg = ksg.with_theiler(2).with_normalize(false);
/// let Estimate { value, locals, .. } = ksg.mutual_information(&x, &(x.clone() + noise))?;
/// assert!((value - 2f64.ln()).abs() < 0.1 && locals.dims() == [1000]);
/// # Ok::<(), burn_prob::info::Error>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct Ksg {
    /// The neighbours of each row: at least 1. More give less variance and more bias.
    #[config(default = 4)]
    pub k: usize,
    /// Which estimator.
    #[config(default = "Algorithm::One")]
    pub algorithm: Algorithm,
    /// The distance within a variable.
    #[config(default = "Norm::Max")]
    pub norm: Norm,
    /// The Theiler window: rows no further apart than this are not each other's neighbours, and are not
    /// counted. For a time series, take its autocorrelation time.
    #[config(default = 0)]
    pub theiler: usize,
    /// Whether each column, after embedding, is brought to mean 0 and standard deviation 1. If one is far
    /// from normal, by skew, heavy tails or a wild cell, all are replaced by the normal scores of their ranks.
    /// The classes of a discrete column are set well apart.
    #[config(default = true)]
    pub normalize: bool,
}
