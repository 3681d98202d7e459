//! A model as a function of one unconstrained vector, for samplers and optimisers of the user's own.

use super::{
    Draws, Layout, StartValue, Trace,
    algebra::{self, Matrix},
    model::{BatchRows, Density, ModelRun, Named, Purpose, placement},
};
use crate::{Key, formula::Placement};
use burn::{prelude::*, tensor::TensorCreationOptions};
use std::fmt;

/// A model's log density over its unconstrained vector, and the maps between that vector and the named values.
///
/// The density is the log joint of all the data, with the Jacobians of the maps onto the latents' supports. It is what
/// fits and chains follow. Each method takes a batch of points, `[points, size]`, and calls the model once for them all.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{prelude::*, vi};
///
/// // With u = ln rate, the density is exp(u − eᵘ).
/// let model = |t: &mut vi::Trace| drop(t.latent("rate", &Exponential::new(1.0), [t.particles(), 1]));
/// let mut density = vi::LogDensity::new(model, &Device::flex());
/// assert_eq!(density.layout().size(), 1);
///
/// let points = density.unconstrain(&[("rate", [1.0, 2.0].into())]);
/// let (values, gradients) = density.value_and_gradient(points.clone());
/// assert_eq!(values.into_data(), density.value(points.clone()).into_data());
/// assert_eq!(gradients.into_data(), [[0.0f32], [-1.0]].into());
/// assert_eq!(density.constrain(points).get::<2>("rate").into_data(), [[1.0f32], [2.0]].into());
/// ```
#[doc(alias = "potential_fn", alias = "logp", alias = "log_prob_grad")]
pub struct LogDensity<'a> {
    model: Box<dyn FnMut(&mut Trace) + 'a>,
    layout: Layout,
    placement: Placement,
}

impl<'a> LogDensity<'a> {
    /// For this model. [`Layout::new`] describes the arguments.
    ///
    /// # Panics
    /// As that does.
    #[track_caller]
    pub fn new(mut model: impl FnMut(&mut Trace) + 'a, device: impl Into<TensorCreationOptions>) -> Self {
        let device = device.into();
        let layout = Layout::new(&mut model, device.clone());
        Self { model: Box::new(model), layout, placement: placement(device) }
    }

    /// Where each latent lies in the vector.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The log density at each point, `[points]`. It is differentiable in the points, and in the model's own parameters.
    ///
    /// # Panics
    /// If there is no point, or the points are not of the layout's size.
    #[track_caller]
    pub fn value(&mut self, points: Tensor<2>) -> Tensor<1> {
        self.run_at(points).through(&mut self.model).joint.total().squeeze_dim(1)
    }

    /// The [`value`](Self::value), and its gradient `[points, size]`. Neither has autodiff, and the points need none.
    ///
    /// # Panics
    /// As that does.
    #[track_caller]
    pub fn value_and_gradient(&mut self, points: Tensor<2>) -> (Tensor<1>, Tensor<2>) {
        let [values, gradients] =
            self.run_at(points.without_autodiff().autodiff()).differentiated(&mut self.model);
        (values.squeeze_dim(1), gradients)
    }

    /// The latents and the recorded quantities at each point. Given a sampler's draws, these can
    /// [predict](Draws::predictive) and be [cross-validated](Draws::loo).
    ///
    /// # Panics
    /// As [`value`](Self::value) does.
    #[track_caller]
    pub fn constrain(&mut self, points: Tensor<2>) -> Draws {
        self.check(&points);
        Draws::new(&mut self.model, self.layout.clone(), points.without_autodiff(), Key::new(0), |_, _| ())
    }

    /// The points at which the latents have these values, in row-major order with the point first. One number serves
    /// every element of a latent, and one point's worth serves every point. A value outside its support gives NaN.
    /// This waits for the device.
    ///
    /// # Panics
    /// If a latent has no value, a name is that of no latent, or the values differ in their numbers of points.
    #[track_caller]
    pub fn unconstrain(&mut self, values: &[(&str, StartValue)]) -> Tensor<2> {
        let (layout, mut points) = (&self.layout, 1);
        let named = Named::from_iter(values.iter().map(|(name, value)| (name.to_string(), value.clone())));
        if let Some(name) = named.keys().find(|name| layout.range(name).is_none()) {
            panic!("unconstrain: there is a value for `{name}`, but the latents are {layout}");
        }
        for latent in layout.latents.iter().filter(|latent| !latent.range.is_empty()) {
            let Some(value) = named.get(&*latent.name) else { panic!("unconstrain: {latent} has no value") };
            let (count, size) = (value.count(), latent.shape.iter().product::<usize>());
            if count != 1 && count != size {
                assert!(
                    count > 0 && count.is_multiple_of(size) && [1, count / size].contains(&points),
                    "unconstrain: there are {count} values for {latent}, which fits no whole number of points, \
                     or not that of the latents before it"
                );
                points = count / size;
            }
        }
        let mut density = Density::new(&mut self.model, layout, self.placement.clone(), points);
        let found = density.replaced(&Matrix::zeros(layout.size(), points), &named, None);
        algebra::to_rows(&found, &self.placement)
    }

    #[track_caller]
    fn check(&self, points: &Tensor<2>) {
        let (shape @ [count, found], size) = (points.dims(), self.layout.size());
        assert!(
            count > 0 && found == size,
            "LogDensity: the points have shape {shape:?}, but must be [points, {size}] for {}",
            self.layout
        );
    }

    #[track_caller]
    fn run_at(&self, points: Tensor<2>) -> ModelRun {
        self.check(&points);
        let mut run = ModelRun::at(&self.layout, points, Key::new(0), Purpose::Fit);
        run.rows = BatchRows::ALL;
        run
    }
}

impl fmt::Debug for LogDensity<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "LogDensity({})", self.layout)
    }
}
