//! Adam's steps, for any guide and any objective.

use super::{Bar, FitConfig, FitError, FitState, frame::GuideFrame, schedule::Schedule};
use crate::{
    Key,
    backend::portable,
    formula::Placement,
    vi::{
        Guide, Trace, algebra,
        estimate::StepEstimate,
        model::{Fault, Model},
        verdict::Shortfall,
    },
};
use burn::{optim::GradientsParams, prelude::*};

/// Reading the objective stalls a GPU, so there it is read for this many steps at once.
pub const STEPS_PER_READ: usize = 20;
/// A multiple of that.
const STEPS_PER_REVIEW: usize = 100;
/// Adam remembers a wild gradient for thousands of steps, and crawls meanwhile. So it starts afresh once the
/// objective has been this many times further down than it now varies.
const WILD: f64 = 30.0;

/// Takes the steps that `history` leaves. Given a placement, the guide is a built-in one, which it frames.
#[track_caller]
pub fn ascend<G: Guide>(
    model: Model,
    FitState { mut guide, mut history, .. }: FitState<G>,
    framed: Option<&Placement>,
    config: &FitConfig,
    bar: &Bar,
) -> Result<FitState<G>, FitError> {
    let (key, first) = (Key::new(config.seed), history.len());
    let (mut optimizer, mut schedule) =
        (config.optimizer.init(), Schedule::new(config, config.steps - first));
    let steps_per_read =
        if guide.devices().iter().any(portable::is_asynchronous) { STEPS_PER_READ } else { 1 };
    let mut frame = None;
    if let Some(placement) = framed {
        let (around, inner) = GuideFrame::around(guide, placement);
        (frame, guide) = (Some(around), inner);
    }
    let unfolded = |frame: &Option<GuideFrame>, guide: G| match frame {
        Some(frame) => frame.unfold(guide),
        None => guide,
    };
    let (mut unread, mut last_good, mut fresh_at) = (Vec::new(), guide.clone(), first);

    // The last round takes no step: it only checks the final guide.
    for step in 0.. {
        let is_last = step >= schedule.end;
        let model = &mut |t: &mut Trace| match &frame {
            Some(frame) => frame.call(model, t),
            None => model(t),
        };
        let estimate =
            config.objective.explained(model, &guide, key.fold_in((first + step) as u64), config.particles);
        let gradients = (!is_last).then(|| estimate.bound.clone().neg().backward());
        unread.push((guide.clone(), estimate));
        if let Some(gradients) = gradients {
            let gradients = GradientsParams::from_grads(gradients, &guide);
            guide = optimizer.step(schedule.learning_rate(step), guide, gradients);
        }
        if is_last || unread.len() == steps_per_read {
            let values = read(unread.iter().map(|(_, estimate)| estimate));
            for (value, (guide, StepEstimate { draws, joint, key, .. })) in
                values.into_iter().zip(unread.drain(..))
            {
                if !value.is_finite() {
                    let fault = Fault::of_step(model, guide.layout(), &draws, &key, &joint);
                    return Err(FitError::new(fault, unfolded(&frame, last_good).into_record(), history));
                }
                last_good = guide;
                history.push(value);
            }
        }
        if is_last {
            history.pop();
            break;
        }
        let mut is_stale = (step + 1) % STEPS_PER_READ == 0 && has_been_wild(&history[fresh_at..]);
        if (step + 1) % STEPS_PER_REVIEW == 0 {
            schedule.review(&history[first..]);
            let recent = history.iter().rev().take(STEPS_PER_REVIEW).sum::<f64>() / STEPS_PER_REVIEW as f64;
            bar.report(history.len(), first + schedule.end, recent);
            if let Some(placement) = framed.filter(|_| !GuideFrame::holds(&guide)) {
                let (around, inner) = GuideFrame::around(unfolded(&frame, guide), placement);
                (frame, guide, last_good, is_stale) = (Some(around), inner.clone(), inner, true);
            }
        }
        if is_stale {
            (optimizer, fresh_at) = (config.optimizer.init(), history.len());
        }
    }
    let shortfall = (!schedule.has_converged(&history[first..])).then_some(Shortfall::Moving(None));
    Ok(FitState { guide: unfolded(&frame, guide), history, shortfall })
}

fn read<'a>(estimates: impl Iterator<Item = &'a StepEstimate>) -> Vec<f64> {
    let mut bounds = Vec::from_iter(estimates.map(|estimate| estimate.bound.clone().without_autodiff()));
    algebra::read(if bounds.len() == 1 { bounds.remove(0) } else { Tensor::cat(bounds, 0) })
}

fn has_been_wild(history: &[f64]) -> bool {
    let least = |values: &[f64]| values.iter().copied().fold(f64::INFINITY, f64::min);
    let recent = &history[history.len() - STEPS_PER_READ..];
    let greatest = recent.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    greatest - least(history) > WILD * (greatest - least(recent) + 1.0)
}
