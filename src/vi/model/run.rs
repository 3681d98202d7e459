//! The state of one call of a model.

use super::{
    Batch, BatchRows, Circles, Joint, Latent, Layout, TermRole, circle,
    layout::{kind_of, unbounded},
    observed::Observed,
    seeds::Seeds,
};
use crate::{
    Distribution, Key, Normal, Support,
    backend::reshaped,
    formula::{Array, Operand, PartsOf, Placement},
    transform::{Exp, Request, Transform, biject_to},
};
use burn::prelude::*;
use std::{collections::HashSet, ops::Range, sync::Arc};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The terms, from minibatches.
    Fit,
    /// The terms from all the data, and the values of the latents.
    Posterior,
    /// A draw from each likelihood.
    Predictive,
    /// The same, with each latent drawn from its prior.
    Prior,
    /// The terms of each likelihood, from all the data.
    Pointwise,
    /// The terms as for a fit, with the values and the data that could explain them.
    Diagnosis,
}

/// The draws of a latent or a recorded quantity, without autodiff.
#[derive(Clone, Debug)]
pub struct Values {
    pub name: String,
    /// Without the particle axis.
    pub shape: Vec<usize>,
    /// One for each particle.
    pub rows: Tensor<2>,
    /// The ends of its interval, if they are joined.
    pub circle: Option<[f64; 2]>,
}

/// What one call of `observe` gave, without autodiff.
#[derive(Clone, Debug)]
pub struct Site {
    pub name: Option<String>,
    /// Simulated data or log-likelihoods, with the particle on axis 0.
    pub values: Array,
    /// As floats, with the likelihood's other axes.
    pub data: Array,
}

pub struct ModelRun {
    /// The unconstrained vectors and what they hold. With none, the run is to find the latents.
    given: Option<(Arc<[Latent]>, Tensor<2>)>,
    pub(super) found: Vec<Latent>,
    /// The positions of those that lie between two plain numbers.
    pub(super) intervals: Vec<usize>,
    circles: Circles,
    /// Those of the circles' windows, `[1, size]`.
    pub centres: Option<Tensor<2>>,
    /// Of the latents, the records and the observations, if the values are kept.
    names: HashSet<String>,
    pub(super) purpose: Purpose,
    pub(super) key: Key,
    keys_taken: u64,
    /// Which rows a minibatch takes.
    pub rows: BatchRows,
    /// The minibatch that leaves out the greatest share of its rows.
    pub sparsest: Option<Batch>,
    /// Inside a minibatch, what its terms are multiplied by.
    pub(super) batch_weight: Option<f64>,
    /// A point estimate leaves them out, so that it does not depend on the bijections.
    pub has_jacobians: bool,
    /// If the guide's coordinates are these, each latent subtracts its own ln q, or takes its KL.
    pub normals: Option<Normal<1>>,
    /// The exponentials of these columns, which hold neighbouring positive latents.
    positives: Option<(Range<usize>, Tensor<2>)>,
    /// Values that take the place of the given ones.
    pub(super) seeds: Option<Seeds>,
    pub(super) observed: Vec<Observed>,
    pub joint: Joint,
    pub values: Vec<Values>,
    pub sites: Vec<Site>,
}

impl ModelRun {
    pub(super) fn new(
        given: Option<(Arc<[Latent]>, Tensor<2>)>,
        particles: usize,
        placement: Placement,
        key: Key,
        purpose: Purpose,
    ) -> Self {
        Self {
            given,
            found: Vec::new(),
            intervals: Vec::new(),
            circles: Circles::default(),
            centres: None,
            names: HashSet::new(),
            purpose,
            key,
            keys_taken: 0,
            rows: if matches!(purpose, Purpose::Fit | Purpose::Diagnosis) {
                BatchRows::ASKED
            } else {
                BatchRows::ALL
            },
            sparsest: None,
            batch_weight: None,
            has_jacobians: true,
            normals: None,
            positives: None,
            seeds: None,
            observed: Vec::new(),
            joint: Joint { particles, placement, terms: Vec::new(), is_wide: false },
            values: Vec::new(),
            sites: Vec::new(),
        }
    }

    /// A run at these unconstrained vectors, `[particles, size]`.
    #[track_caller]
    pub fn at(layout: &Layout, draws: Tensor<2>, key: Key, purpose: Purpose) -> Self {
        let ([particles, found], size) = (draws.dims(), layout.size());
        assert!(found == size, "vi: the guide draws {found} numbers, but its layout has {size}");
        let placement = Placement { device: draws.device(), dtype: draws.dtype() };
        let centres = layout.centres(&placement);
        let run = Self::new(Some((layout.latents.clone(), draws)), particles, placement, key, purpose);
        Self { circles: layout.circles.clone(), centres, ..run }
    }

    /// A run that draws each latent from its prior.
    pub fn of_priors(particles: usize, placement: Placement, key: Key) -> Self {
        Self::new(None, particles, placement, key, Purpose::Prior)
    }

