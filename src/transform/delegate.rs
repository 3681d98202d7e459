/// Implements `Transform` for a type whose variants each hold one.
macro_rules! delegate {
    ([$($generics:tt)*] $type:ty: $($variant:path),*) => {
        const _: () = {
            use burn::{prelude::*, tensor::DType};
            use $crate::{formula::{Operand, validation::InvalidParameter}, transform::{Applied, Request, Support, Transform, directions}};

            impl<$($generics)*> Transform for $type {
                directions!();

                #[track_caller]
                fn apply_to<const E: usize>(&self, input: Operand<E>, request: Request) -> Applied<E> {
                    match self { $($variant(inner) => inner.apply_to(input, request)),* }
                }

                fn event_rank(&self) -> usize {
                    match self { $($variant(inner) => inner.event_rank()),* }
                }

                fn is_elementwise(&self) -> bool {
                    match self { $($variant(inner) => inner.is_elementwise()),* }
                }

                #[track_caller]
                fn forward_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
                    match self { $($variant(inner) => inner.forward_dims(dims)),* }
                }

                #[track_caller]
                fn inverse_dims<const E: usize>(&self, dims: [usize; E]) -> [usize; E] {
                    match self { $($variant(inner) => inner.inverse_dims(dims)),* }
                }

                fn image<const D: usize>(&self, domain: Support<D>) -> Support<D> {
                    match self { $($variant(inner) => inner.image(domain)),* }
                }

                fn preimage<const D: usize>(&self, image: Support<D>) -> Support<D> {
                    match self { $($variant(inner) => inner.preimage(image)),* }
                }

                fn placement(&self) -> Option<(Device, DType)> {
                    match self { $($variant(inner) => inner.placement()),* }
                }

                fn detach(&self) -> Self {
                    match self { $($variant(inner) => $variant(inner.detach())),* }
                }

                fn to_device(&self, device: &Device) -> Self {
                    match self { $($variant(inner) => $variant(inner.to_device(device))),* }
                }

                fn validate(&self) -> Result<(), InvalidParameter> {
                    match self { $($variant(inner) => inner.validate()),* }
                }

                fn is_built_in(&self) -> bool {
                    match self { $($variant(inner) => inner.is_built_in()),* }
                }

                fn has_exact_image(&self) -> bool {
                    match self { $($variant(inner) => inner.has_exact_image()),* }
                }
            }
        };
    };
}
