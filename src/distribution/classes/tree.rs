//! Draws classes by descending a binary tree of partial sums (Wong and Easton, 1980).
//!
//! A running sum in `f32` cannot tell apart classes below 10⁻⁷, and neither can one uniform number. Here
//! each level takes a fresh one, and compares its fine end with the rarer branch's share. So every
//! probability down to 2⁻⁶⁴ keeps its relative accuracy, and a weight of 0 is never chosen.

use super::{
    ending,
    weights::{Choice, Weights},
};
use crate::{
    formula::{Domain, Operand, Real, when},
    random::Key,
};

/// In a level of n nodes, the children of node j are j and n + j. So each half is a view.
struct SumTree<const D: usize> {
    /// For each level from the root down, the weight of each node's second child over that of its first.
    odds: Vec<Operand<D>>,
    total: Operand<D>,
}

/// The share of the rarer child, and that of the other.
fn shares(odds: Real) -> [Real; 2] {
    let ratio = odds.greater(1.0).select(odds.recip(), odds);
    [ratio / (1.0 + ratio), (1.0 + ratio).recip()]
}

impl<const D: usize> Weights<'_, D> {
    fn tree(&self) -> SumTree<D> {
        let (stages, classes) = (self.stages, self.entries.dims()[D - 1]);
        let inputs = [&self.entries.detach(), &self.peak()];
        let [mut level] = stages.map_with(self.form, inputs, |form, [x, peak]| [form.weight(x, peak)]);
        if !classes.is_power_of_two() {
            level = stages
                .concatenated([&level, &stages.filling(&level, 0.0, classes.next_power_of_two() - classes)]);
        }
        let mut odds = Vec::new();
        while level.dims()[D - 1] > 1 {
            let half = level.dims()[D - 1] / 2;
            let halves = [0, half].map(|start| stages.part(&level, start, half));
            let [sums, ratios] =
                stages.map(halves.each_ref(), |[first, second]| [first + second, second / first]);
            odds.insert(0, ratios);
            level = sums;
        }
        SumTree { odds, total: level }
    }

    /// A class for each element of `shape`.
    pub fn choose(&self, key: Key, shape: [usize; D]) -> Choice<D> {
        let SumTree { odds, total } = self.tree();
        let mut index = self.stages.prepare(&0.into()).expand(shape);
        for (depth, odds) in odds.iter().enumerate() {
            let inputs = [&index, &self.stages.pick(odds, &index), &depth.into(), &odds.dims()[D - 1].into()];
            [index] = self.stages.draw(key.clone(), inputs, |stream, [index, odds, depth, nodes]| {
                let uniform = stream.attempt(depth).uniform();
                let rarer = !uniform.upper & uniform.tail.less(shares(odds)[0]);
                let second = (odds.less_equal(1.0) & rarer) | (odds.greater(1.0) & !rarer);
                [second.select(index + nodes, index)]
            });
        }
        Choice { index, check: total }
    }

    /// How often each class comes up in `count` draws: each node's count is split by a binomial draw.
    pub fn split(&self, key: Key, count: &Operand<D>, shape: [usize; D]) -> Operand<D> {
        let (SumTree { odds, total }, [key]) = (self.tree(), key.split());
        let [count] = self
            .stages
            .map([count, &total], |[n, total]| [n.nan_unless(Domain::Count.holds(n) & !total.is_nan())]);
        let mut counts = count.expand(ending(shape, 1));
        for (depth, odds) in (0..).zip(&odds) {
            let children = self.stages.draw(key.fold_in(depth), [&counts, odds], |stream, [count, odds]| {
                // The rarer child is the one that is drawn, since a huge count would round it away.
                let [rare, common] = shares(odds);
                let rarer = when(count.greater(0.0), || stream.binomial(count, rare, common), count);
                let flipped = odds.greater(1.0);
                [flipped.select(rarer, count - rarer), flipped.select(count - rarer, rarer)]
            });
            counts = self.stages.concatenated(children.each_ref());
        }
        self.stages.part(&counts, 0, shape[D - 1])
    }
}
