use super::shared::{LINE, ScalarBijection, checked, mapped};
use crate::{
    formula::{self, Domain, Operand, PARTS, Parameters, Real},
    random::Unrounded,
    transform::{
        Monotone, Support,
        parameter::{Parameter, placed, placement},
    },
};

/// y = `loc` + `scale` x. It falls where `scale` is negative.
///
/// For a distribution, [`shifted`](crate::Distribution::shifted) and
/// [`scaled`](crate::Distribution::scaled) also keep the moments and the entropy. For torch's
/// `event_dim`, wrap it in [`Independent`](crate::transform::Independent).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Affine, Transform};
///
/// let (line, device) = (Affine::new(1.0, -2.0), Device::flex());
/// assert_eq!(line.forward(Tensor::<1>::from_floats([3.0], &device)).into_scalar::<f32>(), -5.0);
/// let parameters = [line.loc::<1>(), line.scale()].map(|x| x.into_tensor(&device).into_scalar::<f32>());
/// assert_eq!(parameters, [1.0, -2.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "AffineTransform")]
pub struct Affine([Parameter; 2]);

impl Affine {
    /// With a finite `loc`, and a finite `scale` ≠ 0.
    ///
    /// # Panics
    /// If a plain number is outside its domain, or the shapes, dtypes or devices do not match.
    #[track_caller]
    pub fn new<A, B, const D: usize>(loc: A, scale: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        Self::named("Affine::new", (loc, scale).into_operands())
    }

    #[track_caller]
    pub(crate) fn named<const D: usize>(function: &str, operands: [Operand<D>; 2]) -> Self {
        Self(checked::<Self, D, 2>(function, operands))
    }

    /// The image of 0. It panics if `D` is less than the rank of the tensor that was given.
    #[track_caller]
    pub fn loc<const D: usize>(&self) -> Operand<D> {
        self.0[0].at_rank(Self::NAME, "loc")
    }

    /// The slope. It panics as [`loc`](Self::loc) does.
    #[track_caller]
    pub fn scale<const D: usize>(&self) -> Operand<D> {
        self.0[1].at_rank(Self::NAME, "scale")
    }
}

impl Monotone for Affine {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.scale()
    }
}

/// loc + scale x, which is a plain number wherever it can be.
fn moved<const D: usize>(x: &Operand<D>, loc: &Operand<D>, scale: &Operand<D>) -> Operand<D> {
    match [x, loc, scale].map(Operand::number) {
        [Some(x), Some(loc), Some(scale)] => (loc + scale * x).into(),
        [Some(x), _, Some(scale)] if x.is_infinite() => (scale * x).into(),
        [Some(0.0), ..] => loc.clone(),
        _ => {
            let x = placement([loc, scale]).map_or_else(|| x.clone(), |tensors| placed(x, &tensors));
            let formula = |[x, loc, scale]: [Real; 3]| (loc + scale * x).checked_result(true.into());
            formula::map(formula, [x, loc.clone(), scale.clone()]).into()
        }
    }
}

impl ScalarBijection for Affine {
    const NAME: &str = "Affine";
    const PARAMETERS: &[(&str, Domain)] = &[("loc", Domain::Finite), ("scale", Domain::NonZero)];
    const IMAGE: [f64; 2] = LINE;
    const IS_AFFINE: bool = true;

    fn forward(x: Real, parameters: &[Real]) -> [Real; 2] {
        let y = parameters[0] + parameters[1] * x;
        [x.is_finite().select(y.clamp_finite_about(parameters[0]), y), parameters[1].abs().ln()]
    }

    fn inverse(y: Real, parameters: &[Real]) -> [Real; 2] {
        [y.difference(parameters[0]) / parameters[1], -parameters[1].abs().ln()]
    }

    fn unrounded(x: Unrounded, parameters: &[Real], inverse: bool) -> (Unrounded, Real) {
        let (loc, scale, ln) = (parameters[0].exactly().wide(), parameters[1], parameters[1].abs().ln());
        if inverse {
            let anchor = (x.anchor - loc).normalized().over(scale).normalized();
            (x.stretched(anchor, scale.recip(), -ln), -ln)
        } else {
            (x.stretched((x.anchor * scale + loc).normalized(), scale, ln), ln)
        }
    }

    /// A multiple of a matrix has a multiple of its factor.
    fn of_factor<const E: usize>(
        &self,
        parts: [Operand<E>; PARTS],
        inverse: bool,
    ) -> Option<[Operand<E>; PARTS]> {
        let scale = self.scale::<E>();
        if self.loc::<E>().number() != Some(0.0) || scale.dims()[E - 2..] != [1, 1] {
            return None;
        }
        let ([anchor, low, gap, ln], placement) = (parts.clone(), placement(&parts)?);
        let formula = |[scale, parts @ ..]: [Real; 5], inverse: &bool| {
            let (x, root) = (Unrounded::from_reals(&parts), scale.abs().sqrt());
            let root = if *inverse { root.recip() } else { root };
            x.stretched(x.anchor * root, root, root.ln()).parts()
        };
        Some(
            formula::map_with(formula, [placed(&scale, &placement), anchor, low, gap, ln], inverse)
                .map(Operand::from),
        )
    }

    fn parameters(&self) -> &[Parameter] {
        &self.0
    }

    fn parameters_mut(&mut self) -> &mut [Parameter] {
        &mut self.0
    }

    fn image_of<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        let (loc, scale) = (self.loc(), self.scale());
        let at = |x: &Operand<D>| moved(x, &loc, &scale);
        let in_order =
            |low, high, scale: f64| if scale > 0.0 { [at(low), at(high)] } else { [at(high), at(low)] };
        let lattice = |low: &Operand<D>, high: &Operand<D>| Support::Lattice {
            origin: loc.clone(),
            step: scale.clone(),
            low: low.clone(),
            high: high.clone(),
        };
        let ends = domain.ends();
        match (&domain, &ends, loc.number(), scale.number()) {
            (_, Some([low, high]), _, Some(scale)) => Support::between(in_order(low, high, scale)),
            (Support::Integers(low, high), _, Some(loc), Some(scale))
                if loc.fract() == 0.0 && scale.abs() == 1.0 =>
            {
                let [low, high] = in_order(low, high, scale);
                Support::Integers(low, high)
            }
            (Support::Integers(low, high), ..) => lattice(low, high),
            (Support::Counts(total), ..) => lattice(&0.into(), total),
            (Support::Lattice { origin, step, low, high }, ..) => Support::Lattice {
                origin: at(origin),
                step: moved(step, &0.into(), &scale),
                low: low.clone(),
                high: high.clone(),
            },
            (Support::Point(point), ..) => Support::Point(at(point)),
            _ => mapped(self, domain.clone(), false),
        }
    }
}
