//! Declares a family with classes on its last axis.

/// The formulas are the module's functions `log_prob` and `draw`, and those of the listed traits:
/// `entropy`; `mean` and `variance`; `mode`. Each takes the parameters as [`Rows`](super::Rows).
///
/// A family of kind `Int` draws the number of a class, and one of kind `Float` a vector. `unrounded` names a
/// `draw` that also keeps where the draw was before it was rounded.
///
/// `prob` may name a function like `log_prob`, for masses whose gradient the logarithm of 0 would lose.
macro_rules! classes {
    (
        $(#[$doc:meta])*
        pub struct $name:ident($kind:ident $(, $per_row:ident = $domain:ident)?): $($trait:ident),*;
        support = |$classes:pat_param| $support:expr;
        $(unrounded = $unrounded:ident;)?
        $(prob = $prob:ident;)?
    ) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<const D: usize>(pub(crate) $crate::distribution::classes::Classes<D>);

        $crate::distribution::markers::mark!($name);

        const _: () = {
            use burn::prelude::*;
            use $crate::{
                distribution::{classes::{Classes, Form, FamilySpec}, *},
                formula::{Operand, Value},
                random::Key,
            };

            impl<const D: usize> $name<D> {
                #[track_caller]
                fn of(constructor: &'static str, form: Form, parameters: [Operand<D>; 2]) -> Self {
                    let layout = FamilySpec {
                        name: stringify!($name),
                        draws_vectors: classes!(@draws_vectors $kind),
                        per_row: classes!(@per_row $($per_row $domain)?),
                    };
                    Self(Classes::new(layout, constructor, form, parameters))
                }

                /// The same distribution with draws of this shape, to which its own draws must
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
                type Kind = $kind;

                fn dims(&self) -> [usize; D] {
                    self.0.dims()
                }

                fn device(&self) -> Device {
                    self.0.device()
                }

                fn support(&self) -> Support<D> {
                    let $classes = &self.0;
                    $support
                }

                fn event_rank(&self) -> usize {
                    usize::from(classes!(@draws_vectors $kind))
                }

                #[track_caller]
                fn log_prob<const E: usize>(&self, value: impl Value<D, E, $kind>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    let (rows, value) = self.0.rows_at("log_prob", Operand::from(&value.into_operand()));
                    rows.result(log_prob(&rows, value))
                }

                $(#[track_caller]
                fn prob<const E: usize>(&self, value: impl Value<D, E, Self::Kind>) -> Tensor<E> {
                    $crate::formula::check_rank!(E >= D);
                    let (rows, value) = self.0.rows_at("prob", Operand::from(&value.into_operand()));
                    rows.result($prob(&rows, value))
                })?

                #[track_caller]
                fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E, $kind> {
                    $crate::formula::check_rank!(E >= D);
                    let rows = self.detach().0.rows_to_draw("sample", shape);
                    classes!(@value $kind rows, draw(&rows, key))
                }

                $(#[track_caller]
                fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
                    $unrounded(&self.detach().0.rows_to_draw("sample", shape), key)
                })?

                fn reads_unrounded(&self) -> bool {
                    true
                }

                fn detach(&self) -> Self {
                    Self(self.0.with_each(Operand::detach))
                }

                fn to_device(&self, device: &Device) -> Self {
                    Self(self.0.with_each(|operand| operand.to_device(device)))
                }

                fn meeting(&self, device: &Device, dtype: burn::tensor::DType) -> Self {
                    Self(self.0.with_each(|operand| operand.meeting(stringify!($name), device, dtype)))
                }

                fn validate(&self) -> Result<(), InvalidParameter> {
                    self.0.validate()
                }
            }

            $(impl<const D: usize> $trait<D> for $name<D> {
                classes!(@$trait $kind);
            })*
        };
    };
    (@per_row) => { None };
    (@per_row $name:ident $domain:ident) => { Some((stringify!($name), $crate::formula::Domain::$domain)) };
    (@draws_vectors Int) => { false };
    (@draws_vectors Float) => { true };
    (@value Int $rows:ident, $value:expr) => { $rows.indices($value) };
    (@value Float $rows:ident, $value:expr) => { $rows.result($value) };
    (@Entropy $kind:ident) => { classes!(@statistics Float: entropy); };
    (@Moments $kind:ident) => {
        classes!(@statistics Float: mean variance);

        #[track_caller]
        fn stddev(&self) -> Tensor<D> {
            let rows = self.0.rows("stddev");
            // A masked class has variance 0, where the root's slope would be infinite.
            let [stddev] = rows.map([&variance(&rows)], |[x]| [x.equal(0.0).select(0.0, x.sqrt())]);
            rows.result(stddev)
        }
    };
    (@Mode $kind:ident) => { classes!(@statistics $kind: mode); };
    (@statistics $kind:ident: $($method:ident)*) => {$(
        #[track_caller]
        fn $method(&self) -> Tensor<D, $kind> {
            let rows = self.0.rows(stringify!($method));
            classes!(@value $kind rows, $method(&rows))
        }
    )*};
    // The constructors of a family whose only parameter is `probs` or `logits`.
    (@from_weights) => {
        /// With weights `probs` ≥ 0, which are divided by their sum.
        #[track_caller]
        pub fn from_probs<A>(probs: A) -> Self
        where
            (A,): Parameters<D, 1>,
        {
            let [probs] = (probs,).into_operands();
            Self::of("from_probs", Form::Probs, [1.into(), probs])
        }

        /// With probabilities that are the softmax of `logits` < ∞.
        #[track_caller]
        pub fn from_logits<A>(logits: A) -> Self
        where
            (A,): Parameters<D, 1>,
        {
            let [logits] = (logits,).into_operands();
            Self::of("from_logits", Form::Logits, [1.into(), logits])
        }
    };
    // The getters of a family whose entries are `probs` or `logits`.
    (@getters) => {
        /// The probability of each class, along the last axis. A row adds up to 1.
        pub fn probs(&self) -> burn::Tensor<D> {
            let rows = self.0.rows("probs");
            rows.table(rows.weights().probs())
        }

        /// The logarithms of [`probs`](Self::probs), which stay finite where those underflow.
        pub fn logits(&self) -> burn::Tensor<D> {
            let rows = self.0.rows("logits");
            rows.table(rows.weights().log_probs())
        }
    };
}

pub(in crate::distribution) use classes;
