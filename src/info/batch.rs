//! Runs problems and their surrogates together, in waves of bounded memory.

use super::{
    Error, Estimate, Progress, Significance, Ties,
    locals::LocalFormula,
    plan::SearchPlan,
    problem::Surrogates,
    statistics::mean,
    table::{self, TableSummary},
};
use crate::backend::{
    neighbours::{self, Neighbourhood, Report, Search, Table, TableTrial},
    portable,
};
use burn::{Tensor, tensor::DType};
use rayon::prelude::*;
use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

/// A wave has at least one table, and otherwise no more than so many values.
const VALUES_PER_WAVE: usize = 1 << 21;

pub fn run(
    plans: &[SearchPlan],
    progress: &mut (dyn FnMut(Progress) + Send),
) -> Result<Vec<Estimate>, Error> {
    let work = |plan: &SearchPlan| {
        (plan.problem.surrogates.count() as u64).saturating_add(1).saturating_mul(plan.search.rows as u64)
    };
    let total = plans.iter().map(work).fold(0, u64::saturating_add);
    let (done, listener) = (AtomicU64::new(0), Mutex::new((0, progress)));
    let report = |rows: usize| {
        done.fetch_add(rows as u64, Relaxed);
        // To wait for a listener that itself runs tensor operations on the pool could deadlock.
        let Ok(mut listener) = listener.try_lock() else { return };
        let ((heard, progress), done) = (&mut *listener, done.load(Relaxed));
        if std::mem::replace(heard, done) < done {
            progress(Progress { done, total });
        }
    };

    let mut estimates = Vec::with_capacity(plans.len());
    let mut left = Vec::from_iter(plans.iter().enumerate());
    while let Some(&(_, first)) = left.first() {
        let alike: Vec<_>;
        (alike, left) = left
            .into_iter()
            .partition(|(_, plan)| plan.search == first.search && plan.device == first.device);
        let formula = LocalFormula::new(first.search);
        for wave in alike.chunks(wave_size(first)) {
            let prepare = |&(place, plan): &(usize, _)| {
                let (table, summary) = table::prepare(plan).map_err(|error| error.of(place, plans.len()))?;
                Ok((SearchJob { place, plan, summary }, table))
            };
            let prepared: Vec<Result<_, Error>> = wave.par_iter().map(prepare).collect();
            let prepared = prepared.into_iter().collect::<Result<Vec<_>, _>>()?;
            let by_precision: (Vec<_>, Vec<_>) =
                prepared.into_iter().partition(|(job, _)| job.summary.double);
            for prepared in <[_; 2]>::from(by_precision).into_iter().filter(|prepared| !prepared.is_empty()) {
                let (jobs, tables): (Vec<SearchJob>, _) = prepared.into_iter().unzip();
                for (job, estimate) in jobs.iter().zip(run_alike(&jobs, tables, &formula, &report)?) {
                    estimates.push((job.place, estimate.map_err(|error| error.of(job.place, plans.len()))?));
                }
            }
        }
    }
    report(0);
    estimates.sort_by_key(|(place, _)| *place);
    Ok(estimates.into_iter().map(|(_, estimate)| estimate).collect())
}

fn wave_size(plan: &SearchPlan) -> usize {
    (VALUES_PER_WAVE / (plan.search.rows * plan.search.width())).max(1)
}

/// A problem whose table has been made.
struct SearchJob<'a> {
    /// In the batch.
    place: usize,
    plan: &'a SearchPlan<'a>,
    summary: TableSummary,
}

