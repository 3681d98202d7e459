//! Finds what made a log joint or its gradient infinite or NaN.

use super::{BatchRows, Density, Joint, Layout, Model, ModelRun, Purpose, TermRole};
use crate::{
    Key,
    vi::algebra::{self, Matrix},
};
use burn::prelude::*;

/// A message lists no more latents than this.
const MOST_NAMED: usize = 8;

/// A cause in words, and the latents that it involves.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: String,
    pub latents: Vec<String>,
}

/// A model at some draws, to be run again and again.
struct Scene<'a, 'b, 'c> {
    model: Model<'a, 'b>,
    layout: &'c Layout,
    key: Key,
    rows: BatchRows,
}

impl Scene<'_, '_, '_> {
    fn run(&mut self, draws: Tensor<2>) -> ModelRun {
        let mut run = ModelRun::at(self.layout, draws, self.key.clone(), Purpose::Diagnosis);
        run.rows = self.rows;
        run.through(self.model)
    }

    /// The term at this position alone.
    fn term(&mut self, draws: Tensor<2>, position: usize) -> Tensor<2> {
        let joint = self.run(draws).joint;
        Joint { terms: joint.terms.into_iter().skip(position).take(1).collect(), ..joint }.total()
    }

    fn gradient(&mut self, draws: &Tensor<2>, position: usize) -> Option<Tensor<2>> {
        let draws = draws.clone().detach().require_grad();
        let total = self.term(draws.clone(), position);
        total.is_tracked().then(|| draws.grad(&total.backward())).flatten()
    }

    /// The latents that a likelihood or factor depends on.
    fn sources(&mut self, draws: &Tensor<2>, position: usize) -> Vec<String> {
        let Some(gradient) = self.gradient(draws, position) else { return Vec::new() };
        let moved = latents_where(self.layout, gradient, |slope| slope != 0.0);
        if !moved.is_empty() {
            return moved;
        }
        // A term of −∞ has gradient 0, but a NaN in a latent that it reads still reaches it.
        let spoils = self.layout.latents.iter().filter(|latent| {
            let spoilt = draws.clone().slice_fill([0..draws.dims()[0], latent.range.clone()], f64::NAN);
            algebra::read(self.term(spoilt, position)).into_iter().all(f64::is_nan)
        });
        spoils.map(|latent| latent.name.to_string()).collect()
    }

    fn in_values(&mut self, draws: &Tensor<2>) -> Option<Fault> {
        let ModelRun { joint, observed, .. } = self.run(draws.clone());
        let (position, value) = worst_term(&joint)?;
        let term = &joint.terms[position];
        let flaw =
            observed.iter().rfind(|data| data.term == position).and_then(|data| data.flaw(&term.value));
        let advice = flaw.unwrap_or_else(|| advice(&term.role, value).into());
        let (latents, through) = match &term.role {
            TermRole::Prior(name) | TermRole::Jacobian(name) => (vec![name.to_string()], String::new()),
            _ => {
                let latents = self.sources(draws, position);
                let through = format!(", which depends on {},", listed(&latents));
                if latents.is_empty() { (latents, String::new()) } else { (latents, through) }
            }
        };
        Some(Fault { cause: format!("{}{through} is {value}: {advice}", term.role), latents })
    }

    fn in_gradients(&mut self, draws: &Tensor<2>) -> Option<Fault> {
        let terms = self.run(draws.clone()).joint.terms;
        terms.iter().enumerate().find_map(|(position, term)| {
            let latents = latents_where(self.layout, self.gradient(draws, position)?, |x| !x.is_finite());
            let cause = format!(
                "the gradient of {} in {} is not finite, as that of `sqrt` is at 0",
                term.role,
                listed(&latents)
            );
            (!latents.is_empty()).then_some(Fault { cause, latents })
        })
    }
}

impl Fault {
    /// Of one step of a fit, whose model had this key and gave these terms.
    pub fn of_step(model: Model, layout: &Layout, draws: &Tensor<2>, key: &Key, joint: &Joint) -> Self {
        let latents = latents_where(layout, draws.clone(), |draw| !draw.is_finite());
        if !latents.is_empty() {
            let cause = format!(
                "the guide's draws of {} are not finite: look for a gradient that is not finite, as that of \
                 `sqrt` is at 0, or lower the learning rate",
                listed(&latents),
            );
            return Self { cause, latents };
        }
        let mut scene = Scene { model, layout, key: key.clone(), rows: BatchRows::ASKED };
        // The guide's own term, or a model with noise of its own, does not fail again.
        scene.in_values(&draws.clone().autodiff().detach()).unwrap_or_else(|| {
            let cause = worst_term(joint).map(|(position, value)| {
                let role = &joint.terms[position].role;
                format!("{role} is {value}: {}", advice(role, value))
            });
            let cause =
                cause.unwrap_or("the objective is not finite, though each term of the model is".into());
            Self { cause, latents }
        })
    }
}

impl Density<'_, '_> {
    /// Why the density or its gradient is not finite at these points, or at some of them.
    pub fn fault(&mut self, points: &Matrix) -> Fault {
        let draws = algebra::to_rows(points, &self.placement);
        let found = self.pieces().into_iter().find_map(|(key, rows)| {
            let mut scene = Scene { model: self.model, layout: &self.layout, key, rows };
            scene.in_values(&draws).or_else(|| scene.in_gradients(&draws))
        });
        let cause = "the log joint is not finite, though each term is: its sum may overflow".into();
        found.unwrap_or(Fault { cause, latents: Vec::new() })
    }
}

/// The position of the term that fails for the most particles, since that is no accident of the draws, and
/// one of its values that is not finite.
fn worst_term(joint: &Joint) -> Option<(usize, f64)> {
    let failures = joint.terms.iter().enumerate().filter_map(|(position, term)| {
        let values = term.value.read();
        let count =
            values.chunks(values.len() / joint.particles).filter(|row| !algebra::is_finite(row)).count();
        Some((count, (position, values.into_iter().find(|value| !value.is_finite())?)))
    });
    failures.rev().max_by_key(|(count, _)| *count).map(|(_, worst)| worst)
}

fn advice(role: &TermRole, value: f64) -> &'static str {
    match (role, value) {
        (TermRole::Guide, _) => "lower the learning rate",
        (_, f64::NEG_INFINITY) => "look for a value outside its support",
        _ => {
            "look for a parameter outside its domain, NaN in the data, or a matrix that is positive definite \
              only in `f64`"
        }
    }
}

/// The latents with such an entry in some row of `vectors`.
fn latents_where(layout: &Layout, vectors: Tensor<2>, test: fn(f64) -> bool) -> Vec<String> {
    let entries = algebra::read(vectors);
    let found = layout.latents.iter().filter(|latent| {
        entries.chunks(layout.size()).any(|row| row[latent.range.clone()].iter().copied().any(test))
    });
    found.map(|latent| latent.name.to_string()).collect()
}

fn listed(latents: &[String]) -> String {
    let mut names = Vec::from_iter(latents.iter().take(MOST_NAMED).map(|name| format!("`{name}`")));
    names.extend((latents.len() > MOST_NAMED).then(|| format!("and {} more", latents.len() - MOST_NAMED)));
    names.join(", ")
}
