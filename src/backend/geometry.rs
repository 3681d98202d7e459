//! Where each element of a launch finds its inputs, so that views and broadcasts need no copy.

use super::{Argument, Launch, MAX_RANK, spanning};
use smallvec::SmallVec;

/// A number for each of some axes.
type PerAxis = SmallVec<[usize; MAX_RANK]>;

pub type Strides = [isize; MAX_RANK];

/// A tensor's shape and strides, lined up from the right. Its strides along axes of size 1 are 0.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    reversed: Strides,
}

impl Strided {
    pub fn new(shape: &[usize], strides: impl DoubleEndedIterator<Item = isize>) -> Self {
        let mut reversed = [0; MAX_RANK];
        for ((slot, size), stride) in reversed.iter_mut().zip(shape.iter().rev()).zip(strides.rev()) {
            *slot = if *size == 1 { 0 } else { stride };
        }
        Self { reversed }
    }

    pub fn row_major(shape: &[usize]) -> Self {
        Self::new(shape, (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize))
    }

    pub fn along(&self, axis: usize, rank: usize) -> isize {
        self.reversed[rank - 1 - axis]
    }
}

/// How an input's position follows from the number of the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It stays put.
    Uniform,
    /// It is that number.
    Dense,
    Strided,
}

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub argument: Argument,
    pub access: Access,
    pub offset: isize,
    pub strides: Strides,
}

/// The elements in the order in which they are numbered: `outer × folded × inner`, where `folded`
/// of them combine into each output. Axes that every input crosses in one stride are merged.
#[derive(Debug)]
pub struct Geometry {
    /// At least one axis.
    pub sizes: PerAxis,
    /// One for each input that the program reads.
    pub walks: Vec<Walk>,
    pub outer: usize,
    pub folded: usize,
    pub inner: usize,
}

impl Geometry {
    /// Kept axes after the last folded one stay innermost if they hold `least_inner` elements.
    pub fn new(launch: &Launch, tensors: &[Strided], least_inner: usize) -> Self {
        Self::reading(launch, launch.live_arguments(), tensors, least_inner)
    }

    /// Whether the walk's elements on the last axis are aligned vectors of this many.
    #[cfg(cube)]
    pub fn has_vectors(&self, walk: &Walk, lanes: usize) -> bool {
        let (last, others) = walk.strides[..self.sizes.len()].split_last().expect("there is an axis");
        *last == 1 && others.iter().all(|stride| stride.unsigned_abs().is_multiple_of(lanes))
    }

    /// For these arguments in place of the launch's own.
    pub fn reading(
        launch: &Launch,
        arguments: impl Iterator<Item = Argument>,
        tensors: &[Strided],
        least_inner: usize,
    ) -> Self {
        let (shape, rank) = (&launch.shape, launch.shape.len());
        let count = |axes: &[usize]| axes.iter().map(|axis| shape[*axis]).product::<usize>();
        let (folded, kept): (PerAxis, PerAxis) = (0..rank).partition(|axis| launch.folds(*axis));
        let trailing = kept.partition_point(|axis| folded.last().is_none_or(|last| axis < last));
        let (outer, inner) =
            kept.split_at(if count(&kept[trailing..]) >= least_inner { trailing } else { kept.len() });

        let (sources, mut walks): (SmallVec<[_; 4]>, Vec<_>) = arguments
            .map(|argument| {
                let (source, offset) = match argument {
                    Argument::Index(axes) => (Strided::row_major(&spanning(shape, axes)), 0),
                    Argument::Tensor(tensor) => (tensors[tensor], 0),
                    Argument::Number(_) => (Strided::row_major(&[]), 0),
                    Argument::Entry { tensor, entry } => {
                        (Strided::row_major(&[]), tensors[tensor].along(0, 1) * entry as isize)
                    }
                };
                (source, Walk { argument, access: Access::Strided, offset, strides: [0; MAX_RANK] })
            })
            .unzip();

        let mut sizes = PerAxis::new();
        for &axis in outer.iter().chain(&folded).chain(inner).filter(|axis| shape[**axis] != 1) {
            let continues = |(walk, source): (&Walk, &Strided)| {
                walk.strides[sizes.len() - 1] == source.along(axis, rank) * shape[axis] as isize
            };
            if sizes.is_empty() || !walks.iter().zip(&sources).all(continues) {
                sizes.push(1);
            }
            let last = sizes.len() - 1;
            sizes[last] *= shape[axis];
            for (walk, source) in walks.iter_mut().zip(&sources) {
                walk.strides[last] = source.along(axis, rank);
            }
        }
        if sizes.is_empty() {
            sizes.push(1);
        }

        let dense = Strided::row_major(&sizes);
        for walk in &mut walks {
            if walk.strides == [0; MAX_RANK] {
                walk.access = Access::Uniform;
            } else if (0..sizes.len()).all(|axis| walk.strides[axis] == dense.along(axis, sizes.len())) {
                walk.access = Access::Dense;
            }
        }
        Self { sizes, walks, outer: count(outer), folded: count(&folded), inner: count(inner) }
    }
}
