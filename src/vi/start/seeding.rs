//! Finds places that have a density, for the climbs to begin at.

use super::surface::{Spot, Surface};
use crate::{
    Key,
    vi::{
        algebra::{self, Matrix, Vector},
        model::{Density, Fault, Named},
    },
};

/// The draws from the priors in one try.
const DRAWS: usize = 15;
/// If the first try finds nothing, more follow until they have cost about this many elements of terms.
const BUDGET: usize = 1 << 24;
const MOST_TRIES: usize = 200;
/// A climb's scales begin at this share of the priors', since one that is too wide spoils the others' slopes.
const NARROWING: f64 = 0.01;
/// Wild draws for a latent range up to 10 to this power.
const DECADES: f64 = 7.0;

/// At most `count` spots: that of `own`, if it has a density, then the priors' median, then draws from them.
/// The flag says whether `own` is among them.
///
/// # Panics
/// If a named value does not fit its latent.
#[track_caller]
pub fn first_spots(
    density: &mut Density,
    surface: &Surface,
    own: &Vector,
    named: &Named,
    key: &Key,
    count: usize,
) -> Result<(Vec<Spot>, bool), Fault> {
    let size = density.layout.size();
    let mut loc = own.rows(0, size).clone_owned();
    let mut log_scale = own.rows(size, size).clone_owned();
    if !named.is_empty() {
        loc = density.with_named(loc, named);
        for range in named.keys().filter_map(|name| density.layout.range(name)) {
            log_scale.rows_range_mut(range).add_scalar_mut(NARROWING.ln());
        }
    }
    let mut spots = narrowed(density, surface, vec![Spot::join(&loc, &log_scale)]);
    let has_own = !spots.is_empty();
    if spots.len() < count {
        match from_priors(density, surface, named, key, count - spots.len()) {
            Ok(more) => spots.extend(more),
            Err(_) if has_own => (),
            Err(tried) => return Err(blame(density, named, &tried)),
        }
    }
    Ok((spots, has_own))
}

/// At least one spot and at most `count`, or else the first points that were tried.
#[track_caller]
pub fn from_priors(
    density: &mut Density,
    surface: &Surface,
    named: &Named,
    key: &Key,
    count: usize,
) -> Result<Vec<Spot>, Matrix> {
    let mut tried = None;
    for attempt in 0..(BUDGET / (DRAWS * density.cost())).clamp(4, MOST_TRIES) {
        let [flat_key, prior_key] = key.fold_in(attempt as u64).split();
        let flat = flat_draws(density, flat_key, attempt > 0);
        // The priors may all be far from where the likelihood is finite, so some tries ignore them.
        let draws = density.seeded(&flat, named, (attempt % 3 != 2).then_some(prior_key));
        let (median, spread) = median_and_spread(&draws);
        let mut draws = draws.insert_column(0, 0.0);
        draws.set_column(0, &median);
        let found = density.at(&draws);
        let mut order = Vec::from_iter((0..draws.ncols()).filter(|draw| found.is_finite(*draw)));
        order.sort_by(|a, b| (*a > 0).cmp(&(*b > 0)).then(found.values[*b].total_cmp(&found.values[*a])));
        let place = |draw: usize| {
            let loc: Vector = draws.column(draw).into();
            let scale = |x: f64, spread: f64| {
                (NARROWING * spread.clamp(1e-20, 10.0)).max(8.0 * density.placement.epsilon() * x.abs())
            };
            Spot::join(&loc, &loc.zip_map(&spread, |x, spread| scale(x, spread).ln()))
        };
        let spots = narrowed(density, surface, order.into_iter().take(count).map(place).collect());
        if !spots.is_empty() {
            return Ok(spots);
        }
        tried.get_or_insert(draws);
    }
    Err(tried.expect("there was a try"))
}

#[track_caller]
fn blame(density: &mut Density, named: &Named, tried: &Matrix) -> Fault {
    for name in named.keys() {
        let range = density.layout.range(name).expect("the names have been checked");
        let is_outside =
            |draw: usize| tried.column(draw).rows_range(range.clone()).iter().any(|x| !x.is_finite());
        assert!(
            !(0..tried.ncols()).all(is_outside),
            "fit: the starting value of `{name}` is outside its support"
        );
    }
    density.fault(tried)
}

/// Those of the places that have a density, once their scales have shrunk enough.
#[track_caller]
fn narrowed(density: &mut Density, surface: &Surface, mut places: Vec<Vector>) -> Vec<Spot> {
    let (size, mut spots) = (density.layout.size(), vec![None; places.len()]);
    for _ in 0..5 {
        let open = Vec::from_iter((0..places.len()).filter(|i| spots[*i].is_none()));
        if open.is_empty() {
            break;
        }
        for (i, spot) in
            open.iter().zip(surface.spots(density, open.iter().map(|i| places[*i].clone()).collect()))
        {
            spots[*i] = spot.height.is_finite().then_some(spot);
            places[*i].rows_mut(size, size).add_scalar_mut(NARROWING.ln());
        }
    }
    spots.into_iter().flatten().collect()
}

/// What stands for a flat prior: standard normal numbers. If `is_wild`, each latent of each draw has a size of
/// its own, and half the time its elements lie together.
fn flat_draws(density: &Density, key: Key, is_wild: bool) -> Matrix {
    let [noise_key, size_key] = key.split();
    let mut draws = algebra::normal_matrix(noise_key, density.layout.size(), DRAWS);
    if is_wild {
        let mut uniforms = size_key.words().map(|word| word as f64 / 2f64.powi(64));
        let mut uniform = || uniforms.next().expect("the words never end");
        for mut draw in draws.column_iter_mut() {
            for latent in density.layout.latents.iter() {
                // Most constrained latents are exponentials, for which a few tens is already vast.
                let decades = if latent.kind == "real" { DECADES } else { 1.5 };
                let size = 10f64.powf(decades * uniform().powi(2)).copysign(uniform() - 0.5);
                let (centre, spread) = if uniform() < 0.5 { (size, 0.1) } else { (0.0, size) };
                draw.rows_range_mut(latent.range.clone()).apply(|x| *x = centre + spread * *x);
            }
        }
    }
    draws
}

/// Each row's median, and half the distance between its quartiles. That is 1 for a row that does not vary.
fn median_and_spread(draws: &Matrix) -> (Vector, Vector) {
    let (mut medians, mut spreads) = (Vector::zeros(draws.nrows()), Vector::zeros(draws.nrows()));
    for (i, row) in draws.row_iter().enumerate() {
        let mut sorted: [f64; DRAWS] = std::array::from_fn(|draw| row[draw]);
        sorted.sort_unstable_by(f64::total_cmp);
        let spread = (sorted[DRAWS - 1 - DRAWS / 4] - sorted[DRAWS / 4]) / 2.0;
        (medians[i], spreads[i]) = (sorted[DRAWS / 2], if spread > 0.0 { spread } else { 1.0 });
    }
    (medians, spreads)
}
