//! The search on CubeCL: every query against every candidate, in short launches that the trials share.

mod kernels;

use super::{Neighbourhood, Report, Search, Searcher, Table, TableTrial};
use crate::backend::{MAX_ITERATIONS, cpu::Scalar};
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::CubeDevice;
use cubecl::{prelude::*, server::Handle};
use kernels::{ScanPassLaunch, SearchSignature};
use std::{marker::PhantomData, ops::Range};

/// With these, every buffer and tile is within what WebGPU promises.
const MOST_COLUMNS: usize = 256;
const MOST_ENTRIES: usize = 1 << 24;
const TILE_BYTES: usize = 8 << 10;
const CUBE_THREADS: usize = 128;
const MOST_THREADS: usize = 1 << 17;
const MOST_UNROLLED: usize = 32;
/// The differences that one launch takes. A display driver ends a launch after about two seconds.
const WORK_PER_LAUNCH: usize = 1 << 30;

pub fn fits(search: &Search) -> bool {
    search.width() <= MOST_COLUMNS
        && (search.rows * search.width()).max(search.k * CUBE_THREADS) <= MOST_ENTRIES
}

pub fn searcher(device: &CubeDevice, search: Search, tables: Vec<Table>) -> Box<dyn Searcher> {
    if search.double {
        Box::new(Scanner::<f64>::new(device, search, tables))
    } else {
        Box::new(Scanner::<f32>::new(device, search, tables))
    }
}

/// A buffer on the device, and its length.
struct Buffer(Handle, usize);

impl Buffer {
    fn of<T: CubeElement>(client: &Client, values: &[T]) -> Self {
        Self(client.create_from_slice(T::as_bytes(values)), values.len())
    }

    fn argument(&self) -> BufferArg {
        // SAFETY: this is the length that it was made with.
        unsafe { BufferArg::from_raw_parts(self.0.clone(), self.1) }
    }

    fn read<T: CubeElement>(self, client: &Client) -> Result<Vec<T>, String> {
        let bytes = client.read_one(self.0).map_err(|error| error.to_string())?;
        Ok(T::from_bytes(&bytes).to_vec())
    }
}

struct Scanner<F> {
    client: Client,
    search: Search,
    layout: SearchSignature,
    cube_threads: usize,
    tables: Buffer,
    element: PhantomData<F>,
}

impl<F: Scalar + CubeElement> Scanner<F> {
    fn new(device: &CubeDevice, search: Search, tables: Vec<Table>) -> Self {
        let client = device.client();
        let cube_threads = CUBE_THREADS.min(client.properties().hardware.max_units_per_cube as usize);
        let layout = SearchSignature {
            starts: std::array::from_fn(|variable| search.columns(0..variable).end),
            squared: search.squared,
            tile: cube_threads.min(TILE_BYTES / (search.width() * size_of::<F>())),
            unrolled: search.width() <= MOST_UNROLLED,
        };
        let tables = Buffer::of(&client, &Vec::from_iter(tables.into_iter().flatten().flatten().map(F::of)));
        Self { client, search, layout, cube_threads, tables, element: PhantomData }
    }

    fn cubes_per_trial(&self) -> usize {
        self.search.rows.div_ceil(self.cube_threads)
    }

    /// Cuts a pass over `length` rows into launches, and sends each to the device by itself.
    fn in_launches(
        &self,
        cubes: &Range<usize>,
        length: usize,
        launch: impl Fn(ScanPassLaunch),
    ) -> Result<(), String> {
        let Search { rows, k, window, .. } = self.search;
        let (threads, width) = (cubes.len() * self.cube_threads, self.search.width());
        // A bound on the turns of all loops for one row: those over it, down the heap, and over its columns.
        let turns = 8 + k.ilog2() as usize + if self.layout.unrolled { 0 } else { 2 * width };
        let step = (MAX_ITERATIONS as usize / turns).min(WORK_PER_LAUNCH / (threads * width));
        for from in (0..length).step_by(step) {
            let until = length.min(from + step);
            let [rows, k, window, each, first, threads, from, until] =
                [rows, k, window, self.cubes_per_trial(), cubes.start, threads, from, until]
                    .map(|n| n as u32);
            launch(ScanPassLaunch::new(rows, k, window, each, first, threads, from, until, 0));
            self.client.flush().map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// What each thread of these cubes finds.
    fn scan(&self, trials: &Buffer, cubes: &Range<usize>) -> Result<Vec<Neighbourhood>, String> {
        let (client, Search { rows, k, own_radii, squared, .. }) = (&self.client, self.search);
        let (threads, dtype) = (cubes.len() * self.cube_threads, dtype_to_storage_type(F::DTYPE));
        let (grid, dim) =
            (|| CubeCount::new_1d(cubes.len() as u32), CubeDim::new_1d(self.cube_threads as u32));
        let kept = Buffer::of(client, &vec![F::of(f32::MAX.into()); k * threads]);
        let neighbours = Buffer::of(client, &vec![0u32; k * threads]);
        let radii = Buffer::of(client, &vec![F::of(0.0); 4 * threads]);
        let counts = Buffer::of(client, &vec![0u32; 3 * threads]);
        macro_rules! pass {
            ($kernel:ident over $length:ident: $($buffer:ident),* $(; $option:ident)?) => {
                // SAFETY: see `kernels`.
                self.in_launches(cubes, $length, |pass| unsafe {
                    kernels::$kernel::launch_unchecked(
                        client, grid(), dim, self.tables.argument(), trials.argument(),
                        $($buffer.argument(),)* pass, self.layout, $($option,)? dtype,
                    )
                })?
            };
        }
        pass!(nearest over rows: kept, neighbours, radii);
        if self.search.counts() > 0 {
            if own_radii {
                pass!(widen over k: neighbours, radii);
            }
            pass!(count over rows: radii, counts; own_radii);
        }
        let (radii, counts) = (radii.read::<F>(client)?, counts.read::<u32>(client)?);
        let found = radii[..threads].iter().enumerate().map(|(thread, radius)| Neighbourhood {
            radius: if squared { radius.widen().sqrt() } else { radius.widen() },
            counts: std::array::from_fn(|count| counts[count * threads + thread]),
        });
        Ok(found.collect())
    }
}

impl<F: Scalar + CubeElement> Searcher for Scanner<F> {
    fn run(&self, trials: &[TableTrial], report: Report) -> Result<Vec<Vec<Neighbourhood>>, String> {
        let Search { rows, k, .. } = self.search;
        let mut words = Vec::with_capacity(trials.len() * (rows + 1));
        for trial in trials {
            words.push(trial.table as u32);
            match &trial.reordering {
                Some(order) => words.extend(order),
                None => words.extend(0..rows as u32),
            }
        }
        let words = Buffer::of(&self.client, &words);

        let mut by_trial = Vec::from_iter(trials.iter().map(|_| Vec::with_capacity(rows)));
        let (all, step) = (trials.len() * self.cubes_per_trial(), MOST_THREADS.min(MOST_ENTRIES / k));
        let step = step / CUBE_THREADS;
        for cubes in (0..all).step_by(step).map(|first| first..all.min(first + step)) {
            let mut done = 0;
            for (cube, found) in cubes.clone().zip(self.scan(&words, &cubes)?.chunks(self.cube_threads)) {
                let trial: &mut Vec<_> = &mut by_trial[cube / self.cubes_per_trial()];
                let count = found.len().min(rows - trial.len());
                trial.extend(&found[..count]);
                done += count;
            }
            report(done);
        }
        Ok(by_trial)
    }
}