/// The jobs have one search, one precision and one device. The outer error is the device's.
fn run_alike(
    jobs: &[SearchJob],
    tables: Vec<Table>,
    formula: &LocalFormula,
    report: Report,
) -> Result<Vec<Result<Estimate, Error>>, Error> {
    let first = jobs[0].plan;
    let search = Search { double: jobs[0].summary.double, ..first.search };
    let is_able = !search.double || portable::worker(&first.device).supports_dtype(DType::F64);
    let device = if is_able { first.device.clone() } else { portable::host() };
    // A search moves the source's rows whole. A surrogate that moves each column apart needs its own table.
    let may_part = search.widths[0] > 1 && jobs.iter().any(|job| job.summary.null.is_some());
    let originals = if may_part { tables.clone() } else { Vec::new() };
    let searcher = neighbours::searcher(&device, search, tables);

    // For each table, the data as it is, and then each surrogate.
    let mut queue = jobs.iter().enumerate().flat_map(|(table, job)| {
        let surrogates = (0..job.plan.problem.surrogates.count()).map(Some);
        [None].into_iter().chain(surrogates).map(move |surrogate| (table, surrogate))
    });
    let (mut estimates, mut surrogates) = (Vec::new(), vec![Vec::new(); jobs.len()]);
    loop {
        let wave = Vec::from_iter(queue.by_ref().take(wave_size(first)));
        if wave.is_empty() {
            break;
        }
        let with_orders = |(table, surrogate): (usize, Option<usize>)| {
            (table, surrogate.map_or(Vec::new(), |surrogate| jobs[table].orders(surrogate)))
        };
        let wave: Vec<_> = wave.into_par_iter().map(with_orders).collect();
        let (mut whole, mut parted, mut own_tables) = (Vec::new(), Vec::new(), Vec::new());
        for (table, orders) in &wave {
            if orders.len() > 1 {
                parted.push(TableTrial { table: own_tables.len(), reordering: None });
                own_tables.push(reordered(&originals[*table], orders));
            } else {
                whole.push(TableTrial { table: *table, reordering: orders.first().cloned() });
            }
        }
        let [mut of_whole, mut of_parted] = [Vec::new(), Vec::new()].map(Vec::into_iter);
        if !whole.is_empty() {
            of_whole = searcher.run(&whole, report).map_err(Error::Device)?.into_iter();
        }
        if !parted.is_empty() {
            let searcher = neighbours::searcher(&device, search, own_tables);
            of_parted = searcher.run(&parted, report).map_err(Error::Device)?.into_iter();
        }
        for (table, orders) in wave {
            let found = if orders.len() > 1 { of_parted.next() } else { of_whole.next() };
            let (job, found) = (&jobs[table], found.expect("each trial has a result"));
            match orders.is_empty() {
                true => estimates.push(job.estimate(formula, &found)),
                false => surrogates[table].push(mean(&formula.locals(&found, &job.counts(&orders), &[]))),
            }
        }
    }
    for (estimate, surrogates) in estimates.iter_mut().zip(surrogates) {
        if let Ok(estimate) = estimate {
            estimate.significance =
                (!surrogates.is_empty()).then(|| Significance::new(estimate.value, surrogates));
        }
    }
    Ok(estimates)
}

/// With each of the first columns in its own order.
fn reordered(table: &Table, orders: &[Vec<u32>]) -> Table {
    let moved = table.iter().zip(orders).map(|(column, order)| order.iter().map(|row| column[*row as usize]));
    moved.map(Vec::from_iter).chain(table[orders.len()..].iter().cloned()).collect()
}

impl SearchJob<'_> {
    fn orders(&self, surrogate: usize) -> Vec<Vec<u32>> {
        match (&self.summary.null, &self.plan.problem.surrogates) {
            (Some(null), _) => null.orders(surrogate),
            (None, Surrogates::Given(given)) => {
                vec![given[surrogate].iter().map(|row| *row as u32).collect()]
            }
            (None, Surrogates::Random(..)) => unreachable!("random surrogates have a null"),
        }
    }

    fn counts(&self, orders: &[Vec<u32>]) -> Vec<(usize, [usize; 4])> {
        self.summary.copies.as_ref().map_or(Vec::new(), |copies| copies.counts(orders))
    }

    fn estimate(&self, formula: &LocalFormula, found: &[Neighbourhood]) -> Result<Estimate, Error> {
        let (volume, counts) = (self.summary.volume.as_ref(), self.counts(&[]));
        volume.map_or(Ok(()), |volume| volume.check(found))?;
        let locals = formula.locals(found, &counts, volume.map_or(&[], |volume| &volume.ln_units));
        let zero_radii = found.iter().filter(|found| found.radius == 0.0).count().max(counts.len());
        Ok(Estimate {
            value: mean(&locals),
            locals: Tensor::from_data(&locals[..], (&self.plan.device, self.plan.dtype)),
            ties: Ties { zero_radii, repeated: self.summary.repeated },
            significance: None,
        })
    }
}
