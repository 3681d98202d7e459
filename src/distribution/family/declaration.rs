//! The macro that declares a family.

/// Declares a family of distributions, whose mathematics you write as formulas. The crate's own are declared with it.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{family, formula::Real, prelude::*, random::Stream};
///
/// family! {
///     /// An exponential distribution that begins at `start`.
///     pub struct Delayed(DelayedFormulas): Reparameterized, Mode;
///     /// With a finite `start`, and `scale` > 0.
///     pub fn new(
///         /// The least value.
///         start: Location,
///         /// The mean wait from there.
///         scale: Positive,
///     );
///     support = |[start, _]| Support::GreaterThan(start);
/// }
///
/// impl DelayedFormulas {
///     fn log_prob(self, x: Real, [start, scale]: [Real; 2]) -> Real {
///         x.less(start).select(f64::NEG_INFINITY, (start - x) / scale - scale.ln())
///     }
///
///     fn draw(self, stream: Stream, [start, scale]: [Real; 2]) -> Real {
///         start + scale * stream.uniform().exponential()
///     }
///
///     fn mode(self, [start, _]: [Real; 2]) -> Real {
///         start
///     }
/// }
///
/// let delayed = Delayed::new(Tensor::<1>::from_floats([1.0, 2.0], &Device::flex()), 1.0);
/// assert_eq!(delayed.log_prob(3.0).into_data(), [-2.0f32, -1.0].into());
/// assert_eq!(delayed.mode().into_data(), delayed.start().into_data());
/// assert_eq!(delayed.to_event(1).rsample_shaped([8, 2]).dims(), [8, 2]);
/// ```
///
/// That gives `Delayed<D>` its constructor, a getter for each parameter, `Debug`, [`Distribution`](crate::Distribution),
/// [`Expand`](crate::Expand), [`Enumerate`](crate::Enumerate) and the listed traits. It works in every wrapper and in `vi`, and
/// [`kl_pair!`](crate::kl_pair!) gives it closed forms. Its function `formulas` makes a [`Member`](crate::Member), for other formulas to call.
///
/// # Parameters and support
///
/// A constructor has up to six parameters, each with its [`Domain`](crate::formula::Domain). `support` is a
/// [`Support`](crate::Support), or a closure that makes one from the parameters' operands.
///
/// # Formulas
///
/// They are methods of the type that is named in parentheses, which the macro declares. Each takes `self` and the
/// parameters, in the constructor's order. It may assume that they are valid, and that a value is not NaN.
///
/// | For | Write |
/// | --- | --- |
/// | Every family | `log_prob(self, x, parameters)`, which is −∞ outside the support, and `draw(self, stream, parameters)` |
/// | `Reparameterized` | Nothing more. The draw must have the right derivatives. |
/// | `Entropy` | `entropy(self, parameters)` |
/// | `Moments` | `mean` and `variance`; also `stddev`, if there is a better way than the root |
/// | `Mode` | `mode` |
/// | `Cdf` | `tail(self, x, parameters, tail)`, for the [`Tail`](crate::special::Tail) that is asked, and `icdf(self, probability, parameters)`; also `isf`, if there is a quicker way than a search, and `kink(self, parameters)`, if the density has a corner |
///
/// `draw` may also return the log density of its draw, as `[Real; 2]`, which saves `rsample_and_log_prob` a call. If
/// draws can underflow or saturate, see [`Query`](crate::Query).
///
/// A missing formula is a compile error that gives its signature:
///
/// ```compile_fail,E0277
/// burn_prob::family! {
///     pub struct Unfinished(UnfinishedFormulas);
///     pub fn new(scale: Positive);
///     support = Support::Positive;
/// }
/// ```
///
/// # Families over classes
///
/// A domain in brackets makes a parameter a vector, with an entry for each class along its last axis. Any other parameter
/// then has size 1 on that axis. The formulas get one entry of each, and read the rest of its [`row`](crate::formula::row).
///
/// With `support = classes`, a value is the number of a class, in an `Int` tensor. `classes + 1` has one more class than a
/// row has entries. With any other support, a value is a vector, and `draw`, `mean`, `variance` and `mode` give one entry.
///
/// # Several constructors
///
/// Each names a variant of the formulas' type, on which they can match. Getters are then listed, by `get`. One that some
/// constructor does not take names the formula that computes it.
///
/// ```
/// # use burn::prelude::*;
/// use burn_prob::{family, formula::Real, prelude::*, random::Stream};
///
/// family! {
///     /// A wait, given by its rate or by its mean.
///     pub struct Wait(WaitFormulas);
///     pub fn from_rate(rate: Positive) -> Rate;
///     pub fn from_mean(mean: Positive) -> Mean;
///     support = Support::Positive;
///     /// The number of events in a unit of time.
///     get rate = rate;
/// }
///
/// impl WaitFormulas {
///     fn rate(self, [given]: [Real; 1]) -> Real {
///         if self == Self::Rate { given } else { given.recip() }
///     }
///
///     fn log_prob(self, x: Real, parameters: [Real; 1]) -> Real {
///         Exponential::formulas().new(self.rate(parameters)).log_prob(x)
///     }
///
///     fn draw(self, stream: Stream, parameters: [Real; 1]) -> Real {
///         Exponential::formulas().new(self.rate(parameters)).draw(stream)
///     }
/// }
/// assert_eq!(Wait::from_mean(4.0).rate().into_data(), Wait::from_rate(0.25).rate().into_data());
/// ```
///
/// # Further lines
///
/// These may follow `support`, in this order, and before any `get`.
///
/// | Line | Meaning |
/// | --- | --- |
/// | `ordered = low < high;` | The second of these parameters must be the greater. There may be several pairs, between commas, and `<=` allows a tie. |
/// | `bounded = true;` | The density is bounded, so the nearest float serves for any [`Draw`](crate::Draw), at half the cost. |
/// | `atom = 0.0;` | This number has a mass, which `log_prob` gives there, and the others have a density. |
/// | `log_prob = function;` | In place of the formula, `fn function<const E: usize>(p: &Name<E>, value: Operand<E>) -> Tensor<E>` |
/// | `prob = function;` | The same for `prob`, which is otherwise the exponential of that |
/// | `draw = function;` | In place of the formula, `fn function<const E: usize>(p: &Name<E>, key: Key, shape: [usize; E]) -> Tensor<E, Kind>` |
/// | `icdf = function;`, then `isf = function;` | Like `log_prob`, for tensors. A [`Member`](crate::Member) still needs the formula. |
///
/// Such a function is for a method that takes several calls, such as a gather. A formula over classes reads the whole row
/// for each value, and a gather does not. Shapes, dtypes and devices have been checked, but the function must itself give
/// NaN for invalid parameters. Any other trait that takes several calls is left out of the list, and implemented by hand.
#[macro_export]
macro_rules! family {
    (
        $(#[$doc:meta])*
        $vis:vis struct $name:ident($formulas:ident) $(: $($trait:ident),+)?;
        $(#[$new_doc:meta])*
        pub fn $new:ident($($(#[$getter_doc:meta])* $parameter:ident: $domain:tt),+ $(,)?);
        support $($rest:tt)*
    ) => {
        #[doc = concat!("The formulas of [`", stringify!($name), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis struct $formulas;

        $crate::distribution::expansion::family! {
            @declare [$(#[$doc])*] [$vis] $name $formulas [$($($trait)+)?]
            [[$(#[$new_doc])*] $new [$formulas] [$($parameter $domain)+]]
            [[$($parameter)+]] { [$(stringify!($parameter)),+].len() }
            support $($rest)* $($(#[$getter_doc])* get $parameter;)+
        }
    };
    (
        $(#[$doc:meta])*
        $vis:vis struct $name:ident($formulas:ident) $(: $($trait:ident),+)?;
        $($(#[$new_doc:meta])* pub fn $new:ident($($parameter:ident: $domain:tt),+ $(,)?) -> $variant:ident;)+
        support $($rest:tt)*
    ) => {
        #[doc = concat!("The formulas of [`", stringify!($name), "`], for each of its constructors.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $formulas {
            $(#[doc = concat!("For `", stringify!($new), "`.")] $variant,)+
        }

        $crate::distribution::expansion::family! {
            @declare [$(#[$doc])*] [$vis] $name $formulas [$($($trait)+)?]
            [$([$(#[$new_doc])*] $new [$formulas::$variant] [$($parameter $domain)+])+]
            [$([$($parameter)+])+] { [$([$(stringify!($parameter)),+]),+][0].len() }
            support $($rest)*
        }
    };
    (
        @declare [$($doc:tt)*] [$vis:vis] $name:ident $formulas:ident $traits:tt
        [$($new_doc:tt $new:ident [$variant:path] [$($parameter:ident $domain:tt)+])+] $names:tt $n:tt
        support = $(|$operands:pat_param|)? $support:ident $(::$kind:ident)* $(($($end:tt)*))? $({$($field:tt)*})? $(+ $extra:literal)?;
        $(ordered = $($low:ident $order:tt $high:ident),+;)? $(bounded = $bounded:literal;)? $(atom = $atom:literal;)?
        $(log_prob = $log_prob:path;)? $(prob = $prob:path;)? $(draw = $draw:path;)? $(icdf = $icdf:path;)? $(isf = $isf:path;)?
        $($(#[$getter_doc:meta])* get $getter:ident $(= $computed:ident)?;)*
    ) => {
        $($doc)*
        #[derive(Clone)]
        $vis struct $name<const D: usize>(pub(crate) $crate::distribution::expansion::Batch<$formulas, D, $n>);

        #[allow(dead_code, unused_imports, unused_variables, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        const _: () = {
            use $crate::{
                distribution::{
                    Distribution as _, Support,
                    expansion::{self as __, Tensor, Unwritten as _},
                },
                formula::{Domain, Operand, Parameters, Real, Value},
                random::{Draw, Key},
            };

            $(__::family!(@constructor $name $formulas $new_doc $new [$variant] [] [$($parameter)+] 0 [A 1 B 2 C 3 F 4 G 5 H 6]);)+
            __::family!(@mark $name);
            __::family!(@formulas $formulas $n [$($log_prob)?] [$($draw)?]);
            __::family!(@traits $traits $name $formulas $n [$($draw)?] {[$($icdf)?] [$($isf)?] [$($log_prob)?]});
            $($(__::family!(@all_take $names $low); __::family!(@all_take $names $high);)+)?

            impl $name<1> {
                /// The constructors again, for `Real`s. Each gives a [`Member`](burn_prob::Member), whose methods a formula can call.
                pub fn formulas() -> $formulas {
                    [$($variant),+][0]
                }
            }

            impl<const D: usize> $name<D> {
                $($(#[$getter_doc])*
                pub fn $getter(&self) -> Tensor<D> {
                    __::family!(@getter self $names $getter $($computed)?)
                })*

                /// The same distribution with draws of this shape, to which its own must broadcast. Nothing is copied.
                /// See the [module's example](burn_prob::distribution).
                #[track_caller]
                pub fn expand<const E: usize>(&self, shape: [usize; E]) -> $name<E> {
                    let () = __::Ranks::<E, D>::SUFFICE;
                    $name(self.0.expand("expand", shape))
                }
            }

            impl $crate::distribution::Family<$n> for $formulas {
                const NAME: &'static str = stringify!($name);
                const VALUES: __::Values = __::Values::new(
                    $($(__::family!(@is_vector $domain))|+)|+,
                    $(($(__::family!(@is_vector $domain))|+))&+,
                    __::family!(@extra $support $($extra)?),
                );
                const BOUNDED: bool = $($bounded ||)? $(__::family!(@is_discrete $kind) ||)* false;
                $(const ORDERED: &'static [__::Order] = &[$(__::family!(@order $low $order $high)),+];)?

                fn parameters(self) -> [(&'static str, Domain); $n] {
                    match self { $($variant => [$((stringify!($parameter), __::family!(@domain $domain))),+]),+ }
                }

                fn vectors(self) -> [bool; $n] {
                    match self { $($variant => [$(__::family!(@is_vector $domain)),+]),+ }
                }
            }

            impl __::HasDefaults<$n> for $formulas {
                fn names_in_pair(self) -> [[&'static str; $n]; 2] {
                    match self {$(
                        $variant => [[$(concat!("p.", stringify!($parameter))),+], [$(concat!("q.", stringify!($parameter))),+]]
                    ),+}
                }

                __::family!(@call at_draw_formula at_draw(query: $crate::distribution::Query<$n>, p: [Real; $n]) -> Real);
                __::family!(@call prob_formula prob_from_exp(exponential: Real, x: Real, p: [Real; $n]) -> Real);
                __::family!(@call draw_domains domains_to_draw() -> [Domain; $n]);
                __::family!(@call value_may_omit_last may_omit_last() -> bool);

                fn log_mass_formula(self, ends: [Real; 2], width: Real, p: [Real; $n]) -> Option<Real> {
                    self.log_mass(ends, width, p).into()
                }

                fn kink_formula(self, p: [Real; $n]) -> Option<Real> {
                    self.kink(p).into()
                }
            }

            impl<const D: usize> __::Declared<D, $n> for $name<D> {
                type Formulas = $formulas;

                fn batch(&self) -> &__::Batch<$formulas, D, $n> {
                    &self.0
                }
            }

            impl<const D: usize> ::std::fmt::Debug for $name<D> {
                fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                    ::std::fmt::Debug::fmt(&self.0, formatter)
                }
            }

            impl<const D: usize> $crate::distribution::Distribution<D> for $name<D> {
                type Kind = __::family!(@kind $support);

                __::family!(@densities $name [$($log_prob)?] [$($prob)?]);
                __::family!(@draws $name [$($draw)?]);

                fn dims(&self) -> [usize; D] {
                    self.0.dims()
                }

                fn device(&self) -> __::Device {
                    self.0.device()
                }

                fn support(&self) -> Support<D> {
                    $(let $operands = self.0.operands.clone();)?
                    __::family!(@support self $support $(::$kind)* $(($($end)*))? $({$($field)*})?)
                }

                fn event_rank(&self) -> usize {
                    usize::from(<$formulas as $crate::distribution::Family<$n>>::VALUES == __::Values::Vector)
                }

                fn reads_unrounded(&self) -> bool {
                    true
                }

                fn detach(&self) -> Self {
                    Self(self.0.with_each(Operand::detach))
                }

                fn to_device(&self, device: &__::Device) -> Self {
                    Self(self.0.with_each(|operand| operand.to_device(device)))
                }

                #[track_caller]
                fn meeting(&self, device: &__::Device, dtype: __::DType) -> Self {
                    Self(self.0.meeting(device, dtype))
                }

                fn dtype(&self) -> __::DType {
                    self.0.dtype()
                }

                fn upcast(&self) -> Option<Self> {
                    Some(Self(self.0.upcast()))
                }

                $(fn has_atoms(&self) -> bool {
                    true
                }

                fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> __::Atom<E> {
                    __::Atom::at($atom, value)
                })?

                fn element_family(&self) -> Option<&dyn ::std::any::Any> {
                    Some(self)
                }

                fn validate(&self) -> ::std::result::Result<(), $crate::distribution::InvalidParameter> {
                    self.0.validate()
                }
            }
        };
    };

    (@order $low:ident < $high:ident) => { __::family!(@order $low $high false "greater than") };
    (@order $low:ident <= $high:ident) => { __::family!(@order $low $high true "at least") };
    (@order $low:ident $high:ident $may_tie:literal $words:literal) => {
        __::Order {
            names: [stringify!($low), stringify!($high)],
            may_tie: $may_tie,
            rule: concat!($words, " `", stringify!($low), "`"),
        }
    };
    (@domain [$domain:ident]) => { Domain::$domain };
    (@domain $domain:ident) => { Domain::$domain };
    (@is_vector [$domain:ident]) => { true };
    (@is_vector $domain:ident) => { false };
    (@is_discrete Integers) => { true };
    (@is_discrete Counts) => { true };
    (@is_discrete Point) => { true };
    (@is_discrete $kind:ident) => { false };
    (@kind classes) => { __::Int };
    (@kind $support:ident) => { __::Float };
    (@extra classes $($extra:literal)?) => { Some(0 $(+ $extra)?) };
    (@extra $support:ident) => { None };
    (@support $self:ident classes) => { $self.0.classes() };
    (@support $self:ident $($support:tt)*) => { $($support)* };
    // It does not compile unless each constructor has a parameter of this name.
    (@all_take [$([$($parameter:ident)+])+] $name:ident) => { $(const _: () = { $(let $parameter = ();)+ $name };)+ };
    (@getter $self:ident $names:tt $getter:ident) => {{
        __::family!(@all_take $names $getter);
        $self.0.parameter(stringify!($getter))
    }};
    (@getter $self:ident $names:tt $getter:ident $computed:ident) => {
        $self.0.given_or(stringify!($getter), |family, parameters| family.$computed(parameters))
    };
    (@mark $($name:ident)*) => {$(
        impl<const D: usize> $crate::distribution::expansion::HasRank for $name<D> {
            type Rank = $crate::distribution::expansion::Rank<D>;
        }
        impl<const D: usize> $crate::distribution::expansion::Unmasked for $name<D> {}
        impl<const D: usize> $crate::distribution::Enumerate<D> for $name<D> {}
        impl<const D: usize> $crate::distribution::Expand<D> for $name<D> {
            type Expanded<const E: usize> = $name<E>;

            // The call finds the family's own method, which needs no import.
            #[track_caller]
            fn expand<const E: usize>(&self, shape: [usize; E]) -> $name<E> {
                $name::expand(self, shape)
            }
        }
    )*};

    // Gives each parameter a letter for its type, and counts them.
    (
        @constructor $name:ident $formulas:ident $doc:tt $new:ident $variant:tt
        [$($done:tt)*] [$next:ident $($rest:ident)*] $so_far:tt [$letter:ident $count:tt $($letters:tt)*]
    ) => {
        __::family!(@constructor $name $formulas $doc $new $variant [$($done)* $next $letter] [$($rest)*] $count [$($letters)*]);
    };
    (
        @constructor $name:ident $formulas:ident [$($doc:tt)*] $new:ident [$variant:path]
        [$($parameter:ident $type:ident)+] [] $n:tt $letters:tt
    ) => {
        impl<const D: usize> $name<D> {
            $($doc)*
            #[track_caller]
            pub fn $new<$($type),+>($($parameter: $type),+) -> Self
            where
                ($($type,)+): Parameters<D, $n>,
            {
                Self(__::Batch::new(stringify!($new), $variant, ($($parameter,)+).into_operands()))
            }
        }

        impl $formulas {
            /// The constructor of this name, inside a formula.
            pub fn $new(self, $($parameter: impl Into<Real>),+) -> $crate::distribution::Member<Self, $n> {
                $crate::distribution::Member::new($variant, [$($parameter.into()),+])
            }
        }
    };
    (@constructor $($rest:tt)*) => { compile_error!("a constructor of a family has at most six parameters"); };

    // Each of these leads to the formula, or to the function of operands that the declaration names in its place.
    (@call $own:ident $formula:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        fn $own(self, $($argument: $type),*) -> $result {
            self.$formula($($argument),*)
        }
    };
    (@formulas $formulas:ident $n:tt [] $draw:tt) => {
        impl __::HasLogProb<$n> for $formulas {
            __::family!(@call log_prob_formula log_prob(x: Real, p: [Real; $n]) -> Real);
        }
        __::family!(@formulas $formulas $n [done] $draw);
    };
    (@formulas $formulas:ident $n:tt $log_prob:tt []) => {
        impl __::HasDraw<$n> for $formulas {
            const IS_SCORED: bool = __::is_scored::<Self, _, $n>(|family, stream, p| family.draw(stream, p));

            fn draw_formula(self, stream: $crate::random::Stream, p: [Real; $n]) -> $crate::random::Drawn {
                __::drawn(self, p, |p| self.draw(stream, p))
            }
        }
    };
    (@formulas $formulas:ident $n:tt $log_prob:tt $draw:tt) => {};
    (@at $method:ident $kind:ty, |$self:ident, $value:ident| $body:expr) => {
        #[track_caller]
        fn $method<const E: usize>(&$self, $value: impl Value<D, E, $kind>) -> Tensor<E> {
            let () = __::Ranks::<E, D>::SUFFICE;
            let $value = Operand::<E>::from(&$value.into_operand());
            $body
        }
    };
    (@at $method:ident $kind:ty, $name:ident $function:path) => {
        __::family!(@at $method $kind, |self, value| {
            self.0.at_operands(stringify!($method), value, |batch, value| $function(&$name(batch), value))
        });
    };
    (@densities $name:ident [] []) => {
        __::family!(@at log_prob Self::Kind, |self, value| self.0.density(value, true));
        __::family!(@at prob Self::Kind, |self, value| self.0.density(value, false));
    };
    (@densities $name:ident [$log_prob:path] [$($prob:path)?]) => {
        __::family!(@at log_prob Self::Kind, $name $log_prob);
        $(__::family!(@at prob Self::Kind, $name $prob);)?
    };
    (@in_shape $method:ident -> $result:ty, |$self:ident, $key:ident, $shape:ident| $body:expr) => {
        #[track_caller]
        fn $method<const E: usize>(&$self, $key: Key, $shape: [usize; E]) -> $result {
            let () = __::Ranks::<E, D>::SUFFICE;
            $body
        }
    };
    (@draws $name:ident []) => {
        __::family!(@in_shape sample_with -> Tensor<E, Self::Kind>, |self, key, shape| {
            self.0.with_each(Operand::detach).draw("sample", key, shape)
        });
        __::family!(@in_shape sample_unrounded -> Operand<E, Self::Kind>, |self, key, shape| {
            self.0.with_each(Operand::detach).unrounded("sample", key, shape)
        });
    };
    (@draws $name:ident [$draw:path]) => {
        __::family!(@in_shape sample_with -> Tensor<E, Self::Kind>, |self, key, shape| {
            $draw(&$name(self.0.with_each(Operand::detach).for_draws("sample", shape)), key, shape)
        });
    };

    (@traits [$($trait:ident)*] $name:ident $formulas:ident $n:tt $draw:tt $icdf:tt) => {
        $(__::family!(@trait $trait $name $formulas $n $draw $icdf);)*
    };
    (@trait Reparameterized $name:ident $formulas:ident $n:tt [] $icdf:tt) => {
        impl<const D: usize> $crate::distribution::Reparameterized<D> for $name<D> {
            __::family!(@in_shape rsample_with -> Tensor<E>, |self, key, shape| self.0.draw("rsample", key, shape));
            __::family!(@in_shape rsample_unrounded -> Operand<E>, |self, key, shape| self.0.unrounded("rsample", key, shape));
            __::family!(@in_shape rsample_and_log_prob_with -> (Draw<E>, Tensor<E>), |self, key, shape| {
                self.0.scored(key, shape, |draw| self.log_prob::<E>(draw))
            });
        }
    };
    (@trait Reparameterized $name:ident $formulas:ident $n:tt [$draw:path] $icdf:tt) => {
        impl<const D: usize> $crate::distribution::Reparameterized<D> for $name<D> {
            __::family!(@in_shape rsample_with -> Tensor<E>, |self, key, shape| {
                $draw(&$name(self.0.for_draws("rsample", shape)), key, shape)
            });
        }
    };
    (@trait Entropy $name:ident $formulas:ident $n:tt $draw:tt $icdf:tt) => {
        impl __::HasEntropy<$n> for $formulas {
            __::family!(@call entropy_formula entropy(p: [Real; $n]) -> Real);
        }

        impl<const D: usize> $crate::distribution::Entropy<D> for $name<D> {
            #[track_caller]
            fn entropy(&self) -> Tensor<D> {
                self.0.entropy()
            }
        }
    };
    (@trait Moments $name:ident $formulas:ident $n:tt $draw:tt $icdf:tt) => {
        __::family!(@moments $name $formulas $n: mean mean_formula, variance variance_formula, stddev stddev_formula);
    };
    (@moments $name:ident $formulas:ident $n:tt: $($method:ident $formula:ident),*) => {
        impl __::HasMoments<$n> for $formulas {
            $(__::family!(@call $formula $method(p: [Real; $n]) -> Real);)*
        }

        impl<const D: usize> $crate::distribution::Moments<D> for $name<D> {$(
            #[track_caller]
            fn $method(&self) -> Tensor<D> {
                self.0.moment(stringify!($method), __::HasMoments::$formula)
            }
        )*}
    };
    (@trait Mode $name:ident $formulas:ident $n:tt $draw:tt $icdf:tt) => {
        impl __::HasMode<$n> for $formulas {
            __::family!(@call mode_formula mode(p: [Real; $n]) -> Real);
        }

        impl<const D: usize> $crate::distribution::Mode<D> for $name<D> {
            #[track_caller]
            fn mode(&self) -> Tensor<D, Self::Kind> {
                self.0.mode()
            }
        }
    };
    (@trait Cdf $name:ident $formulas:ident $n:tt $draw:tt {$icdf:tt $isf:tt $log_prob:tt}) => {
        impl __::HasCdf<$n> for $formulas {
            __::family!(@call tail_formula tail(x: Real, p: [Real; $n], tail: $crate::special::Tail) -> Real);
            __::family!(@call icdf_formula icdf(probability: Real, p: [Real; $n]) -> Real);
            const HAS_ISF: bool = __::is_written::<Self, _, $n>(|family, probability, p| family.isf(probability, p));

            fn isf_formula(self, probability: Real, p: [Real; $n]) -> Option<Real> {
                self.isf(probability, p).into()
            }
        }

        impl<const D: usize> $crate::distribution::Cdf<D> for $name<D> {
            __::family!(@tails cdf LOWER, log_cdf LN_LOWER, sf UPPER, log_sf LN_UPPER);
            __::family!(@icdf $name $icdf);
            __::family!(@isf $name $formulas $n $isf);
            __::family!(@log_mass $log_prob);
        }
    };
    (@trait $trait:ident $($rest:tt)*) => {
        compile_error!(concat!(
            "a family cannot list `", stringify!($trait), "`: it may list `Reparameterized`, `Entropy`, `Moments`, `Mode` and `Cdf`"
        ));
    };
    (@tails $($method:ident $tail:ident),*) => {$(
        __::family!(@at $method __::Float, |self, value| self.0.side(stringify!($method), value, $crate::special::Tail::$tail));
    )*};
    (@icdf $name:ident []) => { __::family!(@at icdf __::Float, |self, probability| self.0.icdf(probability)); };
    (@icdf $name:ident [$icdf:path]) => { __::family!(@at icdf __::Float, $name $icdf); };
    (@isf $name:ident $formulas:ident $n:tt []) => {
        __::family!(@at isf __::Float, |self, probability| match <$formulas as __::HasCdf<$n>>::HAS_ISF {
            true => self.0.isf(probability),
            false => __::upper_quantile(self, probability),
        });
    };
    (@isf $name:ident $formulas:ident $n:tt [$isf:path]) => { __::family!(@at isf __::Float, $name $isf); };
    (@log_mass []) => {
        #[track_caller]
        fn log_mass<const E: usize>(&self, interval: __::Interval<E>) -> Tensor<E> {
            self.0.log_mass(self, interval)
        }
    };
    (@log_mass $log_prob:tt) => {};

    ($($malformed:tt)*) => {
        compile_error!(
            "this is not the declaration of a family. It has these three lines, each of which ends in `;`:\n    \
             pub struct Name(NameFormulas): Reparameterized, Entropy;\n    \
             pub fn new(loc: Location, scale: Positive);\n    \
             support = Support::Real;\n\
             A support is one variant or one call of a function. Several constructors each end in `-> Variant;`, and their \
             parameters have no docs. The formulas go outside the macro, in `impl NameFormulas`."
        );
    };
}

pub use family;
