//! What to estimate, and from which data.

use super::{Embedding, embedding::History};
use crate::Key;
use burn::Tensor;

/// A measure and its data, with any surrogates. [`Ksg::estimate`](super::Ksg::estimate) solves
/// one, and [`Ksg::estimate_all`](super::Ksg::estimate_all) many. Nothing is copied or checked until then.
///
/// ```
/// # use burn::prelude::*;
/// # use burn_prob::prelude::*;
/// use burn_prob::info::{Embedding, Ksg, Problem};
///
/// let [data, shuffles] = Key::new(0).split();
/// let counts = Poisson::new(3.0).to_device(&Device::flex()).sample_with(data, [201, 1]);
/// // The target repeats the source, one step later.
/// let (source, target) = (counts.clone().slice(1..), counts.slice(..200));
/// let problem = Problem::transfer_entropy(&source, &target, &Embedding::new()).with_surrogates(9, shuffles);
/// let estimate = Ksg::new().estimate(&problem)?;
/// assert_eq!(estimate.significance.unwrap().p_value, 0.1);
/// # Ok::<(), burn_prob::info::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Problem {
    pub(super) inputs: Vec<Samples>,
    pub(super) zero_option: Option<&'static str>,
    pub(super) is_continuous: bool,
    pub(super) noise: Option<(f64, Key)>,
    pub(super) surrogates: Surrogates,
}

/// A tensor, and what it gives to the search's variables.
#[derive(Clone, Debug)]
pub(super) struct Samples {
    pub name: &'static str,
    pub tensor: Tensor<2>,
    pub roles: Vec<(ColumnRole, History)>,
}

/// In the order of the search's columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ColumnRole {
    Source,
    Condition,
    Target,
}

#[derive(Clone, Debug)]
pub(super) enum Surrogates {
    Random(usize, Box<Key>),
    Given(Vec<Vec<usize>>),
}

impl Surrogates {
    pub fn count(&self) -> usize {
        match self {
            Self::Random(count, _) => *count,
            Self::Given(reorderings) => reorderings.len(),
        }
    }
}

impl Problem {
    fn and(mut self, name: &'static str, tensor: &Tensor<2>, roles: &[(ColumnRole, History)]) -> Self {
        self.inputs.push(Samples { name, tensor: tensor.clone(), roles: roles.into() });
        self
    }

    fn of_source(name: &'static str, tensor: &Tensor<2>, history: History) -> Self {
        let surrogates = Surrogates::Given(Vec::new());
        let empty =
            Self { inputs: Vec::new(), zero_option: None, is_continuous: false, noise: None, surrogates };
        empty.and(name, tensor, &[(ColumnRole::Source, history)])
    }

    /// H(X): see [`Ksg::entropy`](super::Ksg::entropy). It can have no surrogates.
    pub fn entropy(x: &Tensor<2>) -> Self {
        Self::of_source("x", x, History::PRESENT)
    }

    /// I(X; Y), where `x` is the source: see [`Ksg::mutual_information`](super::Ksg::mutual_information).
    /// [`with_reorderings`](Self::with_reorderings) has an example.
    pub fn mutual_information(x: &Tensor<2>, y: &Tensor<2>) -> Self {
        Self::entropy(x).and("y", y, &[(ColumnRole::Target, History::PRESENT)])
    }

    /// I(X; Y | Z), where `x` is the source: see
    /// [`Ksg::conditional_mutual_information`](super::Ksg::conditional_mutual_information).
    pub fn conditional_mutual_information(x: &Tensor<2>, y: &Tensor<2>, given: &Tensor<2>) -> Self {
        Self::mutual_information(x, y).and("given", given, &[(ColumnRole::Condition, History::PRESENT)])
    }

    /// See [`Ksg::transfer_entropy`](super::Ksg::transfer_entropy).
    pub fn transfer_entropy(source: &Tensor<2>, target: &Tensor<2>, embedding: &Embedding) -> Self {
        let [source_past, target_past, _] = embedding.histories();
        let roles = [(ColumnRole::Target, History::PRESENT), (ColumnRole::Condition, target_past)];
        let problem = Self::of_source("source", source, source_past).and("target", target, &roles);
        Self { zero_option: embedding.zero_option(), ..problem }
    }

