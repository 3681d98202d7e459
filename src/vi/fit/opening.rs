//! The guide that a built-in guide's steps begin at.

use super::{FitConfig, round::Round};
use crate::{
    Key,
    vi::{
        algebra::Vector,
        gaussian::{Gaussian, Spread},
        model::{Density, Fault, refuse_mixing},
        start::{Metric, Peak, Spot, StartSearch},
        verdict::Shortfall,
    },
};

/// The nats by which another peak must be higher, for a fitted guide to leave its own.
const MARGIN: f64 = 0.5;

pub struct Opening {
    pub guide: Gaussian,
    /// For its location.
    pub metric: Metric,
    /// Any reason that it is not beside an optimum.
    pub shortfall: Option<Shortfall>,
}

impl Opening {
    #[track_caller]
    pub fn new(density: &mut Density, given: Gaussian, config: &FitConfig, key: Key) -> Result<Self, Fault> {
        let opening = Self::search(density, given, config, key)?;
        let (loc, scales) =
            (&opening.guide.loc, opening.metric.diagonal.map(|variance| 3.0 * variance.sqrt()));
        refuse_mixing(density.model, &density.layout, &density.placement, loc, &scales);
        // This may be another peak than the layout found.
        density.layout.centre_windows(loc);
        Ok(opening)
    }

    #[track_caller]
    fn search(density: &mut Density, given: Gaussian, config: &FitConfig, key: Key) -> Result<Self, Fault> {
        let ([search_key, key], named) = (key.split(), config.starts.clone().unwrap_or_default());
        let own = Spot::join(&given.loc, &given.first_scales().map(f64::ln));
        let mut search = StartSearch::new(density, &own, &named, search_key, config.steps)?;
        if let Spread::Point = given.spread {
            let own = density.with_named(given.loc, &named);
            let Peak { spot, metric, shortfall } = search.mode(density, own)?;
            return Ok(Self {
                guide: Gaussian { loc: spot.loc(), spread: Spread::Point },
                metric,
                shortfall,
            });
        }

        let [shape_key, key] = key.split();
        let elbo = |density: &mut Density, guide: &Gaussian| Round::elbo_at_rest(density, guide, &key);
        let shaped = |spot: &Spot, metric: &Metric| given.shaped_like(spot.loc(), metric, shape_key.clone());
        let independent = |spot: &Spot| shaped(spot, &Metric::of_scales(&spot.scale()));
        // A guide that has been fitted stays at its own peak, unless another is higher.
        let is_fitted = named.is_empty() && {
            let best = Some(elbo(density, &independent(search.best()))).filter(|best| best.is_finite());
            elbo(density, &given) + MARGIN > best.unwrap_or_else(|| search.best().elbo())
        };
        if is_fitted {
            search.prefer_own();
        }
        let Peak { spot, metric, shortfall } = search.peak(density)?;
        let guide = match shortfall {
            Some(Shortfall::Unbounded(_)) => given,
            Some(Shortfall::Level(_)) => independent(&spot),
            _ => {
                // The curvature at the peak may promise more width than a curved posterior has.
                let mut guides = vec![independent(&spot)];
                guides.extend((!given.is_independent()).then(|| shaped(&spot, &metric)));
                guides.extend(is_fitted.then(|| given.clone()));
                let heights =
                    guides.iter().map(|guide| if guides.len() > 1 { elbo(density, guide) } else { 0.0 });
                guides.swap_remove(Vector::from(Vec::from_iter(heights)).imax())
            }
        };
        Ok(Self { guide, metric, shortfall })
    }
}
