//! Finding a model's observations, by name or by position.

use crate::vi::model::Site;
use burn::prelude::*;

/// One of a model's calls of `observe`: its position from 0, or the name that
/// [`observe_as`](crate::vi::Trace::observe_as) gave it. Both convert to this.
///
/// ```
/// use burn_prob::vi::Observation;
/// assert_eq!([Observation::from(0), Observation::from("y")], [Observation::At(0), Observation::Named("y")]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Observation<'a> {
    /// At this position.
    At(usize),
    /// Of this name.
    Named(&'a str),
}

impl From<usize> for Observation<'_> {
    fn from(position: usize) -> Self {
        Self::At(position)
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<&'a S> for Observation<'a> {
    fn from(name: &'a S) -> Self {
        Self::Named(name.as_ref())
    }
}

/// `others` are further names that the caller has already tried.
#[track_caller]
pub fn find<const D: usize>(
    function: &str,
    sites: &[Site],
    wanted: Observation,
    others: &[&str],
) -> Tensor<D> {
    let site = match wanted {
        Observation::At(position) => sites.get(position).ok_or_else(|| {
            format!("`position` is {position}, but the model calls `observe` {} times", sites.len())
        }),
        Observation::Named(name) => {
            sites.iter().find(|site| site.name.as_deref() == Some(name)).ok_or_else(|| {
                let names =
                    sites.iter().filter_map(|site| site.name.as_deref()).chain(others.iter().copied());
                format!(
                    "there is no `{name}` among {:?}: `observe_as` names an observation",
                    Vec::from_iter(names)
                )
            })
        }
    };
    let values = match site {
        Ok(site) => &site.values,
        Err(message) => panic!("{function}: {message}"),
    };
    let shape = values.dims();
    assert!(shape.len() == D, "{function}: the draws have shape {shape:?}, whose rank is not {D}");
    Tensor::from_dispatch(values.tensor())
}
