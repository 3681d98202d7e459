//! A stack of layers, and the units of its data.

use super::{
    config::{Elementwise, Plan},
    layer::{Layer, Mapped},
    rows::MapsRows,
    units::Units,
};
use crate::{
    formula::Array,
    transform::{
        Request, Transform,
        log_det::{add, sum_last},
    },
};
use burn::{prelude::*, tensor::TensorCreationOptions};

/// The layers of a [`Flow`].
///
/// ```
/// use burn_prob::flow::{FlowConfig, LayerKind};
/// assert_eq!(FlowConfig::new(2).kind, LayerKind::Coupling);
/// ```
#[derive(Config, Debug, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LayerKind {
    /// As [`Coupling`](super::Coupling). Draws and densities are equally quick.
    Coupling,
    /// As [`Autoregressive`](super::Autoregressive). Each layer does more, but a draw takes a pass for each feature.
    Autoregressive,
}

config! {
    /// The options of a [`Flow`].
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{flow::{Elementwise, FlowConfig, LayerKind}, transform::Transform};
    ///
    /// let config = FlowConfig::new(1).with_kind(LayerKind::Autoregressive).with_layers(2).with_hidden(vec![16]);
    /// let config = config.with_map(Elementwise::Spline).with_bins(16).with_bound(3.0);
    /// let data = Tensor::<2>::from_floats([[900.0], [1100.0]], &Device::flex());
    ///
    /// // The record holds the units too.
    /// let loaded = config.init_standard(&data.device()).load_record(config.init(&data).into_record());
    /// assert_eq!(loaded.inverse(data.clone()).into_data(), [[-1.0f32], [1.0]].into());
    ///
    /// let context = Tensor::<2>::from_floats([[1e-6, 5.0], [3e-6, 7.0]], &data.device());
    /// let conditional = config.with_context(2).init_given(&data, &context).given(context);
    /// assert_eq!(conditional.inverse(data).into_data(), [[-1.0f32], [1.0]].into());
    /// ```
    FlowConfig {
        /// The kind of every layer. Default: coupling.
        #[config(default = "LayerKind::Coupling")]
        pub kind: LayerKind,
        /// How many layers there are. Default: 4.
        #[config(default = 4)]
        pub layers: usize,
    }
}

impl FlowConfig {
    /// A flow for data like these, `[.., features]`, on their device and of their dtype. It keeps the mean and the
    /// standard deviation of each feature's finite entries, for which it waits for the device.
    ///
    /// # Panics
    /// If the shape does not suit the config, if the config has a `context`, or as
    /// [`init_standard`](Self::init_standard) does.
    #[track_caller]
    pub fn init<const D: usize>(&self, data: &Tensor<D>) -> Flow {
        assert!(self.context == 0, "FlowConfig::init: the config has a `context`: use `init_given`");
        self.for_data(data, None)
    }

    /// [`init`](Self::init), for a conditional flow. It keeps the units of the `context` too.
    ///
    /// # Panics
    /// If a shape does not suit the config, or as [`init_standard`](Self::init_standard) does.
    #[track_caller]
    pub fn init_given<const D: usize, const C: usize>(&self, data: &Tensor<D>, context: &Tensor<C>) -> Flow {
        self.for_data(data, Some(context.clone().into()))
    }

    /// A flow that starts as the identity, on a `&Device` or a `(&Device, DType)`. It is for values of about unit size,
    /// or to load a record into.
    ///
    /// # Panics
    /// If `features`, `layers` or a hidden width is 0, or a spline cannot have these `bins` or this `bound`.
    #[track_caller]
    pub fn init_standard(&self, device: impl Into<TensorCreationOptions>) -> Flow {
        let (plan, options) = (self.plan(), device.into());
        assert!(self.layers > 0, "FlowConfig: `layers` must be at least 1");
        let layer = |position| match self.kind {
            LayerKind::Coupling => Layer::coupling(&plan, position, &options),
            LayerKind::Autoregressive => Layer::autoregressive(&plan, position, &options),
        };
        Flow {
            layers: (0..self.layers).map(layer).collect(),
            units: Units::standard(self.features, &options),
            context_units: (self.context > 0).then(|| Units::standard(self.context, &options)),
        }
    }

    #[track_caller]
    fn for_data<const D: usize>(&self, data: &Tensor<D>, context: Option<Array>) -> Flow {
        let options = TensorCreationOptions::from((&data.device(), data.dtype()));
        let (flow, data) = (self.init_standard(options.clone()), Array::from(data.clone()));
        for (array, field, size) in
            [(Some(&data), "features", self.features), (context.as_ref(), "context", self.context)]
        {
            if let Some(array) = array {
                let dims = array.dims();
                assert!(
                    array.length() == size,
                    "FlowConfig: a tensor has shape {dims:?}, but `{field}` is {size}"
                );
                assert!(
                    dims[..dims.len() - 1].iter().product::<usize>() > 1,
                    "FlowConfig: the shape {dims:?} has too few rows to show its units: give more, or use `init_standard`",
                );
            }
        }
        flow.layers.iter().for_each(|layer| layer.watch.dismiss());
        let context_units = context.map(|context| Units::of(&context, &options));
        Flow { units: Units::of(&data, &options), context_units, ..flow }
    }
}

/// A stack of layers, and then a fixed shift and scale for each feature, from standard values to the units of the data.
///
/// The layers start as the identity. So over a standard normal, a new flow has the means and the variances of its data,
/// and how well it fits does not depend on their units. The [module's example](super) trains one.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{flow::FlowConfig, prelude::*};
///
/// let data = Tensor::<2>::from_floats([[1e8], [3e8]], &Device::flex());
/// let p = Normal::new(0.0, 1.0).transformed(FlowConfig::new(1).init(&data));
/// let gap = p.log_prob(&data) - Normal::new(2e8, 1e8).log_prob(&data);
/// assert!(gap.abs().max().into_scalar::<f32>() < 1e-5);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "NormalizingFlow", alias = "NSF")]
pub struct Flow {
    layers: Vec<Layer>,
    units: Units,
    context_units: Option<Units>,
}

impl MapsRows for Flow {
    const NAME: &'static str = "Flow";

    fn layer(&self) -> &Layer {
        &self.layers[0]
    }

    fn map_rows(&self, input: Tensor<2>, context: Option<&Tensor<2>>, forward: bool) -> Mapped {
        let context = context
            .zip(self.context_units.as_ref())
            .map(|(rows, units)| units.affine().inverse(rows.clone()));
        // The step after the last layer is that of the units.
        let step = |position: usize, input: Tensor<2>| match self.layers.get(position) {
            Some(layer) => layer.apply(input, context.as_ref(), forward),
            None => {
                let request = Request { forward, ..Request::FORWARD.with_log_det() };
                let (output, log_det) = self.units.affine().apply_to(input.into(), request).tensors();
                (output, sum_last(log_det.into(), 1))
            }
        };
        let position = |turn: usize| if forward { turn } else { self.layers.len() - turn };
        (1..=self.layers.len()).fold(step(position(0), input), |(input, total), turn| {
            let (output, log_det) = step(position(turn), input);
            (output, add(total, log_det))
        })
    }
}

transform!(Flow);
