//! The code of a row kernel: its sweeps, and the work between them. After a sweep, each thread of a row holds the
//! row's totals.

use super::{
    definition::Definition,
    emit::{self, Emitter},
    instructions::Thread,
    team::Team,
    tile::Tile,
    totals::{RunningTotal, Total},
};
use crate::{
    backend::{
        Combine,
        cube::row_body::{Along, Piece, Read, RowBody, RunningPeak, Stage},
    },
    program::lanes::Lanes,
};
use cubecl::{ir::pliron::value::Value, prelude::*};
use std::collections::BTreeMap;

/// The most elements that a thread takes in one turn of a sweep.
const MOST_AT_A_TURN: usize = 16;
/// About how many instructions a running total takes for an element.
const RUNNING_STEPS: usize = 24;

/// For some of the kernel's inputs, the elements of one turn.
type Loaded = BTreeMap<usize, Vec<Value>>;

struct Row<'a> {
    kernel: &'a Definition<'a>,
    body: &'a RowBody,
    team: Team,
    outer: Value,
    column: Value,
    /// For each input: where its row starts, its step or pitch, its value if that is fixed, and its tile.
    starts: Vec<Value>,
    steps: &'a [Value],
    fixed: BTreeMap<usize, Value>,
    tiles: BTreeMap<usize, Tile>,
    values: BTreeMap<usize, Value>,
}

pub fn emit(kernel: &Definition, thread: Thread, body: &RowBody) {
    let mut row = Row::new(kernel, thread, body);
    let mut by_row = kernel.signature.outputs.len();
    for stage in &body.stages {
        match stage {
            Stage::PerRow(piece) => {
                let inputs = row.inputs(piece, &Loaded::new()).concat();
                row.values.extend(piece.gives.iter().copied().zip(Emitter::emit(
                    thread,
                    &piece.program.listing,
                    inputs,
                )));
            }
            Stage::Folds(folds, peaks) => row.fold(thread, folds, peaks),
            Stage::Elements(piece) => {
                row.write_elements(thread, piece);
                by_row -= piece.gives.len();
            }
        }
    }
    thread.when(row.team.leads, |thread| {
        (0..by_row).for_each(|output| kernel.store(thread, output, row.team.position, &[row.values[&output]]))
    });
}

impl<'a> Row<'a> {
    fn new(kernel: &'a Definition<'a>, thread: Thread, body: &'a RowBody) -> Self {
        let (team, zero) = (Team::new(kernel, thread, body), thread.word(0));
        let (outer, column) =
            if body.is_short { (team.row, zero) } else { thread.div_rem(team.row, kernel.inner) };
        let starts = kernel.offsets(thread, &kernel.readers, kernel.number(thread, outer, zero, column));
        let steps = &kernel.counts[kernel.counts.len() - kernel.readers.len()..];
        let (mut fixed, mut tiles) = (BTreeMap::new(), BTreeMap::new());
        for (input, (reader, along)) in kernel.readers.iter().zip(&body.along).enumerate() {
            if *along == Along::Fixed {
                fixed.insert(input, kernel.load(thread, reader, starts[input])[0]);
            } else if *along == Along::Tiled {
                let tile = Tile::new(thread, steps[input], body.cube_size);
                tile.fill(kernel, thread, &team, reader);
                tiles.insert(input, tile);
            }
        }
        if !tiles.is_empty() {
            sync_cube::expand(thread.scope);
        }
        Self { kernel, body, team, outer, column, starts, steps, fixed, tiles, values: BTreeMap::new() }
    }

    /// Shows `turn` where some of the thread's vectors start in the row, until it has seen them all. A short program takes
    /// several at a turn, so that more loads are under way at once.
    fn sweep(&self, thread: Thread, pieces: &[&Piece], extra_steps: usize, turn: impl Fn(Thread, &[Value])) {
        let (lanes, programs) = (self.body.lanes, pieces.iter().map(|piece| &*piece.program));
        let is_single = self.body.is_short || programs.clone().any(|program| program.iterations > 0);
        let elements =
            if is_single { 1 } else { emit::copies(thread, programs, extra_steps).min(MOST_AT_A_TURN) };
        let most = 1 << (elements / lanes).max(1).ilog2();

        let end = thread.select(self.team.is_active, self.kernel.folded, thread.word(0));
        let (place, stride) = (
            thread.variable(thread.scaled(self.team.member, lanes)),
            thread.scaled(self.team.members, lanes),
        );
        let ahead =
            |thread: Thread, vectors| thread.add_words(thread.load(place), thread.scaled(stride, vectors));
        for vectors in [most].into_iter().chain((most > 1).then_some(1)) {
            thread.repeat_while(
                |thread| thread.below(ahead(thread, vectors - 1), end),
                |thread| {
                    turn(thread, &Vec::from_iter((0..vectors).map(|vector| ahead(thread, vector))));
                    thread.store(place, ahead(thread, vectors));
                },
            );
        }
    }

