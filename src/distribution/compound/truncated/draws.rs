//! Draws, by inversion, with the implicit gradients of their quantiles (Figurnov and others, 2018).

use super::Truncated;
use crate::{
    distribution::{
        Cdf, Distribution, Reparameterized,
        cumulative::unrounded,
        inversion::{self, Target},
    },
    formula::{self, Call, Method, Operand, PartsOf, Real, check_rank, epsilon},
    random::{Distance, Draw, Key, Stream, Unrounded},
    transform::rounding::clamp_between,
};
use burn::prelude::*;

/// From a float away, the logarithm of a normal tail takes about as many.
const STEPS: usize = 12;

impl<P: Cdf<D, Kind = Float>, const D: usize> Truncated<P, D> {
    #[track_caller]
    pub(super) fn draw<const E: usize>(
        &self,
        method: &'static str,
        key: Key,
        shape: [usize; E],
        is_unrounded: bool,
    ) -> Operand<E> {
        self.0.check_draws(method, shape);
        let wide = Self(self.0.wide());
        let call = Call::of(Method("Truncated", method))
            .input("", wide.0.float(&Operand::<E>::from(0)).expand(shape));
        let [ln, sign] = call.key(key).map(|[_]| {
            let u = Stream::current().uniform();
            [u.tail.ln(), u.upper.select(-1.0, 1.0)]
        });
        let target = Target { ln: ln.into(), sign: sign.into() };
        let x = inversion::solve(&wide.detach(), Self::tails, &target, wide.start(&target));
        let x = inversion::moving(&wide, Self::tails, x, &target, 0.into());
        if self.has_atoms() {
            return self.0.finish(x).into();
        }
        let x = wide.inside(x);
        let stored = if self.0.is_half() { self.inside(self.0.finish(&x)) } else { x.clone() };
        if is_unrounded { wide.unrounded(x, &target).stored_as(stored) } else { stored.into() }
    }

    fn base_ends<const E: usize>(&self) -> [Operand<E>; 2] {
        inversion::outer_ends(&self.0.base.support().unsqueeze()).map(|end| self.0.float(&end.detach()))
    }

    /// Within the bounds, and off the ends of the base's support, where its density may be 0 or infinite.
    fn inside<const E: usize>(&self, x: Tensor<E>) -> Tensor<E> {
        let [first, last] = self.base_ends();
        self.0.apply("sample", [x.into(), first, last], (), |bounds, [x, first, last], ()| {
            let x = clamp_between(clamp_between(x, bounds, false.into()), [first, last], true.into());
            // Beside an end at 0, a log density has a slope c/x that overflows.
            (first.equal(0.0) & x.greater(0.0)).select(x.clamp_positive(), x).clamp_finite()
        })
    }

    /// A draw that no float holds well is found again, as its distance from an end.
    fn unrounded<const E: usize>(&self, x: Tensor<E>, target: &Target<E>) -> Operand<E> {
        let [first, last] = self.base_ends();
        let is_poor = |[x, first, last]: [Real; 3]| {
            let is_near = |end: Real| (x - end).abs().less(64.0 * epsilon().sqrt() * end.abs());
            (is_near(first) | is_near(last) | x.abs().ln().is_extreme_ln()).select(1.0, 0.0)
        };
        let poor = formula::map(is_poor, [Operand::from(&x).detach(), first, last]);
        let plain = self.between_floats(x.clone(), target);
        if !inversion::any(&poor) {
            return plain;
        }
        let uniform = Call::new("Truncated").inputs([&target.ln, &target.sign]).map_draw(|[ln, sign]| {
            let u = Unrounded::in_unit(sign.less(0.0), Distance { value: ln.exp(), ln });
            (u, u.rounded())
        });
        let found = unrounded::inverse(self, &uniform, x.clone());
        let call = Call::new("Truncated").input("", poor).draw("", &plain).draw("", &found);
        call.map_parts(x, PartsOf::Entries, |[poor, plain, found]| {
            Unrounded::select(poor.equal(0.0), Unrounded::parts_of(plain), Unrounded::parts_of(found))
        })
    }

    /// Where the tail changes much from one float to the next, Newton's method goes on in a second float.
    fn between_floats<const E: usize>(&self, x: Tensor<E>, Target { ln, sign }: &Target<E>) -> Operand<E> {
        let (plain, start) = (self.detach(), Operand::<E>::from(&x).detach());
        // A call whose first inputs are ln cdf, ln sf, the log density, the target and its sign, and the offset.
        let at = |p: &Self, offset: &Operand<E>| {
            let call = Call::new("Truncated").inputs([&start, offset]);
            let draw =
                call.map_parts(start.tensor(), PartsOf::Entries, |[x, offset]| Unrounded::sum(x, offset));
            let call = Call::new("Truncated").inputs(p.tails(draw.clone(), false));
            call.input("", plain.log_prob::<E>(draw)).inputs([ln, sign, offset])
        };
        let run = |[lower, upper, density, sign]: [Real; 4]| {
            let tail = sign.greater(0.0).select(lower, upper);
            [tail, (tail - density).detach().exp()]
        };
        let (mut offset, mut coarse) = (Operand::from(0), Operand::from(0));
        for round in 0..STEPS {
            let step = move |[lower, upper, density, target, sign, offset, x, coarse]: [Real; 8]| {
                let [tail, run] = run([lower, upper, density, sign]);
                let is_coarse =
                    coarse.greater(0.0) | (epsilon() * x.abs()).greater(run / 1024.0) & offset.equal(0.0);
                let next = offset + sign * (target - tail) * run;
                // The quantile is within a float of `x`.
                let next = next.clamp(-epsilon() * x.abs(), epsilon() * x.abs());
                [(is_coarse & next.is_finite()).select(next, offset), is_coarse.select(1.0, 0.0)]
            };
            let [next, flags] = at(&plain, &offset).inputs([&start, &coarse]).map(step);
            if round == 0 && !inversion::any(&flags) {
                return Call::new("Truncated")
                    .input("", &x)
                    .map_parts(x, PartsOf::Entries, |[x]| Unrounded::plain(x));
            }
            (offset, coarse) = (next.into(), flags.into());
        }
        let call = at(self, &offset).input("", &x).input("", coarse);
        call.map_parts(x, PartsOf::Entries, move |[lower, upper, density, _, sign, offset, x, coarse]| {
            let [tail, run] = run([lower, upper, density, sign]);
            let moving = Unrounded::sum(x.detach().with_partial(tail, |_| -sign * run), offset);
            Unrounded::select(
                coarse.greater(0.0) & run.is_finite() & run.greater(0.0),
                moving,
                Unrounded::plain(x),
            )
        })
    }
}

impl<P: Cdf<D> + Reparameterized<D>, const D: usize> Reparameterized<D> for Truncated<P, D> {
    /// # Panics
    /// If the base is made of points, since it has no density.
    #[track_caller]
    fn rsample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        self.check_density();
        self.draw("rsample", key, shape, false).tensor()
    }

    #[track_caller]
    fn rsample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        self.check_density();
        self.draw("rsample", key, shape, true)
    }

    #[track_caller]
    fn rsample_and_log_prob_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> (Draw<E>, Tensor<E>) {
        check_rank!(E >= D);
        let x = self.rsample_unrounded(key, shape);
        (Draw::of(x.clone()), self.log_prob::<E>(x))
    }
}

impl<P: Cdf<D, Kind = Float>, const D: usize> Truncated<P, D> {
    #[track_caller]
    fn check_density(&self) {
        assert!(
            !self.support().is_discrete(),
            "Truncated::rsample: points have no differentiable draws: use `sample`"
        );
    }
}
