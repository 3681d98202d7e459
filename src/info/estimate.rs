//! What the estimators return.

use burn::Tensor;

/// An estimate, with what is known of its worth. [`Ksg`](super::Ksg) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// In nats: the mean of the local values. Mutual information can come out negative.
    pub value: f64,
    /// One for each row, on the data's device and in its dtype, with no gradient. In transfer entropy the
    /// last is for the series' last time, and the first few times have none.
    pub locals: Tensor<1>,
    /// How far the data is from continuous.
    pub ties: Ties,
    /// Present if the [`Problem`](super::Problem) had surrogates.
    pub significance: Option<Significance>,
}

/// The ties in the data, after any noise that was asked for.
///
/// ```
/// # use burn::prelude::*;
/// let coin = Tensor::<1, Int>::arange(0..100, &Device::flex()).remainder_scalar(2).float().reshape([100, 1]);
/// let ties = burn_prob::info::Ksg::new().mutual_information(&coin, &coin)?.ties;
/// assert_eq!((ties.zero_radii, ties.repeated, ties.is_heavy()), (100, 0.98, true));
/// # Ok::<(), burn_prob::info::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ties {
    /// The rows whose k neighbours are all copies of them.
    pub zero_radii: usize,
    /// The share of a column's values that repeat an earlier one, for the column where it is greatest.
    pub repeated: f64,
}

impl Ties {
    /// Whether a row equals its neighbours, or more than a quarter of a column repeats. Such data does not
    /// suit [`Problem::assume_continuous`](super::Problem::assume_continuous).
    pub fn is_heavy(&self) -> bool {
        self.zero_radii > 0 || self.repeated > 0.25
    }
}

/// The estimate beside its surrogates, in which the source's rows are reordered.
/// [`Problem::with_reorderings`](super::Problem::with_reorderings) has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Significance {
    /// (c + 1) / (S + 1), where c of the S surrogates are at least the estimate.
    pub p_value: f64,
    /// The surrogates' mean.
    pub null_mean: f64,
    /// Their standard deviation, with divisor S − 1. It is NaN for one surrogate.
    pub null_sd: f64,
    /// The estimate for each reordering.
    pub surrogates: Vec<f64>,
}

impl Significance {
    /// A surrogate that has the same local values in another order differs by less than this.
    const ROUNDING: f64 = 1e-12;

    pub(super) fn new(value: f64, surrogates: Vec<f64>) -> Self {
        let count = surrogates.len() as f64;
        let reached = surrogates.iter().filter(|surrogate| **surrogate >= value - Self::ROUNDING).count();
        let (null_mean, null_sd) = super::statistics::mean_and_sd(&surrogates);
        Self { p_value: (reached as f64 + 1.0) / (count + 1.0), null_mean, null_sd, surrogates }
    }
}

/// How far a run has come, in rows searched. Each surrogate searches every row again.
/// [`Ksg::estimate_all_with_progress`](super::Ksg::estimate_all_with_progress) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// So far. It only grows, and ends at `total`.
    pub done: u64,
    /// In the whole run.
    pub total: u64,
}