    /// See [`Ksg::conditional_transfer_entropy`](super::Ksg::conditional_transfer_entropy).
    pub fn conditional_transfer_entropy(
        source: &Tensor<2>,
        target: &Tensor<2>,
        given: &Tensor<2>,
        embedding: &Embedding,
    ) -> Self {
        let [.., past] = embedding.histories();
        Self::transfer_entropy(source, target, embedding).and(
            "given",
            given,
            &[(ColumnRole::Condition, past)],
        )
    }

    /// Takes the data as continuous and well scaled, as JIDT does: ties stay, and `normalize` only
    /// standardises. It is for comparing with other programs, since ties or outliers then put the estimate off.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Ksg, Problem}, prelude::*};
    /// # let draw = |seed| Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(seed), [300, 1]);
    /// // On clean data it changes nothing.
    /// let problem = Problem::mutual_information(&draw(0), &(draw(0) + draw(1)));
    /// let [usual, plain] = [problem.clone(), problem.assume_continuous()].map(|it| Ksg::new().estimate(&it));
    /// assert_eq!(usual?.value, plain?.value);
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    #[doc(alias = "jidt")]
    pub fn assume_continuous(self) -> Self {
        Self { is_continuous: true, ..self }
    }

    /// Adds normal noise, of `size` times each column's standard deviation, and leaves ties to that. The
    /// surrogates share the noise. An entropy is that of the noisy data.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Ksg, Problem}, prelude::*};
    /// let counts = Poisson::new(3.0).to_device(&Device::flex()).sample_with(Key::new(0), [200, 1]);
    /// // JIDT's defaults.
    /// let problem = Problem::mutual_information(&counts, &counts).assume_continuous().with_noise(1e-8, Key::new(1));
    /// assert!(!Ksg::new().estimate(&problem)?.ties.is_heavy());
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    #[doc(alias = "jitter")]
    pub fn with_noise(self, size: f64, key: Key) -> Self {
        Self { noise: Some((size, key.on_host())), ..self }
    }

    /// Asks for a [`Significance`](super::Significance), from `count` random reorderings of the source's
    /// rows. A key gives the same ones on every device.
    ///
    /// The null hypothesis is that the source is independent of the target, given the condition. The
    /// reorderings keep the source's link to the condition, and are circular shifts if both sides are
    /// autocorrelated. N rows have only N shifts, so p is then never much below 1/N.
    #[doc(alias = "permutations", alias = "compute_significance")]
    pub fn with_surrogates(self, count: usize, key: Key) -> Self {
        Self { surrogates: Surrogates::Random(count, key.on_host().into()), ..self }
    }

    /// Asks for a [`Significance`](super::Significance), from these reorderings in place of random ones.
    ///
    /// Each is a permutation r of the rows: row i takes the source of row r\[i\]. In transfer entropy these
    /// are the embedded rows, one for each local value.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::{info::{Ksg, Problem, Significance}, prelude::*};
    /// let x = Normal::new(0.0, 1.0).to_device(&Device::flex()).sample_with(Key::new(0), [100, 1]);
    /// // None of these 9 circular shifts reaches the estimate.
    /// let shifts = (1..10).map(|shift| (0..100).map(|row| (row + 10 * shift) % 100).collect());
    /// let problem = Problem::mutual_information(&x, &x).with_reorderings(shifts.collect());
    /// let Significance { p_value, surrogates, .. } = Ksg::new().estimate(&problem)?.significance.unwrap();
    /// assert_eq!((p_value, surrogates.len()), (0.1, 9));
    /// # Ok::<(), burn_prob::info::Error>(())
    /// ```
    pub fn with_reorderings(self, reorderings: Vec<Vec<usize>>) -> Self {
        Self { surrogates: Surrogates::Given(reorderings), ..self }
    }
}
