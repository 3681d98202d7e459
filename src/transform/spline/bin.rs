//! From unconstrained parameters to the one bin that holds a value.

use crate::formula::{Real, row};

/// The least share of the interval that a bin takes, and the least slope at a knot.
pub const LEAST: f64 = 1e-3;

/// What the softmax divides among this many bins, once each has had its least share.
pub fn spare(count: usize) -> f64 {
    1.0 - LEAST * count as f64
}

/// The parameters of one bin.
#[derive(Clone, Copy)]
struct Entry {
    position: Real,
    /// Its width and its height.
    sizes: [Real; 2],
    /// At its upper knot. For the last bin it is 0, which stands for slope 1.
    derivative: Real,
}

/// The bins of one spline, in either of two layouts. The search is the same for both.
pub struct Bins {
    count: usize,
    /// One for each bin, or a single one that runs along the row.
    entries: Vec<Entry>,
}

impl Bins {
    /// The `inputs` are three rows, or else a column for each width, each height and each inner derivative.
    pub fn new(count: usize, inputs: &[Real]) -> Self {
        let column = |bin: usize| Entry {
            position: (bin as f64).into(),
            sizes: [inputs[bin], inputs[count + bin]],
            derivative: inputs.get(2 * count + bin).copied().unwrap_or(0.0.into()),
        };
        let entries = match *inputs {
            [width, height, derivative] => {
                vec![Entry { position: row::position(), sizes: [width, height], derivative }]
            }
            _ => (0..count).map(column).collect(),
        };
        Self { count, entries }
    }

    fn fold(
        &self,
        of_row: fn(Real) -> Real,
        both: fn(Real, Real) -> Real,
        term: impl Fn(Entry) -> Real,
    ) -> Real {
        let first = term(self.entries[0]);
        match &self.entries[1..] {
            [] => of_row(first),
            rest => rest.iter().copied().map(term).fold(first, both),
        }
    }

    fn sum(&self, term: impl Fn(Entry) -> Real) -> Real {
        self.fold(row::sum, |a, b| a + b, term)
    }

    /// The bin whose interval on this `axis` holds `t`, in units of the bound. It bisects the cumulative sums.
    pub fn find(&self, t: Real, axis: usize) -> Bin {
        let peaks =
            [0, 1].map(|axis| self.fold(row::max, |a, b| a.less(b).select(b, a), |bin| bin.sizes[axis]));
        let weight = |bin: Entry, axis: usize| (bin.sizes[axis] - peaks[axis]).exp();
        let below = |knot: Real, axis| self.sum(|bin| bin.position.less(knot).select(weight(bin, axis), 0.0));

        let (scale, target) = (spare(self.count) / self.sum(|bin| weight(bin, axis)), 0.5 * t + 0.5);
        let mut index = Real::from(0.0);
        for power in (0..=(self.count - 1).ilog2()).rev() {
            let knot = index + f64::from(1 << power);
            let is_passed = (LEAST * knot + scale * below(knot, axis)).less_equal(target);
            index = (is_passed & knot.less(self.count as f64)).select(knot, index);
        }

        // With this factor, no sum of finite parameters overflows.
        let small = 2f64.powi(-12);
        let checksum = self.sum(|bin| small * bin.sizes[0] + (small * bin.sizes[1] + small * bin.derivative));
        let weights = [0, 1].map(|axis| Weights {
            peak: peaks[axis],
            below: below(index, axis),
            own: self
                .sum(|bin| bin.position.equal(index).select(weight(bin, axis), 0.0))
                .nan_unless(checksum.is_finite()),
            above: self.sum(|bin| bin.position.greater(index).select(weight(bin, axis), 0.0)),
        });
        let derivatives = [index - 1.0, index]
            .map(|knot| self.sum(|bin| bin.position.equal(knot).select(bin.derivative, 0.0)));
        Bin { index, weights, derivatives }
    }
}

/// Sums of exp(parameter − `peak`). With all three, no share need be found by a subtraction.
#[derive(Clone, Copy)]
pub struct Weights {
    pub peak: Real,
    pub below: Real,
    /// NaN if any parameter of the spline is not finite.
    pub own: Real,
    pub above: Real,
}

/// All that a value needs of its spline, in both passes.
#[derive(Clone, Copy)]
pub struct Bin {
    pub index: Real,
    /// Of the widths, and of the heights.
    pub weights: [Weights; 2],
    /// The unconstrained ones, at its two knots.
    pub derivatives: [Real; 2],
}

impl Bin {
    pub const REALS: usize = 11;
    /// Where [`reals`](Self::reals) has the index, and the two peaks.
    pub const INDEX: usize = 0;
    pub const PEAKS: [usize; 2] = [1, 5];

    pub fn reals(self) -> [Real; Self::REALS] {
        let Self { index, weights: [x, y], derivatives: [low, high] } = self;
        [index, x.peak, x.below, x.own, x.above, y.peak, y.below, y.own, y.above, low, high]
    }

    pub fn from_reals(reals: &[Real]) -> Self {
        let weights = |at: usize| Weights {
            peak: reals[at],
            below: reals[at + 1],
            own: reals[at + 2],
            above: reals[at + 3],
        };
        Self {
            index: reals[Self::INDEX],
            weights: Self::PEAKS.map(weights),
            derivatives: [reals[9], reals[10]],
        }
    }
}
