//! Draws classes by descending a binary tree of partial sums (Wong and Easton, 1980).
//!
//! A running sum in `f32` cannot tell apart classes below 10⁻⁷, and neither can one uniform number. Here
//! each level takes a fresh one, and compares its fine end with the rarer branch's share. So every
//! probability down to 2⁻⁶⁴ keeps its relative accuracy, and a weight of 0 is never chosen.

use super::{
    pick::{concatenated, filling, part, pick},
    step,
};
use crate::{
    distribution::family::ending,
    formula::{Domain, Operand, Real, when},
    random::{Key, Stream},
    special::{WeightForm, Weights},
};

/// In a level of n nodes, the children of node j are j and n + j. So each half is a view.
pub struct SumTree<const D: usize> {
    /// For each level from the root down, the weight of each node's second child over that of its first.
    odds: Vec<Operand<D>>,
    /// NaN in an invalid row.
    pub total: Operand<D>,
    classes: usize,
}

/// The share of the rarer child, and that of the other.
fn shares(odds: Real) -> [Real; 2] {
    let ratio = odds.greater(1.0).select(odds.recip(), odds);
    [ratio / (1.0 + ratio), (1.0 + ratio).recip()]
}

impl<const D: usize> SumTree<D> {
    /// From weights that have entered.
    pub fn new(form: WeightForm, entries: &Operand<D>) -> Self {
        let classes = entries.dims()[D - 1];
        let mut level: Operand<D> =
            step([&entries.detach()]).map_with(form, |[x], form| Weights::new(*form, x).weight).into();
        if !classes.is_power_of_two() {
            level = concatenated([&level, &filling(&level, 0.0, classes.next_power_of_two() - classes)]);
        }
        let mut odds = Vec::new();
        while level.dims()[D - 1] > 1 {
            let half = level.dims()[D - 1] / 2;
            let halves = [0, half].map(|start| part(&level, start, half));
            let [sums, ratios] =
                step(halves.each_ref()).map(|[first, second]| [first + second, second / first]);
            odds.insert(0, ratios.into());
            level = sums.into();
        }
        Self { odds, total: level, classes }
    }

    /// A class for each element of `shape`. It is 0 in an invalid row, so that it can always be looked up.
    pub fn choose(&self, key: Key, shape: [usize; D]) -> Operand<D> {
        let mut index = Operand::<D>::from(0).expand(shape);
        for (depth, odds) in self.odds.iter().enumerate() {
            let call = step([&index, &pick(odds, &index), &depth.into(), &odds.dims()[D - 1].into()])
                .key(key.clone());
            index = Operand::from(call.map(|[index, odds, depth, nodes]| {
                let uniform = Stream::current().attempt(depth).uniform();
                let rarer = !uniform.upper & uniform.tail.less(shares(odds)[0]);
                let second = (odds.less_equal(1.0) & rarer) | (odds.greater(1.0) & !rarer);
                second.select(index + nodes, index)
            }));
        }
        index
    }

    /// How often each class comes up in `count` draws: each node's count is split by a binomial draw.
    pub fn split(&self, key: Key, count: &Operand<D>, shape: [usize; D]) -> Operand<D> {
        let [key] = key.split();
        let count = step([count, &self.total])
            .map(|[n, total]| n.nan_unless(Domain::Count.holds(n) & !total.is_nan()));
        let mut counts = Operand::from(count).expand(ending(shape, 1));
        for (depth, odds) in (0..).zip(&self.odds) {
            let children = step([&counts, odds]).key(key.fold_in(depth)).map(|[count, odds]| {
                // The rarer child is the one that is drawn, since a huge count would round it away.
                let [rare, common] = shares(odds);
                let rarer =
                    when(count.greater(0.0), || Stream::current().binomial(count, rare, common), count);
                let flipped = odds.greater(1.0);
                [flipped.select(rarer, count - rarer), flipped.select(count - rarer, rarer)]
            });
            counts = concatenated(children.map(Operand::from).each_ref());
        }
        part(&counts, 0, self.classes)
    }
}
