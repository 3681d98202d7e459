//! The units of the data. A network and a spline both need values of about unit size.

use super::network::Network;
use crate::{formula::Array, transform::Affine};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};
use std::sync::{
    Arc, Once,
    atomic::{AtomicBool, Ordering},
};

/// Fewer rows say too little about their units.
const LEAST_ROWS: usize = 16;
/// A feature is in raw units if its root mean square is above the one, or it varies by less than the other.
const LARGEST: f64 = 10.0;
const NARROWEST: f64 = 0.01;

/// The mean and the standard deviation of each feature's finite entries. This waits for the device.
fn moments(data: &Array) -> Vec<[f64; 2]> {
    let (values, features) = (data.read(), data.length());
    let of_feature = |feature: usize| {
        let column = || values.iter().skip(feature).step_by(features).filter(|x| x.is_finite());
        // From the first entry, a constant feature has no deviation at all.
        let (first, count) = (column().next().copied().unwrap_or(0.0), column().count().max(1) as f64);
        let offset = column().map(|x| (x - first) / count).sum::<f64>();
        [first + offset, column().fold(0.0, |norm: f64, x| norm.hypot(x - first - offset)) / count.sqrt()]
    };
    (0..features).map(of_feature).collect()
}

/// A location and a scale for each feature, which are saved with a flow and never trained.
#[derive(Module, Debug)]
pub struct Units {
    loc: Param<Tensor<2>>,
    scale: Param<Tensor<2>>,
}

impl Units {
    fn new(moments: &[[f64; 2]], options: &TensorCreationOptions) -> Self {
        let frozen = |row: Vec<f64>| {
            let row = Tensor::from_data(TensorData::new(row, [1, moments.len()]), options.clone());
            Param::from_tensor(row).set_require_grad(false)
        };
        let scale = |[_, deviation]: &[f64; 2]| if *deviation > 0.0 { *deviation } else { 1.0 };
        Self {
            loc: frozen(moments.iter().map(|[mean, _]| *mean).collect()),
            scale: frozen(moments.iter().map(scale).collect()),
        }
    }

    pub fn of(data: &Array, options: &TensorCreationOptions) -> Self {
        Self::new(&moments(data), options)
    }

    pub fn standard(features: usize, options: &TensorCreationOptions) -> Self {
        Self::new(&vec![[0.0, 1.0]; features], options)
    }

    /// From standard values to the data. It passes no gradient to them, even after `Module::unfreeze`.
    pub fn affine(&self) -> Affine {
        Affine::new(self.loc.val().set_require_grad(false), self.scale.val().set_require_grad(false))
    }
}

/// Warns if a layer is trained on data in raw units. A layer and its clones look at one batch, since that stalls a GPU.
#[derive(Clone, Debug, Default)]
pub struct Watch(Arc<AtomicBool>);

impl Watch {
    /// For a layer whose data are known to be standard.
    pub fn dismiss(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn look_once(&self, network: &Network, values: &Tensor<2>, context: Option<&Tensor<2>>) {
        static WARNING: Once = Once::new();
        let is_training = || values.dims()[0] >= LEAST_ROWS && Array::from(network.witness()).is_tracked();
        if self.0.load(Ordering::Relaxed) || !is_training() || self.0.swap(true, Ordering::Relaxed) {
            return;
        }
        let is_raw = |[mean, deviation]: &[f64; 2]| {
            mean.hypot(*deviation) > LARGEST || (*deviation > 0.0 && *deviation < NARROWEST)
        };
        for (name, rows) in [("values", Some(values)), ("context", context)] {
            let found = rows.and_then(|rows| moments(&rows.clone().into()).into_iter().find(is_raw));
            if let Some([mean, deviation]) = found {
                WARNING.call_once(|| {
                    eprintln!(
                        "Warning: a layer of a flow will fit badly, since a feature of its {name} has mean {mean:.2e} and \
                         standard deviation {deviation:.2e}. Standardize the data, or give them to `FlowConfig::init` \
                         or `init_given`, which do."
                    );
                });
            }
        }
    }
}
