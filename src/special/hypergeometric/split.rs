//! F as αR + βY, where following F itself would be unstable.
//!
//! R is the solution that is recessive at z = 1, and is followed from there. Y is any other, and is followed to z from a
//! *meeting point*, where F is known. That gives α. β comes from the Wronskian of R and F. It is a ratio of gamma functions
//! (from DLMF 15.10.21), and so keeps its digits however small it is.

use super::{
    dual::{Dual, Scaled},
    equation::{Equation, Point, Solution, Term},
    gammas::{Gammas, gammas},
    state::State,
};
use crate::{
    formula::{Condition, Real, precision},
    special::Wide,
};

pub struct Split {
    /// If it is mirrored, this and both points are in the variable w, so R is recessive at 0.
    pub equation: Equation,
    pub point: Point,
    pub meeting: Point,
    pub is_mirrored: Condition,
    /// Whether R is w^excess z^(1 − c) V, and not simply V. V is a power series in w.
    pub has_order: Condition,
    /// a and b, or if R has that order, c − a and c − b. F is a multiple of R where either is a pole of Γ.
    pub poles: [Dual; 2],
}

impl Split {
    /// That of V, in its variable.
    pub fn recessive(&self) -> Equation {
        let Equation { a, b, .. } = self.equation;
        let turned = Equation::new([-a, -b, self.equation.excess()].map(|x| x.plus(1.0)));
        self.equation.mirrored().unless(self.has_order, turned)
    }

    /// R over its powers of w and z, from V.
    fn seen_at(&self, point: Point, recessive: Solution) -> Solution {
        let rate = (-self.equation.c).plus(1.0).times(point.w.divided_by(point.z)) - self.equation.excess();
        let rate = rate.constant(0.0).unless(self.has_order, rate);
        let mirrored = recessive.mirrored(point.mirrored());
        Solution { slope: (mirrored.slope + rate * mirrored.value).normalized(), ..mirrored }
    }

    /// The Wronskian of R and F, over z⁻ᶜ w^(excess − 1).
    pub fn wronskian(&self) -> Gammas {
        // In the mirror, F is the solution that is 1 at R's end.
        let factor = Scaled { mantissa: self.equation.excess(), power: 0.0.into() };
        Gammas { factor, exponent: factor.mantissa.constant(0.0) }
            .unless_rare(!self.is_mirrored, || gammas([self.equation.c, self.recessive().c], self.poles))
    }

    /// The start of Y, from V at the meeting point. Either its value is 0 and its slope 1, or the reverse, whichever is
    /// further from R. The second result is that slope.
    pub fn other_than(&self, recessive: Solution) -> (Solution, Real) {
        let Solution { value, slope, .. } = self.seen_at(self.meeting, recessive);
        let [a, b, c] = [self.equation.a, self.equation.b, self.equation.c].map(|x| x.high().abs() + 1.0);
        let rate = a + b + c / self.meeting.z.high;
        let tilt = slope.high().abs().less(rate * value.high().abs()).select(1.0, 0.0);
        (Solution { value: value.constant(1.0 - tilt), slope: value.constant(tilt), power: 0.0.into() }, tilt)
    }

    /// αR and βY, from V at z and at the meeting point, Y at z, and F at the meeting point. Only F and the results are
    /// never mirrored.
    pub fn join(
        &self,
        [at_point, at_meeting, other, own]: [Solution; 4],
        tilt: Real,
        wronskian: Gammas,
    ) -> [Term; 2] {
        let Self { equation, point, meeting, is_mirrored, has_order, .. } = *self;
        let (at_point, at_meeting) = (self.seen_at(point, at_point), self.seen_at(meeting, at_meeting));
        let own = own.unless(is_mirrored, own.mirrored(meeting.mirrored()));
        // Y adds nothing to this part of F, and its Wronskian with R is this part of R.
        let part = |solution: Solution| (-solution.slope).unless(tilt.equal(1.0), solution.value);
        let inverse = (own.value.constant(1.0) / part(at_meeting)).normalized();
        let over_part = |x: Dual, power: Real| Scaled {
            mantissa: (x * inverse).normalized(),
            power: power - at_meeting.power,
        };
        let Scaled { mantissa, power } = wronskian.factor;
        // A huge power magnifies the rounding of its base.
        let size = equation.a.high().abs() + equation.b.high().abs();
        let power = power.nan_unless(size.less(precision().pick(2e5, 1e12)));
        let first = at_point.times(over_part(part(own), own.power));
        let second = other.times(over_part(mantissa.times(Wide::from(1.0).divided_by(meeting.z)), power));

        // The powers of w and z belong to R if it has them, and otherwise to the Wronskian.
        let [ln_z, ln_w] = [(point.z, meeting.z), (point.w, meeting.w)]
            .map(|(end, start)| start.unless(has_order, end.divided_by(start).normalized()).fine_ln());
        let powers = equation.excess().times(ln_w) + (-equation.c).plus(1.0).times(ln_z);
        let [of_first, of_second] =
            [!has_order, has_order].map(|lacks| powers.unless(lacks, powers.constant(0.0)));
        [(first, of_first), (second, wronskian.exponent + of_second)].map(|(solution, exponent)| Term {
            solution: solution.unless(is_mirrored, solution.mirrored(point)),
            exponent,
        })
    }
}
