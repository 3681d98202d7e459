//! Why a fit has not converged, and what to do about it.

use super::Layout;

/// A number is the place of the coordinate most at fault.
#[derive(Clone, Copy, Debug)]
pub enum Shortfall {
    /// The steps ran out while the guide was still moving.
    Moving(Option<usize>),
    /// They ran out before their noise had averaged away.
    Noisy,
    /// A spread is as small as the spacing of the floats around its mean.
    Rounded(usize),
    Unbounded(usize),
    Level(usize),
    /// The density of a point estimate grows without bound.
    NoMode(usize),
    /// A point estimate's steps ran out.
    Restless,
    /// A point estimate lies where the density ends.
    AtEdge,
    /// Adam has stalled, this many nats or more below the optimum.
    Stalled(usize, f64),
}

impl Shortfall {
    /// Whether no number of steps would end it.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Moving(_) | Self::Noisy | Self::Restless | Self::Stalled(..))
    }

    pub fn explained(self, layout: &Layout, steps: usize) -> String {
        format!("the fit has not converged: {}", self.reason(layout, steps))
    }

    pub fn reason(self, layout: &Layout, steps: usize) -> String {
        let name = |place: usize| format!("`{}`", layout.latent_at(place).name.escape_debug());
        match self {
            Self::Moving(place) => format!(
                "{} was still changing after {steps} steps. Allow more with `with_steps`, or fit this guide again.",
                place.map_or("the objective".into(), name)
            ),
            Self::Noisy => format!(
                "the noise of its draws had not averaged out after {steps} steps. Raise `with_particles` or \
                 `with_steps`, or use a guide with fewer parameters."
            ),
            Self::Rounded(place) => format!(
                "the spread of {} is below the precision of its value. Make the data and the guide `f64`, or \
                 subtract a round number from them.",
                name(place)
            ),
            Self::Unbounded(place) => format!(
                "nothing in the model holds {} back, so the posterior is improper. Give it a proper prior.",
                name(place)
            ),
            Self::Level(place) => format!(
                "the data cannot tell {} from other latents, as with collinear predictors. Give it a narrower \
                 prior, drop a predictor, or make the data and the guide `f64`.",
                name(place)
            ),
            Self::NoMode(place) => format!(
                "the density keeps rising along {}, so it has no mode. Give that latent a proper prior or, if it \
                 is in a hierarchy whose scale can shrink to 0, use a guide with a spread.",
                name(place)
            ),
            Self::Restless => format!(
                "the point had not settled after {steps} steps. The density may have no mode, as in a hierarchy \
                 whose scale can shrink to 0: use a guide with a spread. If it has one, allow more steps."
            ),
            Self::AtEdge => {
                "the density is greatest where it ends. Declare that bound as the latent's support, \
                             as with `Support::GreaterThan`."
                    .into()
            }
            Self::Stalled(place, gain) => format!(
                "moving or stretching {} would gain {gain:.1} nats or more. Suit the learning rates to its \
                 units and to the noise of any batches, or use a built-in guide and `Trace::minibatch`, which \
                 need no tuning.",
                name(place)
            ),
        }
    }
}
