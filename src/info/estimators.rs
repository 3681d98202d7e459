//! The estimator's calls.

use super::{Embedding, Error, Estimate, Ksg, Problem, Progress, batch, plan::SearchPlan};
use burn::Tensor;

impl Ksg {
    /// I(X; Y). With algorithm 1, a local value is ψ(k) + ψ(N) − ψ(n_x + 1) − ψ(n_y + 1).
    ///
    /// The [module's documentation](super) has an example.
    #[doc(alias = "mutual_info_regression", alias = "kraskov")]
    pub fn mutual_information(&self, x: &Tensor<2>, y: &Tensor<2>) -> Result<Estimate, Error> {
        self.estimate(&Problem::mutual_information(x, y))
    }

    /// I(X; Y | Z). With algorithm 1, a local value is ψ(k) + ψ(n_z + 1) − ψ(n_xz + 1) − ψ(n_yz + 1). If
    /// `given` has no columns, it is the mutual information.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::Ksg, prelude::*};
    /// # let draw = |seed| Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [500, 1]);
    /// let cause = draw(0) * 2.0;
    /// let (x, y) = (draw(1) + cause.clone(), draw(2) + cause.clone());
    /// assert!(Ksg::new().conditional_mutual_information(&x, &y, &cause)?.value.abs() < 0.1);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn conditional_mutual_information(
        &self,
        x: &Tensor<2>,
        y: &Tensor<2>,
        given: &Tensor<2>,
    ) -> Result<Estimate, Error> {
        self.estimate(&Problem::conditional_mutual_information(x, y, given))
    }

    /// I(the source's past; the target | the target's past), for series with a row for each time.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Embedding, Ksg}, prelude::*};
    /// # let draw = |seed| Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [500, 1]);
    /// let x = draw(0);
    /// let y = Tensor::cat(vec![x.clone().slice(499..), x.clone().slice(..499)], 0) + draw(1);
    /// assert!(Ksg::new().transfer_entropy(&x, &y, &Embedding::new())?.value > 0.2);
    /// assert!(Ksg::new().transfer_entropy(&y, &x, &Embedding::new())?.value < 0.1);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn transfer_entropy(
        &self,
        source: &Tensor<2>,
        target: &Tensor<2>,
        embedding: &Embedding,
    ) -> Result<Estimate, Error> {
        self.estimate(&Problem::transfer_entropy(source, target, embedding))
    }

    /// [`transfer_entropy`](Self::transfer_entropy), given also the past of a third series.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Embedding, Ksg}, prelude::*};
    /// # let draw = |seed| Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [500, 1]);
    /// // Both follow the driver, and `x` does so a step sooner.
    /// let driver = draw(0);
    /// let x = driver.clone() + draw(1);
    /// let y = Tensor::cat(vec![driver.clone().slice(499..), driver.clone().slice(..499)], 0) + draw(2);
    /// assert!(Ksg::new().conditional_transfer_entropy(&x, &y, &driver, &Embedding::new())?.value < 0.1);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn conditional_transfer_entropy(
        &self,
        source: &Tensor<2>,
        target: &Tensor<2>,
        given: &Tensor<2>,
        embedding: &Embedding,
    ) -> Result<Estimate, Error> {
        self.estimate(&Problem::conditional_transfer_entropy(source, target, given, embedding))
    }

    /// The Kozachenko–Leonenko differential entropy. A local value is ψ(N) − ψ(k) + ln V, where V is the
    /// volume of the ball that reaches the k-th neighbour.
    ///
    /// It is the entropy of `x` in its own units, with or without `normalize`. Finely rounded values are
    /// spread over the intervals that round to them. Data with no density gives [`Error::NoEntropy`]: a column
    /// that is discrete, constant or has an atom, or one that the others determine.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::Ksg, prelude::*};
    /// let x = Uniform::new(0.0, 10.0).to_device(&Device::flex()).sample_with(Key::new(0), [1000, 1]);
    /// assert!((Ksg::new().entropy(&x)?.value - 10f64.ln()).abs() < 0.05);
    /// assert!(Ksg::new().entropy(&x.clamp_min(1.0)).is_err());
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    #[doc(alias = "kozachenko_leonenko", alias = "differential_entropy")]
    pub fn entropy(&self, x: &Tensor<2>) -> Result<Estimate, Error> {
        self.estimate(&Problem::entropy(x))
    }

    /// Solves one [`Problem`], which has an example.
    pub fn estimate(&self, problem: &Problem) -> Result<Estimate, Error> {
        Ok(batch::run(&[SearchPlan::new(self, problem)?], &mut |_| {})?.remove(0))
    }

    /// Solves independent problems together, after checking their shapes and options. Each result is the one that
    /// [`estimate`](Self::estimate) gives. Problems of one shape share their threads and launches.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Ksg, Problem}, prelude::*};
    /// let features = Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(0), [300, 3]);
    /// let feature = |i| features.clone().narrow(1, i, 1);
    /// let problems = [0, 1, 2].map(|i| Problem::mutual_information(&feature(i), &feature(1).square()));
    /// let estimates = Ksg::new().estimate_all(&problems)?;
    /// assert!(estimates[1].value > 1.0 && estimates[0].value < 0.1);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn estimate_all(&self, problems: &[Problem]) -> Result<Vec<Estimate>, Error> {
        self.estimate_all_with_progress(problems, |_| {})
    }

    /// [`estimate_all`](Self::estimate_all), calling `progress` often, from one thread at a time.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Ksg, Problem, Progress}, prelude::*};
    /// let x = Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(0), [100, 1]);
    /// let problem = Problem::mutual_information(&x, &x).with_surrogates(4, Key::new(1));
    /// let mut done = 0;
    /// Ksg::new().estimate_all_with_progress(&[problem], |progress: Progress| done = progress.done)?;
    /// // The 100 rows, for the data and for each surrogate.
    /// assert_eq!(done, 500);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn estimate_all_with_progress(
        &self,
        problems: &[Problem],
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Vec<Estimate>, Error> {
        let plan = |(index, problem)| {
            SearchPlan::new(self, problem).map_err(|error| error.of(index, problems.len()))
        };
        batch::run(&problems.iter().enumerate().map(plan).collect::<Result<Vec<_>, _>>()?, &mut progress)
    }
}
