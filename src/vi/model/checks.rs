//! Mistakes in a model that only show when it is run.

use super::{Layout, Model, Purpose, Run, Trace};
use crate::{
    Key,
    formula::{Array, Placement},
    vi::algebra::{self, Matrix, Vector},
};
use burn::tensor::DType;
use std::panic::{self, AssertUnwindSafe};

/// A run at the origin. If data of another float type make it panic, the message gains what to do.
#[track_caller]
pub fn first_run(model: Model, layout: Option<&Layout>, particles: usize, placement: &Placement) -> Run {
    let run = match layout {
        Some(layout) => {
            let origin = algebra::to_rows(&Matrix::zeros(layout.size(), particles), placement);
            Run::at(layout, origin, Key::new(0), Purpose::Fit)
        }
        None => Run::new(None, particles, placement.clone(), Key::new(0), Purpose::Fit),
    };
    let (mut trace, own) = (Trace(run), placement.dtype);
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| model(&mut trace))) else {
        return trace.0.finished();
    };
    let message = payload.downcast_ref::<String>().map_or("", String::as_str);
    let is_named = |dtype: &DType| *dtype != own && message.contains(&format!("{dtype:?}"));
    let Some(other) = [DType::F64, DType::BF16, DType::F16, DType::F32].into_iter().find(is_named) else {
        panic::resume_unwind(payload)
    };
    let instead = match other {
        DType::F64 | DType::F32 => {
            format!(", or give `(&device, DType::{other:?})` as the device of the guide or of `infer`")
        }
        _ => String::new(),
    };
    panic!(
        "vi: the model has {other:?} data, but its latents are {own:?}: `.cast` the data to {own:?}{instead}"
    )
}

/// Panics if one particle's terms or records change with the others. `scales` says how far to move them.
#[track_caller]
pub fn refuse_mixing(model: Model, layout: &Layout, placement: &Placement, centre: &Vector, scales: &Vector) {
    // The middle particle stays. The others move by unequal amounts, so that a mean and both extremes change.
    let mut middle_with = |others: [f64; 2]| {
        let shifts = [others[0], 0.0, others[1]];
        let place = |i: usize, particle: usize| 0.3 * ((i + 1) as f64).sin() + shifts[particle];
        let points =
            Matrix::from_fn(centre.len(), 3, |i, particle| centre[i] + scales[i] * place(i, particle));
        let run = Run::at(layout, algebra::to_rows(&points, placement), Key::new(0), Purpose::Diagnosis);
        let Run { joint, values, .. } = run.through(model);
        let terms = joint.terms.into_iter().map(|term| (term.role.to_string(), term.value));
        let records =
            values.into_iter().map(|values| (format!("`{}`", values.name), Array::from(values.rows)));
        let middle = |all: Vec<f64>| all[all.len() / 3..][..all.len() / 3].to_vec();
        Vec::from_iter(terms.chain(records).map(|(name, array)| (name, middle(array.read()))))
    };
    // A model may subtract the greatest of all its particles' values and add it back, which only rounds.
    let tolerance = placement.dtype.finfo().expect("it is a float type").epsilon.sqrt();
    let agree = |(a, b): (&f64, &f64)| {
        a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * (1.0 + a.abs().min(b.abs()))
    };
    let first = middle_with([0.1, -0.1]);
    let differing = |other: Vec<(String, Vec<f64>)>| {
        Vec::from_iter(first.iter().zip(other).map(|((_, a), (_, b))| !a.iter().zip(&b).all(agree)))
    };
    let moved = differing(middle_with([1.3, -0.6]));
    if !moved.contains(&true) {
        return;
    }
    // A term with noise of its own, as from dropout, tells nothing.
    let noisy = differing(middle_with([0.1, -0.1]));
    if let Some(position) = moved.iter().zip(noisy).position(|(moved, noisy)| *moved && !noisy) {
        panic!(
            "vi: {} mixes particles: one particle's value changes with the others'. Reduce along an axis other \
             than 0, with `mean_dim(1)` for `mean()`, and keep axis 0 in place when you reshape",
            first[position].0
        );
    }
}
