//! How generic code reaches a family's formulas, which are plain methods.
//!
//! [`family!`](super::family) implements a trait for each formula that the declaration calls for, by calling the method
//! of that name. Where there is none, the call finds [`Unwritten`], which has a default or says what to write.

use super::{Family, Query};
use crate::{
    formula::{Domain, Real, Reals},
    random::{Drawn, Stream, Unrounded},
    special::{Tail, Wide},
};

/// The formulas that every family has, since they have defaults in [`Unwritten`].
pub trait HasDefaults<const N: usize>: Family<N> {
    /// The parameters' names as `p.name`, and as `q.name`.
    fn names_in_pair(self) -> [[&'static str; N]; 2];
    fn at_draw_formula(self, query: Query<N>, parameters: [Real; N]) -> Real;
    fn prob_formula(self, exponential: Real, x: Real, parameters: [Real; N]) -> Real;
    fn draw_domains(self) -> [Domain; N];
    fn value_may_omit_last(self) -> bool;
    fn kink_formula(self, parameters: [Real; N]) -> Option<Real>;
    fn log_mass_formula(self, ends: [Real; 2], width: Real, parameters: [Real; N]) -> Option<Real>;
}

macro_rules! abilities {
    ($($trait:ident $message:literal { $($item:tt)* })*) => {$(
        #[diagnostic::on_unimplemented(
            message = $message,
            note = "either the family lacks that method, or it takes several calls: call it on tensors, and pass the result as an input"
        )]
        pub trait $trait<const N: usize>: HasDefaults<N> { $($item)* }
    )*};
}

abilities! {
    HasLogProb "`{Self}` has no formula for `log_prob`" {
        fn log_prob_formula(self, x: Real, parameters: [Real; N]) -> Real;
    }
    HasDraw "`{Self}` has no formula for a draw" {
        /// Whether the formula gives the log density of its draw.
        const IS_SCORED: bool = false;
        fn draw_formula(self, stream: Stream, parameters: [Real; N]) -> Drawn;
    }
    HasEntropy "`{Self}` has no formula for the entropy" {
        fn entropy_formula(self, parameters: [Real; N]) -> Real;
    }
    HasMoments "`{Self}` has no formulas for the moments" {
        fn mean_formula(self, parameters: [Real; N]) -> Real;
        fn variance_formula(self, parameters: [Real; N]) -> Real;
        fn stddev_formula(self, parameters: [Real; N]) -> Real;
    }
    HasMode "`{Self}` has no formula for the mode" {
        fn mode_formula(self, parameters: [Real; N]) -> Real;
    }
    HasCdf "`{Self}` has no formulas for the distribution function" {
        fn tail_formula(self, x: Real, parameters: [Real; N], tail: Tail) -> Real;
        fn icdf_formula(self, probability: Real, parameters: [Real; N]) -> Real;
        /// Whether the family has a formula `isf`. If not, the quantile is searched for.
        const HAS_ISF: bool;
        fn isf_formula(self, probability: Real, parameters: [Real; N]) -> Option<Real>;
    }
}

#[diagnostic::on_unimplemented(
    message = "the formula `draw` cannot return `{Self}`",
    note = "return the draw, or the draw and its log density as `[Real; 2]`, or a `random::Drawn`"
)]
pub trait DrawResult: Reals + Sized {
    const LENGTH: usize = size_of::<Self>() / size_of::<Real>();

    fn into_drawn(self) -> Drawn {
        let given = self.into_reals();
        let parts =
            given[0].remembered().map_or(Unrounded::plain(given[0]), |parts| Unrounded::from_reals(&parts));
        let mut drawn = parts.beside(given[0], 0.0.into());
        drawn[..given.len()].copy_from_slice(&given);
        drawn
    }
}

impl DrawResult for Real {}
impl DrawResult for [Real; 2] {}
impl DrawResult for Drawn {}

/// Unless the formula says where its draw was, it is asked again about a location of 0, where no digits are lost.
pub fn drawn<R: DrawResult, const N: usize>(
    family: impl Family<N>,
    mut parameters: [Real; N],
    draw: impl Fn([Real; N]) -> R,
) -> Drawn {
    let (given, locations) = (draw(parameters).into_drawn(), family.locations());
    let Some(&first) = locations.first().filter(|_| R::LENGTH <= 2) else { return given };
    let loc = parameters[first];
    locations.iter().for_each(|i| parameters[*i] -= loc);
    // Adding −0 records no step, so a draw that is only shifted is passed on as it is.
    parameters[first] = (-0.0).into();
    let [_, log_prob, anchor, low, gap, ln] = draw(parameters).into_drawn();
    let anchor = Wide::new(anchor.rounded(), low) + loc;
    [given[0].clamp_finite_about(loc), log_prob, anchor.high, anchor.low(), gap, ln]
}

