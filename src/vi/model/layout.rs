//! The places of a model's latents in one unconstrained vector.

use super::{
    Circles,
    record::{CONTAINER, Stamp},
};
use crate::{
    Support,
    formula::{Operand, Placement},
};
use burn::{
    module::{Content, Devices, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor},
    prelude::*,
    tensor::TensorCreationOptions,
};
use std::{
    fmt,
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Latent {
    pub name: Arc<str>,
    pub kind: &'static str,
    /// Without the particle axis.
    pub shape: Vec<usize>,
    /// In the unconstrained vector.
    pub range: Range<usize>,
    /// The places of a bounded latent whose ends are both infinite, as only their tensors tell.
    pub unbounded: Arc<[usize]>,
}

/// Saved guides hold these words.
pub(super) fn kind_of<const D: usize>(support: &Support<D>) -> &'static str {
    match support {
        Support::Real => "real",
        Support::Positive => "positive",
        Support::Simplex => "simplex",
        Support::Ordered => "ordered",
        Support::PositiveOrdered => "positive ordered",
        Support::LowerCholesky => "lower Cholesky",
        Support::PositiveDefinite => "positive definite",
        Support::CorrCholesky => "correlation Cholesky",
        Support::Correlation => "correlation",
        _ => "bounded",
    }
}

/// The entries of the first particle that have no end. This waits for the device.
pub(super) fn unbounded<const D: usize>(support: &Support<D>, shape: [usize; D]) -> Vec<usize> {
    let ends = support
        .ends()
        .filter(|ends| support.has_end() && ends.iter().all(|end| end.number().is_none_or(f64::is_infinite)));
    // The run refuses ends of another shape, by the latent's name.
    let fits =
        |end: &Operand<D>| end.dims().into_iter().zip(shape).all(|(own, size)| own == 1 || own == size);
    let Some(ends) = ends.filter(|ends| ends.iter().all(fits)) else { return Vec::new() };
    let [low, high] =
        ends.map(|end| Vec::from_iter(end.detach().expand(shape).tensor().into_data().iter::<f64>()));
    (0..low.len() / shape[0].max(1)).filter(|i| low[*i].is_infinite() && high[*i].is_infinite()).collect()
}

/// Saved guides hold this text.
impl fmt::Display for Latent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sizes = Vec::from_iter(self.shape.iter().map(usize::to_string));
        write!(formatter, "`{}` {} [{}]", self.name, self.kind, sizes.join(", "))
    }
}

/// The names, shapes and places of a model's latents in one unconstrained vector.
///
/// Latents lie in the order in which the model asks for them, each in row-major order, and reach their
/// supports by [`biject_to`](crate::transform::biject_to). The exception is an interval whose ends the model's density
/// joins smoothly, as for an angle. The real line is wound round that, with 2π to a turn and 0 at its middle.
///
/// A layout is a `Module` with nothing to learn. As a field of a guide, it stamps the guide's record with
/// the latents' names, supports and shapes, so that loading it for another model is an error.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{Support, prelude::*, vi};
///
/// let model = |t: &mut vi::Trace| {
///     t.latent("scale", &HalfNormal::new(1.0), [t.particles(), 1]);
///     t.flat("shares", Support::Simplex, [t.particles(), 4]);
/// };
/// let layout = vi::Layout::new(model, &Device::flex());
/// assert_eq!((layout.size(), layout.range("shares")), (4, Some(1..4)));
/// assert_eq!(layout.to_string(), "`scale` positive [1], `shares` simplex [4]");
/// ```
#[derive(Clone)]
pub struct Layout {
    pub(in crate::vi) latents: Arc<[Latent]>,
    pub(super) stamp: Stamp,
    pub(in crate::vi) circles: Circles,
    /// Why the fit that gave its guide did not converge. A change of the guide's parameters leaves it behind.
    pub(super) warning: Arc<Mutex<Option<String>>>,
}

