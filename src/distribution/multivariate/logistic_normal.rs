use crate::{
    distribution::{Distribution, InvalidParameter, Normal, Reparameterized, Support, Transformed},
    formula::{Domain, Operand, Parameters, Value, check, check_rank},
    random::{Draw, Key},
    transform::{StickBreaking, Transform},
};
use burn::prelude::*;

const NAME: &str = "LogisticNormal";

/// Independent [`Normal`] draws `[.., k − 1]`, mapped onto the simplex `[.., k]` by [`StickBreaking`].
///
/// This is torch's definition; Aitchison's uses log-ratios to the last entry instead. The density is
/// that of the first k − 1 entries: that of the normal draws which map to x, over the product of all k
/// entries. It is 0 where an entry is 0, and off the simplex, whose sum may miss 1 by k ε. An entry that
/// would underflow becomes the least positive float. The moments and the entropy have no closed form.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::prelude::*;
///
/// let shares = LogisticNormal::new(Tensor::<2>::zeros([8, 2], &Device::flex()), 1.0);
/// assert_eq!([shares.loc().dims(), shares.scale().dims()], [[8, 2]; 2]);
/// assert_eq!(shares.log_prob(shares.sample_shaped([8, 3])).dims(), [8, 1]);
/// // Normal draws of 0 map to equal shares.
/// let centre: f32 = shares.prob(Tensor::<2>::full([1, 3], 1.0 / 3.0, &Device::flex())).mean().into_scalar();
/// assert!((centre - 27.0 / std::f32::consts::TAU).abs() < 1e-4);
/// ```
#[derive(Clone, Debug)]
pub struct LogisticNormal<const D: usize>(pub(crate) Transformed<Normal<D>, StickBreaking>);

impl<const D: usize> LogisticNormal<D> {
    /// With the finite means `loc` and the standard deviations `scale` > 0 of the normal draws.
    #[track_caller]
    pub fn new<A, B>(loc: A, scale: B) -> Self
    where
        (A, B): Parameters<D, 2>,
    {
        let ([loc, scale], function) = ((loc, scale).into_operands(), "LogisticNormal::new");
        Domain::Finite.check(function, "loc", loc.number());
        Domain::Positive.check(function, "scale", scale.number());
        let inputs = [loc.named("loc"), scale.named("scale")];
        check::tensors(&function, &inputs);
        check::broadcast(&function, &inputs);
        Self(Normal::new::<Operand<D>, Operand<D>>(loc, scale).transformed(StickBreaking))
    }

    /// The means of the normal draws, `[.., k − 1]`.
    pub fn loc(&self) -> Tensor<D> {
        self.0.base().loc()
    }

    /// Their standard deviations.
    pub fn scale(&self) -> Tensor<D> {
        self.0.base().scale()
    }

    /// The same distribution with draws of this shape, `[.., k]`. Its parameters must broadcast to
    /// `[.., k − 1]`. Nothing is copied. See the [module's example](crate::distribution).
    #[track_caller]
    pub fn expand<const E: usize>(&self, shape: [usize; E]) -> LogisticNormal<E> {
        check_rank!(E >= D);
        LogisticNormal(self.0.base().expand(StickBreaking.inverse_dims(shape)).transformed(StickBreaking))
    }
}

impl<const D: usize> Distribution<D> for LogisticNormal<D> {
    type Kind = Float;

    forward!(0: dims, device, copies, sample_with, sample_unrounded, reads_unrounded);

    fn support(&self) -> Support<D> {
        Support::Simplex
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let (value, size) = (value.into_operand(), self.dims()[D - 1]);
        assert!(
            value.dims()[E - 1] == size,
            "{NAME}::log_prob: `value` must have {size} entries on its last axis, found the shape {:?}",
            value.dims(),
        );
        self.0.log_prob(value)
    }

    fn event_rank(&self) -> usize {
        1
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate().map_err(|error| InvalidParameter { distribution: NAME, ..error })
    }
}

impl<const D: usize> Reparameterized<D> for LogisticNormal<D> {
    forward!(0: rsample_with, rsample_and_log_prob_with);
}
