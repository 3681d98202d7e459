//! A distribution pushed through a bijection.

mod atoms;
mod draws;
mod frozen;
mod quantile;
mod shapes;
mod tails;

use super::{
    Atom, Mask,
    atom::untracked,
    mask::kept,
    zero_mass::{exponential, has_slope_at_zero},
};
use crate::{
    distribution::{Distribution, InvalidParameter, Support},
    formula::{self, Call, Operand, Real, Value, check_rank, working_dtype},
    random::{Key, Unrounded},
    transform::{
        Request, Transform,
        log_det::{Event, add, sum_last},
        placed,
        rounding::{Towards, carry, carry_draw},
    },
};
use burn::{prelude::*, tensor::DType};

/// The distribution of f(X), for a bijection f. Its density at y = f(x) is p(x)/|det f′(x)|. Make one with
/// [`Distribution::transformed`].
///
/// - Its event is the larger of the base's and the transform's.
/// - Off the image, `log_prob` is −∞ with gradient 0.
/// - A draw that would round onto an end of the support moves to the nearest float inside, so
///   `log_prob` can score it. A [`Draw`](crate::Draw) keeps where it was, through the transform and back.
/// - Where some entries of an event follow from the others, as on a simplex or in a symmetric matrix, a
///   map of each element counts only the free ones in its Jacobian.
/// - Only a density gets a Jacobian. The points of a discrete base and the zero of a
///   [`ZeroInflated`](crate::ZeroInflated) keep their masses, and an entry that is [`Masked`](crate::Masked) adds
///   nothing. A value counts as such a point if it is within the roundings that led to it.
/// - A transform of whole vectors or matrices has one Jacobian for each. So `log_prob` is NaN for an event of which
///   only some entries have a density.
/// - It has a [`Cdf`](crate::Cdf) if the transform is [`Monotone`](crate::transform::Monotone). Where
///   the transform falls, `icdf` and `isf` change places, so that a small probability keeps its digits. If
///   the base has points with a mass, they bisect there.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, transform};
///
/// let log_normal = Normal::new(0.0, 1.0).transformed(transform::Exp);
/// assert!((log_normal.prob(1.0).into_scalar::<f32>() - 0.398_942_3).abs() < 1e-6);
/// assert_eq!(log_normal.log_prob(-1.0).into_scalar::<f32>(), f32::NEG_INFINITY);
/// assert_eq!(log_normal.cdf(1.0).into_data(), log_normal.base().cdf(0.0).into_data());
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "TransformedDistribution")]
pub struct Transformed<P, T> {
    base: P,
    transform: T,
    is_detached: bool,
}

impl<P, T> Transformed<P, T> {
    /// The distribution of X.
    pub fn base(&self) -> &P {
        &self.base
    }

    /// The bijection, f.
    pub fn transform(&self) -> &T {
        &self.transform
    }

    /// Another, which is detached if this one is.
    pub(super) fn holding<Q>(&self, base: Q, transform: T) -> Transformed<Q, T> {
        Transformed { base, transform, is_detached: self.is_detached }
    }
}

/// The device and dtype of a distribution's results, which no method tells.
pub(crate) fn placement_of<P: Distribution<D>, const D: usize>(base: &P) -> (Device, DType) {
    let zeros = Operand::<D>::from(0).expand::<D>(base.dims()).with_kind::<P::Kind>();
    let probe = base.detach().log_prob::<D>(zeros);
    (probe.device(), probe.dtype())
}

/// [`placement_of`], unless that is the default one, which is also what plain numbers give.
pub(crate) fn chosen_placement<P: Distribution<D>, const D: usize>(base: &P) -> Option<(Device, DType)> {
    let (device, dtype) = placement_of(base);
    (device != Device::default() || dtype != device.settings().float_dtype.into()).then_some((device, dtype))
}