    /// The elements of one input, in the vector that starts at this place.
    fn read(&self, thread: Thread, input: usize, place: Value) -> Vec<Value> {
        let Self { kernel, body, .. } = *self;
        let (reader, step) = (&kernel.readers[input], self.steps[input]);
        match body.along[input] {
            Along::Fixed => vec![self.fixed[&input]],
            Along::Tiled => vec![thread.load(self.tiles[&input].at(thread, &self.team, place))],
            Along::Linear if kernel.width(reader) > 1 => kernel.load_lanes(
                thread,
                reader,
                thread.add_words(self.starts[input], place),
                step,
                body.lanes,
            ),
            Along::Linear => kernel.load_lanes(
                thread,
                reader,
                thread.mul_add_words(place, step, self.starts[input]),
                step,
                body.lanes,
            ),
            Along::Scattered => (0..body.lanes as u32)
                .map(|lane| {
                    let element = kernel.number(
                        thread,
                        self.outer,
                        thread.add_words(place, thread.word(lane)),
                        self.column,
                    );
                    kernel.read(thread, std::slice::from_ref(reader), element)[0]
                })
                .collect(),
        }
    }

    fn inputs(&self, piece: &Piece, loaded: &Loaded) -> Vec<Vec<Value>> {
        let input = |read: &Read| match read {
            Read::OfRow(value) => vec![self.values[value]],
            Read::Input(input) => {
                self.fixed.get(input).map_or_else(|| loaded[input].clone(), |value| vec![*value])
            }
        };
        piece.reads.iter().map(input).collect()
    }

    /// Each output of the pieces, by its number, for the vectors at these places. All the loads come first.
    fn run(&self, thread: Thread, pieces: &[&Piece], places: &[Value]) -> Loaded {
        let mut loaded = Loaded::new();
        for read in pieces.iter().flat_map(|piece| &piece.reads) {
            if let Read::Input(input) = *read {
                loaded.entry(input).or_insert_with(|| {
                    places.iter().flat_map(|place| self.read(thread, input, *place)).collect()
                });
            }
        }
        let outputs = |piece: &&Piece| {
            let values = emit::for_lanes(
                thread,
                &piece.program,
                &self.inputs(piece, &loaded),
                places.len() * self.body.lanes,
            );
            Vec::from_iter(piece.gives.iter().copied().zip(values))
        };
        pieces.iter().flat_map(outputs).collect()
    }

    fn fold(&mut self, t: Thread, folds: &[(Piece, Combine)], peaks: &[RunningPeak]) {
        let running = Vec::from_iter(peaks.iter().map(|own| RunningTotal::new(t, own.is_wide)));
        let totals_of = |wanted: Combine| {
            let values = folds.iter().filter(|(_, own)| *own == wanted).flat_map(|(piece, _)| &piece.gives);
            let plain = values.filter(|value| peaks.iter().all(|own| own.peak != **value));
            Vec::from_iter(plain.map(|value| (*value, Total::new(t, wanted, !self.body.is_short))))
        };
        let [maxima, sums] = [Combine::Max, Combine::Sum].map(totals_of);
        let pieces = Vec::from_iter(folds.iter().map(|(piece, _)| piece));
        self.sweep(t, &pieces, RUNNING_STEPS * peaks.len(), |t, places| {
            let terms = self.run(t, &pieces, places);
            maxima.iter().chain(&sums).for_each(|(value, total)| total.add(t, &terms[value]));
            peaks.iter().zip(&running).for_each(|(own, total)| total.add(t, &terms[&own.peak]));
        });

        // The running totals come after the plain ones.
        let mut across_team = |combine, plain: &[(usize, Total)], more: Vec<Value>| {
            let own = Vec::from_iter(plain.iter().map(|(_, total)| total.get(t)).chain(more));
            let mut shared = self.team.combine(t, combine, &own);
            self.values.extend(plain.iter().map(|(value, _)| *value).zip(shared.drain(..plain.len())));
            shared
        };
        let highest = across_team(Combine::Max, &maxima, running.iter().map(|total| total.peak(t)).collect());
        running.iter().zip(&highest).for_each(|(total, peak)| total.raise(t, *peak));
        let pairs =
            across_team(Combine::Sum, &sums, running.iter().flat_map(|total| total.lifted_sums(t)).collect());
        for ((own, peak), pair) in peaks.iter().zip(highest).zip(pairs.chunks(2)) {
            let (ties, rest) = (pair[0], RunningTotal::lowered(t, pair[1]));
            self.values.insert(own.peak, t.select(t.is_nan(rest), rest, peak));
            self.values
                .extend(own.sums.iter().map(|(value, at_peak)| (*value, if *at_peak { ties } else { rest })));
        }
    }

    fn write_elements(&self, thread: Thread, piece: &Piece) {
        let Self { kernel, body, ref team, .. } = *self;
        let tiled = piece.gives.iter().filter(|_| body.tiles_outputs);
        let tiles = BTreeMap::from_iter(
            tiled.map(|output| (*output, Tile::new(thread, kernel.folded, body.cube_size))),
        );
        self.sweep(thread, &[piece], 0, |thread, places| {
            for (output, values) in self.run(thread, &[piece], places) {
                for (place, values) in places.iter().zip(values.chunks(body.lanes)) {
                    if let Some(tile) = tiles.get(&output) {
                        thread.store(tile.at(thread, team, *place), values[0]);
                    } else if kernel.signature.outputs[output].1 > 1 {
                        let offset = thread.add_words(self.starts[0], *place);
                        kernel.store(
                            thread,
                            output,
                            thread.div_rem(offset, thread.word(body.lanes as u32)).0,
                            values,
                        );
                    } else {
                        for (offset, value) in self.read(thread, 0, *place).into_iter().zip(values) {
                            kernel.store(thread, output, offset, &[*value]);
                        }
                    }
                }
            }
        });
        if !tiles.is_empty() {
            sync_cube::expand(thread.scope);
        }
        tiles.iter().for_each(|(output, tile)| tile.drain(kernel, thread, team, *output));
    }
}
