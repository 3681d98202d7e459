use super::{
    Atom, Mask,
    zero_mass::{exponential, has_slope_at_zero},
};
use crate::{
    distribution::{
        Distribution, Entropy, Enumerate, Expand, InvalidParameter, Mode, Moments, NotEnumerable,
        Reparameterized, Support, enumerate::Points, expand::check_expands,
    },
    formula::{self, Operand, Value, check, check_rank},
    random::{Draw, Key},
};
use burn::{
    prelude::*,
    tensor::{DType, kind::Basic},
};

/// A distribution with some of its batch left out of `log_prob`, for padding or missing data.
///
/// Where the mask is false, `log_prob` and `entropy` are 0 and pass on no gradient, even if the value
/// there is NaN or outside the support. Draws, moments and the mode are those of the base.
///
/// The mask holds under any other wrapper, on either side of a divergence, and in the mean of
/// [`NllLoss`](crate::loss::NllLoss).
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let waits = Tensor::<1>::from_floats([2.0, f32::NAN], &Device::flex());
/// let seen = Masked::new(Exponential::new(1.0), waits.clone().is_nan().bool_not());
/// assert_eq!(seen.log_prob(&waits).into_data(), [-2.0f32, 0.0].into());
/// assert!(seen.base().log_prob(&waits).sum().into_scalar::<f32>().is_nan());
/// assert_eq!(seen.mask().int().sum().into_scalar::<i64>(), 1);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "MaskedDistribution", alias = "mask")]
pub struct Masked<P, const D: usize> {
    base: P,
    mask: Operand<D, Bool>,
    dims: [usize; D],
}

impl<P: Distribution<D>, const D: usize> Masked<P, D> {
    /// Keeps the entries of `base` where the `Bool` tensor `mask` is true.
    ///
    /// The mask takes or leaves whole events, so it has size 1 on their axes. To mask single entries,
    /// call [`to_event`](Distribution::to_event) afterwards.
    ///
    /// # Panics
    /// If `mask` does not broadcast with the base, or varies within an event.
    #[track_caller]
    pub fn new(base: P, mask: impl Value<D, D, Bool>) -> Self {
        let (mask, axes) = (mask.into_operand(), base.event_rank());
        assert!(
            mask.dims()[D - axes..].iter().all(|size| *size == 1),
            "Masked::new: `mask` has shape {:?}, but needs size 1 on the last {axes} axes, which hold an event",
            mask.dims(),
        );
        let dims = check::joint_shape(&"Masked::new", &[("base", base.dims()), ("mask", mask.dims())]);
        // A base of plain numbers would draw on the default device.
        let base = match mask.device() {
            Some(device) if device != base.device() => base.to_device(&device),
            _ => base,
        };
        Self { base, mask, dims }
    }

    /// The distribution before the mask.
    pub fn base(&self) -> &P {
        &self.base
    }

    /// The mask, as it was given.
    pub fn mask(&self) -> Tensor<D, Bool> {
        self.mask.clone().into_tensor(&self.base.device())
    }

    /// `terms`, with 0 for those that are left out.
    #[track_caller]
    pub(crate) fn keep<const E: usize>(&self, method: &'static str, terms: Operand<E>) -> Tensor<E> {
        self.own_mask().unsqueeze().keep(method, terms)
    }

    fn own_mask(&self) -> Mask<D> {
        let mask = Operand::from(&self.mask);
        Mask(if mask.number().is_some() { mask.to_device(&self.base.device()) } else { mask })
    }

    /// `value`, with one that the base can score wherever it is left out. In a base made of Burn's own operations, a
    /// NaN would survive the zero upstream gradient, and a class of −100 could not be looked up.
    #[track_caller]
    fn scorable<const E: usize>(
        &self,
        method: &'static str,
        value: Operand<E, P::Kind>,
    ) -> Operand<E, P::Kind> {
        if value.number().is_some() || value.has_parts() {
            return value;
        }
        let mask = self.own_mask().unsqueeze::<E>();
        if super::is_float::<P::Kind>() {
            // Counts that came as integers hold no NaN, and a float would round them.
            if check::tensors(&method, &[value.named("value")]).1.is_none() {
                return value;
            }
            let filling = inner_number(&self.base.density_support()).into();
            return Operand::<E>::from(mask.filled(method, value.with_kind(), filling)).with_kind();
        }
        if !super::is_int::<P::Kind>() {
            return value;
        }
        check::tensors(&method, &[value.named("value"), mask.0.named("mask")]);
        let shape = check::joint_shape(&method, &[("value", value.dims()), ("mask", mask.0.dims())]);
        let device = self.base.device();
        let left_out = Mask(mask.0.expand(shape)).into_tensor(&device).bool_not();
        let classes = value.with_kind::<Int>().expand(shape).into_tensor(&device);
        Operand::<E>::from(classes.mask_fill(left_out, 0)).with_kind()
    }

    fn spread<K: Basic>(&self, statistic: Tensor<D, K>) -> Tensor<D, K> {
        if statistic.dims() == self.dims { statistic } else { statistic.expand(self.dims) }
    }
}

