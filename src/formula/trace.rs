//! The recording in progress on this thread, and [`Real`], a handle into it.

use super::{
    binding::{Binding, Role},
    signature::Signature,
    source::PARTS,
};
use crate::program::{Builder, Id, Op, Precision};
use burn::tensor::{DType, bf16, f16};
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    panic::Location,
    rc::Rc,
    sync::atomic::{AtomicU32, Ordering},
};

/// One element of a tensor, inside a formula.
///
/// It holds no number: arithmetic on it records steps of a program, with their derivatives. It is
/// `f64` for `f64` tensors and `f32` for all others, and follows IEEE 754, except that a product
/// may be fused into the sum that reads it. Plain numbers mix with it freely.
///
/// In the chain rule, zero times anything is zero. So an infinite or NaN derivative does no harm
/// where it is not used.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::formula::map;
///
/// let x = Tensor::<1>::from_floats([-0.25, 4.0], &Device::flex());
/// let [whole, clamped] = map(|[x]| [x.floor() + x.round(), x.max(0.0).min(1.0)], [(&x).into()]);
/// assert_eq!(whole.into_data(), [-1.0f32, 8.0].into());
/// assert_eq!(clamped.into_data(), [0.0f32, 1.0].into());
///
/// // 1 + 2√|x| + 3|x|, and 1/x².
/// let y = map(|[x]| x.abs().sqrt().polynomial(&[1.0, 2.0, 3.0]), [(&x).into()]);
/// assert_eq!(y.into_data(), [2.75f32, 17.0].into());
/// assert_eq!(map(|[x]| x.recip().powi(2), [x.into()]).into_data(), [16.0f32, 0.0625].into());
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Real {
    recording: u32,
    index: u32,
}

/// One direction of differentiation. Each `jvp` opens a level, as do a formula's inputs together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Direction {
    pub level: u32,
    pub input: usize,
}

/// Which derivative is meant, innermost level first. The empty path is the value.
pub type Path = Vec<Direction>;

/// A value and its derivatives. One that is missing is zero.
pub type Jet = BTreeMap<Path, Id>;

/// The limits of the type in which results are stored, which may be narrower than [`Real`].
#[derive(Clone, Copy)]
pub struct Storage {
    /// The least positive number, which is subnormal.
    pub least: f64,
    pub least_normal: f64,
    pub greatest: f64,
}

impl Storage {
    /// The gap between 1 and the next float.
    pub fn epsilon(self) -> f64 {
        self.least / self.least_normal
    }
}

/// Directions in which a value moves, but which its derivatives leave out, wholly or in part.
pub type Cuts = BTreeSet<Direction>;

/// What the calls of `with_partial` on one value have found so far.
#[derive(Clone)]
pub struct Statement {
    /// Cut from the arguments themselves. The caller meant those to be constants.
    pub of_inputs: Cuts,
    /// The direction of a stated partial, an outer one that was cut from it, and where it was stated.
    pub doubts: BTreeMap<[Direction; 2], &'static Location<'static>>,
}

/// How the gradient of one variable passes to the values that it was made from.
#[derive(Clone)]
pub struct PullbackRule {
    /// Whether the variable belongs to a whole row, and not to one element.
    pub per_row: bool,
    /// For each of those values, its derivative in each earlier variable.
    pub slopes: Vec<Vec<(usize, Id)>>,
    pub pullback: Rc<dyn Fn(Real) -> Vec<Real>>,
    /// Its value, if it is [shared](Real::shared).
    pub node: Option<Id>,
}

/// All that is known of one [`Real`].
struct Recorded {
    parts: Jet,
    cuts: Cuts,
    statement: Option<Statement>,
}

pub struct Recording {
    pub builder: Builder,
    /// The levels whose derivatives are wanted now, outermost first.
    pub levels: Vec<u32>,
    pub levels_opened: u32,
    pub signature: Signature,
    /// The program's inputs, in order.
    pub bindings: Vec<(Binding, Id)>,
    pub rules: Vec<PullbackRule>,
    /// Draws that were made inside the formula, and their parts.
    pub draws: Vec<(Id, [Real; PARTS])>,
    reals: Vec<Recorded>,
    recording: u32,
}

thread_local!(static TRACE: RefCell<Option<Recording>> = const { RefCell::new(None) });

/// Records what `body` does with the inputs of a call. Level 0 is open, for derivatives in them.
pub fn record<T>(signature: &Signature, body: impl FnOnce(&[Real]) -> T) -> T {
    /// Runs even if the formula panics.
    struct Restore(Option<Recording>);
    impl Drop for Restore {
        fn drop(&mut self) {
            TRACE.set(self.0.take());
        }
    }
    static RECORDINGS: AtomicU32 = AtomicU32::new(0);
    let precision = if signature.working == DType::F64 { Precision::Double } else { Precision::Single };
    let _outer = Restore(TRACE.replace(Some(Recording {
        builder: Builder::new(precision),
        levels: vec![0],
        levels_opened: 1,
        signature: signature.clone(),
        bindings: vec![(Binding::Index, Builder::INDEX)],
        rules: Vec::new(),
        draws: Vec::new(),
        reals: Vec::new(),
        recording: RECORDINGS.fetch_add(1, Ordering::Relaxed),
    })));
    let inputs = signature.inputs.iter().enumerate().map(|(input, kind)| (Real::input(input), kind.is_part));
    body(&Vec::from_iter(inputs.filter(|(_, is_part)| !is_part).map(|(input, _)| input)))
}

/// The position and the name of the program's input with this binding, which is added if it is new.
pub fn bind(binding: Binding) -> (usize, Id) {
    with(|trace| {
        let position = trace.bindings.iter().position(|(own, _)| *own == binding).unwrap_or_else(|| {
            trace.bindings.push((binding, trace.builder.add_input()));
            trace.bindings.len() - 1
        });
        (position, trace.bindings[position].1)
    })
}

