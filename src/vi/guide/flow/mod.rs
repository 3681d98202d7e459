mod coupling;
mod skew;

use super::{
    Guide,
    parts::{
        begin, filled, first_log_scale, log_density, noise, product, read_affine, row, set_affine, unit_upper,
    },
};
use crate::{
    Distribution, Key, Normal, Reparameterized,
    formula::{self, Fold, Operand},
    linalg::{SolveOptions, solve_triangular_with},
    transform::Transform,
    vi::{Layout, Trace, gaussian::Gaussian},
};
use burn::{
    module::Param,
    prelude::*,
    tensor::{DType, TensorCreationOptions},
};
use coupling::Coupling;
use skew::Skew;

/// Rows of values, and terms of the same shape that add up to each row's log-determinant so far.
type Flowing = (Tensor<2>, Operand<2>);

/// A normalising flow over the unconstrained vector, for a posterior that is skewed or curved.
///
/// Normal noise passes through affine coupling layers (Dinh, Sohl-Dickstein and Bengio, 2017), a
/// sinh-arcsinh map of each coordinate (Jones and Pewsey, 2009), and the affine map of
/// [`AutoMultivariateNormal`](super::AutoMultivariateNormal). It starts as that guide does, and its memory
/// too grows as the square of the vector's size.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi::{self, Guide}};
///
/// let model = |t: &mut vi::Trace| drop(t.latent("x", &Gamma::new(9.0, 2.0), [t.particles(), 10]));
/// let guide = vi::AutoFlow::with_layers(model, &Device::flex(), 6, 32);
/// let q = guide.distribution();
/// assert_eq!(q.log_prob(q.sample_shaped([8, 10])).dims(), [8, 1]);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "NormalizingFlow", alias = "RealNVP")]
pub struct AutoFlow {
    couplings: Vec<Coupling>,
    skew: Skew,
    loc: Param<Tensor<1>>,
    log_scale: Param<Tensor<1>>,
    mixing: Param<Tensor<2>>,
    layout: Layout,
}

impl AutoFlow {
    /// For this model, with 4 coupling layers of 16 hidden units. [`Layout::new`] describes the arguments
    /// and the panics.
    #[track_caller]
    pub fn new(model: impl FnMut(&mut Trace), device: impl Into<TensorCreationOptions>) -> Self {
        Self::with_layers(model, device, 4, 16)
    }

    /// [`new`](Self::new), with this many coupling layers and hidden units in each.
    ///
    /// # Panics
    /// Also if `hidden` is 0, or the unconstrained vector has more than 16,384 entries.
    #[track_caller]
    pub fn with_layers(
        model: impl FnMut(&mut Trace),
        device: impl Into<TensorCreationOptions>,
        layers: usize,
        hidden: usize,
    ) -> Self {
        assert!(hidden > 0, "AutoFlow: `hidden` must be at least 1");
        let (layout, loc) = begin("AutoFlow", model, device.into(), |size| size.max(hidden));
        let couplings =
            (0..layers).map(|layer| Coupling::new(Key::new(layer as u64), &loc, hidden)).collect();
        let (log_scale, mixing) = (first_log_scale(&loc), filled(&loc, [layout.size(); 2], 0.0));
        Self { couplings, skew: Skew::new(&loc), log_scale, mixing, loc, layout }
    }

    fn forward(&self, x: Tensor<2>) -> Flowing {
        let layers = self.couplings.iter().enumerate();
        let flowing =
            layers.fold((x, 0.into()), |flowing, (i, layer)| layer.apply(i, &self.loc, flowing, false));
        let (x, log_det) = self.skew.apply(flowing, false);
        let mixed = product(x, unit_upper(&self.mixing, &self.loc));
        let [y, log_det] = formula::map(
            |[x, log_det, loc, log_scale]| [loc + log_scale.exp() * x, log_det + log_scale],
            [mixed.into(), log_det, row(&self.loc), row(&self.log_scale)],
        );
        (y, log_det.into())
    }

    fn inverse(&self, y: Tensor<2>) -> Flowing {
        let [mixed, log_det] = formula::map(
            |[y, loc, log_scale]| [(y - loc) / log_scale.exp(), -log_scale],
            [y.into(), row(&self.loc), row(&self.log_scale)],
        );
        let options = SolveOptions::new().with_upper(true).with_transpose(true);
        let x: Tensor<2> =
            solve_triangular_with(unit_upper(&self.mixing, &self.loc), mixed.transpose(), options);
        let flowing = self.skew.apply((x.transpose(), log_det.into()), true);
        let layers = self.couplings.iter().enumerate();
        layers.rfold(flowing, |flowing, (i, layer)| layer.apply(i, &self.loc, flowing, true))
    }
}

impl Guide for AutoFlow {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn distribution(&self) -> impl Reparameterized<1> {
        Normal::new(0.0, 1.0).expand([self.layout.size()]).to_event(1).transformed(Flow(self.clone()))
    }

    fn draw(&self, key: Key, particles: usize) -> (Tensor<2>, Tensor<2>) {
        let noise = noise(key, &self.loc, [particles, self.layout.size()]);
        let (draws, log_det) = self.forward(noise.clone());
        (draws, formula::map(|[noise, log_det]| log_density(noise, log_det), [noise.into(), log_det]))
    }

    fn gaussian(&self) -> Option<Gaussian> {
        Some(read_affine(&self.loc, &self.log_scale, &self.mixing))
    }

    fn with_gaussian(self, gaussian: &Gaussian) -> Self {
        let (loc, log_scale, mixing) = set_affine((self.loc, self.log_scale, self.mixing), gaussian);
        Self { loc, log_scale, mixing, ..self }
    }

    fn straightened(&self) -> Option<Self> {
        let couplings = self.couplings.iter().cloned().map(Coupling::straightened).collect();
        Some(Self { couplings, skew: self.skew.clone().straightened(), ..self.clone() })
    }
}

/// The guide, as a bijection.
#[derive(Clone, Debug)]
struct Flow(AutoFlow);

impl Flow {
    fn on_rows<const E: usize>(
        &self,
        values: Tensor<E>,
        direction: fn(&AutoFlow, Tensor<2>) -> Flowing,
    ) -> (Tensor<E>, Tensor<E>) {
        let dims = values.dims();
        let (values, terms) =
            direction(&self.0, values.reshape([dims[..E - 1].iter().product(), dims[E - 1]]));
        let log_det = formula::reduce(|[x]| x, [terms], 1, Fold::Sum);
        let batch: [usize; E] = std::array::from_fn(|axis| if axis + 1 == E { 1 } else { dims[axis] });
        (values.reshape(dims), log_det.reshape(batch))
    }
}

impl Transform for Flow {
    fn forward_and_log_det<const E: usize>(&self, x: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        self.on_rows(x, AutoFlow::forward)
    }

    fn inverse_and_log_det<const E: usize>(&self, y: Tensor<E>) -> (Tensor<E>, Tensor<E>) {
        self.on_rows(y, AutoFlow::inverse)
    }

    fn event_rank(&self) -> usize {
        1
    }

    fn placement(&self) -> Option<(Device, DType)> {
        Some((self.0.loc.device(), self.0.loc.dtype()))
    }

    fn detach(&self) -> Self {
        Self(self.0.valid())
    }

    fn to_device(&self, device: &Device) -> Self {
        Self(self.0.clone().to_device(device))
    }

    fn is_built_in(&self) -> bool {
        true
    }
}
