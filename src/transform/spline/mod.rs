//! The monotone rational-quadratic spline.

mod bin;
mod passes;
mod piece;

use super::{
    Applied, Monotone, Request, Support, Transform, directions,
    parameter::{Parameter, placed, placement},
};
use crate::formula::{
    Array, Domain, Operand, Parameters, Placement, check, validation::InvalidParameter, working_dtype,
};
use burn::{prelude::*, tensor::DType};

const NAME: &str = "Spline";
const NAMES: [&str; 4] = ["bound", "widths", "heights", "derivatives"];

/// A rising map of each element, which is a ratio of quadratics in each of K bins between −`bound` and `bound`, and the
/// identity beyond them (Durkan and others, 2019). Its slope is continuous.
///
/// The parameters are any finite numbers, as a network gives them, and zeros make exactly the identity.
///
/// | Parameter | Shape | Gives |
/// | --- | --- | --- |
/// | `widths`, `heights` | `[.., K]` | Each bin's share of the interval: 0.001 + (1 − 0.001 K) softmax |
/// | `derivatives` | `[.., K − 1]` | The slope at each inner knot: 0.001 + softplus(d + ln(e^0.999 − 1)), up to 10¹² |
///
/// The floors of 0.001, which are those of nflows, keep it a bijection in floats, whatever the parameters.
///
/// The parameters' axes before the last broadcast with all the axes of a value. So a value `[n, f]` takes
/// `[n, f, K]` for a spline of its own in each element, `[f, K]` for one in each column, or `[K]` for one in all.
///
/// The knots are rounded to about ε × `bound`. A result is that of a value which has moved so far, and a
/// [`Draw`](crate::Draw) is read as its float.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, transform::{Spline, Transform}};
///
/// // Two bins, which meet at x = 0 and y = 0.499.
/// let device = Device::flex();
/// let heights = Tensor::<1>::from_floats([3f32.ln(), 0.0], &device);
/// let spline = Spline::new(heights.zeros_like(), heights, Tensor::<1>::zeros([1], &device), 1.0);
/// let y = spline.forward(Tensor::<1>::from_floats([0.0, 7.0], &device));
/// y.into_data().assert_approx_eq::<f32>(&[0.499f32, 7.0].into(), Default::default());
/// assert_eq!(spline.bins(), 2);
///
/// let median: f32 = Normal::new(0.0, 1.0).transformed(spline).icdf(0.5).into_scalar();
/// assert!((median - 0.499).abs() < 1e-6);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "RationalQuadraticSpline", alias = "MonotonicRQSTransform", alias = "RQS")]
pub struct Spline([Parameter; 4]);

impl Spline {
    /// With 2 to 999 bins. The `bound` is positive and finite: a number, or a tensor that broadcasts with a value.
    ///
    /// # Panics
    /// If the parameters' last axes do not have sizes K, K and K − 1, if a plain `bound` is outside its domain, or if
    /// the other axes, the dtypes or the devices do not match.
    #[track_caller]
    pub fn new<const D: usize, B, const R: usize>(
        widths: impl Into<Operand<D>>,
        heights: impl Into<Operand<D>>,
        derivatives: impl Into<Operand<D>>,
        bound: B,
    ) -> Self
    where
        (B,): Parameters<R, 1>,
    {
        let (function, [bound]) = ("Spline::new", (bound,).into_operands());
        let given: [Operand<D>; 3] = [widths.into(), heights.into(), derivatives.into()];
        let lengths @ [count, ..] = given.each_ref().map(|parameter| parameter.dims()[D - 1]);
        assert!(
            lengths[1] == count && lengths[2] + 1 == count,
            "{function}: the last axes of `widths`, `heights` and `derivatives` must have sizes K, K and K − 1, found {lengths:?}",
        );
        Self::check(function, count, bound.number());
        let [widths, heights, derivatives] = given.each_ref().map(Parameter::new);
        let spline = Self([Parameter::new(&bound), widths, heights, derivatives]);
        let arrays = spline.arrays();
        check::tensors(
            &function,
            &Vec::from_iter(arrays.iter().zip(NAMES).map(|(array, name)| array.named(name))),
        );
        let without_bins = |i: usize| {
            let mut dims = given[i].dims();
            dims[D - 1] = count;
            (NAMES[i + 1], dims)
        };
        check::joint_shape(&function, &[0, 1, 2].map(without_bins));
        spline
    }

