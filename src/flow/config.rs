//! The options that a flow and its layers share.

use burn::prelude::*;

/// What a layer does to each feature that it changes. A network chooses the parameters.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::flow::{CouplingConfig, Elementwise};
///
/// // With no hidden layer, the shift and the scale each have one weight and one bias.
/// let config = CouplingConfig::new(2).with_hidden(vec![]).with_map(Elementwise::Affine);
/// assert_eq!(config.init(&Device::flex()).num_params(), 4);
/// ```
#[derive(Config, Debug, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Elementwise {
    /// y = shift + scale x, with a scale between e⁻⁵ and e⁵.
    Affine,
    /// A [`Spline`](crate::transform::Spline), and then that affine map, so that values beyond the spline's bound
    /// are fitted too.
    Spline,
}

/// The shared fields of a config.
pub struct Plan<'a> {
    pub features: usize,
    pub context: usize,
    pub hidden: &'a [usize],
    /// `None` for an affine layer.
    pub bins: Option<usize>,
    pub bound: f64,
}

/// Declares a config that has the shared fields, and then its own.
macro_rules! config {
    ($(#[$doc:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Config, Debug)]
        #[non_exhaustive]
        pub struct $name {
            /// The size of a value's last axis.
            pub features: usize,
            /// The size of a context's last axis, or 0 for no context. Default: 0.
            #[config(default = 0)]
            pub context: usize,
            /// The widths of the hidden layers of each network, which have ReLUs. Default: two of 64.
            #[config(default = "vec![64, 64]")]
            pub hidden: Vec<usize>,
            /// What is done to each feature. Default: a spline.
            #[config(default = "Elementwise::Spline")]
            pub map: Elementwise,
            /// The bins of each spline, from 2 to 999. Default: 8.
            #[config(default = 8)]
            pub bins: usize,
            /// Each spline acts between −`bound` and `bound`. Default: 5.
            #[config(default = 5.0)]
            pub bound: f64,
            $($own)*
        }

        impl $name {
            #[track_caller]
            fn plan(&self) -> Plan<'_> {
                let (function, Self { features, context, bins, bound, .. }) = (stringify!($name), self);
                assert!(*features > 0, "{function}: `features` must be at least 1");
                assert!(!self.hidden.contains(&0), "{function}: each width in `hidden` must be at least 1");
                crate::transform::Spline::check(function, *bins, Some(*bound));
                let bins = (self.map == Elementwise::Spline).then_some(*bins);
                Plan { features: *features, context: *context, hidden: &self.hidden, bins, bound: *bound }
            }
        }
    };
}
