//! F(a, b; c; z) for z < 1, by a route on which rounding errors never outgrow it.
//!
//! Away from both ends the solutions may oscillate, in a *well*. Towards each end one of them, the *recessive* one, falls
//! below all others. Steps are stable unless they follow a recessive solution towards its end. For c > −1, F is recessive
//! at 0, or as good as, so it can be followed from its series. That fails in two ways: below that c, and where F is
//! nearly recessive at 1 as well, as a polynomial is. Then F is [split](Split).
//!
//! Without a well, the meeting point of a split is as far as the series reaches. With one, it is in the well, where
//! neither steps nor a recurrence in c favour any solution.

use super::{
    dual::{Dual, Scaled, lesser},
    equation::{Equation, Point, Solution, Term},
    gammas::Gammas,
    small::{self, SMALL},
    split::Split,
    state::{State, state},
    walk::{MOST_BATCHES, Walker},
};
use crate::formula::{Condition, Real};

/// Following F alone loses the inverse of a parameter's distance from a pole of Γ. This is the least that is allowed.
const NEAR_POLE: f64 = 1.0 / 32.0;
/// For an excess between these, one solution is recessive at 1 and the other has the recessive slope. Outside them, the
/// wrong choice of R loses a few bits at most.
pub const LOW_EXCESS: f64 = 0.1;
const HIGH_EXCESS: f64 = 0.9;

pub fn distance_from_poles(x: Dual) -> Real {
    ((x.high() - lesser(x.high().round(), 0.0.into())) + x.value.low()).abs()
}

pub struct Request {
    pub equation: Equation,
    pub point: Point,
    /// F is a polynomial whose terms are to be added up, wherever the point is.
    pub is_finite_sum: Condition,
    /// F is wanted at 1, and `point` is 0. The result has F′ in place of wF′, as far as that is finite.
    pub is_at_one: Condition,
    pub wants_slopes: bool,
}

pub struct Route {
    request: Request,
    /// That of F, or of its derivative where a is [small].
    equation: Equation,
    is_small: Condition,
    is_split: Condition,
    split: Split,
    /// Where F itself is followed to.
    goal: Point,
    /// By how much c is raised on the way there.
    raise: Real,
}

state! {
    struct Journey {
        leg: Real,
        walker: Walker,
        /// Where the last three legs ended.
        ends: [Solution; 3],
        /// The slope with which Y started.
        tilt: Real,
    }
}

impl Route {
    pub fn new(request: Request) -> Self {
        let Request { equation: given, point, is_finite_sum, is_at_one, wants_slopes } = request;
        let (z, reach) = (point.z.high, given.reach(point.z.high));
        let is_far = z.abs().greater(reach) & !is_finite_sum;
        let is_steep = given.c.high().less_equal(-1.0);
        let is_beside_pole = distance_from_poles(given.c).less(NEAR_POLE);
        let least_excess = is_beside_pole.select(LOW_EXCESS, HIGH_EXCESS);
        let is_small = Condition::from(wants_slopes)
            & (is_far & z.greater(0.0) & (is_steep | is_beside_pole))
            & (given.a.high().abs().less(SMALL) & given.excess().high().greater(least_excess));
        let equation =
            given.unless(is_small, Equation::new([given.a, given.b, given.c].map(|x| x.plus(1.0))));

        let (c, excess, euler) = (equation.c.high(), equation.excess().high(), given.euler());
        let [own_gap, euler_gap] = [equation, euler]
            .map(|Equation { a, b, .. }| lesser(distance_from_poles(a), distance_from_poles(b)));
        let prefers_euler = excess.greater(LOW_EXCESS) & euler_gap.less(own_gap);
        let has_order = excess.greater(HIGH_EXCESS) | prefers_euler | is_small | is_at_one;
        let [own_least, euler_least] =
            [equation, euler].map(|Equation { a, b, .. }| lesser(a.high(), b.high()));
        let has_well = (has_order.select(euler_least, own_least) - c + 1.0).less(2.0 * NEAR_POLE);

        let [left, right] = [1.0 - c, excess].map(|order| order.abs() + 1.0);
        let meeting = Point::at((is_steep & !has_well).select(reach, left / (left + right)));
        let is_past = z.greater(meeting.z.high);
        let is_recessive = has_order.select(euler_gap, own_gap).less(NEAR_POLE) & is_past;
        let is_split = is_far & z.greater(0.0) & (is_steep | is_small | is_recessive);
        let is_mirrored = is_split & !is_past;
        let seen = |point: Point| point.unless(is_mirrored, point.mirrored());
        let split = Split {
            equation: equation.unless(is_mirrored, equation.mirrored()),
            point: seen(point),
            meeting: seen(meeting),
            is_mirrored,
            has_order: has_order | is_mirrored,
            poles: [equation.a, equation.b].unless(has_order, [euler.a, euler.b]),
        };
        let raise = (is_far & is_steep & (has_well | z.less(0.0))).select((1.0 - c).round(), 0.0);
        Self { request, equation, is_small, is_split, split, goal: point.unless(is_split, meeting), raise }
    }