    /// Panics unless a spline can have this number of bins, and this bound.
    #[track_caller]
    pub(crate) fn check(function: &str, bins: usize, bound: Option<f64>) {
        assert!(
            bins >= 2 && bin::spare(bins) > 0.0,
            "{function}: a spline has from 2 to 999 bins, found {bins}"
        );
        Domain::Positive.check(function, "bound", bound);
    }

    /// K.
    pub fn bins(&self) -> usize {
        self.0[1].padded().dims().last().copied().expect("there is an axis")
    }

    fn arrays(&self) -> [Array; 4] {
        self.0.each_ref().map(|parameter| Array::from(parameter.padded()).expand(&parameter.shape()))
    }

    /// The image of `source`, or its preimage.
    fn mapped<const D: usize>(&self, source: Support<D>, request: Request) -> Support<D> {
        let Some(ends) = source.ends() else { return source.into_image() };
        let reach = self.0[0].padded().number().unwrap_or(f64::INFINITY);
        Support::between(ends.map(|end| match (end.number(), self.placement()) {
            (Some(number), _) if number.abs() >= reach => end,
            (_, Some(own)) => self.apply_to(placed(&end, &own), request).value,
            (_, None) => self.apply_to(end, request).value,
        }))
    }
}

impl Transform for Spline {
    directions!();

    #[track_caller]
    fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
        let (shape, [bound, widths, heights, derivatives]) = (self.forward_dims(input.dims()), self.arrays());
        let arguments = [Array::from(&input), bound, widths, heights, derivatives];
        let named = arguments.iter().zip(["value"].into_iter().chain(NAMES));
        let placement =
            Placement::shared(&NAME, &Vec::from_iter(named.map(|(array, name)| array.named(name))));
        placement.check(&NAME, &[&shape[..], &[self.bins()]].concat());
        let [value, log_det] =
            passes::apply(arguments.map(|array| placement.enter(array)), &shape, request.forward);
        Applied {
            value: placement.finish::<E>(value).into(),
            log_det: request.log_det.then(|| placement.finish(log_det)),
        }
    }

    #[track_caller]
    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        let mut shapes = vec![("value", dims), ("bound", self.0[0].at_rank(NAME, "bound").dims())];
        for (parameter, name) in self.0.iter().zip(NAMES).skip(1) {
            let whole = parameter.shape();
            let own = &whole[..whole.len() - 1];
            assert!(
                own.len() <= E,
                "{NAME}: `{name}` has {} axes before that of its bins, but the value has {E}: call `.unsqueeze()` on the value",
                own.len(),
            );
            // A `Categorical` takes such shapes. Here they would give every value to every spline.
            assert!(
                own.len() == E
                    || !matches!((own, &dims[..]), ([.., rows], [.., n, 1]) if rows == n && *n > 1),
                "{NAME}: `{name}` has shape {whole:?}, and the value {dims:?}: for a spline in each row, give the \
                 parameters an axis of size 1 before their last, and for one in each column, before their first",
            );
            shapes.push((
                name,
                std::array::from_fn(|axis| (axis + own.len()).checked_sub(E).map_or(1, |i| own[i])),
            ));
        }
        check::joint_shape(&"Spline, apart from the axis of its bins", &shapes)
    }

    #[track_caller]
    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.forward_dims(dims)
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        self.mapped(domain, Request::FORWARD)
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        self.mapped(image, Request::INVERSE)
    }

    fn placement(&self) -> Option<(Device, DType)> {
        placement(self.0.iter().map(Parameter::padded))
    }

    fn detach(&self) -> Self {
        Self(self.0.each_ref().map(Parameter::detach))
    }

    fn to_device(&self, device: &Device) -> Self {
        Self(self.0.each_ref().map(|parameter| parameter.to_device(device)))
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        let Some((device, dtype)) = self.placement() else { return Ok(()) };
        for (parameter, name) in self.0.iter().zip(NAMES) {
            let domain = if name == "bound" { Domain::Positive } else { Domain::Finite };
            let (shape, values) = parameter.padded().stored(&device, working_dtype(dtype));
            InvalidParameter::check(NAME, name, domain.rule(), &shape, &values, |i| {
                domain.contains(values[i])
            })?;
        }
        Ok(())
    }

    fn is_built_in(&self) -> bool {
        true
    }

    fn has_exact_image(&self) -> bool {
        true
    }
}

impl Monotone for Spline {}
