//! Coordinates in which a built-in guide is standard, so that one learning rate suits any model.

use crate::{
    formula::{self, Placement},
    vi::{
        Guide, Trace,
        algebra::{self, Matrix, Vector},
        gaussian::{CovarianceFactor, Gaussian, Spread},
        guide::product,
        model::{Model, TermRole},
    },
};
use burn::prelude::*;

/// A guide that has left its frame by this many standard deviations, or by this much in the logarithm of a
/// scale, gets a new one.
const RANGE: [f64; 2] = [3.0, 1.0];

/// An inner guide's draw u stands for loc + scale · (u U), where a full-rank guide alone has a U.
pub struct GuideFrame {
    outer: Gaussian,
    loc: Tensor<2>,
    scale: Tensor<2>,
    upper: Option<Tensor<2>>,
}

impl GuideFrame {
    /// The frame in which `guide` is standard, and the guide in it.
    pub fn around<G: Guide>(guide: G, placement: &Placement) -> (Self, G) {
        let outer = guide.gaussian().expect("only a built-in guide is framed");
        let (size, scale) = (outer.size(), outer.scales().expect("a point is never framed"));
        let (spread, upper) = match &outer.spread {
            Spread::Triangular(lower) => {
                let upper =
                    algebra::to_rows(&algebra::scale_rows(lower.clone(), &scale.map(f64::recip)), placement);
                (Spread::Triangular(Matrix::identity(size, size)), Some(upper))
            }
            Spread::Factor(factor) => (
                Spread::Factor(CovarianceFactor {
                    log_scale: Vector::zeros(size),
                    factor: factor.relative(),
                }),
                None,
            ),
            Spread::Point => (Spread::Point, None),
        };
        let [loc, scale] =
            [&outer.loc, &scale].map(|x| algebra::to_tensor(x.as_slice(), [1, size], placement));
        (
            Self { outer, loc, scale, upper },
            guide.with_gaussian(&Gaussian { loc: Vector::zeros(size), spread }),
        )
    }

    /// Whether an inner guide is still near enough to standard. This waits for the device.
    pub fn holds(inner: &impl Guide) -> bool {
        let inner = inner.gaussian().expect("only a built-in guide is framed");
        inner.loc.amax() < RANGE[0]
            && inner.scales().is_none_or(|scales| scales.map(f64::ln).amax() < RANGE[1])
    }

    /// The guide that an inner one stands for.
    pub fn unfold<G: Guide>(&self, guide: G) -> G {
        let inner = guide.gaussian().expect("only a built-in guide is framed");
        let (shift, spread) = match (&self.outer.spread, inner.spread) {
            (Spread::Triangular(outer), Spread::Triangular(own)) => {
                (outer * inner.loc, Spread::Triangular(outer * own))
            }
            (Spread::Factor(outer), Spread::Factor(CovarianceFactor { log_scale, factor })) => {
                let scale = outer.log_scale.map(f64::exp);
                let own = CovarianceFactor {
                    log_scale: log_scale + &outer.log_scale,
                    factor: algebra::scale_rows(factor, &scale),
                };
                (inner.loc.component_mul(&scale), Spread::Factor(own))
            }
            _ => unreachable!("a fit keeps the family"),
        };
        guide.with_gaussian(&Gaussian { loc: &self.outer.loc + shift, spread })
    }

    /// Calls the model at what the trace's draws stand for, and adds the Jacobian.
    #[track_caller]
    pub fn call(&self, model: Model, t: &mut Trace) {
        let inner = t.0.draws().clone();
        let mixed = self.upper.clone().map_or(inner.clone(), |upper| product(inner, upper));
        let [draws, log_det] = formula::map(
            |[mixed, loc, scale]| [loc + scale * mixed, scale.ln()],
            [mixed.into(), (&self.loc).into(), (&self.scale).into()],
        );
        *t.0.draws() = draws;
        model(t);
        t.0.joint.add(TermRole::Guide, log_det, 1.0);
    }
}
