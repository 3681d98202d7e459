//! A model's log joint and its gradient, at unconstrained points on the host.

use super::{
    Anchor, BatchRows, Batches, Layout, Model, ModelRun, Named, Purpose, StartValue, checks, seeds::Seeds,
};
use crate::{
    Key,
    backend::portable,
    formula::Placement,
    vi::algebra::{self, Matrix, Vector},
};
use burn::prelude::*;
use std::{ops::Range, sync::Arc};

/// A call of a small model costs much the same for any number of particles. So it gets as many as give its
/// terms about this many elements, if that is more than a step has.
const ELEMENTS_PER_CALL: usize = 1 << 17;

pub struct Density<'a, 'b> {
    pub model: Model<'a, 'b>,
    pub layout: Layout,
    /// With autodiff.
    pub placement: Placement,
    /// Those of the layout.
    pub exponents: Arc<[usize]>,
    pub has_jacobians: bool,
    /// Whether the terms are added in `f64`, where the device has it.
    pub is_wide: bool,
    pub anchor: Option<Anchor>,
    /// In one step. No call gets more, unless the model is small.
    pub particles: usize,
    /// The number of elements in one particle's terms.
    width: usize,
    pub(super) batches: Option<Batches>,
    /// What [`Self::at`] averages over.
    pub(super) parts: Vec<(Key, BatchRows)>,
}

pub struct Evaluation {
    pub values: Vec<f64>,
    pub gradients: Matrix,
}

impl Evaluation {
    pub fn is_finite(&self, point: usize) -> bool {
        self.values[point].is_finite() && algebra::is_finite(self.gradients.column(point).as_slice())
    }
}

/// One call of the model, on these of the points.
type Job = (Range<usize>, Key, BatchRows);

impl<'a, 'b> Density<'a, 'b> {
    #[track_caller]
    pub fn new(model: Model<'a, 'b>, layout: &Layout, mut placement: Placement, particles: usize) -> Self {
        if !placement.device.is_autodiff() {
            placement.device = placement.device.autodiff();
        }
        let run = checks::first_run(model, Some(layout), particles.min(2), &placement);
        let batches = run.sparsest.map(|batch| Batches::new(batch, layout.size()));
        Self {
            model,
            layout: layout.clone(),
            placement,
            exponents: layout.exponents().into(),
            has_jacobians: true,
            is_wide: false,
            anchor: None,
            particles,
            width: run.joint.width(),
            parts: Batches::sample(batches.as_ref()),
            batches,
        }
    }

    /// Roughly the elements of one particle's terms, in one call of [`Self::at`].
    pub fn cost(&self) -> usize {
        self.cost_with(Batches::sample_growth)
    }

    /// How many particles of a step take as long as one point of [`Self::at`].
    pub fn steps_per_point(&self) -> f64 {
        (self.parts.len() * self.cost()) as f64 / self.cost_with(|_| 1.0) as f64
    }

    fn cost_with(&self, growth: fn(&Batches) -> f64) -> usize {
        let of_batch = self.batches.as_ref().map_or(0, |batches| batches.cost(growth(batches)));
        self.width.max(self.layout.size()).max(of_batch)
    }

    fn calls(&self, points: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = self.particles.max(ELEMENTS_PER_CALL / self.cost());
        (0..points).step_by(most).map(move |first| first..points.min(first + most))
    }

    /// The same function at every call, even with minibatches.
    #[track_caller]
    pub fn at(&mut self, points: &Matrix) -> Evaluation {
        let of_part = |(key, rows): &(Key, BatchRows)| {
            Vec::from_iter(self.calls(points.ncols()).map(|call| (call, key.clone(), *rows)))
        };
        let jobs = self.parts.iter().flat_map(of_part).collect();
        self.evaluate(points, jobs, 1.0 / self.parts.len() as f64, false)
    }

    /// The steps share the points equally, and each has its own minibatch, which the anchor steadies.
    #[track_caller]
    pub fn in_steps(&mut self, points: &Matrix, steps: Range<usize>, key: &Key) -> Evaluation {
        let Some(rows) = self.batches.as_ref().map(|batches| BatchRows::Random(batches.growth)) else {
            return self.at(points);
        };
        let each = points.ncols() / steps.len();
        let job = |(i, step): (usize, usize)| (i * each..(i + 1) * each, key.fold_in(step as u64), rows);
        self.evaluate(points, steps.enumerate().map(job).collect(), 1.0, true)
    }

