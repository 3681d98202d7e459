//! Why there is no estimate.

/// Why there is no estimate. Rows, columns, reorderings and problems are numbered from 0.
///
/// ```
/// # use burn::prelude::*;
/// let x = Tensor::<2>::from_floats([[1.0], [f32::NAN], [3.0]], &Device::flex());
/// let error = burn_prob::info::Ksg::new().with_k(1).entropy(&x).unwrap_err();
/// assert_eq!(error.to_string(), "`x` has NaN at row 1, column 0, and the data must be finite");
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data has a NaN or an infinity.
    #[error("`{variable}` has {value} at row {row}, column {column}, and the data must be finite")]
    #[non_exhaustive]
    NotFinite {
        /// The argument's name.
        variable: &'static str,
        /// The first row that has one.
        row: usize,
        /// Its column.
        column: usize,
        /// What is there.
        value: f64,
    },
    /// Two variables have different numbers of rows.
    #[error("`{}` has {} rows, but `{}` has {}", variables[0], rows[0], variables[1], rows[1])]
    #[non_exhaustive]
    UnequalLengths {
        /// The arguments' names.
        variables: [&'static str; 2],
        /// The rows of each.
        rows: [usize; 2],
    },
    /// Two variables differ in dtype or in device.
    #[error("`{}` is {}, but `{}` is {}", variables[0], found[0], variables[1], found[1])]
    #[non_exhaustive]
    Mismatch {
        /// The arguments' names.
        variables: [&'static str; 2],
        /// The dtype and the device of each.
        found: [String; 2],
    },
    /// A variable has no columns. Only a condition may be empty.
    #[error("`{variable}` has no columns")]
    #[non_exhaustive]
    NoColumns {
        /// The argument's name.
        variable: &'static str,
    },
    /// Some row would have fewer than k candidates.
    #[error(
        "too few rows: there are {rows}{}, and k = {k} with a Theiler window of {theiler} needs more than \
         k + 2 × window",
        if *embedded > 0 { format!(" after the embedding takes {embedded}") } else { String::new() }
    )]
    #[non_exhaustive]
    TooFewRows {
        /// The rows that are left.
        rows: usize,
        /// The rows that only give others their past.
        embedded: usize,
        /// The neighbours that were asked for.
        k: usize,
        /// The window.
        theiler: usize,
    },
    /// The rows, once embedded, have more elements than the crate's limit.
    #[error("{rows} rows of {columns} columns pass the limit of {} elements", crate::backend::MAX_ELEMENTS)]
    #[non_exhaustive]
    TooLarge {
        /// After embedding.
        rows: usize,
        /// Of all variables, after embedding.
        columns: usize,
    },
    /// An option is outside its domain.
    #[error("`{option}` must be {rule}")]
    #[non_exhaustive]
    InvalidOption {
        /// Its name.
        option: &'static str,
        /// What it must be, in words that follow "must be".
        rule: &'static str,
    },
    /// A reordering does not have each row once.
    #[error("reordering {reordering} is not a permutation of the {rows} rows: {cause}")]
    #[non_exhaustive]
    NotAPermutation {
        /// Which one.
        reordering: usize,
        /// After embedding.
        rows: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The rows have an atom or fill no volume, so their differential entropy is −∞.
    #[error("`x` has no differential entropy: {cause}")]
    #[non_exhaustive]
    NoEntropy {
        /// What the data shows.
        cause: String,
    },
    /// One of several problems is at fault.
    #[error("problem {problem}: {error}")]
    #[non_exhaustive]
    InProblem {
        /// Which one.
        problem: usize,
        /// What is wrong with it.
        error: Box<Error>,
    },
    /// The device could not give its data, or run the search.
    #[error("the device failed: {0}")]
    Device(String),
}

impl Error {
    /// Names the problem at fault, if there are several.
    pub(super) fn of(self, problem: usize, problems: usize) -> Self {
        if problems == 1 { self } else { Self::InProblem { problem, error: Box::new(self) } }
    }
}