/// A number inside the support, as far as that is known without the device.
fn inner_number<const D: usize>(support: &Support<D>) -> f64 {
    match support.ends().map(|ends| ends.map(|end| end.number().filter(|end| end.is_finite()))) {
        Some([Some(low), Some(high)]) => low.midpoint(high),
        Some([Some(low), None]) => low + 1.0,
        Some([None, Some(high)]) => high - 1.0,
        _ => 0.0,
    }
}

impl<P: Distribution<D>, const D: usize> Distribution<D> for Masked<P, D> {
    type Kind = P::Kind;

    forward!(base: device, support, density_support, event_rank, reads_unrounded, has_atoms, nearest_atom);
    forward!(base: validate);
    forward!(base dtype -> DType);
    log_prob_from_masked!();

    fn dims(&self) -> [usize; D] {
        self.dims
    }

    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E, P::Kind>) -> Tensor<E> {
        check_rank!(E >= D);
        const METHOD: &str = "Masked::prob";
        let value = value.into_operand();
        let log_prob = self.masked_log_prob(value.clone(), None);
        let inner = has_slope_at_zero(&self.base, &log_prob)
            .then(|| (self.base.prob::<E>(self.scorable(METHOD, value)), 0.into()));
        exponential(log_prob, inner)
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, P::Kind> {
        check_rank!(E >= D);
        self.mask.expand_in("Masked::sample", "`mask`", shape);
        self.base.sample_with(key, shape)
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E, P::Kind> {
        self.mask.expand_in("Masked::sample", "`mask`", shape);
        self.base.sample_unrounded(key, shape)
    }

    fn detach(&self) -> Self {
        Self { base: self.base.detach(), mask: self.mask.clone(), ..*self }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { base: self.base.to_device(device), mask: self.mask.to_device(device), ..*self }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { base: self.base.meeting(device, dtype), mask: self.mask.clone(), ..*self }
    }

    fn upcast(&self) -> Option<Self> {
        Some(Self { base: self.base.upcast()?, mask: self.mask.clone(), ..*self })
    }

    fn entry_mask(&self) -> Option<Mask<D>> {
        Mask::both(Some(self.own_mask()), self.base.entry_mask())
    }

    #[track_caller]
    fn masked_log_prob<const E: usize>(
        &self,
        value: Operand<E, P::Kind>,
        mask: Option<&Mask<E>>,
    ) -> Tensor<E> {
        const METHOD: &str = "Masked::log_prob";
        self.keep(METHOD, self.base.masked_log_prob(self.scorable(METHOD, value), mask).into())
    }
}

impl<P: Reparameterized<D>, const D: usize> Reparameterized<D> for Masked<P, D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.mask.expand_in("Masked::rsample", "`mask`", shape);
        self.base.rsample_with(key, shape)
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        const METHOD: &str = "Masked::rsample_and_log_prob";
        self.mask.expand_in(METHOD, "`mask`", shape);
        let (value, log_prob) = self.base.rsample_and_log_prob_with(key, shape);
        (value, self.keep(METHOD, log_prob.into()))
    }
}

impl<P: Entropy<D>, const D: usize> Entropy<D> for Masked<P, D> {
    fn entropy(&self) -> Tensor<D> {
        self.masked_entropy(None)
    }

    fn masked_entropy(&self, mask: Option<&Mask<D>>) -> Tensor<D> {
        self.keep("Masked::entropy", self.base.masked_entropy(mask).into())
    }
}

impl<P: Moments<D>, const D: usize> Moments<D> for Masked<P, D> {
    fn mean(&self) -> Tensor<D> {
        self.spread(self.base.mean())
    }

    fn variance(&self) -> Tensor<D> {
        self.spread(self.base.variance())
    }

    fn stddev(&self) -> Tensor<D> {
        self.spread(self.base.stddev())
    }
}

impl<P: Mode<D>, const D: usize> Mode<D> for Masked<P, D> {
    fn mode(&self) -> Tensor<D, P::Kind> {
        self.spread(self.base.mode())
    }
}

impl<P: Expand<D>, const D: usize> Expand<D> for Masked<P, D> {
    type Expanded<const E: usize> = Masked<P::Expanded<E>, E>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        check_expands("Masked", self.dims(), shape);
        Masked { base: self.base.expand(shape), mask: self.mask.unsqueeze(), dims: shape }
    }
}

impl<P: Enumerate<D>, const D: usize> Enumerate<D> for Masked<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        // An entry that is left out gets one value, so that an event's probabilities still add up to 1.
        let values = self.base.points::<E>()?.expanded(self.dims)?;
        if self.dims.contains(&0) {
            return Ok(Points::repeating(values));
        }
        let first = formula::map(|[x]| x.is_nan().select(0.0, x), [values.clone().narrow(0, 0, 1).into()]);
        Ok(Points::repeating(self.own_mask().unsqueeze().filled("Masked", values.into(), first.into())))
    }
}