    #[track_caller]
    pub(super) fn finished(self) -> Self {
        if let Some(unused) = self.given.as_ref().and_then(|(latents, _)| latents.get(self.found.len())) {
            panic!("vi: the guide was made for a model with the latent {unused}, which this model lacks");
        }
        self
    }

    /// The unconstrained vectors, which a wrapper may change before it calls the model.
    pub fn draws(&mut self) -> &mut Tensor<2> {
        &mut self.given.as_mut().expect("only a layout is found without draws").1
    }

    pub(super) fn next_key(&mut self) -> Key {
        self.keys_taken += 1;
        self.key.fold_in(self.keys_taken)
    }

    /// Gives the next latent its place in the vector.
    #[track_caller]
    fn place(
        &mut self,
        name: &str,
        kind: &'static str,
        shape: &[usize],
        size: usize,
        find_unbounded: &dyn Fn() -> Vec<usize>,
    ) -> Latent {
        let start = self.found.last().map_or(0, |latent| latent.range.end);
        let given = self.given.as_ref().map(|(latents, _)| latents.get(self.found.len()));
        let unbounded = match given.flatten() {
            Some(expected) => expected.unbounded.clone(),
            None => find_unbounded().into_iter().map(|entry| start + entry).collect(),
        };
        let latent =
            Latent { name: name.into(), kind, shape: shape.into(), range: start..start + size, unbounded };
        match given {
            Some(Some(expected)) => assert!(
                latent == *expected,
                "vi: the model asks for the latent {latent}, where the guide was made for {expected}"
            ),
            Some(None) => {
                panic!("vi: the model asks for the latent {latent}, which the guide was not made for")
            }
            None => (),
        }
        self.found.push(latent.clone());
        latent
    }

    fn columns(&self, range: Range<usize>) -> Tensor<2> {
        let Joint { particles, placement, .. } = &self.joint;
        match &self.given {
            Some((_, draws)) if range.len() == draws.dims()[1] => draws.clone(),
            Some((_, draws)) if !range.is_empty() => draws.clone().slice_dim(1, range),
            _ => Tensor::zeros([*particles, range.len()], (&placement.device, placement.dtype)),
        }
    }

    /// The latest latent, which is positive. For speed, those that follow it with that support share its
    /// exponential and its Jacobian.
    fn positive<const E: usize>(
        &mut self,
        name: &Arc<str>,
        range: Range<usize>,
        shape: [usize; E],
    ) -> Operand<E> {
        let known = self.positives.take().filter(|(shared, _)| shared.contains(&range.start));
        let (shared, values) = known.unwrap_or_else(|| {
            let later = self.given.as_ref().map_or(&[][..], |(latents, _)| &latents[self.found.len()..]);
            let alike = later.iter().take_while(|latent| latent.kind == kind_of(&Support::<1>::Positive));
            let shared = range.start..alike.last().map_or(range.end, |latent| latent.range.end);
            let free = self.columns(shared.clone());
            if self.has_jacobians {
                self.joint.add(TermRole::Jacobian(name.clone()), free.clone(), 1.0);
            }
            (shared, Exp.forward(free))
        });
        self.positives = Some((shared.clone(), values.clone()));
        let values = match range == shared {
            true => values,
            false => values.slice_dim(1, range.start - shared.start..range.end - shared.start),
        };
        let [value, ln] =
            [values, self.columns(range)].map(|columns| Operand::from(reshaped(columns, shape)));
        value.clone().with_parts(PartsOf::Entries, [0.into(), 0.into(), value.detach(), ln])
    }