    /// Terms that add up to F, and how many of them count.
    pub fn follow(&self) -> ([Term; 3], Real) {
        let Self { ref request, equation, is_small, is_split, ref split, goal, raise } = *self;
        let zero = equation.a.constant(0.0);
        let nothing = Gammas { factor: Scaled { mantissa: zero, power: 0.0.into() }, exponent: zero };
        let wronskian = nothing.unless_rare(is_split | request.is_at_one, || split.wronskian());

        let (raised, recessive) = (equation.raised(raise, goal), split.recessive());
        let blank = (goal, Solution { value: zero, slope: zero, power: 0.0.into() });
        // The series towards z and towards the meeting point for V, if it is needed, and then that of F.
        let (starts, _) = ([blank; 3], is_split.select(0.0, 2.0)).repeat(3, |([_, second, third], turn)| {
            let is_own = turn.equal(2.0);
            let goal = split.point.unless(turn.equal(1.0), split.meeting).mirrored().unless(is_own, goal);
            let found = set_out(recessive.unless(is_own, raised), goal, request.is_finite_sum);
            (([second, third, found], turn + 1.0), !is_own)
        });
        let is_there = starts[2].0.z.high.equal(goal.z.high) & starts[2].0.z.low().equal(goal.z.low());
        let (ends, tilt) = ([starts[2].1; 4], Real::from(0.0)).unless_rare(!is_there | is_split, || {
            self.walk([recessive, raised], starts, wronskian.factor.mantissa.is_zero())
        });
        let own = ends[3].unless_rare(raise.greater(0.0), || equation.lowered(ends[3], raise, goal));
        let terms = [Term { solution: own, exponent: zero }; 2]
            .unless_rare(is_split, || split.join([ends[0], ends[1], ends[2], own], tilt, wronskian));

        let terms = [terms[0], terms[1], terms[1]].unless_rare(is_small | request.is_at_one, || {
            let (Equation { a, b, c }, excess) = (request.equation, request.equation.excess());
            let sum = small::at_one(request.equation, wronskian, excess.unless(is_small, c));
            let Scaled { mantissa: value, power } = sum.factor;
            let slope = value.times((a.value * b.value).divided_by(excess.plus(-1.0).value));
            let alone = Term { solution: Solution { value, slope, power }, exponent: sum.exponent };
            let [first, second, third] = small::integrate(request.equation, split, terms, ends[0], sum);
            [alone.unless(is_small, first), second, third]
        });
        (terms, is_small.select(3.0, is_split.select(2.0, 1.0)))
    }

    /// Follows V to z and to the meeting point, Y from there to z, and F to its goal. One loop serves all four legs,
    /// which keeps the program short. Only the last is taken unless F is split.
    fn walk(
        &self,
        [recessive, own]: [Equation; 2],
        starts: [(Point, Solution); 3],
        needs_no_other: Condition,
    ) -> ([Solution; 4], Real) {
        let Split { equation, point, meeting, .. } = self.split;
        let other_goal = point.unless(needs_no_other, meeting);
        let (first_point, first) = starts[2].unless(self.is_split, starts[0]);
        let walker = Walker::new(first_point, first);
        let leg = self.is_split.select(0.0, 3.0);
        let start = Journey { leg, walker, ends: [walker.solution; 3], tilt: 0.0.into() };
        let end = start.repeat(MOST_BATCHES, |journey| {
            let [is_first, is_second, is_third, is_own] = [0, 1, 2, 3].map(|leg| journey.leg.equal(leg));
            let equation = recessive.unless(is_third, equation).unless(is_own, own);
            let goal = point
                .unless(is_second, meeting)
                .mirrored()
                .unless(is_third, other_goal)
                .unless(is_own, self.goal);
            let (walker, has_arrived) = journey.walker.advance(equation, goal);
            let turn = || {
                let (other, tilt) = self.split.other_than(walker.solution);
                let next = starts[2].unless(is_second, (meeting, other)).unless(is_first, starts[1]);
                (
                    next,
                    (
                        [journey.ends[1], journey.ends[2], walker.solution],
                        is_second.select(tilt, journey.tilt),
                    ),
                )
            };
            let stay = ((walker.point, walker.solution), (journey.ends, journey.tilt));
            let ((point, solution), (ends, tilt)) = stay.unless_rare(has_arrived & !is_own, turn);
            let leg = journey.leg + has_arrived.select(1.0, 0.0);
            (
                Journey { leg, walker: walker.at(point, solution), ends, tilt },
                leg.less(4.0) & !solution.power.is_nan(),
            )
        });
        let own = end.walker.solution;
        let own = Solution { power: own.power.nan_unless(end.leg.equal(4.0)), ..own };
        ([end.ends[0], end.ends[1], end.ends[2], own], end.tilt)
    }
}

/// The series as far towards `goal` as it reaches.
fn set_out(equation: Equation, goal: Point, is_finite_sum: Condition) -> (Point, Solution) {
    let (z, reach) = (goal.z.high, equation.reach(goal.z.high));
    let point = goal.unless(z.abs().greater(reach) & !is_finite_sum, Point::at(reach * z.side_of_zero()));
    (point, equation.series(point))
}
