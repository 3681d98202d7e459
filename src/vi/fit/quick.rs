//! A fit that need only give a sampler its units.

use super::{Bar, FitConfig, FitState, natural, opening::Opening};
use crate::{
    Key,
    vi::{
        gaussian::Gaussian,
        model::{Density, Fault},
        verdict::Shortfall,
    },
};

/// Steps that fail leave the start as it is: a normal must draw beyond an undeclared bound, and a sampler need not.
#[track_caller]
pub fn quick_fit(
    density: &mut Density,
    given: Gaussian,
    config: &FitConfig,
) -> Result<(Gaussian, Option<Shortfall>), Fault> {
    let [start_key, key] = Key::new(config.seed).split();
    let Opening { guide: start, metric, shortfall } = Opening::new(density, given, config, start_key)?;
    if shortfall.is_some_and(Shortfall::is_final) {
        return Ok((start, shortfall));
    }
    let steps =
        natural::ascend(density, (start.clone(), metric), (config, config.steps), &key, &Bar::new(config));
    let (guide, shortfall) =
        steps.map_or((start, None), |FitState { guide, shortfall, .. }| (guide, shortfall));
    let rounded = guide.rounded_place(density.placement.epsilon());
    Ok((guide, rounded.map(Shortfall::Rounded).or(shortfall)))
}
