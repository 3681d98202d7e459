//! What a sampler sees of a model: its exact density where a fitted normal is standard, and places to start from.

use super::{
    Draws, FitConfig, Layout,
    algebra::{self, Matrix, Vector},
    fit::{quick_fit, refuse_half_precision},
    gaussian::{CovarianceFactor, Gaussian, Root, Spread},
    infer::rank_for,
    model::{Density, Evaluation, Model, placement},
    results::quantile,
    start::{FIRST_SCALE, Spot, high_peaks},
    verdict::Shortfall,
};
use crate::Key;
use burn::tensor::{DType, TensorCreationOptions};

/// Chains start this many times as widely as the fit draws, so that R̂ can tell whether they have met.
const DISPERSION: f64 = 2.0;
/// Peaks that are further apart than this many standard deviations, in some coordinate, are different modes.
const APART: f64 = 3.0;
/// A start that has no density moves half-way to its mode, at most this many times.
const MOST_HALVINGS: usize = 40;
/// A heavy tail must not set a scale. So a draw counts as within this many interquartile ranges of the median, which is three
/// standard deviations of a normal.
const REACH: f64 = 2.2;
/// With this many draws for each latent, their correlations are halved.
const DRAWS_PER_LATENT: usize = 4;

pub struct Target<'a, 'b> {
    density: Density<'a, 'b>,
    loc: Vector,
    root: Root,
    /// The fit's own is first.
    modes: Vec<Mode>,
    /// A flaw that no sampler can mend.
    pub warning: Option<String>,
}

/// A peak of the posterior, in the standard coordinates.
struct Mode {
    centre: Vector,
    /// The unconstrained scales around it, unless they are the fit's.
    scales: Option<Vector>,
    /// Roughly the logarithm of its mass.
    height: f64,
}

impl<'a, 'b> Target<'a, 'b> {
    /// The model's layout, with the checks that need no fit.
    #[track_caller]
    pub fn layout(model: Model, device: TensorCreationOptions) -> Layout {
        refuse_half_precision("nuts", placement(device.clone()).dtype);
        Layout::new(model, device)
    }

    /// The error says why the model has no posterior to draw from.
    #[track_caller]
    pub fn new(
        model: Model<'a, 'b>,
        layout: &Layout,
        device: TensorCreationOptions,
        config: &FitConfig,
        chains: usize,
    ) -> Result<Self, String> {
        let (size, mut density) =
            (layout.size(), Density::new(model, layout, placement(device), config.particles));
        let given = Gaussian { loc: layout.origin(), spread: first_spread(size) };
        refuse_noise(&mut density, &given)?;
        let (fit, shortfall) = quick_fit(&mut density, given, config).map_err(|fault| fault.cause)?;
        // The model may have had no density at the first place.
        refuse_noise(&mut density, &fit)?;
        let warning = match shortfall {
            Some(flaw @ (Shortfall::Unbounded(_) | Shortfall::Level(_))) => {
                return Err(flaw.reason(layout, 0));
            }
            Some(flaw @ Shortfall::Rounded(_)) => Some(flaw.reason(layout, 0)),
            _ => None,
        };
        let (root, scales) = (Root::of(&fit), fit.first_scales());
        let jump = |noise: Vector| root.times(&Matrix::from_columns(&[noise])).column(0).into();
        // A user who gives values wants the peak beside them.
        let peaks = match config.starts {
            None if chains > 1 => high_peaks(&mut density, [&fit.loc, &scales], jump, Key::new(!config.seed)),
            _ => Vec::new(),
        };
        density.read_exactly(chains);
        let mut target = Self { density, loc: fit.loc, root, modes: Vec::new(), warning };
        target.modes = target.distinct(peaks);
        Ok(target)
    }

    fn distinct(&self, peaks: Vec<Spot>) -> Vec<Mode> {
        let own = Mode { centre: Vector::zeros(self.loc.len()), scales: None, height: f64::NEG_INFINITY };
        let mut modes = vec![own];
        for peak in peaks {
            let centre: Vector =
                self.root.solve(Matrix::from_columns(&[peak.loc() - &self.loc])).column(0).into();
            match modes.iter_mut().find(|mode| (&mode.centre - &centre).amax() < APART) {
                Some(mode) => mode.height = mode.height.max(peak.height),
                None => modes.push(Mode { centre, scales: Some(peak.scale()), height: peak.height }),
            }
        }
        // The fit may have missed a peak beside which its own is nothing.
        if modes.len() > 1 {
            modes.retain(|mode| mode.height.is_finite());
        }
        modes
    }

