//! The score of a forecast that is given by draws.
//!
//! Let bᵢ be the number of members below xᵢ less the number above it. Then Σᵢⱼ |xᵢ − xⱼ| = 2 Σᵢ bᵢ (xᵢ − y), since the b
//! add up to 0. So the score is Σᵢ (xᵢ − y)(n sign(xᵢ − y) − bᵢ)/(m n). No term of that is negative, and each factor of
//! xᵢ − y is the derivative in xᵢ.

use super::Forecast;
use crate::{
    backend::{MAX_ELEMENTS, portable},
    distribution::compound::Mask,
    formula::{Array, Operand, Placement, Real, check, row, working_dtype},
};
use burn::{prelude::*, tensor::AsIndex};

/// Up to this many members, each is compared with every other in place of a sort: on the CPU, and on a GPU, where a sort
/// waits for the device.
const FEW: [usize; 2] = [64, 1024];

/// A [`Forecast`] that is given by m draws, its *members*, which lie along one axis of a tensor.
///
/// Its score is Σᵢ |xᵢ − y|/m − Σᵢⱼ |xᵢ − xⱼ|/(2 m n). With n = m, that is the score of the members' own distribution. With
/// [`fair`](Self::fair), n is m − 1. Members that tie share their gradients equally, and one that is not finite makes its
/// score NaN. Large ensembles are sorted, so the work grows as m log m.
///
/// The targets either have size 1 on the members' axis, or lack that axis. The scores have the targets' rank.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::loss::{CrpsLoss, Ensemble};
///
/// let device = Device::flex();
/// let members = Tensor::<2>::from_floats([[1.0, 5.0], [3.0, 5.0]], &device);
/// let (forecast, targets) = (Ensemble::new(members, 0), Tensor::<1>::from_floats([2.0, 9.0], &device));
/// let score = |forecast: Ensemble<2>| CrpsLoss::new().forward_no_reduction(&forecast, &targets).into_data();
/// assert_eq!(score(forecast.clone()), [0.5f32, 4.0].into());
/// assert_eq!(score(forecast.clone().fair()), [0.0f32, 4.0].into());
/// assert_eq!(score(forecast.to_event(1)), [4.5f32].into());
/// ```
#[derive(Clone, Debug)]
pub struct Ensemble<const D: usize> {
    members: Operand<D>,
    axis: usize,
    is_fair: bool,
    event_axes: usize,
}

impl<const D: usize> Ensemble<D> {
    /// From members that lie along `dim`. A negative one counts from the end.
    ///
    /// # Panics
    /// If there is no axis `dim`, or it is empty.
    #[track_caller]
    pub fn new(members: impl Into<Operand<D>>, dim: impl AsIndex) -> Self {
        let (members, axis) = (members.into(), check::axis(&"Ensemble::new", dim, D));
        let dims = members.dims();
        assert!(dims[axis] > 0, "Ensemble::new: `members` has shape {dims:?}, which is empty along `dim`");
        Self { members, axis, is_fair: false, event_axes: 0 }
    }

    /// The estimate whose mean is the score of the distribution that the members were drawn from, if they are independent.
    /// Train with this one: the plain score of a few members is least for a spread that is too small.
    ///
    /// # Panics
    /// If there is only one member.
    #[must_use]
    #[track_caller]
    pub fn fair(self) -> Self {
        assert!(self.members.dims()[self.axis] > 1, "Ensemble::fair: it needs at least 2 members, found 1");
        Self { is_fair: true, ..self }
    }

    /// Treats the last `axes` axes of the targets as one event, over which the scores are summed.
    #[must_use]
    pub fn to_event(self, axes: usize) -> Self {
        Self { event_axes: axes, ..self }
    }
}

impl<const D: usize> Forecast<D> for Ensemble<D> {
    #[track_caller]
    fn scores<const E: usize>(&self, function: &'static str, targets: Operand<E>) -> Tensor<E> {
        const { assert!(E + 1 >= D, "the targets may lack the axis of the members, but no other") };
        let (given, own, events) = (targets.dims(), self.members.dims(), self.event_axes);
        assert!(events <= E, "{function}: an event has {events} axes, but `targets` has shape {given:?}");
        let (added, mut lined_up) = (E.saturating_sub(D), given.to_vec());
        let axis = self.axis + added;
        if E < D {
            lined_up.insert(axis, 1);
        }
        assert!(
            lined_up[axis] == 1,
            "{function}: `targets` has shape {given:?}, but needs size 1 on axis {axis}, where the members lie"
        );
        let members = Array::from(&self.members).expand(&[&vec![1; added][..], &own].concat());
        let y = Array::from(&targets);
        let in_line = y.expand(&lined_up);
        let inputs = [members.named("members"), in_line.named("targets")];
        let (mut shape, placement) = Placement::of_call(&function, &inputs);
        let working = placement.for_integers(&inputs);
        let (members, y) = (working.enter(members), working.enter(y).reshape(&lined_up));
        let others = ((own[self.axis] - usize::from(self.is_fair)) as f64).into();
        let call = Array::call(&[&members, &y, &balances(&members.detach(), axis, &working), &others]);
        let scores = call.along([axis]).reduce(|[x, y, balance, others]| {
            let slope = (others * sign(x.detach(), y.detach()) - balance) / (others * row::length());
            let term = (x - y).mul_or_zero(slope).nan_unless(x.is_finite() & !y.is_nan());
            row::sum(term).checked_result(true.into())
        });
        shape.splice(axis..=axis, (E >= D).then_some(1));
        placement.finish(Array::from(scores).reshape(&shape))
    }

    fn event_axes(&self) -> usize {
        self.event_axes
    }

    fn kept<const E: usize>(&self) -> Option<Mask<E>> {
        None
    }
}

/// That of x − `other`.
fn sign(x: Real, other: Real) -> Real {
    x.greater(other).select(1.0, x.less(other).select(-1.0, 0.0))
}

/// For each member, the number below it less the number above it.
fn balances(members: &Array, axis: usize, working: &Placement) -> Array {
    let dims = members.dims();
    let [before, count, after] =
        [&dims[..axis], &dims[axis..=axis], &dims[axis + 1..]].map(|sizes| sizes.iter().product::<usize>());
    let few = FEW[usize::from(portable::is_asynchronous(&working.worker()))];
    if before * after == 0 {
        return 0.0.into();
    }
    if count > few || before * count * count * after > MAX_ELEMENTS {
        let data = TensorData::new(by_sorting(&members.read(), count, after), [before * count * after]);
        let place = (&working.worker(), working_dtype(working.dtype));
        return Array::from(Tensor::<1>::from_data(data, place)).reshape(dims);
    }
    let [own, other] = [[count, 1], [1, count]].map(|[i, j]| members.reshape(&[before, i, j, after]));
    Array::from(Array::call(&[&own, &other]).along([2]).reduce(|[x, other]| row::sum(sign(x, other))))
        .reshape(dims)
}

/// The same on the host, for `count` members that lie `stride` apart.
fn by_sorting(members: &[f64], count: usize, stride: usize) -> Vec<f64> {
    let (mut balances, mut row) = (vec![0.0; members.len()], Vec::with_capacity(count));
    for start in (0..members.len()).step_by(count * stride).flat_map(|block| block..block + stride) {
        row.clear();
        row.extend((start..).step_by(stride).take(count).map(|at| (members[at], at)));
        row.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        for ties in row.chunk_by(|a, b| a.0 == b.0) {
            let above = count - below - ties.len();
            ties.iter().for_each(|(_, at)| balances[*at] = below as f64 - above as f64);
            below += ties.len();
        }
    }
    balances
}
