//! Puts a kernel's passes into as few sweeps as it can, and takes out of each what is the same along the row.

use crate::{
    backend::{
        Argument, Combine, Launch,
        cube::row_body::{Along, Piece, Read, RunningPeak, Stage},
    },
    program::Program,
};
use std::sync::Arc;

/// The kernel's inputs. Tensors from the number `given` on are the passes' own outputs. A number has an input wherever
/// it is read, so that the kernel does not depend on which of them are equal.
pub fn arguments(passes: &[Launch], given: usize, writes_elements: bool) -> Vec<Argument> {
    let mut arguments = Vec::from_iter(writes_elements.then_some(Argument::ELEMENT));
    for argument in passes.iter().flat_map(Launch::live_arguments) {
        match argument {
            Argument::Tensor(tensor) if tensor >= given => {}
            Argument::Number(_) => arguments.push(argument),
            _ if !arguments.contains(&argument) => arguments.push(argument),
            _ => {}
        }
    }
    arguments
}

struct Schedule<'a> {
    along: &'a [Along],
    /// For each of a row's values, the number of sweeps that it waits for.
    levels: Vec<usize>,
    /// Each stage, after that many sweeps, its own included.
    stages: Vec<(usize, Stage)>,
}

/// A short row is read from a tile or the cache, where a second sweep costs less than a running peak.
pub fn stages(
    passes: &[Launch],
    given: usize,
    arguments: &[Argument],
    along: &[Along],
    writes_elements: bool,
    is_short: bool,
) -> Vec<Stage> {
    let outputs = passes.iter().map(|pass| pass.outputs.len()).sum();
    let mut schedule = Schedule { along, levels: vec![0; outputs], stages: Vec::new() };
    let mut numbers = (0..arguments.len()).filter(|input| matches!(arguments[*input], Argument::Number(_)));
    let mut first = 0;
    for (position, pass) in passes.iter().enumerate() {
        let read = |(input, argument): (usize, &Argument)| match *argument {
            _ if !pass.program.reads_input(input) => None,
            Argument::Tensor(tensor) if tensor >= given => Some(Read::OfRow(tensor - given)),
            Argument::Number(_) => numbers.next().map(Read::Input),
            _ => arguments.iter().position(|own| own == argument).map(Read::Input),
        };
        let reads = Vec::from_iter(pass.arguments.iter().enumerate().map(read));
        let mut chosen = Vec::from_iter(0..pass.outputs.len());
        for (output, sum) in pass.exponentials.iter().filter(|_| !is_short) {
            if let Some(Read::OfRow(peak)) = reads[sum.peak] {
                schedule.add_running(peak, (first + output, sum.at_peak), sum.is_wide);
                chosen.retain(|own| own != output);
            }
        }
        let (program, gives) = (pass.program.select(&chosen), chosen.iter().map(|own| first + own).collect());
        first += pass.outputs.len();
        match pass.fold {
            _ if chosen.is_empty() => {}
            Some((combine, _)) => {
                let piece = schedule.hoisted(&program, reads, gives);
                let level = schedule.place(&piece, 1);
                schedule.sweep(level).0.push((piece, combine));
            }
            None if writes_elements && position + 1 == passes.len() => {
                let piece = schedule.hoisted(&program, reads, gives);
                schedule.stages.push((usize::MAX, Stage::Elements(piece)));
            }
            None => schedule.add_per_row(piece(program, &reads, gives)),
        }
    }
    schedule.stages.sort_by_key(|(level, stage)| (*level, matches!(stage, Stage::PerRow(_))));
    schedule.stages.into_iter().map(|(_, stage)| stage).collect()
}

fn piece(program: Arc<Program>, reads: &[Option<Read>], gives: Vec<usize>) -> Piece {
    let reads = program.inputs_read().map(|input| reads[input].expect("its pass reads that too")).collect();
    Piece { program, reads, gives }
}

impl Schedule<'_> {
    /// The level of a piece that takes this many `sweeps` itself.
    fn place(&mut self, piece: &Piece, sweeps: usize) -> usize {
        let wait = |read: &Read| if let Read::OfRow(value) = read { self.levels[*value] } else { 0 };
        let level = piece.reads.iter().map(wait).max().unwrap_or(0) + sweeps;
        piece.gives.iter().for_each(|value| self.levels[*value] = level);
        level
    }

    fn add_per_row(&mut self, piece: Piece) {
        let level = self.place(&piece, 0);
        self.stages.push((level, Stage::PerRow(piece)));
    }

    fn sweep(&mut self, level: usize) -> (&mut Vec<(Piece, Combine)>, &mut Vec<RunningPeak>) {
        let is_it = |(own, stage): &(usize, Stage)| *own == level && matches!(stage, Stage::Folds(..));
        let position = self.stages.iter().position(is_it).unwrap_or_else(|| {
            self.stages.push((level, Stage::Folds(Vec::new(), Vec::new())));
            self.stages.len() - 1
        });
        let (_, Stage::Folds(folds, peaks)) = &mut self.stages[position] else { unreachable!("found above") };
        (folds, peaks)
    }

    fn add_running(&mut self, peak: usize, sum: (usize, bool), is_wide: bool) {
        self.levels[sum.0] = self.levels[peak];
        let peaks = self.sweep(self.levels[peak]).1;
        match peaks.iter_mut().find(|own| own.peak == peak) {
            Some(own) => {
                own.sums.push(sum);
                own.is_wide |= is_wide;
            }
            None => peaks.push(RunningPeak { peak, sums: vec![sum], is_wide }),
        }
    }

    /// What is left of a program for each element. Its costly work for the whole row becomes a stage.
    fn hoisted(&mut self, program: &Arc<Program>, mut reads: Vec<Option<Read>>, gives: Vec<usize>) -> Piece {
        let varies = |read: &Option<Read>| matches!(read, Some(Read::Input(input)) if self.along[*input] != Along::Fixed);
        let chosen = Vec::from_iter(reads.iter().map(|read| !varies(read)));
        let Some(split) = program.split(&chosen) else { return piece(program.clone(), &reads, gives) };
        let passed = self.levels.len()..self.levels.len() + split.prelude.output_count();
        self.levels.resize(passed.end, 0);
        self.add_per_row(piece(split.prelude, &reads, passed.clone().collect()));
        reads.truncate(program.listing.inputs.len());
        reads.extend(passed.map(|value| Some(Read::OfRow(value))));
        piece(split.rest, &reads, gives)
    }
}