impl<P, T: Transform> Transformed<P, T> {
    /// The same as `base.transformed(transform)`.
    #[track_caller]
    pub fn new<const D: usize>(base: P, transform: T) -> Self
    where
        P: Distribution<D, Kind = Float>,
    {
        Self::named("transformed", &base, transform)
    }

    #[track_caller]
    pub(crate) fn named<const D: usize>(function: &str, base: &P, transform: T) -> Self
    where
        P: Distribution<D, Kind = Float>,
    {
        let (rank, dims) = (transform.event_rank(), base.dims());
        assert!(
            rank <= D,
            "{function}: the transform's events have {rank} axes, but the distribution's rank is {D}: `expand` it first"
        );
        let (widened, event) = (transform.inverse_dims(transform.forward_dims(dims)), D - base.event_rank());
        assert!(
            widened[event..] == dims[event..],
            "{function}: the parameters would widen an event from {:?} to {:?}",
            &dims[event..],
            &widened[event..],
        );
        let has_bound_entries = || {
            use Support::*;
            matches!(base.support(), Simplex | PositiveDefinite | LowerCholesky | CorrCholesky | Correlation)
        };
        assert!(
            rank == 0 || !transform.is_elementwise() || !has_bound_entries(),
            "{function}: some entries of this event follow from the others, and `transform::Independent` \
             would count them all: leave it out",
        );
        let base = match transform.placement() {
            Some((device, dtype)) => base.meeting(&device, dtype),
            None => base.clone(),
        };
        Self { base, transform, is_detached: false }
    }

    /// A result of the base, in the transform's dtype. A base of plain numbers may have used another.
    fn adopted_draw<const E: usize>(&self, draw: Operand<E>) -> Operand<E> {
        self.transform.placement().map_or_else(|| draw.clone(), |(device, dtype)| draw.cast(&device, dtype))
    }

    pub(crate) fn adopted<const E: usize>(&self, result: Tensor<E>) -> Tensor<E> {
        self.adopted_draw(result.into()).tensor()
    }

