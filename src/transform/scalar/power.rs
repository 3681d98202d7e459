use super::shared::{HALF_LINE, ScalarBijection, checked};
use crate::{
    formula::{Domain, Operand, Parameters, Real, detached},
    random::Unrounded,
    special::Wide,
    transform::{Monotone, parameter::Parameter},
};

/// y = xᵖ, from the positive numbers onto themselves. It falls where p is negative.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Power, Transform};
///
/// let (cube, device) = (Power::new(3.0), Device::flex());
/// let x: f32 = cube.inverse(Tensor::<1>::from_floats([8.0], &device)).into_scalar();
/// assert!((x - 2.0).abs() < 1e-6);
/// assert_eq!(cube.exponent::<1>().into_tensor(&device).into_scalar::<f32>(), 3.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "PowerTransform")]
pub struct Power([Parameter; 1]);

impl Power {
    /// With a finite `exponent` p ≠ 0.
    ///
    /// # Panics
    /// If it is a plain number outside that domain.
    #[track_caller]
    pub fn new<A, const D: usize>(exponent: A) -> Self
    where
        (A,): Parameters<D, 1>,
    {
        Self(checked::<Self, D, 1>("Power::new", (exponent,).into_operands()))
    }

    /// The exponent, p. It panics if `D` is less than the rank of the tensor that was given.
    #[track_caller]
    pub fn exponent<const D: usize>(&self) -> Operand<D> {
        self.0[0].at_rank(Self::NAME, "exponent")
    }
}

impl Monotone for Power {
    fn direction<const E: usize>(&self) -> Operand<E> {
        self.exponent()
    }
}

/// xᵠ and its log-determinant, given q ln x in twice the precision, and q − 1.
fn raised(x: Real, q: Real, exponent: impl Fn(Wide) -> Wide, excess: Real) -> [Real; 2] {
    let ordinary = x.greater(0.0) & x.is_finite();
    let (ln, wide_ln) = (x.ln(), Wide::from(x.detach()).ln());
    let power = |wide: Wide, plain: Real| detached(|| ordinary.select(wide.exp(), plain.exp()));
    let y = power(exponent(wide_ln), q * ln).with_partials(&[x, q], |i, y| match i {
        0 => q * power(exponent(wide_ln) - wide_ln, excess.mul_or_zero(ln)),
        _ => y.mul_or_zero(ln),
    });
    [ordinary.select(y.clamp_positive(), y), q.abs().ln() + excess.mul_or_zero(ln)]
}

impl ScalarBijection for Power {
    const NAME: &str = "Power";
    const PARAMETERS: &[(&str, Domain)] = &[("exponent", Domain::NonZero)];
    const DOMAIN: [f64; 2] = HALF_LINE;
    const IMAGE: [f64; 2] = HALF_LINE;

    fn forward(x: Real, parameters: &[Real]) -> [Real; 2] {
        let p = parameters[0];
        raised(x, p, |ln| ln * p.detach(), p - 1.0)
    }

    fn inverse(y: Real, parameters: &[Real]) -> [Real; 2] {
        let p = parameters[0];
        raised(y, p.recip(), |ln| ln.over(p.detach()), p.recip().with_value((1.0 - p) / p))
    }

    fn unrounded(x: Unrounded, parameters: &[Real], inverse: bool) -> (Unrounded, Real) {
        let (x, q) = (x.above(0.0, 1.0), if inverse { parameters[0].recip() } else { parameters[0] });
        let wide = Wide::select(x.is_extreme(), x.ln.detach(), Wide::from(x.value.detach()).ln());
        let y = if inverse { wide.over(parameters[0].detach()) } else { wide * q.detach() }.exp();
        (Unrounded::positive(y, q * x.ln), q.abs().ln() + (q - 1.0).mul_or_zero(x.ln))
    }

    fn sign(parameters: &[Real]) -> Real {
        parameters[0].side_of_zero()
    }

    fn parameters(&self) -> &[Parameter] {
        &self.0
    }

    fn parameters_mut(&mut self) -> &mut [Parameter] {
        &mut self.0
    }
}
