//! Checks a problem, and works out the search that it needs.

use super::{
    Algorithm, Error, Ksg, Norm, Problem,
    problem::{ColumnRole, Samples, Surrogates},
};
use crate::{
    Key,
    backend::{MAX_ELEMENTS, neighbours::Search},
};
use burn::tensor::{DType, Device};

/// A problem that can be solved.
pub struct SearchPlan<'a> {
    pub problem: &'a Problem,
    pub search: Search,
    pub normalize: bool,
    pub device: Device,
    pub dtype: DType,
    /// The size of the noise, if it is not 0, and its key.
    pub noise: Option<(f64, &'a Key)>,
}

impl<'a> SearchPlan<'a> {
    pub fn new(ksg: &Ksg, problem: &'a Problem) -> Result<Self, Error> {
        check_options(ksg, problem)?;
        let first = &problem.inputs[0];
        problem.inputs.iter().try_for_each(|input| input.check_beside(first))?;

        let (mut widths, mut embedded) = ([0usize; 3], 0);
        for input in problem.inputs.iter().filter(|input| input.columns() > 0) {
            for (role, history) in &input.roles {
                let width = &mut widths[*role as usize];
                *width = width.saturating_add(input.columns().saturating_mul(history.length));
                embedded = history.longest_lag().max(embedded);
            }
        }
        let (rows, k, theiler) = (first.rows().saturating_sub(embedded), ksg.k, ksg.theiler);
        if rows <= k.saturating_add(theiler.saturating_mul(2)) {
            return Err(Error::TooFewRows { rows, embedded, k, theiler });
        }
        let columns = widths.into_iter().fold(0, usize::saturating_add);
        if rows.saturating_mul(columns) > MAX_ELEMENTS {
            return Err(Error::TooLarge { rows, columns });
        }
        if let Surrogates::Given(reorderings) = &problem.surrogates {
            check_reorderings(reorderings, rows)?;
        }
        // The values are read again when their turn comes, so that a batch need not fit in memory at once.
        problem.inputs.iter().try_for_each(Samples::check_finite)?;

        let (device, dtype) = (first.tensor.device(), first.tensor.clone().dequantize().dtype());
        let noise = problem.noise.as_ref().filter(|(size, _)| *size > 0.0).map(|(size, key)| (*size, key));
        let is_entropy = widths[ColumnRole::Target as usize] == 0;
        let search = Search {
            rows,
            widths,
            k,
            window: theiler,
            // In one column the norms agree, and a square could underflow.
            squared: ksg.norm == Norm::Euclidean && columns > 1,
            own_radii: ksg.algorithm == Algorithm::Two && !is_entropy,
            // An entropy takes the logarithm of even the least distance.
            double: dtype == DType::F64 || noise.is_some() || is_entropy,
        };
        Ok(Self { problem, search, normalize: ksg.normalize, device, dtype, noise })
    }

    pub fn is_entropy(&self) -> bool {
        self.search.widths[ColumnRole::Target as usize] == 0
    }
}

fn check_options(ksg: &Ksg, problem: &Problem) -> Result<(), Error> {
    let invalid = |option, rule| Err(Error::InvalidOption { option, rule });
    if let Some(option) = (ksg.k == 0).then_some("k").or(problem.zero_option) {
        return invalid(option, "at least 1");
    }
    if problem.noise.as_ref().is_some_and(|(size, _)| !(0.0..=1.0).contains(size)) {
        return invalid("noise", "from 0 to 1, in standard deviations");
    }
    if problem.inputs.len() == 1 && problem.surrogates.count() > 0 {
        return invalid("surrogates", "left out for an entropy, which has no source to reorder");
    }
    Ok(())
}

fn check_reorderings(reorderings: &[Vec<usize>], rows: usize) -> Result<(), Error> {
    for (reordering, order) in reorderings.iter().enumerate() {
        let fault = |cause| Err(Error::NotAPermutation { reordering, rows, cause });
        if order.len() != rows {
            return fault(format!("it has {} entries", order.len()));
        }
        let mut seen = vec![false; rows];
        for row in order {
            match seen.get_mut(*row) {
                None => return fault(format!("it has {row}, and rows are numbered from 0")),
                Some(true) => return fault(format!("it has {row} twice")),
                Some(seen) => *seen = true,
            }
        }
    }
    Ok(())
}

impl Samples {
    pub fn rows(&self) -> usize {
        self.tensor.dims()[0]
    }

    pub fn columns(&self) -> usize {
        self.tensor.dims()[1]
    }

    /// Row after row.
    pub fn read(&self) -> Result<Vec<f64>, Error> {
        if self.columns() == 0 {
            return Ok(Vec::new());
        }
        let values = self.tensor.clone().dequantize().try_into_vec_as();
        values.map_err(|error| Error::Device(error.to_string()))
    }

    fn check_beside(&self, first: &Self) -> Result<(), Error> {
        let (pair, variables) = ([first, self], [first.name, self.name]);
        if self.columns() == 0 && self.roles[0].0 != ColumnRole::Condition {
            return Err(Error::NoColumns { variable: self.name });
        }
        if self.rows() != first.rows() {
            return Err(Error::UnequalLengths { variables, rows: pair.map(Self::rows) });
        }
        let places = pair.map(|input| (input.tensor.dtype(), input.tensor.device()));
        if places[0] != places[1] && self.columns() > 0 {
            let found = places.map(|(dtype, device)| format!("{dtype:?} on {device:?}"));
            return Err(Error::Mismatch { variables, found });
        }
        Ok(())
    }

    fn check_finite(&self) -> Result<(), Error> {
        let values = self.read()?;
        let Some(first) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
        let (row, column) = (first / self.columns(), first % self.columns());
        Err(Error::NotFinite { variable: self.name, row, column, value: values[first] })
    }
}
