//! Makes a `Transform`, at any rank, of a module that maps rows.

use super::layer::{Layer, Mapped};
use crate::{
    backend,
    formula::{Array, Call, Operand, Placement, Real, check, row},
    transform::{Applied, Request, Transform, directions},
};
use burn::{prelude::*, tensor::DType};

/// A module that maps `[n, features]`, perhaps given `[n, context]`.
pub trait MapsRows: Module + Sync {
    const NAME: &'static str;

    /// Any one of its layers.
    fn layer(&self) -> &Layer;

    fn map_rows(&self, input: Tensor<2>, context: Option<&Tensor<2>>, forward: bool) -> Mapped;
}

/// A flow or a layer, with its context. Make one with `given`.
///
/// A context is `[.., context]`. Its other axes broadcast with those of a value, which has at least as many. Gradients
/// reach it, so it may come from a network of your own. A row in which it is not finite gives NaN.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{flow::FlowConfig, prelude::*};
///
/// // Three numbers for each of 8 cases predict two others.
/// let context = Tensor::<2>::ones([8, 3], &Device::flex());
/// let flow = FlowConfig::new(2).with_context(3).init_standard(&context.device());
/// let p = Normal::new(0.0, 1.0).expand([1, 2]).transformed(flow.given(&context));
/// assert_eq!(p.log_prob(p.sample_shaped([5, 8, 2])).dims(), [5, 8, 1]);
/// ```
#[derive(Clone, Debug)]
pub struct Conditioned<M> {
    module: M,
    context: Array,
}

#[track_caller]
pub fn conditioned<M: MapsRows>(module: &M, context: Array) -> Conditioned<M> {
    let (name, wanted) = (M::NAME, module.layer().context);
    assert!(
        context.length() == wanted && wanted > 0,
        "{name}::given: the context has shape {:?}, but the config's `context` is {wanted}",
        context.dims(),
    );
    Conditioned { module: module.clone(), context }
}

/// The shape of a result.
#[track_caller]
pub fn dims<M: MapsRows, const E: usize>(
    module: &M,
    context: Option<&Array>,
    value: [usize; E],
) -> [usize; E] {
    let (name, Layer { features, context: wanted, .. }) = (M::NAME, module.layer());
    assert!(
        [1, *features].contains(&value[E - 1]),
        "{name}: the value has shape {value:?}, but the config's `features` is {features}",
    );
    assert!(context.is_some() || *wanted == 0, "{name}: it needs a context: call `.given(context)` on it");
    let rank = context.map_or(0, |context| context.dims().len());
    assert!(
        rank <= E,
        "{name}: the context has {rank} axes, but the value has {E}: `unsqueeze` the value, or `expand` the base"
    );
    let mut shapes =
        [("value", value), ("context", context.map_or([1; E], |context| context.operand().dims()))];
    shapes.iter_mut().for_each(|(_, dims)| dims[E - 1] = *features);
    check::joint_shape(&format_args!("{name}, apart from the last axis"), &shapes)
}

#[track_caller]
pub fn apply<M: MapsRows, const E: usize>(
    module: &M,
    context: Option<&Array>,
    input: Operand<E>,
    request: Request,
) -> Applied<E> {
    let (shape, weights) =
        (dims(module, context, input.dims()), Array::from(module.layer().network.witness()));
    let mut named = vec![weights.named("weights"), input.named("value")];
    named.extend(context.map(|context| context.named("context")));
    let Placement { device, dtype } = Placement::of(&M::NAME, &named);
    let count: usize = shape[..E - 1].iter().product();
    let ending =
        |size: usize| -> [usize; E] { std::array::from_fn(|i| if i + 1 == E { size } else { shape[i] }) };
    let as_rows = |operand: Operand<E>, size: usize| {
        backend::reshaped(operand.cast(&device, dtype).expand(ending(size)).tensor(), [count, size])
    };
    let input = as_rows(input.rounded(), shape[E - 1]);
    let (output, log_det) = if count == 0 {
        (input, Tensor::empty([0, 1], (&device, dtype)))
    } else {
        let context = context.map(|context| as_rows(context.operand(), context.length()));
        module.map_rows(spoiled(input, context.as_ref()), context.as_ref(), request.forward)
    };
    Applied {
        value: backend::reshaped(output, shape).into(),
        log_det: request.log_det.then(|| backend::reshaped(log_det, ending(1))),
    }
}

/// NaN throughout each row that has one, or whose context is not finite. The networks read such an entry as 0.
fn spoiled(input: Tensor<2>, context: Option<&Tensor<2>>) -> Tensor<2> {
    let rows = |rows: Operand<2>| Call::new("a flow").input("", rows).along([1]);
    let faults = context.map_or(0.into(), |context| {
        Operand::from(
            rows(Operand::from(context).detach()).reduce(|[x]| row::sum(x.is_finite().select(0.0, 1.0))),
        )
    });
    rows(input.into()).input("", faults).map(|[x, faults]: [Real; 2]| {
        x.nan_unless((row::sum(x.is_nan().select(1.0, 0.0)) + faults).equal(0.0))
    })
}

/// The methods of `Transform` that follow from the module and the context which `parts` gives.
macro_rules! from_rows {
    () => {
        directions!();

        #[track_caller]
        fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
            let (module, context) = self.parts();
            super::rows::apply(module, context, input, request)
        }

        fn event_rank(&self) -> usize {
            1
        }

        #[track_caller]
        fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
            let (module, context) = self.parts();
            super::rows::dims(module, context, dims)
        }

        #[track_caller]
        fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
            self.forward_dims(dims)
        }

        fn placement(&self) -> Option<(Device, DType)> {
            let weights = self.parts().0.layer().network.witness();
            Some((weights.device(), weights.dtype()))
        }

        fn is_built_in(&self) -> bool {
            true
        }
    };
}

impl<M> Conditioned<M> {
    fn parts(&self) -> (&M, Option<&Array>) {
        (&self.module, Some(&self.context))
    }
}

impl<M: MapsRows> Transform for Conditioned<M> {
    from_rows!();

    fn detach(&self) -> Self {
        Self { module: self.module.clone().no_grad(), context: self.context.detach() }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { module: self.module.clone().to_device(device), context: self.context.to_device(device) }
    }
}

/// Implements `Transform` and `given` for a type that [`MapsRows`].
macro_rules! transform {
    ($type:ty) => {
        const _: () = {
            use crate::{
                formula::{Array, Operand},
                transform::{Applied, Request, Transform, directions},
            };
            use burn::tensor::DType;

            impl $type {
                /// The transform for this `context`. See the example of [`Conditioned`](super::Conditioned).
                ///
                /// # Panics
                /// If the context's last axis does not have the size that the config gave.
                #[track_caller]
                pub fn given<const C: usize>(
                    &self,
                    context: impl Into<Operand<C>>,
                ) -> super::Conditioned<Self> {
                    super::rows::conditioned(self, Array::from(&context.into()))
                }

                fn parts(&self) -> (&Self, Option<&Array>) {
                    (self, None)
                }
            }

            impl Transform for $type {
                from_rows!();

                fn detach(&self) -> Self {
                    self.clone().no_grad()
                }

                fn to_device(&self, device: &Device) -> Self {
                    Module::to_device(self.clone(), device)
                }
            }
        };
    };
}
