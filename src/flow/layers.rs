//! Single layers, for a stack of the user's own.

use super::{
    config::{Elementwise, Plan},
    layer::{Layer, Mapped},
    rows::MapsRows,
};
use burn::{prelude::*, tensor::TensorCreationOptions};

config! {
    /// The options of a [`Coupling`].
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{flow::{CouplingConfig, Elementwise}, transform::Transform};
    ///
    /// let config = CouplingConfig::new(3).with_position(1).with_context(1).with_hidden(vec![16]);
    /// let layer = config.with_map(Elementwise::Spline).with_bins(16).with_bound(3.0).init(&Device::flex());
    /// let x = Tensor::<1>::from_floats([0.1, -2.0, 9.0], &Device::flex());
    /// assert_eq!(layer.given::<1>(0.5).forward(x.clone()).into_data(), x.into_data());
    /// ```
    CouplingConfig {
        /// Its place in a stack, which decides the features that it keeps: the even ones at 0, and the odd ones at 1.
        /// Each later pair of layers splits them by the next binary digit of their places. Default: 0.
        #[config(default = 0)]
        pub position: usize,
    }
}

/// Keeps about half of the features, and maps each of the others by a function of those (Dinh and others, 2017). Both
/// directions take one pass of its network. A lone feature is always mapped.
///
/// It starts as the identity, and needs values and a context of about unit size. If the first batch that it is trained
/// on is far from that, it prints a warning. A [`Flow`](super::Flow) takes data in any units.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{flow::CouplingConfig, prelude::*, transform::Compose};
///
/// let layers = [0, 1].map(|position| CouplingConfig::new(5).with_position(position).init(&Device::flex()));
/// let p = Normal::new(0.0, 1.0).transformed(Compose::new(layers));
/// assert_eq!(p.log_prob(p.sample_shaped([10, 5])).dims(), [10, 1]);
/// ```
#[derive(Module, Debug)]
#[doc(alias = "RealNVP")]
pub struct Coupling {
    layer: Layer,
}

config! {
    /// The options of an [`Autoregressive`].
    ///
    /// ```
    /// # use burn::prelude::*;
    /// use burn_prob::{flow::{AutoregressiveConfig, Elementwise}, transform::Transform};
    ///
    /// let config = AutoregressiveConfig::new(3).with_position(1).with_context(3).with_hidden(vec![16]);
    /// let layer = config.with_map(Elementwise::Spline).with_bins(16).with_bound(3.0).init(&Device::flex());
    /// let y = Tensor::<2>::ones([2, 3], &Device::flex());
    /// let (_, log_det) = layer.given(y.zeros_like()).inverse_and_log_det(y);
    /// assert_eq!(log_det.into_data(), [[0.0f32], [0.0]].into());
    /// ```
    AutoregressiveConfig {
        /// Its place in a stack. At an odd one, it takes the features from last to first. Default: 0.
        #[config(default = 0)]
        pub position: usize,
    }
}

/// Maps each feature by a function of the earlier features of its result (Papamakarios and others, 2017), which one
/// masked network computes (Germain and others, 2015).
///
/// `inverse`, and so `log_prob`, takes one pass of that network. `forward`, and so a draw, takes one for each feature.
/// [`inv`](crate::transform::Transform::inv) swaps the two, which suits a guide. Unless the hidden layers are as wide
/// as there are features, a feature does not see all of those before it.
///
/// It starts as the identity, and needs values of about unit size, as a [`Coupling`] does.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{flow::AutoregressiveConfig, prelude::*, transform::Transform};
///
/// let layer = |position| AutoregressiveConfig::new(3).with_position(position).init(&Device::flex());
/// let guide = Normal::new(0.0, 1.0).transformed(layer(0).then(layer(1)).inv());
/// let (draws, log_prob) = guide.rsample_and_log_prob_with(Key::new(0), [10, 3]);
/// assert_eq!((draws.dims(), log_prob.dims()), ([10, 3], [10, 1]));
/// ```
#[derive(Module, Debug)]
#[doc(alias = "MaskedAutoregressive", alias = "MAF", alias = "MADE", alias = "IAF")]
pub struct Autoregressive {
    layer: Layer,
}

macro_rules! single {
    ($config:ident, $type:ident, $new:path) => {
        impl $config {
            /// The layer, on a `&Device` or a `(&Device, DType)`.
            ///
            /// # Panics
            /// If `features` or a hidden width is 0, or a spline cannot have these `bins` or this `bound`.
            #[track_caller]
            pub fn init(&self, device: impl Into<TensorCreationOptions>) -> $type {
                $type { layer: $new(&self.plan(), self.position, &device.into()) }
            }
        }

        impl MapsRows for $type {
            const NAME: &'static str = stringify!($type);

            fn layer(&self) -> &Layer {
                &self.layer
            }

            fn map_rows(&self, input: Tensor<2>, context: Option<&Tensor<2>>, forward: bool) -> Mapped {
                self.layer.apply(input, context, forward)
            }
        }

        transform!($type);
    };
}
single!(CouplingConfig, Coupling, Layer::coupling);
single!(AutoregressiveConfig, Autoregressive, Layer::autoregressive);