/// The binding of a value that is one of the program's inputs.
pub fn binding_of(id: Id) -> Option<Binding> {
    with(|trace| trace.bindings.iter().find(|(_, own)| *own == id).map(|(binding, _)| *binding))
}

pub fn with<T>(action: impl FnOnce(&mut Recording) -> T) -> T {
    TRACE.with_borrow_mut(|trace| {
        action(trace.as_mut().expect("a `Real` exists only inside a formula given to `map` or `reduce`"))
    })
}

pub fn apply(op: Op, args: &[Id]) -> Id {
    with(|trace| trace.builder.apply(op, args))
}

pub fn float(value: f64) -> Id {
    with(|trace| trace.builder.float(value))
}

pub fn constant(id: Id) -> Option<f64> {
    with(|trace| trace.builder.as_float(id))
}

/// The value as later passes read it, once one has written it. A constant or an input needs no pass.
pub fn written(role: Role, id: Id) -> Id {
    if constant(id).is_some() || binding_of(id).is_some() { id } else { bind(Binding::Written(role, id)).1 }
}

pub fn precision() -> Precision {
    with(|trace| trace.builder.precision())
}

pub fn storage() -> Storage {
    macro_rules! of {
        ($type:ident) => {
            Storage {
                least: $type::from_bits(1).into(),
                least_normal: $type::MIN_POSITIVE.into(),
                greatest: $type::MAX.into(),
            }
        };
    }
    match with(|trace| trace.signature.dtype) {
        DType::F64 => of!(f64),
        DType::F16 => of!(f16),
        DType::BF16 => of!(bf16),
        _ => of!(f32),
    }
}

/// The gap between 1 and the next [`Real`], for a formula's stopping rules.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::formula;
/// let x = Tensor::<1>::ones([1], &Device::flex());
/// let gap: f32 = formula::map(|[x]| x * formula::epsilon(), [x.into()]).into_scalar();
/// assert_eq!(gap, f32::EPSILON);
/// ```
pub fn epsilon() -> f64 {
    precision().epsilon()
}

/// Panics unless a handle belongs to the recording in progress.
pub fn check_recording(recording: u32) {
    assert_eq!(recording, current_recording(), "a value was kept from one formula and used in another");
}

pub fn current_recording() -> u32 {
    with(|trace| trace.recording)
}

impl Real {
    pub(super) fn from_parts(parts: Jet) -> Self {
        Self::new(parts, Cuts::new(), None)
    }

    pub(super) fn new(mut parts: Jet, cuts: Cuts, statement: Option<Statement>) -> Self {
        with(|trace| {
            parts.retain(|path, id| path.is_empty() || trace.builder.as_float(*id) != Some(0.0));
            parts.entry(Path::new()).or_insert_with(|| trace.builder.float(0.0));
            trace.reals.push(Recorded { parts, cuts, statement });
            Self { recording: trace.recording, index: trace.reals.len() as u32 - 1 }
        })
    }

    /// The value, and the derivatives that are wanted now.
    pub(super) fn parts(self) -> Jet {
        let (mut parts, statement) = self.as_stated();
        if let Some(statement) = statement {
            statement.mark_unknown(&mut parts);
        }
        parts
    }

    /// [`Self::parts`] before the doubts of a statement are weighed, since a further partial may remove them.
    pub(super) fn as_stated(self) -> (Jet, Option<Statement>) {
        check_recording(self.recording);
        with(|trace| {
            let entry = &trace.reals[self.index as usize];
            let wanted = |path: &Path| path.iter().all(|direction| trace.levels.contains(&direction.level));
            let parts = entry.parts.iter().filter(|(path, _)| wanted(path));
            (parts.map(|(path, id)| (path.clone(), *id)).collect(), entry.statement.clone())
        })
    }

    /// With the directions that are not wanted now, which whatever is computed from this value will lack.
    pub(super) fn cuts(self) -> Cuts {
        check_recording(self.recording);
        with(|trace| {
            let Recorded { parts, cuts, .. } = &trace.reals[self.index as usize];
            let hidden = parts.keys().flatten().filter(|direction| !trace.levels.contains(&direction.level));
            cuts.iter().chain(hidden).copied().collect()
        })
    }

    /// A value with no derivatives.
    pub(super) fn plain(id: Id) -> Self {
        Self::from_parts(Jet::from([(Path::new(), id)]))
    }

    /// The program's input with this binding.
    pub(super) fn bound(binding: Binding) -> Self {
        Self::plain(bind(binding).1)
    }

    /// The call's input with this number.
    pub(super) fn input(input: usize) -> Self {
        let value = Self::bound(Binding::Input(input));
        if with(|trace| trace.signature.inputs[input].is_tracked) { value.variable(input) } else { value }
    }

    /// The same value, with derivative 1 in this direction of level 0, and in no other.
    pub(super) fn variable(self, input: usize) -> Self {
        Self::from_parts(Jet::from([
            (Path::new(), self.id()),
            (vec![Direction { level: 0, input }], float(1.0)),
        ]))
    }

    /// Each direction of level 0 in which it moves, and its derivative there.
    pub(super) fn slopes(self) -> Vec<(usize, Id)> {
        let slope = |(path, id): (Path, Id)| match path[..] {
            [Direction { level: 0, input }] => Some((input, id)),
            _ => None,
        };
        self.parts().into_iter().filter_map(slope).collect()
    }

    pub(super) fn id(self) -> Id {
        check_recording(self.recording);
        with(|trace| trace.reals[self.index as usize].parts[&Path::new()])
    }
}
