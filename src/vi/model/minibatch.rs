//! A random part of the data, which stands for the whole.

use super::{Batch, BatchRows, Trace};
use crate::{Key, formula::index_dtype};
use burn::{prelude::*, tensor::DType};
use std::collections::BTreeSet;

impl Trace {
    /// Calls `body` with `size` distinct row numbers below `rows`, and multiplies the terms that it adds by
    /// `rows`/`size`, which keeps the ELBO unbiased. The rows come from the step's key.
    ///
    /// [`posterior`](crate::vi::posterior) and [`predictive`](crate::vi::predictive) pass every row, in
    /// order, as does a `size` of `rows` or more. Beside its steps, a [`fit`](crate::vi::fit()) passes larger
    /// parts of the rows, to find its start and to cancel the noise of the batches.
    ///
    /// ```
    /// # use burn::{prelude::*, tensor::DType};
    /// use burn_prob::{prelude::*, vi};
    ///
    /// let device = Device::flex();
    /// let data = Tensor::<1>::ones([10_000], &device);
    /// let model = |t: &mut vi::Trace| {
    ///     let mean = t.latent("mean", &Normal::new(0.0, 1.0), [t.particles(), 1]);
    ///     t.minibatch(10_000, 64, |t, rows| t.observe(&Normal::new(mean, 1.0), data.clone().select(0, rows)));
    /// };
    /// let elbo = vi::elbo(model, &vi::AutoNormal::new(model, &device), Key::new(0), 16);
    /// assert!(elbo.into_scalar::<f32>() < -9000.0);
    /// ```
    ///
    /// # Panics
    /// If `rows` or `size` is 0, or `body` asks for a latent.
    #[track_caller]
    #[doc(alias = "plate", alias = "subsample")]
    pub fn minibatch<T>(
        &mut self,
        rows: usize,
        size: usize,
        body: impl FnOnce(&mut Trace, Tensor<1, Int>) -> T,
    ) -> T {
        assert!(
            rows > 0 && size > 0,
            "minibatch: `rows` and `size` must be at least 1, found {rows} and {size}"
        );
        if size < rows && self.0.sparsest.is_none_or(|other| other.rows / other.size < rows / size) {
            self.0.sparsest = Some(Batch { rows, size });
        }
        let (device, outer) = (self.0.joint.placement.device.clone(), self.0.batch_weight);
        let options: (_, DType) = (&device, index_dtype(&device, rows - 1).into());
        let wanted = match self.0.rows {
            BatchRows::Random(times) if outer.is_none() && size < rows => {
                (size as f64 * times).ceil() as usize
            }
            BatchRows::Piece { .. } => rows,
            _ => size,
        };
        let (chosen, weight) = if wanted < rows {
            let chosen = TensorData::new(choose(self.0.next_key(), rows, wanted), [wanted]);
            (Tensor::from_data(chosen, options), rows as f64 / wanted as f64)
        } else if let (BatchRows::Piece { index, count }, None, true) = (self.0.rows, outer, size < rows) {
            // Fewer rows than pieces are cut into as many as there can be, which take turns.
            let count = count.min(1 << rows.ilog2());
            let edge = |piece: usize| (piece as u128 * rows as u128 / count as u128) as i64;
            (Tensor::arange(edge(index % count)..edge(index % count + 1), options), count as f64)
        } else {
            (Tensor::arange(0..rows as i64, options), 1.0)
        };
        self.0.batch_weight = Some(outer.unwrap_or(1.0) * weight);
        let result = body(self, chosen);
        self.0.batch_weight = outer;
        result
    }
}

/// A uniform subset, by Floyd's method, whose work does not grow with `rows`.
fn choose(key: Key, rows: usize, size: usize) -> Vec<i64> {
    let mut chosen = BTreeSet::new();
    for (last, word) in (rows - size..rows).zip(key.words()) {
        let pick = (u128::from(word) * (last as u128 + 1)) >> 64;
        if !chosen.insert(pick as i64) {
            chosen.insert(last as i64);
        }
    }
    chosen.into_iter().collect()
}