    /// A plain number takes the device and dtype of the parameters.
    fn tensor<const D: usize, const E: usize>(&self, value: Operand<E>) -> Tensor<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        if let (None, Some(device)) = (value.number(), value.device()) {
            return value.into_tensor(&device);
        }
        let (device, dtype) = self.transform.placement().unwrap_or_else(|| placement_of(&self.base));
        value.cast(&device, dtype).into_tensor(&device)
    }

    /// A value, with every digit of an integer. No float can tell which point of a discrete base an integer is that it
    /// does not hold, so that is NaN.
    fn given<const D: usize, const E: usize>(&self, value: Operand<E>) -> Operand<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let y = self.tensor(value.clone());
        if y.dtype() != working_dtype(y.dtype()) || !value.named("value").may_round(y.dtype()) {
            return value.stored_as(y);
        }
        let is_discrete = u32::from(self.base.support().is_discrete());
        let call = Call::new("Transformed").input("value", value).input("", y).input("", is_discrete);
        call.map_draw(|[value, float, is_discrete]| {
            let x = value.exactly();
            (Unrounded::plain(x.wide()), float.nan_unless(x.is_held() | is_discrete.equal(0.0)))
        })
    }

    /// y, as f gave it from x, rounded into the support.
    fn round_into_support<const E: usize>(
        &self,
        x: &Tensor<E>,
        y: Tensor<E>,
        domain: &Support<E>,
    ) -> Tensor<E> {
        if !self.transform.is_elementwise() || domain.ends().is_none() {
            return y;
        }
        carry((x, domain), (y, &self.transform.image(domain.clone())), Towards::Image)
    }

    /// f of a result of the base.
    #[track_caller]
    pub(crate) fn push_forward<const D: usize, const E: usize>(&self, x: Tensor<E>) -> Tensor<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let x = self.adopted(x);
        let y = self.apply((&x).into(), Request::FORWARD).value.tensor();
        self.round_into_support(&x, y, &self.base.density_support().unsqueeze())
    }

    /// x, rounded into the base's support, and the inverse's log-determinant, which is −∞ off the image.
    #[track_caller]
    fn pull_back<const E: usize>(&self, y: &Operand<E>, domain: &Support<E>) -> (Operand<E>, Tensor<E>) {
        // The points of a discrete base are known by their floats alone.
        let request = Request { unrounded: y.has_parts() && !domain.is_discrete(), ..Request::INVERSE };
        let (mut x, mut log_det) = self.apply(y.clone(), request.with_log_det()).both();
        if !self.transform.is_built_in() && self.transform.event_rank() == 0 {
            let marked =
                |[x, y, log_det]: [Real; 3]| (x.is_nan() & !y.is_nan()).select(f64::NEG_INFINITY, log_det);
            log_det = formula::map(marked, [x.rounded().detach(), y.rounded().detach(), log_det.into()]);
        }
        if self.transform.is_elementwise() && self.transform.has_exact_image() && domain.has_end() {
            x = carry_draw((y, &self.transform.image(domain.clone())), (x, domain), Towards::Domain);
        }
        (x, log_det)
    }

    /// Off the image x is NaN. Any number in its place lets the base's own NaNs show.
    fn scorable<const E: usize>(&self, x: Tensor<E>, log_det: &Tensor<E>) -> Tensor<E> {
        let is_known = self.transform.is_elementwise() && self.transform.has_exact_image();
        if is_known && matches!(self.transform.image(Support::<E>::Real), Support::Real) {
            return x;
        }
        let replaced =
            |[x, log_det]: [Real; 2]| (x.is_nan() & log_det.equal(f64::NEG_INFINITY)).select(0.0, x);
        formula::map(replaced, [x.into(), Operand::from(log_det).detach()])
    }

    /// `y`, with a value on the image wherever it is left out. In a transform made of Burn's own operations, a NaN
    /// would survive the zero upstream gradient.
    #[track_caller]
    fn filled<const E: usize>(&self, y: Tensor<E>, mask: Option<&Mask<E>>) -> Tensor<E> {
        let Some(mask) = mask.filter(|_| !self.transform.is_built_in()) else { return y };
        let x = Tensor::full(self.transform.inverse_dims(y.dims()), 0.5, (&y.device(), y.dtype()));
        mask.filled("log_prob", y.into(), untracked(&self.transform.forward(x)).into())
    }

    /// `masked_log_prob`, or its exponential.
    #[track_caller]
    fn score<const D: usize, const E: usize>(
        &self,
        value: Operand<E>,
        mask: Option<&Mask<E>>,
        log: bool,
    ) -> Tensor<E>
    where
        P: Distribution<D, Kind = Float>,
    {
        let (mixed, rank) = (self.mixed_axes::<E>(), self.transform.event_rank());
        // A mask that varies over the entries that are mixed says nothing about those of the base.
        let (inner, outer) = match mask {
            Some(mask) if !mask.is_constant(mixed.clone()) => (None, Some(mask)),
            _ => (mask, None),
        };
        let mut stretched = Mask::both(self.base.entry_mask().map(|own| own.unsqueeze()), inner.cloned());
        let y = self.given(value);
        let y = y.stored_as(self.filled(y.tensor(), stretched.as_ref().map(|mask| mask.any(mixed)).as_ref()));
        let domain = self.base.density_support().unsqueeze();
        let (mut x, log_det) = self.pull_back(&y, &domain);
        if self.base.has_atoms() {
            let (atom, _) = self.carried(&x.tensor(), &y, &domain);
            // Only the entries that have a density have a Jacobian.
            (x, stretched) = (atom.or_draw(x), Mask::both(stretched, Some(Mask::of(atom.missed()))));
        }
        let x = x.stored_as(self.scorable(x.tensor(), &log_det));
        let log_det = kept(stretched.as_ref(), "log_prob", log_det, rank);
        let [log_prob, log_det] =
            self.over_event(self.base.masked_log_prob(x.clone(), inner), log_det, &domain);
        let total = kept(outer, "log_prob", add(log_prob, log_det.clone()), self.event_rank());
        if log {
            return total;
        }
        let has_slope = has_slope_at_zero(&self.base, &total) && self.event_rank() == self.base.event_rank();
        exponential(total, has_slope.then(|| (self.base.prob::<E>(x), Operand::from(log_det))))
    }

    /// The axes whose entries the transform mixes.
    fn mixed_axes<const E: usize>(&self) -> std::ops::Range<usize> {
        if self.transform.is_elementwise() { E..E } else { E - self.transform.event_rank()..E }
    }

    /// The image of a support of the base.
    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D>
    where
        P: Distribution<D, Kind = Float>,
    {
        // An end that was put together from plain numbers had no device or dtype to follow.
        self.transform.image(domain).with_each(&|end| {
            let end = if self.is_detached { end.detach() } else { end.clone() };
            match (end.number(), self.transform.placement()) {
                (None, None) => placed(&end, &placement_of(&self.base)),
                _ => end,
            }
        })
    }

    /// The base's log density and a log-determinant, each over the whole event.
    fn over_event<const D: usize, const E: usize>(
        &self,
        log_prob: Tensor<E>,
        log_det: Tensor<E>,
        domain: &Support<E>,
    ) -> [Tensor<E>; 2]
    where
        P: Distribution<D, Kind = Float>,
    {
        let rank = self.event_rank();
        let dims = Operand::<D>::from(0).expand(self.base.dims()).unsqueeze().dims();
        let log_det = Event { dims, rank, support: domain }.total(log_det, self.transform.event_rank());
        [if rank > self.base.event_rank() { sum_last(log_prob.into(), rank) } else { log_prob }, log_det]
    }
}

