//! The traits of a public mixture, which holds a [`Mixed`](super::Mixed) and nothing else.

/// The names are the bounds on the type's parameter for `Distribution`, `Moments`, `Cdf`, `Reparameterized` and `Enumerate`.
macro_rules! mixture {
    ($name:ident: $plain:ident, $moments:ident, $cdf:ident, $draws:ident, $points:ident) => {
        const _: () = {
            use burn::prelude::*;
            use $crate::{
                distribution::{
                    Cdf, Distribution, Enumerate, InvalidParameter, Moments, NotEnumerable, Reparameterized, Support,
                    compound::{Atom, Mask},
                    enumerate::Points,
                    interval::Interval,
                },
                formula::{Operand, Value, check_rank},
                random::{Draw, Key},
                special::Tail,
            };

            impl<P: $plain<D>, const D: usize> Distribution<D> for $name<P> {
                type Kind = P::Kind;

                forward!(0: dims, device, support, density_support, event_rank, entry_mask, reads_unrounded, has_atoms);
                forward!(0: copies, nearest_atom, validate, sample_with, sample_unrounded);
                forward!(0 dtype -> burn::tensor::DType);
                log_prob_from_masked!();

                fn upcast(&self) -> Option<Self> {
                    self.0.upcast().map(Self)
                }

                #[track_caller]
                fn prob<const E: usize>(&self, value: impl Value<D, E, P::Kind>) -> Tensor<E> {
                    check_rank!(E >= D);
                    self.0.prob::<E>(value.into_operand())
                }

                #[track_caller]
                fn masked_log_prob<const E: usize>(
                    &self,
                    value: Operand<E, P::Kind>,
                    mask: Option<&Mask<E>>,
                ) -> Tensor<E> {
                    self.0.masked_log_prob(value, mask)
                }
            }

            impl<P: $moments<D>, const D: usize> Moments<D> for $name<P> {
                forward!(0 mean -> Tensor<D>);
                forward!(0 variance -> Tensor<D>);
                forward!(0 stddev -> Tensor<D>);
            }

            impl<P: $cdf<D, Kind = Float>, const D: usize> Cdf<D> for $name<P> {
                tails_from_side!();

                #[track_caller]
                fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
                    self.0.side(value, tail, strictly)
                }

                #[track_caller]
                fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
                    check_rank!(E >= D);
                    self.0.icdf::<E>(probability.into_operand())
                }

                #[track_caller]
                fn isf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
                    check_rank!(E >= D);
                    self.0.isf::<E>(probability.into_operand())
                }

                #[track_caller]
                fn log_mass<const E: usize>(&self, interval: Interval<E>) -> Tensor<E> {
                    self.0.log_mass(interval)
                }
            }

            /// Its methods panic if the components are all points, since their mixture has no density.
            impl<P: $cdf<D> + $draws<D>, const D: usize> Reparameterized<D> for $name<P> {
                forward!(0: rsample_with, rsample_and_log_prob_with);
                forward!(0 draw rsample_unrounded -> Operand<E>);
            }

            impl<P: $points<D>, const D: usize> Enumerate<D> for $name<P> {
                #[track_caller]
                fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
                    self.0.points()
                }
            }
        };
    };
}