    /// It waits for a GPU once.
    #[track_caller]
    pub(super) fn evaluate(
        &mut self,
        points: &Matrix,
        jobs: Vec<Job>,
        weight: f64,
        is_steadied: bool,
    ) -> Evaluation {
        let (size, count) = points.shape();
        let mut sums = Evaluation { values: vec![0.0; count], gradients: Matrix::zeros(size, count) };
        let mut add = |columns: &Range<usize>, values: &[f64], gradients: &[f64]| {
            let entries = &mut sums.gradients.as_mut_slice()[columns.start * size..columns.end * size];
            entries.iter_mut().zip(gradients).for_each(|(sum, x)| *sum += weight * x);
            sums.values[columns.clone()].iter_mut().zip(values).for_each(|(sum, x)| *sum += weight * x);
        };
        let mut unread = Vec::new();
        for (columns, key, rows) in jobs.iter().cloned() {
            let entries = &points.as_slice()[columns.start * size..columns.end * size];
            let draws = algebra::to_tensor(entries, [columns.len(), size], &self.placement);
            let results = self.differentiate(draws, key, rows, is_steadied);
            if portable::is_asynchronous(&self.placement.device) {
                let dtype = results[0].dtype();
                unread.extend(results.map(|result| result.flatten::<1>(0, 1).cast(dtype)));
            } else {
                let [values, gradients] = results.map(algebra::read);
                add(&columns, &values, &gradients);
            }
        }
        if !unread.is_empty() {
            let mut rest = &algebra::read(Tensor::cat(unread, 0))[..];
            for (columns, ..) in &jobs {
                let (values, gradients) = rest.split_at(columns.len());
                add(columns, values, gradients);
                rest = &gradients[columns.len() * size..];
            }
        }
        sums
    }

    /// Each particle's log joint and its gradient, without autodiff.
    #[track_caller]
    pub(super) fn differentiate(
        &mut self,
        draws: Tensor<2>,
        key: Key,
        rows: BatchRows,
        is_steadied: bool,
    ) -> [Tensor<2>; 2] {
        let mut run = ModelRun::at(&self.layout, draws, key, Purpose::Fit);
        (run.rows, run.has_jacobians, run.joint.is_wide) = (rows, self.has_jacobians, self.is_wide);
        match &self.anchor {
            Some(anchor) if is_steadied => run.differentiated(&mut |t| anchor.steady(self.model, t)),
            _ => run.differentiated(self.model),
        }
    }

    /// Whether the model has noise of its own around `centre`, as from dropout or from batches that it picks.
    #[track_caller]
    pub fn is_noisy(&mut self, centre: &Vector, scales: &Vector) -> bool {
        let points =
            Matrix::from_fn(centre.len(), 2, |i, j| centre[i] + scales[i] * ((2 * i + j + 1) as f64).sin());
        let [first, rest @ ..] = [(); 4].map(|()| self.at(&points).values);
        // A GPU may add in any order.
        let differ = |(a, b): (&f64, &f64)| (a - b).abs() > 64.0 * self.placement.epsilon() * (1.0 + a.abs());
        rest.iter().any(|values| first.iter().zip(values).any(differ))
    }

    /// This point with the named values in their places. It panics as [`Self::seeded`] does.
    #[track_caller]
    pub fn with_named(&mut self, point: Vector, named: &Named) -> Vector {
        self.seeded(&Matrix::from_columns(&[point]), named, None).column(0).into()
    }

    /// These points with the named values in their places and, given a key, with a draw from each prior.
    ///
    /// # Panics
    /// If a value is for no latent, has the wrong number of elements, or is outside its support.
    #[track_caller]
    pub fn seeded(&mut self, points: &Matrix, named: &Named, key: Option<Key>) -> Matrix {
        for (name, StartValue(values)) in named {
            let Some(latent) = self.layout.latents.iter().find(|latent| *latent.name == **name) else {
                panic!("fit: there is a starting value for `{name}`, but the latents are {}", self.layout)
            };
            let (count, size) = (values.len(), latent.shape.iter().product::<usize>());
            assert!(count == 1 || count == size, "fit: there are {count} starting values for {latent}");
        }
        self.replaced(points, named, key)
    }

    /// [`Self::seeded`], for values that fit. Those of a latent repeat until every point has its own.
    #[track_caller]
    pub fn replaced(&mut self, points: &Matrix, named: &Named, key: Option<Key>) -> Matrix {
        let mut run =
            ModelRun::at(&self.layout, algebra::to_rows(points, &self.placement), Key::new(0), Purpose::Fit);
        run.seeds = Some(Seeds { named: named.clone(), key, found: Vec::new() });
        let seeds = run.through(self.model).seeds.expect("they were set above");
        algebra::to_columns(Tensor::cat(seeds.found, 1))
    }
}