impl<P: Distribution<D, Kind = Float>, T: Transform, const D: usize> Distribution<D> for Transformed<P, T> {
    type Kind = Float;

    forward!(base: device, has_atoms);
    log_prob_from_masked!();

    fn dims(&self) -> [usize; D] {
        self.transform.forward_dims(self.base.dims())
    }

    fn support(&self) -> Support<D> {
        self.image(self.base.support())
    }

    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        self.score(value.into_operand(), None, false)
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.drawn(key, shape).tensor()
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        self.drawn(key, shape)
    }

    fn reads_unrounded(&self) -> bool {
        self.transform.is_built_in() && self.base.reads_unrounded()
    }

    fn detach(&self) -> Self {
        Self { base: self.base.detach(), transform: self.transform.detach(), is_detached: true }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { base: self.base.to_device(device), transform: self.transform.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { base: self.base.meeting(device, dtype), transform: self.transform.clone(), ..*self }
    }

    fn dtype(&self) -> DType {
        self.transform.placement().map_or_else(|| self.base.dtype(), |(_, dtype)| dtype)
    }

    /// A transform has no way to widen its own tensors.
    fn upcast(&self) -> Option<Self> {
        let is_wide = self.transform.placement().is_none_or(|(_, dtype)| dtype == working_dtype(dtype));
        Some(self.holding(self.base.upcast().filter(|_| is_wide)?, self.transform.clone()))
    }

    fn event_rank(&self) -> usize {
        self.base.event_rank().max(self.transform.event_rank())
    }

    fn entry_mask(&self) -> Option<Mask<D>> {
        self.base.entry_mask().map(|mask| mask.any(self.mixed_axes::<D>()))
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(&self, value: Operand<E>, mask: Option<&Mask<E>>) -> Tensor<E> {
        self.score(value, mask, true)
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        self.atom_near(value)
    }

    fn density_support(&self) -> Support<D> {
        self.image(self.base.density_support())
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.base.validate().and_then(|()| self.transform.validate())
    }
}
