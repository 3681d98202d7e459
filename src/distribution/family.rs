//! Declares a univariate family from a type that holds its formulas.

/// The formulas are the methods `log_prob` and `draw`, and those of the listed traits: `entropy`;
/// `mean`, `variance` and `stddev`; `mode`; `tail` and `icdf`. For a `Reparameterized` family,
/// `draw` also returns the log density of the draw, and perhaps where it was before rounding, as a `Drawn`. `at_draw`
/// reads that; see [`Family`](super::Family). `support` may be a closure over the operands.
///
/// The short form has one constructor, and gives each parameter its domain and its getter's doc. It also
/// declares `Formulas`. The other form names a type that implements [`Family`](super::Family).
macro_rules! family {
    (
        $(#[$doc:meta])*
        pub struct $name:ident: $($trait:ident),*;
        $(#[$new_doc:meta])*
        pub fn new($($(#[$getter_doc:meta])* $parameter:ident: $type:ident = $domain:ident),* $(,)?);
        $(ordered = $ordered:expr;)?
        support = $($support:tt)*
    ) => {
        const COUNT: usize = [$(stringify!($parameter)),*].len();

        family! {
            $(#[$doc])*
            pub struct $name(Formulas, COUNT): $($trait),*;
            support = $($support)*
        }

        impl<const D: usize> $name<D> {
            $(#[$new_doc])*
            #[track_caller]
            pub fn new<$($type),*>($($parameter: $type),*) -> Self
            where
                ($($type,)*): $crate::formula::Parameters<D, { [$(stringify!($parameter)),*].len() }>,
            {
                let operands = $crate::formula::Parameters::into_operands(($($parameter,)*));
                Self($crate::distribution::Univariate::new("new", Formulas, operands))
            }

            $($(#[$getter_doc])*
            pub fn $parameter(&self) -> burn::Tensor<D> {
                self.0.parameter_named(stringify!($parameter))
            })*
        }

        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) struct Formulas;

        impl $crate::distribution::Family<COUNT> for Formulas {
            const NAME: &str = stringify!($name);
            $(const ORDERED: Option<$crate::distribution::Ordered> = Some($ordered);)?

            fn parameters(self) -> [(&'static str, $crate::formula::Domain); COUNT] {
                [$((stringify!($parameter), $crate::formula::Domain::$domain)),*]
            }
        }
    };
    (
        $(#[$doc:meta])*
        pub struct $name:ident($formulas:ident, $count:tt): $($trait:ident),*;
        support = $(|$operands:pat_param|)? Support::$support:ident $(($($end:expr),*))?;
    ) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<const D: usize>(pub(crate) $crate::distribution::Univariate<$formulas, D, $count>);

        $crate::distribution::markers::mark!($name);

        const _: () = {
            use burn::prelude::*;
            use $crate::{distribution::*, formula::{Operand, Value}, random::Key};

            impl<const D: usize> $name<D> {
                /// The same distribution with draws of this shape, to which its parameters must
                /// broadcast. Nothing is copied. See the [module's example](crate::distribution).
                #[track_caller]
                pub fn expand<const E: usize>(&self, shape: [usize; E]) -> $name<E> {
                    $crate::formula::check_rank!(E >= D);
                    $name(self.0.expand("expand", shape))
                }
            }

            impl<const D: usize> std::fmt::Debug for $name<D> {
                fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                    self.0.fmt(formatter)
                }
            }

            impl<const D: usize> Distribution<D> for $name<D> {
                type Kind = Float;

                fn dims(&self) -> [usize; D] {
                    self.0.dims()
                }

                fn device(&self) -> Device {
                    self.0.device()
                }

                fn support(&self) -> Support<D> {
                    $(let $operands = self.0.operands.clone();)?
                    Support::$support $(($($end),*))?
                }

                #[track_caller]
                fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.0.at_value("log_prob", value.into_operand(), Asked::LogProb, $formulas::log_prob, $formulas::at_draw)
                }

                #[track_caller]
                fn prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.0.at_value("prob", value.into_operand(), Asked::Prob, $formulas::log_prob, $formulas::at_draw)
                }

                #[track_caller]
                fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    self.detach().0.draw("sample", key, shape, $formulas::draw)
                }

                #[track_caller]
                fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
                    self.detach().0.draw_unrounded("sample", key, shape, $formulas::draw).0
                }

                fn reads_unrounded(&self) -> bool {
                    true
                }

                fn detach(&self) -> Self {
                    Self(self.0.with_each(Operand::detach))
                }

                fn to_device(&self, device: &Device) -> Self {
                    Self(self.0.with_each(|operand| operand.to_device(device)))
                }

                #[track_caller]
                fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
                    Self(self.0.meeting(device, dtype))
                }

                fn element_family(&self) -> Option<&dyn std::any::Any> {
                    Some(self)
                }

                fn validate(&self) -> Result<(), InvalidParameter> {
                    self.0.validate()
                }
            }

            $(impl<const D: usize> $trait<D> for $name<D> {
                family!(@$trait $formulas);
            })*
        };
    };
    (@Reparameterized $formulas:ident) => {
        #[track_caller]
        fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
            $crate::formula::check_rank!(E >= D);
            self.0.draw("rsample", key, shape, $formulas::draw)
        }

        #[track_caller]
        fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> ($crate::random::Draw<E>, Tensor<E>) {
            $crate::formula::check_rank!(E >= D);
            let (draw, log_prob) = self.0.draw_unrounded("rsample_and_log_prob", key, shape, $formulas::draw);
            ($crate::random::Draw::of(draw), log_prob)
        }
    };
    (@Entropy $formulas:ident) => { family!(@statistics $formulas: entropy); };
    (@Moments $formulas:ident) => { family!(@statistics $formulas: mean variance stddev); };
    (@Mode $formulas:ident) => { family!(@statistics $formulas: mode); };
    (@statistics $formulas:ident: $($method:ident)*) => {$(
        #[track_caller]
        fn $method(&self) -> Tensor<D> {
            self.0.statistic(stringify!($method), $formulas::$method)
        }
    )*};
    (@Cdf $formulas:ident) => {
        family!(@tails $formulas: cdf false false, log_cdf false true, sf true false, log_sf true true);

        #[track_caller]
        fn icdf<const E: usize>(&self, probability: impl Value<D, E>) -> Tensor<E> {
            $crate::formula::check_rank!(E >= D);
            self.0.icdf(probability.into_operand(), $formulas::icdf)
        }
    };
    (@tails $formulas:ident: $($method:ident $upper:literal $log:literal),*) => {$(
        #[track_caller]
        fn $method<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
            $crate::formula::check_rank!(E >= D);
            const TAIL: $crate::special::Tail = $crate::special::Tail { upper: $upper, log: $log };
            let formula = |family, x, parameters| $formulas::tail(family, x, parameters, TAIL);
            self.0.at_value(stringify!($method), value.into_operand(), Asked::Tail(TAIL), formula, $formulas::at_draw)
        }
    )*};
}

pub(super) use family;