    /// A column for each chain. Each mode gets one chain, and the rest are shared by mass.
    #[track_caller]
    pub fn starts(&mut self, chains: usize, key: Key) -> Matrix {
        let noise = algebra::normal_matrix(key, self.loc.len(), chains) * DISPERSION;
        let (mut counts, mut centres, mut offsets) = (vec![0u32; self.modes.len()], noise.clone(), noise);
        for chain in 0..chains {
            let claim = |mode: usize| self.modes[mode].height - (f64::from(counts[mode]) + 0.5).ln();
            let neediest = (0..counts.len()).max_by(|a, b| claim(*a).total_cmp(&claim(*b)));
            let mode = counts.iter().position(|count| *count == 0).or(neediest).expect("there is a mode");
            counts[mode] += 1;
            centres.set_column(chain, &self.modes[mode].centre);
            if let Some(scales) = &self.modes[mode].scales {
                let offset = Matrix::from_columns(&[offsets.column(chain).component_mul(scales)]);
                offsets.set_column(chain, &self.root.solve(offset).column(0));
            }
        }
        // Far out in a light tail, the slope is too steep for a chain to find its first step.
        let floors = self.at(&centres).values.into_iter().map(|value| value - self.most_drop());
        let floors = Vec::from_iter(floors);
        for _ in 0..MOST_HALVINGS {
            let found = self.at(&(&centres + &offsets));
            let is_poor = |chain: &usize| !found.is_finite(*chain) || found.values[*chain] < floors[*chain];
            let poor = Vec::from_iter((0..chains).filter(is_poor));
            if poor.is_empty() {
                break;
            }
            poor.into_iter().for_each(|chain| offsets.column_mut(chain).scale_mut(0.5));
        }
        centres + offsets
    }

    /// The nats by which a start may lie below its mode: a few times what it would for a normal posterior.
    fn most_drop(&self) -> f64 {
        DISPERSION.powi(2) * (self.loc.len() as f64 + 10.0)
    }

    fn unconstrained(&self, standard: &Matrix) -> Matrix {
        let mut points = self.root.times(standard);
        points.column_iter_mut().for_each(|mut point| point += &self.loc);
        points
    }

    /// The log density of the unconstrained vector, and its gradient in the standard coordinates.
    #[track_caller]
    pub fn at(&mut self, standard: &Matrix) -> Evaluation {
        let points = self.unconstrained(standard);
        let Evaluation { mut values, gradients } = self.density.at(&points);
        // The model saw the nearest floats. Left as steps, those would look like errors in a trajectory's energy.
        if self.density.placement.dtype == DType::F32 {
            let lost = points.map(|x| x - f64::from(x as f32));
            for (point, value) in values.iter_mut().enumerate() {
                *value += gradients.column(point).dot(&lost.column(point));
            }
        }
        Evaluation { values, gradients: self.root.transposed_times(gradients) }
    }

    /// Makes the coordinates those in which these draws, a column each, are standard, and gives the same points in them. A
    /// normal fit to a curved posterior is far narrower than it. With too many latents for a full covariance, nothing changes.
    pub fn refit(&mut self, standard: &Matrix, chains: usize) -> Option<Matrix> {
        let Root::Triangular(lower) = &self.root else { return None };
        let (size, count) = standard.shape();
        let mut offsets = standard.clone();
        for mut row in offsets.row_iter_mut() {
            let mut draws = Vec::from_iter(row.iter().copied());
            let spans = draws.chunks_mut(count / chains).map(|chain| {
                chain.sort_by(f64::total_cmp);
                chain[chain.len() - 1] - chain[0]
            });
            let span = spans.fold(0.0, f64::max);
            draws.sort_by(f64::total_cmp);
            let [low, median, high] = [0.25, 0.5, 0.75].map(|level| quantile(&draws, level));
            // Nor must the distance between modes, which no chain has crossed.
            let reach = (REACH * (high - low)).min(2.0 * span);
            row.apply(|x| *x = (*x - median).min(reach).max(-reach));
        }
        // Correlations from few draws are mostly noise.
        let trust = count as f64 / (count + DRAWS_PER_LATENT * size) as f64;
        let mut covariance = &offsets * offsets.transpose() / count as f64;
        let variances = covariance.diagonal();
        covariance *= trust;
        covariance.set_diagonal(&variances);
        let root = covariance.cholesky()?.unpack();
        self.root = Root::Triangular(lower * &root);
        Some(root.solve_lower_triangular_unchecked(standard))
    }

    /// The named values at these points, which come chain by chain.
    #[track_caller]
    pub fn draws(&mut self, standard: &Matrix) -> Draws {
        let mut placement = self.density.placement.clone();
        placement.device = placement.device.without_autodiff();
        let vectors = algebra::to_rows(&self.unconstrained(standard), &placement);
        Draws::new(self.density.model, self.density.layout.clone(), vectors, Key::new(0), |_, _| ())
    }
}

#[track_caller]
fn refuse_noise(density: &mut Density, around: &Gaussian) -> Result<(), String> {
    const CAUSE: &str = "the model's density changes from call to call, as with dropout or batches that it picks itself. \
                         Make it the same at every call, and pick batches with `Trace::minibatch`.";
    if density.is_noisy(&around.loc, &around.first_scales()) { Err(CAUSE.into()) } else { Ok(()) }
}

/// That of a new guide, of the family that `infer` takes.
fn first_spread(size: usize) -> Spread {
    let Some(rank) = rank_for(size) else {
        return Spread::Triangular(Matrix::identity(size, size) * FIRST_SCALE);
    };
    let factor = algebra::normal_matrix(Key::new(0), size, rank) * (FIRST_SCALE / (size as f64).sqrt());
    Spread::Factor(CovarianceFactor { log_scale: Vector::repeat(size, FIRST_SCALE.ln()), factor })
}
