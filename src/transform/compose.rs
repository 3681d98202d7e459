use super::{
    Applied, Monotone, Parts, Request, Support, Transform,
    log_det::{Event, add},
    parameter::{placed, placement},
    parts::from_parts,
    rounding::{Towards, carry_draw},
};
use crate::formula::{self, Operand, Real};
use burn::prelude::*;

/// Several transforms, applied in order. With none, it is the identity.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::transform::{Affine, Compose, Exp, Transform};
///
/// let chain = Compose::new((Exp, Affine::new(1.0, 2.0)));
/// assert_eq!(chain.parts().len(), 2);
/// assert_eq!(chain.forward(Tensor::<1>::zeros([1], &Device::flex())).into_scalar::<f32>(), 3.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ComposeTransform", alias = "Chain")]
pub struct Compose<T> {
    parts: Vec<T>,
}

impl<T: Transform> Compose<T> {
    /// The first of `parts` is applied first.
    pub fn new(parts: impl Parts<Part = T>) -> Self {
        Self { parts: parts.into_parts() }
    }

    /// The transforms, in order.
    pub fn parts(&self) -> &[T] {
        &self.parts
    }

    fn with_each(&self, change: impl Fn(&T) -> T) -> Self {
        Self { parts: self.parts.iter().map(change).collect() }
    }
}

impl<T: Transform> Transform for Compose<T> {
    from_parts!();

    fn event_rank(&self) -> usize {
        self.parts.iter().map(T::event_rank).max().unwrap_or(0)
    }

    #[track_caller]
    fn apply_to<const E: usize>(&self, mut value: Operand<E>, request: Request) -> Applied<E> {
        let (count, rank, forward) = (self.parts.len(), self.event_rank(), request.forward);
        let towards = if forward { Towards::Image } else { Towards::Domain };
        assert!(rank <= E, "Compose: its events have {rank} axes, but the value's rank is {E}");
        let mut supports = vec![Support::Real];
        for (position, part) in self.parts.iter().enumerate() {
            supports.push(part.image(supports[position].clone()));
        }
        let mut total = None;
        for step in 0..count {
            let position = if forward { step } else { count - 1 - step };
            let (part, domain, image) = (&self.parts[position], &supports[position], &supports[position + 1]);
            let Applied { value: mut next, log_det } = part.apply_to(value.clone(), request);
            if part.is_elementwise() && domain.has_end() && (forward || part.has_exact_image()) {
                let (source, target) = if forward { (domain, image) } else { (image, domain) };
                next = carry_draw((&value, source), (next, target), towards);
            }
            if let Some(log_det) = log_det {
                let own =
                    Event { dims: next.dims(), rank, support: domain }.total(log_det, part.event_rank());
                total = Some(match total {
                    Some(earlier) => add(earlier, own),
                    None => own,
                });
            }
            value = next;
        }
        Applied { log_det: total.or_else(|| request.log_det.then(|| value.tensor().zeros_like())), value }
    }

    fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.parts.iter().fold(dims, |dims, part| part.forward_dims(dims))
    }

    fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
        self.parts.iter().rfold(dims, |dims, part| part.inverse_dims(dims))
    }

    fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
        self.parts.iter().fold(domain, |domain, part| part.image(domain))
    }

    fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
        self.parts.iter().rfold(image, |image, part| part.preimage(image))
    }
}

impl<T: Monotone> Monotone for Compose<T> {
    fn direction<const E: usize>(&self) -> Operand<E> {
        let product = |earlier: Operand<E>, later: Operand<E>| match placement([&earlier, &later]) {
            None => earlier.number().zip(later.number()).map_or(1.0, |(a, b)| a.signum() * b.signum()).into(),
            Some(tensors) => {
                let formula = |[a, b]: [Real; 2]| a.less(0.0).select(-b, b);
                formula::map(formula, [earlier, later].map(|factor| placed(&factor.detach(), &tensors)))
                    .into()
            }
        };
        self.parts.iter().map(T::direction).fold(1.into(), product)
    }
}
