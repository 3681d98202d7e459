//! A control variate for minibatches (Johnson and Zhang, 2013).
//!
//! A batch of B rows in N moves the posterior's mean by √(N/B) of its standard deviations, which would take
//! hundreds of passes over the data to average out. But the batch errs in nearly the same way at all nearby
//! points. So its error is measured at one of them, where all the data have been read, and taken off the rest.

use super::{Density, Layout, Model, ModelRun, Purpose, TermRole, Trace};
use crate::{
    formula::Call,
    vi::algebra::{self, Vector},
};
use burn::prelude::*;

/// It follows the guide to within this many standard deviations.
const RANGE: f64 = 0.5;
/// Its passes over the data cost at most this many times as much as the steps between them.
const MOST_COST: f64 = 8.0;

pub struct Anchor {
    at: Vector,
    layout: Layout,
    point: Tensor<2>,
    /// The log joint and its gradient, from all of the data.
    exact: [Tensor<2>; 2],
}

impl Density<'_, '_> {
    /// Moves the anchor to `loc`, if that is far off in these units and has been for enough steps. It returns
    /// whether it did.
    #[track_caller]
    pub fn follow(&mut self, loc: &Vector, units: &Vector, steps: usize) -> bool {
        let Some(batches) = &self.batches else { return false };
        let is_due = MOST_COST * (steps * self.particles) as f64 >= batches.steps_per_pass();
        let is_far = |anchor: &Anchor| (loc - &anchor.at).component_div(units).amax() > RANGE;
        let moves = self.anchor.as_ref().is_none_or(|anchor| is_due && is_far(anchor));
        if moves {
            self.anchor_at(loc);
        }
        moves
    }

    /// Reads all of the data, if there are minibatches. It does not wait for the device.
    #[track_caller]
    pub fn anchor_at(&mut self, at: &Vector) {
        if self.batches.is_none() {
            return;
        }
        let (point, pieces) =
            (algebra::to_tensor(at.as_slice(), [1, at.len()], &self.placement), self.pieces());
        let share = 1.0 / pieces.len() as f64;
        let results = pieces
            .into_iter()
            .map(|(key, rows)| self.differentiate(point.clone().detach(), key, rows, false));
        let sums = results.reduce(|[a, b], [c, d]| [a + c, b + d]).expect("there is a piece");
        let exact = sums.map(|sum| sum * share);
        self.anchor = Some(Anchor { at: at.clone(), layout: self.layout.clone(), point, exact });
    }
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