    /// The next latent's value, which knows where it was before rounding, and the role of its prior if that is still to be added. It is not if
    /// `closed_form` gives the KL to it from the latent's part of [`Self::normals`]. `from_prior` draws the
    /// latent, unless its prior is flat.
    #[track_caller]
    pub(super) fn take<const E: usize>(
        &mut self,
        name: &str,
        support: Support<E>,
        shape: [usize; E],
        closed_form: &dyn Fn(&Normal<E>) -> Option<Tensor<E>>,
        from_prior: &dyn Fn(Key) -> Option<Tensor<E>>,
    ) -> (Operand<E>, Option<TermRole>) {
        self.check_latent(name, &shape, support.is_discrete());
        if self.purpose == Purpose::Prior {
            return (self.drawn(name, from_prior).into(), None);
        }
        let kind = kind_of(&support);
        let bijection = biject_to(support.clone()).unwrap_or_else(|error| panic!("vi: `{name}`: {error}"));
        let free_shape = bijection.inverse_dims(shape);
        let Latent { name, range, .. } =
            self.place(name, kind, &shape[1..], free_shape[1..].iter().product(), &|| {
                unbounded(&support, shape)
            });
        let is_plain = self.normals.is_none() && self.seeds.is_none();
        if matches!(support, Support::Positive) && is_plain && !range.is_empty() {
            let value = self.positive(&name, range, shape);
            self.keep(&name, &value.tensor(), None);
            return (value, Some(TermRole::Prior(name)));
        }
        let one = std::array::from_fn(|axis| if axis == 0 { 1 } else { free_shape[axis] });
        let ends = self.joined_ends(&support).filter(|_| !range.is_empty());
        let centre = ends.and(self.centres.clone()).map(|all| reshaped(all.slice_dim(1, range.clone()), one));
        let centre = centre.map_or(0.into(), Operand::from);
        let mut free = reshaped(self.columns(range.clone()), free_shape);
        if let Some(seeds) = self.seeds.as_mut().filter(|_| !range.is_empty()) {
            let inverse = |value| match ends {
                Some(ends) => circle::unwind(value, centre.clone(), ends),
                None => bijection.inverse(value),
            };
            free = seeds.replace(&name, free, shape, &inverse, from_prior);
        }

        let marginal = self.normals.as_ref().filter(|_| !range.is_empty()).map(|normals| {
            let part = |all: Tensor<1>| all.slice_dim(0, range.clone()).reshape::<E, [usize; E]>(one);
            Normal::new(part(normals.loc()), part(normals.scale())).expand(free_shape)
        });
        let kl = marginal.as_ref().and_then(closed_form);
        if let (Some(marginal), None) = (&marginal, &kl) {
            self.joint.add(TermRole::Guide, marginal.log_prob(&free), -1.0);
        }
        let (value, log_det) = match (support, ends) {
            (Support::Real, _) => (free.into(), None),
            (_, Some(ends)) => {
                let [value, log_det] = circle::wind(free, centre, ends);
                (value.into(), Some(log_det))
            }
            _ => {
                let (value, log_det) =
                    bijection.apply_to(free.into(), Request::FORWARD.with_log_det().of_draw()).both();
                (value, Some(log_det))
            }
        };
        self.check_fits(&name, "support", &value.dims(), &shape);
        self.keep(&name, &value.tensor(), ends);
        if let Some(kl) = kl {
            self.joint.add(TermRole::Prior(name), kl, -1.0);
            return (value, None);
        }
        if let Some(log_det) = log_det.filter(|_| self.has_jacobians) {
            self.joint.add(TermRole::Jacobian(name.clone()), log_det, 1.0);
        }
        (value, Some(TermRole::Prior(name)))
    }

    /// The ends of the latest latent, if it is wound round a circle.
    fn joined_ends<const E: usize>(&mut self, support: &Support<E>) -> Option<[f64; 2]> {
        let Support::Interval(low, high) = support else { return None };
        let ends = [low.number()?, high.number()?];
        let is_finite = (ends[1] - ends[0]).is_finite();
        self.intervals.extend(is_finite.then(|| self.found.len() - 1));
        (is_finite && self.circles.holds_last(&self.found)).then_some(ends)
    }

    #[track_caller]
    fn drawn<const E: usize>(
        &mut self,
        name: &str,
        from_prior: &dyn Fn(Key) -> Option<Tensor<E>>,
    ) -> Tensor<E> {
        let Some(value) = from_prior(self.next_key()) else {
            panic!(
                "prior_predictive: `{name}` is flat, so it has no prior to draw from: give it one with `latent`"
            )
        };
        let value = value.cast(self.joint.placement.dtype);
        self.keep(name, &value, None);
        value
    }

    #[track_caller]
    fn check_latent(&self, name: &str, shape: &[usize], is_discrete: bool) {
        self.check_particles(name, shape);
        assert!(
            !is_discrete,
            "vi: the latent `{name}` is discrete: sum it out, as `MixtureSameFamily` does, or draw it \
             yourself and use `vi::objective::score_function`"
        );
        assert!(
            self.batch_weight.is_none(),
            "vi: the latent `{name}` is inside a minibatch: declare it outside, for all the rows, and \
             `select` from it"
        );
    }

    #[track_caller]
    pub(super) fn check_particles(&self, name: &str, shape: &[usize]) {
        let particles = self.joint.particles;
        assert!(
            shape.first() == Some(&particles),
            "vi: `{name}` has shape {shape:?}, but axis 0 must be the particle, of which there are {particles}: start the shape with `t.particles()`"
        );
    }

    /// A prior that widened its latent would be counted several times.
    #[track_caller]
    pub(super) fn check_fits(&self, name: &str, what: &str, own: &[usize], shape: &[usize]) {
        assert!(
            Array::broadcast(own, shape).is_some_and(|both| both == shape),
            "vi: the {what} of `{name}` has shape {own:?}, which does not broadcast to its shape {shape:?}"
        );
    }

    /// Takes a name, unless this run keeps no values. It returns whether it did.
    #[track_caller]
    pub(super) fn claim(&mut self, name: &str) -> bool {
        let keeps = self.given.is_none() || !matches!(self.purpose, Purpose::Fit | Purpose::Pointwise);
        assert!(!keeps || self.names.insert(name.into()), "vi: the name `{name}` is used twice");
        keeps
    }

    #[track_caller]
    pub(super) fn keep<const D: usize>(&mut self, name: &str, value: &Tensor<D>, circle: Option<[f64; 2]>) {
        if self.claim(name) {
            let shape = value.dims()[1..].to_vec();
            let rows =
                reshaped(value.clone().without_autodiff(), [self.joint.particles, shape.iter().product()]);
            self.values.push(Values { name: name.into(), shape, rows, circle });
        }
    }
}
