use super::{Atom, Mask, Transformed, mask::kept};
use crate::{
    distribution::{
        Cdf, Distribution, Entropy, Enumerate, Expand, InvalidParameter, Mode, Moments, NotEnumerable,
        Reparameterized, Support, enumerate::Points, expand::check_expands, interval::Interval,
    },
    formula::{self, Domain, Operand, Real, Value, check_rank},
    random::{Draw, Key},
    special::Tail,
    transform::{self, Transform, log_det::Event},
};
use burn::{prelude::*, tensor::DType};

/// The distribution of `loc` + `scale` X. Make one with [`Distribution::shifted`] or
/// [`Distribution::scaled`]; SciPy's `loc` and `scale` are `.scaled(scale).shifted(loc)`.
///
/// Its density is p((y − `loc`)/`scale`)/|`scale`|. It has each method that its base has, and follows
/// the rules of [`Transformed`]. `scale` may be negative. A discrete base keeps its masses and its
/// entropy. A base of plain numbers takes the device and dtype of a tensor `loc` or `scale`.
///
/// ```
/// use burn_prob::{prelude::*, transform::Transform};
///
/// let mirrored = Exponential::new(1.0).scaled(-2.0).shifted(3.0);
/// assert_eq!(mirrored.mean().into_scalar::<f32>(), 1.0);
/// assert_eq!(mirrored.log_cdf(-197.0).into_scalar::<f32>(), -100.0);
///
/// let doubled = Affine::new(Exponential::new(1.0), 0.0, 2.0);
/// assert_eq!(doubled.transform().forward(doubled.base().mean()).into_scalar::<f32>(), 2.0);
/// ```
#[derive(Clone, Debug)]
pub struct Affine<P>(pub(crate) Transformed<P, transform::Affine>);

impl<P> Affine<P> {
    /// A shift and a scale in one step, with a finite `loc` and a finite `scale` ≠ 0.
    #[track_caller]
    pub fn new<const D: usize>(base: P, loc: impl Into<Operand<D>>, scale: impl Into<Operand<D>>) -> Self
    where
        P: Distribution<D, Kind = Float>,
    {
        Self::of("Affine::new", &base, transform::Affine::named("Affine::new", [loc.into(), scale.into()]))
    }

    #[track_caller]
    pub(crate) fn of<const D: usize>(function: &str, base: &P, transform: transform::Affine) -> Self
    where
        P: Distribution<D, Kind = Float>,
    {
        Self(Transformed::named(function, base, transform))
    }

    /// The distribution of X.
    pub fn base(&self) -> &P {
        self.0.base()
    }

    /// The map from X, which holds `loc` and `scale`.
    pub fn transform(&self) -> &transform::Affine {
        self.0.transform()
    }

    /// A function of a statistic of the base, and of the scale.
    fn statistic<const D: usize>(
        &self,
        of_base: Tensor<D>,
        formula: impl Fn(Real, Real) -> Real,
    ) -> Tensor<D> {
        let checked = move |[of_base, loc, scale]: [Real; 3]| {
            formula(of_base, scale).checked_result(Domain::Finite.holds(loc) & Domain::NonZero.holds(scale))
        };
        formula::map(
            checked,
            [self.0.adopted(of_base).into(), self.transform().loc(), self.transform().scale()],
        )
    }
}

impl<P: Distribution<D, Kind = Float>, const D: usize> Distribution<D> for Affine<P> {
    type Kind = Float;

    forward!(0: dims, device, support, density_support, event_rank, entry_mask, reads_unrounded, has_atoms);
    forward!(0: copies, nearest_atom, validate, sample_with, sample_unrounded);
    forward!(0 dtype -> DType);
    log_prob_from_masked!();

    fn upcast(&self) -> Option<Self> {
        let transform = self.transform();
        let [loc, scale] = [transform.loc::<D>(), transform.scale()].map(formula::upcast);
        Some(Self(self.0.holding(self.base().upcast()?, transform::Affine::named("upcast", [loc, scale]))))
    }

    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.prob(value)
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(&self, value: Operand<E>, mask: Option<&Mask<E>>) -> Tensor<E> {
        self.0.masked_log_prob(value, mask)
    }
}

impl<P: Reparameterized<D>, const D: usize> Reparameterized<D> for Affine<P> {
    forward!(0: rsample_with, rsample_and_log_prob_with);
}

impl<P: Entropy<D> + Distribution<D, Kind = Float>, const D: usize> Entropy<D> for Affine<P> {
    fn entropy(&self) -> Tensor<D> {
        self.masked_entropy(None)
    }

    fn masked_entropy(&self, mask: Option<&Mask<D>>) -> Tensor<D> {
        let (entropy, support) = (self.0.adopted(self.base().masked_entropy(mask)), self.base().support());
        let zero = Tensor::zeros([1; D], (&entropy.device(), entropy.dtype()));
        let log_det = if support.is_discrete() {
            self.statistic(zero, |zero, _| zero)
        } else {
            self.statistic(zero, |_, scale| scale.abs().ln())
        };
        let log_det = kept(Mask::both(self.entry_mask(), mask.cloned()).as_ref(), "entropy", log_det, 0);
        let log_det =
            Event { dims: self.dims(), rank: self.event_rank(), support: &support }.total(log_det, 0);
        formula::map(
            |[entropy, log_det]| (entropy + log_det).checked_result(true.into()),
            [entropy.into(), log_det.into()],
        )
    }
}

impl<P: Moments<D> + Distribution<D, Kind = Float>, const D: usize> Moments<D> for Affine<P> {
    fn mean(&self) -> Tensor<D> {
        self.transform().forward(self.0.adopted(self.base().mean()))
    }

    fn variance(&self) -> Tensor<D> {
        self.statistic(self.base().variance(), |variance, scale| variance * scale * scale)
    }

    fn stddev(&self) -> Tensor<D> {
        self.statistic(self.base().stddev(), |stddev, scale| stddev * scale.abs())
    }
}

impl<P: Mode<D> + Distribution<D, Kind = Float>, const D: usize> Mode<D> for Affine<P> {
    fn mode(&self) -> Tensor<D> {
        self.0.push_forward(self.base().mode())
    }
}

impl<P: Cdf<D> + Distribution<D, Kind = Float>, const D: usize> Cdf<D> for Affine<P> {
    tails_from_side!();

    #[track_caller]
    fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.icdf(probability)
    }

    #[track_caller]
    fn isf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.0.isf(probability)
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
        self.0.log_mass(interval)
    }

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        self.0.side(value, tail, strictly)
    }
}

impl<P: Expand<D, Kind = Float>, const D: usize> Expand<D> for Affine<P> {
    type Expanded<const E: usize> = Affine<P::Expanded<E>>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        check_expands("Affine", self.dims(), shape);
        Affine(self.0.expand(shape))
    }
}

impl<P: Enumerate<D, Kind = Float>, const D: usize> Enumerate<D> for Affine<P> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        self.0.points()
    }
}