impl Layout {
    /// The length of the unconstrained vector.
    pub fn size(&self) -> usize {
        self.latents.last().map_or(0, |latent| latent.range.end)
    }

    /// Where the latent of this name lies in the unconstrained vector.
    pub fn range(&self, name: &str) -> Option<Range<usize>> {
        self.latents.iter().find(|latent| &*latent.name == name).map(|latent| latent.range.clone())
    }

    pub(in crate::vi) fn warning(&self) -> Option<String> {
        self.warning.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(in crate::vi) fn set_warning(&self, warning: Option<String>) {
        *self.warning.lock().unwrap_or_else(PoisonError::into_inner) = warning;
    }

    pub(in crate::vi) fn set_circles(&mut self, flags: u32) {
        (self.stamp, self.circles.flags) = (Stamp::new(&listed(&self.latents), flags), flags);
    }

    /// The places that reach their latents through an exponential, so that a few tens is already vast.
    pub(in crate::vi) fn exponents(&self) -> Vec<usize> {
        let of_latent = |latent: &Latent| match (latent.kind, latent.shape.last()) {
            ("real", _) => Vec::new(),
            ("ordered", Some(&size)) => latent
                .range
                .clone()
                .filter(|place| !(place - latent.range.start).is_multiple_of(size))
                .collect(),
            // Each triangle is packed row by row, and only its diagonal is exponentiated.
            ("lower Cholesky" | "positive definite", Some(&size)) if size > 0 => {
                let diagonal = |first: usize| (1..=size).map(move |row| first + row * (row + 1) / 2 - 1);
                latent.range.clone().step_by(size * (size + 1) / 2).flat_map(diagonal).collect()
            }
            _ => {
                latent.range.clone().filter(|place| latent.unbounded.binary_search(place).is_err()).collect()
            }
        };
        let angles = self.angles();
        self.latents.iter().flat_map(of_latent).filter(|place| angles.binary_search(place).is_err()).collect()
    }

    /// The latent at this place in the unconstrained vector.
    pub(in crate::vi) fn latent_at(&self, place: usize) -> &Latent {
        self.latents.iter().find(|latent| latent.range.contains(&place)).expect("it is in the vector")
    }
}

pub fn placement(options: TensorCreationOptions) -> Placement {
    let dtype = options.dtype_or(options.device.settings().float_dtype.into());
    Placement { device: options.device, dtype }
}

pub(super) fn listed(latents: &[Latent]) -> String {
    Vec::from_iter(latents.iter().map(Latent::to_string)).join(", ")
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&listed(&self.latents))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Layout({self})")
    }
}

impl Module for Layout {
    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        visitor.enter_module(&self.stamp.path, CONTAINER);
        visitor.visit_int(&self.stamp.format);
        visitor.exit_module(&self.stamp.path, CONTAINER);
    }

    fn map<M: ModuleMapper>(mut self, mapper: &mut M) -> Self {
        mapper.enter_module(&self.stamp.path, CONTAINER);
        self.stamp.format = mapper.map_int(self.stamp.format);
        mapper.exit_module(&self.stamp.path, CONTAINER);
        // A loaded guide keeps the maps that it was fitted with.
        if self.latents.iter().any(|latent| latent.kind == "bounded") {
            self.circles.flags = self.stamp.circles();
        }
        Self { warning: Arc::default(), ..self }
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        devices
    }

    fn fork(self, _: &Device) -> Self {
        self
    }

    fn to_device(self, _: &Device) -> Self {
        self
    }

    fn train(self) -> Self {
        self
    }

    fn valid(&self) -> Self {
        self.clone()
    }

    fn materialize(self) -> Self {
        self
    }
}

impl ModuleDisplayDefault for Layout {
    fn content(&self, content: Content) -> Option<Content> {
        content.add_formatted(self).optional()
    }
}

impl ModuleDisplay for Layout {}