pub const fn is_scored<F, R: DrawResult, const N: usize>(_draw: fn(F, Stream, [Real; N]) -> R) -> bool {
    R::LENGTH > 1
}

/// Whether this is the family's own formula, which gives a `Real`, and not that of [`Unwritten`].
pub const fn is_written<F, R, const N: usize>(_isf: fn(F, Real, [Real; N]) -> R) -> bool {
    size_of::<R>() != size_of::<Absent>()
}

/// What an optional formula gives if it is not written.
pub struct Absent;

impl From<Absent> for Option<Real> {
    fn from(_: Absent) -> Self {
        None
    }
}

/// The root of a variance. A certain outcome has gradient 0, where the root's would be infinite.
pub(crate) fn deviation(variance: Real) -> Real {
    variance.equal(0.0).select(0.0, variance.sqrt())
}

macro_rules! unwritten {
    ($($missing:ident $method:ident($($argument:ty),*) $note:literal)*) => {
        $(#[diagnostic::on_unimplemented(message = "a formula is missing from `impl {Self}`", note = $note)]
        pub trait $missing<const N: usize> {})*

        /// These methods take `&self`, so that a family's own, which take `self`, are found first.
        pub trait Unwritten<const N: usize>: Family<N> {
            $(fn $method(&self, $(_: $argument),*) -> Real where Self: $missing<N> {
                unreachable!("nothing implements the bound")
            })*

            fn stddev(&self, parameters: [Real; N]) -> Real where Self: HasMoments<N> {
                deviation(self.variance_formula(parameters))
            }

            fn at_draw(&self, query: Query<N>, _: [Real; N]) -> Real {
                match Self::BOUNDED || query.tail.is_some() {
                    true => query.centred(&self.locations()),
                    false => query.extrapolated(&self.locations(), Self::VALUES.has_classes()),
                }
            }

            /// The mass at a value, from the exponential of its logarithm. Where a parameter at an end of its domain
            /// makes the mass 0, that has lost the one-sided derivative.
            fn prob_from_exp(&self, exponential: Real, _: Real, _: [Real; N]) -> Real {
                exponential
            }

            /// Where the parameters may lie for a draw. A masked logit is a location of −∞, and draws that.
            fn domains_to_draw(&self) -> [Domain; N] {
                self.parameters().map(|(_, domain)| if domain == Domain::Location { Domain::NotNan } else { domain })
            }

            fn isf(&self, _: Real, _: [Real; N]) -> Absent {
                Absent
            }

            /// For a `bounded` family, the logarithm of the mass between two ends that are in order, and `width` apart.
            fn log_mass(&self, _ends: [Real; 2], _width: Real, _: [Real; N]) -> Absent {
                Absent
            }

            /// A point inside the support at which the density is not smooth, where a quadrature must be split.
            fn kink(&self, _: [Real; N]) -> Absent {
                Absent
            }

            /// Whether a vector may come without its last entry, for a `log_prob` that takes operands.
            fn may_omit_last(&self) -> bool {
                false
            }
        }
    };
}

unwritten! {
    WritesLogProb log_prob(Real, [Real; N]) "every family needs `fn log_prob(self, x: Real, parameters: [Real; {N}]) -> Real`"
    WritesDraw draw(Stream, [Real; N]) "every family needs `fn draw(self, stream: Stream, parameters: [Real; {N}]) -> Real`"
    WritesEntropy entropy([Real; N]) "`Entropy` needs `fn entropy(self, parameters: [Real; {N}]) -> Real`"
    WritesMean mean([Real; N]) "`Moments` needs `fn mean(self, parameters: [Real; {N}]) -> Real`"
    WritesVariance variance([Real; N]) "`Moments` needs `fn variance(self, parameters: [Real; {N}]) -> Real`"
    WritesMode mode([Real; N]) "`Mode` needs `fn mode(self, parameters: [Real; {N}]) -> Real`"
    WritesTail tail(Real, [Real; N], Tail) "`Cdf` needs `fn tail(self, x: Real, parameters: [Real; {N}], tail: Tail) -> Real`"
    WritesIcdf icdf(Real, [Real; N]) "`Cdf` needs `fn icdf(self, probability: Real, parameters: [Real; {N}]) -> Real`"
}

impl<F: Family<N>, const N: usize> Unwritten<N> for F {}
