//! The traits of a family of vectors or matrices about a `loc`, bar `Entropy`.

/// The family has a field `location`, and the listed ones. Its private methods do the work: `log_density` and
/// `draw`; `means` and `variances`; `log_det`, as [`Location`](super::location::Location) takes it; and
/// `validate_the_rest`, for the parameters other than `loc`.
macro_rules! located {
    ($name:ident: $($field:ident),*) => {
        const _: () = {
            use burn::prelude::*;
            use $crate::{distribution::*, formula::{Array, Domain, Operand, Value}, random::{Draw, Key}};

            impl<const D: usize> $name<D> {
                /// The centre, μ.
                pub fn loc(&self) -> Tensor<D> {
                    self.location.placement.finish(&self.location.enter(&self.location.loc))
                }

                /// The same distribution with draws of this shape, to which its parameters must
                /// broadcast. Nothing is copied. See the [module's example](crate::distribution).
                #[track_caller]
                pub fn expand<const E: usize>(&self, shape: [usize; E]) -> $name<E> {
                    $crate::formula::check_rank!(E >= D);
                    let location = self.location.expand("expand", shape);
                    $name { location, $($field: self.$field.clone()),* }
                }
            }

            impl<const D: usize> Distribution<D> for $name<D> {
                type Kind = Float;

                fn dims(&self) -> [usize; D] {
                    self.location.dims
                }

                fn device(&self) -> Device {
                    self.location.placement.device.clone()
                }

                fn support(&self) -> Support<D> {
                    Support::Real
                }

                fn event_rank(&self) -> usize {
                    self.location.event_rank
                }

                #[track_caller]
                fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.location.placement.finish(&self.log_density("log_prob", value.into_operand()))
                }

                #[track_caller]
                fn prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.location.density(&self.log_density("prob", value.into_operand()))
                }

                from_draw!(Distribution);

                fn detach(&self) -> Self {
                    Self { location: self.location.detach(), $($field: self.$field.detach()),* }
                }

                fn to_device(&self, device: &Device) -> Self {
                    let location = self.location.to_device(device);
                    Self { location, $($field: self.$field.to_device(device)),* }
                }

                #[track_caller]
                fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
                    Operand::from(self.loc()).named("").check_meets(stringify!($name), device, dtype);
                    self.clone()
                }

                fn validate(&self) -> Result<(), InvalidParameter> {
                    self.location.validate("loc", Domain::Finite, &self.location.loc)?;
                    self.validate_the_rest()
                }
            }

            impl<const D: usize> Reparameterized<D> for $name<D> {
                from_draw!(Reparameterized);
            }

            impl<const D: usize> Moments<D> for $name<D> {
                fn mean(&self) -> Tensor<D> {
                    self.location.statistic(&self.means(), &self.log_det())
                }

                fn variance(&self) -> Tensor<D> {
                    self.location.statistic(&self.variances(), &self.log_det())
                }

                fn stddev(&self) -> Tensor<D> {
                    let roots = Array::map([&self.variances()], |[x]| x.sqrt().checked_result(true.into()));
                    self.location.statistic(&roots, &self.log_det())
                }
            }

            impl<const D: usize> Mode<D> for $name<D> {
                fn mode(&self) -> Tensor<D> {
                    self.location.statistic(&self.location.enter(&self.location.loc), &self.log_det())
                }
            }
        };
    };
}

pub(super) use located;
