use super::{
    Atom,
    wrapped::{Wrapped, from_wrapped},
};
use crate::{
    distribution::{
        Cdf, Distribution, Family, InvalidParameter, Reparameterized, Support,
        interval::{self, Interval},
        inversion::{self, Target},
    },
    formula::{Call, Domain, Method, Operand, Real, Value, check, check_rank},
    random::{Draw, Key, Unrounded},
    special::Tail,
};
use burn::prelude::*;

/// The distribution of |X|, with density p(x) + p(−x) for x ≥ 0. A folded [`StudentT`](crate::StudentT) about 0 is the half-t
/// prior for a scale (Gelman, 2006).
///
/// A mass at 0 counts once, and a mass on one side outweighs a density on the other. Quantiles are found by Newton's
/// method or by bisection, which waits for the device.
///
/// ```
/// # use burn_prob::prelude::*;
/// let half_t = Folded::new(StudentT::new(3.0, 0.0, 2.5));
/// let ratio = half_t.prob(1.0) / half_t.base().prob(1.0);
/// assert!((ratio.into_scalar::<f32>() - 2.0).abs() < 1e-6);
/// assert!((half_t.median() - half_t.base().icdf(0.75)).abs().into_scalar::<f32>() < 1e-5);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "FoldedDistribution", alias = "HalfStudentT", alias = "foldnorm")]
pub struct Folded<P, const D: usize>(pub(super) Wrapped<P, Fold, D, 0>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fold;

impl Family<0> for Fold {
    const NAME: &str = "Folded";

    fn parameters(self) -> [(&'static str, Domain); 0] {
        []
    }
}

/// −x, or else |x|. A draw keeps its parts.
fn mirrored<const E: usize>(x: &Operand<E>, only_negatives: bool) -> Operand<E> {
    let sign = |x: Real, only_negatives: Real| (only_negatives.equal(0.0) | x.less(0.0)).select(-1.0, 1.0);
    let call = Call::new("Folded").input("", u32::from(only_negatives)).input("value", x.rounded());
    if !x.is_unrounded() {
        return call.map(move |[only_negatives, x]| sign(x, only_negatives) * x + 0.0).into();
    }
    call.draw("value", x).map_draw(move |[only_negatives, stored, x]| {
        let (sign, x) = (sign(stored, only_negatives), Unrounded::parts_of(x));
        (x.stretched(x.anchor.scaled(sign), sign, 0.0.into()), sign * stored + 0.0)
    })
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Folded<P, D> {
    /// From the distribution of X.
    #[track_caller]
    pub fn new(base: P) -> Self {
        Self(Wrapped::new("new", base, Fold, []))
    }

    /// The distribution of X.
    pub fn base(&self) -> &P {
        &self.0.base
    }

    /// Ready for this value and in the type in which it computes, with the value in that type; and what rounds a result.
    #[track_caller]
    fn at<const E: usize>(
        &self,
        method: &'static str,
        value: &Operand<E>,
    ) -> (Self, Operand<E>, Wrapped<P, Fold, D, 0>) {
        let stored = self.0.beside(method, std::slice::from_ref(value));
        let wide = stored.wide();
        let value = wide.float(value);
        (Self(wide), value, stored)
    }

    /// For a value of its own type.
    fn tails<const E: usize>(&self, x: Operand<E>, strictly: bool) -> [Tensor<E>; 2] {
        let (base, mirror) = (&self.0.base, mirrored(&x, false));
        let inside = base.log_mass(Interval::new([mirror.clone(), x.clone()], [!strictly, strictly]));
        let outside =
            [base.side(mirror, Tail::LN_LOWER, !strictly), base.side(x.clone(), Tail::LN_UPPER, strictly)];
        let [left, right] = outside.map(Operand::from);
        self.0.apply("cdf", [inside.into(), left, right], (), |[], [inside, left, right], ()| {
            let (outside, is_inner) = (left.logaddexp(right), inside.less(-std::f64::consts::LN_2));
            [is_inner.select(inside, outside.log1mexp()), is_inner.select(inside.log1mexp(), outside)]
                .map(|tail| tail.nan_unless(!inside.is_nan()))
        })
    }

    #[track_caller]
    fn quantile<const E: usize>(&self, probability: Operand<E>, upper: bool) -> Tensor<E> {
        let method = if upper { "isf" } else { "icdf" };
        Domain::Probability.check(Method("Folded", method), "probability", probability.number());
        let (wide, model, stored) = self.at(method, &probability);
        let probability = if probability.number().is_some() { probability } else { model.clone() };
        // Half of the upper tail on each side. It is right for a base that is symmetric about 0, and else too far out.
        let start = |Target { ln, sign }: &Target<E>| {
            let half = |_, [ln, sign]: [Real; 2], ()| 0.5 * sign.less(0.0).select(ln.exp(), -ln.exp_m1());
            let (half, base) =
                (wide.0.apply(method, [ln.clone(), sign.clone()], (), half), wide.0.base.detach());
            let inputs = [base.icdf(&half), base.isf(&half)].map(Operand::from);
            wide.0.apply(method, inputs, (), |[], [low, high], ()| {
                low.abs().max(high.abs()).nan_unless(!low.is_nan())
            })
        };
        stored.finish(inversion::quantile(&wide, Self::tails, (probability, upper), start, &model.tensor()))
    }

    fn folded_support(&self, support: Support<D>) -> Support<D> {
        let fold = |[low, high]: [Operand<D>; 2]| match (low.number(), high.number()) {
            (Some(low), Some(high)) => [low.max(-high).max(0.0), high.max(-low)].map(Operand::from),
            _ => {
                let ends = |_, [low, high]: [Real; 2], ()| [low.max(-high).max(0.0), high.max(-low)];
                self.0.apply("support", [low, high], (), ends).map(Operand::from)
            }
        };
        match (support.ends(), support) {
            (Some(ends), _) => Support::between(fold(ends)),
            (_, Support::Integers(low, high)) => {
                let [low, high] = fold([low, high]);
                Support::Integers(low, high)
            }
            (_, other) => other.into_image(),
        }
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Distribution<D> for Folded<P, D> {
    type Kind = Float;

    from_wrapped!(unrounded);

    fn support(&self) -> Support<D> {
        self.folded_support(self.0.base.support())
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let value = value.into_operand();
        let (Self(wide), x, stored) = self.at("log_prob", &value);
        let mirror = mirrored(&x, false);
        let [own_point, own_hit, other_point, other_hit] = match wide.base.has_atoms() {
            true => {
                let [own, other] = [&x, &mirror].map(|x| wide.base.nearest_atom(&x.tensor()).of_draw(x));
                [own.point, own.hit, other.point, other.hit].map(|part| Operand::from(part).detach())
            }
            false => [0; 4].map(Operand::from),
        };
        // An integer keeps all of its digits.
        let is_integer = matches!(check::tensors(&"Folded", &[value.named("value")]), (Some(_), None));
        let [own, other] = [if is_integer { value } else { x.clone() }, mirror]
            .map(|x| Operand::from(wide.base.log_prob::<E>(x)));
        let folded =
            |_, [x, own, other, own_point, own_hit, other_point, other_hit]: [Real; 7], has_atoms| {
                let is_number = !(own.is_nan() | other.is_nan());
                let is_left_out =
                    own_hit.greater(other_hit) | own_hit.greater(0.0) & own_point.equal(other_point);
                let [own, other] = match has_atoms {
                    true => [
                        other_hit.greater(own_hit).select(f64::NEG_INFINITY, own),
                        is_left_out.select(f64::NEG_INFINITY, other),
                    ],
                    false => [own, other],
                };
                x.less(0.0).select(f64::NEG_INFINITY, own.logaddexp(other)).nan_unless(is_number)
            };
        let inputs = [x.detach(), own, other, own_point, own_hit, other_point, other_hit];
        stored.finish(wide.apply("log_prob", inputs, wide.base.has_atoms(), folded))
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        mirrored(&self.0.float(&self.0.base.sample_with(key, shape).into()), true).tensor()
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        mirrored(&self.0.float(&self.0.base.sample_unrounded(key, shape)), true)
    }

    fn has_jumps(&self) -> bool {
        self.0.base.has_jumps()
    }

    fn has_atoms(&self) -> bool {
        self.0.base.has_atoms()
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        let (met, x) = (self.0.beside("log_prob", &[value.into()]), Operand::from(value).detach());
        let [own, other] = [x.clone(), mirrored(&x, false)].map(|x| met.base.nearest_atom(&x.tensor()));
        let inputs = [x.tensor(), own.point, own.hit, other.point, other.hit].map(Operand::from);
        let [point, hit] =
            met.apply("log_prob", inputs, (), |[], [x, own, own_hit, other, other_hit], ()| {
                let is_nearer = (x - other.abs()).abs().less((x - own.abs()).abs()) & own_hit.equal(0.0);
                [is_nearer.select(other, own).abs(), x.less(0.0).select(0.0, own_hit.max(other_hit))]
            });
        Atom::new(point, hit)
    }

    fn density_support(&self) -> Support<D> {
        self.folded_support(self.0.base.density_support())
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.0.validate()
    }
}

impl<P: Cdf<D> + Reparameterized<D>, const D: usize> Reparameterized<D> for Folded<P, D> {
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        mirrored(&self.0.float(&self.0.base.rsample_with(key, shape).into()), true).tensor()
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let x = mirrored(&self.0.float(&self.0.base.rsample_unrounded(key, shape)), true);
        (Draw::of(x.clone()), self.log_prob::<E>(x))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Cdf<D> for Folded<P, D> {
    tails_from_side!();
    quantiles_from_quantile!();

    #[track_caller]
    fn side<const E: usize>(&self, value: Operand<E>, tail: Tail, strictly: bool) -> Tensor<E> {
        let (wide, x, stored) = self.at("cdf", &value);
        let ln = wide.tails(x, strictly)[usize::from(tail.upper)].clone();
        stored.finish(if tail.log {
            ln
        } else {
            wide.0.apply("cdf", [ln.into()], (), |[], [ln], ()| ln.exp())
        })
    }

    #[track_caller]
    fn log_mass<const E: usize>(&self, given: Interval<E>) -> Tensor<E> {
        let stored = self.0.beside("log_prob_between", &given.ends);
        let wide = stored.wide();
        let [first, last] = given.ends.each_ref().map(|end| wide.float(end));
        // An atom at 0 would be in both halves.
        let with_zero = self.has_atoms().then(|| {
            let whole = Interval { ends: [first.clone(), last.clone()], ..given.clone() };
            interval::log_mass(&Self(wide.clone()), whole)
        });
        let inputs = [first, last.clone(), given.known_width().unwrap_or(f64::NAN.into())];
        let [first, width] = wide.apply("log_prob_between", inputs, (), |[], [first, last, width], ()| {
            let start = first.less(0.0).select(0.0, first);
            [start, (first.less(0.0) | width.is_nan()).select(last - start, width)]
        });
        let (first, width) = (Operand::from(first), Some(Operand::from(width)));
        let [low, high] = given.strictly;
        let halves = [
            ([mirrored(&last, false), mirrored(&first, false)], [!high, !low]),
            ([first.clone(), last], [low, high]),
        ];
        let [left, right] = halves.map(|(ends, strictly)| {
            wide.base.log_mass(Interval { ends, strictly, width: width.clone() }).into()
        });
        let inputs = [left, right, first, with_zero.map_or(0.into(), Operand::from)];
        stored.finish(wide.apply(
            "log_prob_between",
            inputs,
            self.has_atoms(),
            |[], [left, right, first, with_zero], has_atoms| {
                (first.equal(0.0) & has_atoms.into()).select(with_zero, left.logaddexp(right))
            },
        ))
    }
}
