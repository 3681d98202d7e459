//! From a model to its posterior, in one call.

use super::{
    AutoLowRankMultivariateNormal, AutoMultivariateNormal, AutoNormal, FitConfig, FitError, Guide, Layout,
    Posterior, Trace, fit,
    model::{Model, placement},
    posterior,
};
use crate::Key;
use burn::tensor::TensorCreationOptions;

/// Beyond this many latents, the default steps cannot settle every correlation.
const MOST_FULL_RANK: usize = 500;
/// A low-rank guide's factor has at most this rank, and about this many entries.
const MOST_RANK: usize = 20;
const ENTRIES: usize = 1 << 20;
/// There are as many draws as hold about this many numbers, within these bounds.
const NUMBERS: usize = 1 << 26;
const DRAWS: [usize; 2] = [200, 4000];

/// Fits the richest normal guide that the model's size allows, and draws from it.
///
/// That is [`AutoMultivariateNormal`] up to 500 latents, [`AutoLowRankMultivariateNormal`] up to about a million,
/// and [`AutoNormal`] beyond. There are 4,000 draws, or fewer with over 16,000 latents. `device` is `&device`,
/// or `(&device, dtype)` if the data are not of the default float type. To keep the guide, call [`fit`](fit()).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Support, prelude::*, vi};
///
/// // A line through three points, whose years are far from 0.
/// let device = Device::flex();
/// let years = Tensor::<2>::from_floats([[2000.0, 2010.0, 2020.0]], &device);
/// let heights = Tensor::<1>::from_floats([170.0, 172.0, 174.0], &device);
/// let model = |t: &mut vi::Trace| {
///     let [level, slope] = ["level", "slope"].map(|name| t.flat(name, Support::Real, [t.particles(), 1]));
///     t.observe(&Normal::new(level + slope * years.clone(), 1.0), &heights);
/// };
/// let summary = vi::infer(model, &device)?.summary();
/// let slope = &summary.rows()[1];
/// assert!((slope.mean - 0.2).abs() < 0.005 && (slope.sd - 200f64.powf(-0.5)).abs() < 0.005);
/// # Ok::<(), vi::FitError>(())
/// ```
///
/// # Errors
/// As [`fit`](fit()) does.
///
/// # Panics
/// As [`Layout::new`] and [`fit`](fit()) do.
#[track_caller]
pub fn infer(
    model: impl FnMut(&mut Trace),
    device: impl Into<TensorCreationOptions>,
) -> Result<Posterior, FitError> {
    infer_with(model, device, &FitConfig::new())
}

/// [`infer`], with a seed, starting values or other settings. [`FitConfig::with_start`] has an example.
///
/// # Errors
/// As [`fit`](fit()) does.
#[track_caller]
pub fn infer_with(
    mut model: impl FnMut(&mut Trace),
    device: impl Into<TensorCreationOptions>,
    config: &FitConfig,
) -> Result<Posterior, FitError> {
    infer_dyn(&mut model, device.into(), config)
}

#[track_caller]
fn infer_dyn(model: Model, device: TensorCreationOptions, config: &FitConfig) -> Result<Posterior, FitError> {
    let size = Layout::find(model, &placement(device.clone())).0.size();
    match rank_for(size) {
        None => finish(AutoMultivariateNormal::new(&mut *model, device), model, config),
        Some(0) => finish(AutoNormal::new(&mut *model, device), model, config),
        Some(rank) => {
            finish(AutoLowRankMultivariateNormal::with_rank(&mut *model, device, rank), model, config)
        }
    }
}

/// The rank of the factor for this many latents, unless they can have a full-rank guide.
pub(super) fn rank_for(size: usize) -> Option<usize> {
    (size > MOST_FULL_RANK).then(|| MOST_RANK.min(ENTRIES / size))
}

#[track_caller]
fn finish(guide: impl Guide, model: Model, config: &FitConfig) -> Result<Posterior, FitError> {
    let draws = (NUMBERS / guide.layout().size()).clamp(DRAWS[0], DRAWS[1]);
    let (guide, [.., key]) = (fit(&mut *model, guide, config)?.guide, Key::new(config.seed).split::<3>());
    Ok(posterior(model, &guide, key, draws))
}
