//! The guide that a built-in guide's steps begin at.

use super::{FitConfig, round::Round, verdict::Shortfall};
use crate::{
    Key,
    vi::{
        algebra::Vector,
        gaussian::{Gaussian, Spread},
        model::{Density, Fault, Named},
        start::{Metric, Peak, Spot, StartSearch, Trouble},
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
        let ([search_key, key], named) = (key.split(), config.starts.clone().unwrap_or_default());
        let own = Spot::join(&given.loc, &given.first_scales().map(f64::ln));
        let search = StartSearch::new(density, &own, &named, search_key, config.steps)?;
        match given.spread {
            Spread::Point => Self::of_point(density, search, given, &named),
            _ => Self::of_normal(density, search, given, named.is_empty(), key),
        }
    }

    #[track_caller]
    fn of_point(
        density: &mut Density,
        search: StartSearch,
        given: Gaussian,
        named: &Named,
    ) -> Result<Self, Fault> {
        let own = density.with_named(given.loc, named);
        let Peak { spot, metric, trouble } = search.mode(density, own)?;
        let shortfall = trouble.map(|trouble| match trouble {
            Trouble::Unbounded(place) => Shortfall::NoMode(place),
            other => other.into(),
        });
        Ok(Self { guide: Gaussian { loc: spot.loc(), spread: Spread::Point }, metric, shortfall })
    }

    #[track_caller]
    fn of_normal(
        density: &mut Density,
        mut search: StartSearch,
        given: Gaussian,
        may_stay: bool,
        key: Key,
    ) -> Result<Self, Fault> {
        let [shape_key, key] = key.split();
        let elbo = |density: &mut Density, guide: &Gaussian| Round::elbo_at_rest(density, guide, &key);
        let shaped = |spot: &Spot, metric: &Metric| given.shaped_like(spot.loc(), metric, shape_key.clone());
        let independent = |spot: &Spot| shaped(spot, &Metric::of_scales(&spot.scale()));
        // A guide that has been fitted stays at its own peak, unless another is higher.
        let is_fitted = may_stay && {
            let best = Some(elbo(density, &independent(search.best()))).filter(|best| best.is_finite());
            elbo(density, &given) + MARGIN > best.unwrap_or_else(|| search.best().elbo())
        };
        if is_fitted {
            search.prefer_own();
        }
        let Peak { spot, metric, trouble } = search.peak(density)?;
        let guide = match trouble {
            Some(Trouble::Unbounded(_)) => given,
            Some(Trouble::Level(_)) => independent(&spot),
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
        Ok(Self { guide, metric, shortfall: trouble.map(Shortfall::from) })
    }
}
