//! A control variate for minibatches (Johnson and Zhang, 2013).
//!
//! A batch of B rows in N moves the posterior's mean by √(N/B) of its standard deviations, which would take
//! hundreds of passes over the data to average out. But the batch errs in nearly the same way at all nearby
//! points. So its error is measured at one of them, where all the data have been read, and taken off the rest.

use super::{Layout, Model, ModelRun, Purpose, TermRole, Trace};
use crate::{formula::Call, vi::algebra::Vector};
use burn::prelude::*;

pub struct Anchor {
    pub at: Vector,
    pub layout: Layout,
    pub point: Tensor<2>,
    /// The log joint and its gradient, from all of the data.
    pub exact: [Tensor<2>; 2],
}

impl Anchor {
    /// Calls the model, and adds a linear term whose mean over the batches is 0.
    #[track_caller]
    pub fn steady(&self, model: Model, t: &mut Trace) {
        let mut run = ModelRun::at(&self.layout, self.point.clone().detach(), t.0.key.clone(), Purpose::Fit);
        (run.rows, run.has_jacobians) = (t.0.rows, t.0.has_jacobians);
        let ([value, slope], [exact_value, exact_slope]) = (run.differentiated(model), &self.exact);
        model(t);
        let inputs = [&t.0.draws().clone(), &self.point, exact_slope, &slope, exact_value, &value];
        let call = Call::new("vi").inputs(inputs).input("size", self.layout.size());
        let term = call.map(|[draw, point, exact_slope, slope, exact_value, value, size]| {
            (exact_slope - slope) * (draw - point) + (exact_value - value) / size
        });
        t.0.joint.add(TermRole::Guide, term, 1.0);
    }
}
