//! The first runs of a model, which find its layout and the mistakes that only show when it is run.

use super::{Layout, Model, ModelRun, Purpose, Trace, layout::listed, record::Stamp};
use crate::{
    Key,
    formula::{Array, Placement},
    vi::algebra::{self, Matrix, Vector},
};
use burn::tensor::DType;
use std::panic::{self, AssertUnwindSafe};

/// No axis of the data can be as long as both.
const PROBE_PARTICLES: [usize; 2] = [2, 3];
/// Where three particles are, and where they move to while one is kept still. The moves change their mean, both
/// extremes, the median and the order.
const STILL: [f64; 3] = [0.1, 0.0, -0.1];
const MOVES: [([f64; 3], usize); 2] = [([1.3, 0.0, 0.7], 1), ([0.1, -0.8, -1.1], 0)];
const REPEATS: usize = 40;

/// A run at the origin. If data of another float type make it panic, the message gains what to do.
#[track_caller]
pub fn first_run(model: Model, layout: Option<&Layout>, particles: usize, placement: &Placement) -> ModelRun {
    let run = match layout {
        Some(layout) => {
            let origin = algebra::to_rows(&Matrix::zeros(layout.size(), particles), placement);
            ModelRun::at(layout, origin, Key::new(0), Purpose::Fit)
        }
        None => ModelRun::new(None, particles, placement.clone(), Key::new(0), Purpose::Fit),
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
    // Each term and each record of three particles, with its name.
    let mut run_with = |shifts: [f64; 3]| {
        let place = |i: usize, particle: usize| 0.3 * ((i + 1) as f64).sin() + shifts[particle];
        let points =
            Matrix::from_fn(centre.len(), 3, |i, particle| centre[i] + scales[i] * place(i, particle));
        let run = ModelRun::at(layout, algebra::to_rows(&points, placement), Key::new(0), Purpose::Diagnosis);
        let ModelRun { joint, values, .. } = run.through(model);
        let terms = joint.terms.into_iter().map(|term| (term.role.to_string(), term.value));
        let records =
            values.into_iter().map(|values| (format!("`{}`", values.name), Array::from(values.rows)));
        Vec::from_iter(terms.chain(records).map(|(name, array)| (name, array.read())))
    };
    // A model may subtract the greatest of all its particles' values and add it back, which only rounds.
    let tolerance = placement.epsilon().sqrt();
    let agree = |(a, b): (&f64, &f64)| {
        a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * (1.0 + a.abs().min(b.abs()))
    };
    let first = run_with(STILL);
    for (shifts, kept) in MOVES {
        let same = |(_, a): &(String, Vec<f64>), (_, b): &(String, Vec<f64>)| {
            a.iter().zip(b).skip(kept * a.len() / 3).take(a.len() / 3).all(agree)
        };
        let moved = run_with(shifts);
        let mut suspects = Vec::from_iter((0..first.len()).filter(|i| !same(&first[*i], &moved[*i])));
        // A term with noise of its own, as from dropout, changes by itself. A discrete one may not at every call.
        // They take turns in an order with no period, which a model's own cycle of batches could share.
        for (shifts, before) in
            (0..REPEATS).map(|i| [(shifts, &moved), (STILL, &first)][i.count_ones() as usize % 2])
        {
            if !suspects.is_empty() {
                let again = run_with(shifts);
                suspects.retain(|i| same(&before[*i], &again[*i]));
            }
        }
        if let Some(suspect) = suspects.first() {
            panic!(
                "vi: {} mixes particles: one particle's value changes with the others'. Reduce along an axis \
                 other than 0, with `mean_dim(1)` for `mean()`, and keep axis 0 in place when you reshape",
                first[*suspect].0
            );
        }
    }
}

impl Layout {
    /// A layout with no circles, and the positions of its latents that lie between two plain numbers.
    #[track_caller]
    pub(in crate::vi) fn find(model: Model, placement: &Placement) -> (Self, Vec<usize>) {
        let ModelRun { found: latents, intervals, .. } =
            first_run(model, None, PROBE_PARTICLES[0], placement);
        let again = first_run(model, None, PROBE_PARTICLES[1], placement).found;
        if let Some((first, second)) = latents.iter().zip(&again).find(|(first, second)| first != second) {
            panic!(
                "vi: the latent {first} became {second} with another number of particles: only axis 0 may \
                 depend on that number"
            );
        }
        assert!(latents.len() == again.len(), "vi: the model's latents differ from one call to the next");
        assert!(latents.iter().any(|latent| !latent.range.is_empty()), "vi: the model has no latents");
        let stamp = Stamp::new(&listed(&latents), 0);
        let layout =
            Self { stamp, latents: latents.into(), circles: Default::default(), warning: Default::default() };
        let [origin, unit] = [0.0, 1.0].map(|x| Vector::repeat(layout.size(), x));
        refuse_mixing(model, &layout, placement, &origin, &unit);
        (layout, intervals)
    }
}
