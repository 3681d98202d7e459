//! The map within one bin, and its gradients, in units of the bound (Gregory and Delbourgo, 1982; Durkan and others, 2019).
//!
//! A point lies θ of the way across its bin and η of the way up, with φ = 1 − θ and ζ = 1 − η to go. Let s be the
//! slope of the bin's diagonal, and a s and b s the slopes at its knots. Then
//!
//! η = θ(θ + aφ)/D, ζ = φ(φ + bθ)/D and dy/dx = s N/D², where N = bθ² + 2θφ + aφ²,
//!
//! and D is what makes η + ζ = 1. Every term is positive, so nothing cancels.

use super::bin::{Bin, LEAST, Weights, spare};
use crate::formula::{Condition, Real};

/// The greatest slope at a knot. The squares below then stay within `f32`.
const STEEPEST: f64 = 1e12;

/// The slope at a knot and its derivative, from the unconstrained number. At 0 the slope is exactly 1.
fn knot_slope(free: Real) -> [Real; 2] {
    let (shifted, is_capped) = (free + (1.0 - LEAST).exp_m1().ln(), free.greater(STEEPEST));
    let slope = free.equal(0.0).select(1.0, LEAST + shifted.softplus());
    [is_capped.select(STEEPEST, slope), is_capped.select(0.0, shifted.expit())]
}

/// A bin's interval on one axis.
#[derive(Clone, Copy)]
struct Side {
    /// The softmax's shares below the bin, in it and above it.
    shares: [Real; 3],
    /// The derivative of a knot in the share below it, over the total of the weights.
    leverage: Real,
    low: Real,
    high: Real,
    size: Real,
}

impl Side {
    fn new(Weights { below, own, above, .. }: Weights, index: Real, count: usize) -> Self {
        let (total, spare, count) = (below + own + above, spare(count), count as f64);
        let shares @ [below, own, above] = [below, own, above].map(|weight| weight / total);
        let knot = |knot: Real, excess: Real| LEAST * (2.0 * knot - count) + spare * excess;
        Self {
            shares,
            leverage: 2.0 * spare / total,
            low: index.equal(0.0).select(-1.0, knot(index, below - (own + above))),
            high: index.equal(count - 1.0).select(1.0, knot(index + 1.0, (below + own) - above)),
            size: 2.0 * (LEAST + spare * own),
        }
    }

    /// The shares of the interval before `t` and after it. The search rounds otherwise, so `t` may be just outside.
    fn shares_at(&self, t: Real) -> [Real; 2] {
        as_shares([t - self.low, self.high - t].map(|gap| gap.less(0.0).select(0.0, gap)))
    }

    /// Measured from the nearer knot, so that it stays in the interval.
    fn place(&self, [before, after]: [Real; 2]) -> Real {
        before.less(after).select(self.low + self.size * before, self.high - self.size * after)
    }

    /// From the gradients of the two knots and of ln `size`, that of a parameter over its weight: for the bins
    /// below this one, for itself, and for those above.
    fn gradients(&self, [low, high]: [Real; 2], ln_size: Real) -> [Real; 3] {
        let ([below, own, above], size) = (self.shares, ln_size / self.size);
        [
            low * (own + above) + high * above - size * own,
            high * above - low * below + size * (below + above),
            -(low * below + high * (below + own) + size * own),
        ]
        .map(|gradient| gradient * self.leverage)
    }
}

fn as_shares([first, second]: [Real; 2]) -> [Real; 2] {
    [first / (first + second), second / (first + second)]
}

/// θ and φ, from η and ζ. The ratio θ/φ is the positive root of ζr² + 2pr − η, taken in the form that adds.
fn solve([eta, zeta]: [Real; 2], [a, b]: [Real; 2]) -> [Real; 2] {
    let p = 0.5 * (zeta * a - eta * b);
    let (q, is_late) = (p.abs() + (p * p + eta * zeta).sqrt(), p.less(0.0));
    as_shares([is_late.select(q, eta), is_late.select(zeta, q)])
}

/// The point of a spline at which one of x and y is given.
pub struct Point {
    forward: bool,
    input: Real,
    bound: Real,
    sides: [Side; 2],
    /// s.
    diagonal: Real,
    /// a and b, and their derivatives in the unconstrained numbers.
    steepness: [[Real; 2]; 2],
    /// θ and φ.
    across: [Real; 2],
    /// η and ζ.
    up: [Real; 2],
    numerator: Real,
    denominator: Real,
    is_valid: Condition,
    is_outside: Condition,
    /// A bin on the line y = x need not round, so a flow starts as exactly the identity.
    is_straight: Condition,
}

/// What a point gives to the gradient of each argument.
pub struct Gradients {
    pub input: Real,
    pub bound: Real,
    /// Of the widths and of the heights, as [`Side::gradients`] gives them.
    pub sizes: [[Real; 3]; 2],
    pub derivatives: [Real; 2],
}

impl Point {
    pub fn new(input: Real, bound: Real, bin: Bin, count: usize, forward: bool) -> Self {
        let sides @ [x, y] = bin.weights.map(|weights| Side::new(weights, bin.index, count));
        let diagonal = y.size / x.size;
        let steepness @ [[a, _], [b, _]] = bin.derivatives.map(|free| knot_slope(free).map(|d| d / diagonal));
        let given = if forward { x } else { y }.shares_at(input / bound);
        let across @ [theta, phi] = if forward { given } else { solve(given, [a, b]) };
        let terms = [theta * (theta + a * phi), phi * (phi + b * theta)];
        let has_unit_slopes = bin.derivatives[0].equal(0.0) & bin.derivatives[1].equal(0.0);
        let is_valid = !diagonal.is_nan() & !input.is_nan() & bound.greater(0.0) & bound.is_finite();
        Self {
            forward,
            input,
            bound,
            sides,
            diagonal,
            steepness,
            across,
            up: if forward { as_shares(terms) } else { given },
            numerator: theta * (b * theta + 2.0 * phi) + a * phi * phi,
            denominator: terms[0] + terms[1],
            is_valid,
            is_outside: input.abs().greater_equal(bound),
            is_straight: x.low.equal(y.low) & x.size.equal(y.size) & has_unit_slopes,
        }
    }

    /// dy/dx.
    fn slope(&self) -> Real {
        self.diagonal * self.numerator / (self.denominator * self.denominator)
    }

    /// The other coordinate, and the log-determinant of the map to it.
    pub fn results(&self) -> [Real; 2] {
        let ([x, y], ln_slope) = (self.sides, self.slope().ln());
        let (place, log_det) =
            if self.forward { (y.place(self.up), ln_slope) } else { (x.place(self.across), -ln_slope) };
        let is_identity = self.is_outside | self.is_straight;
        [is_identity.select(self.input, self.bound * place), is_identity.select(0.0, log_det)]
            .map(|result| result.nan_unless(self.is_valid))
    }

    /// From the upstream gradients of the two [`results`](Self::results).
    pub fn gradients(&self, [of_value, of_log_det]: [Real; 2]) -> Gradients {
        let ([x, y], [[a, a_slope], [b, b_slope]]) = (self.sides, self.steepness);
        let ([theta, phi], [eta, zeta]) = (self.across, self.up);
        let (over_n, over_d) = (self.numerator.recip(), self.denominator.recip());
        // The derivative of ln(dy/dx) in x.
        let bend = 2.0
            * (((b - 1.0) * theta - (a - 1.0) * phi) * over_n - (a + b - 2.0) * (phi - theta) * over_d)
            / x.size;
        // The inverse moves with its parameters as the forward map would have to be moved back. So both directions
        // come down to gradients of the forward map's y and ln(dy/dx), which give one of its x.
        let of_place = of_value * self.bound;
        let (on_x, on_y, on_ln) = match self.forward {
            true => (of_place * self.slope() + of_log_det * bend, of_place, of_log_det),
            false => (-of_place, (of_log_det * bend - of_place) / self.slope(), -of_log_det),
        };
        let (middle, lift) = (theta * phi * over_d, on_y * y.size);
        let on_a = lift * middle * zeta + on_ln * (phi * phi * over_n - 2.0 * middle);
        let on_b = on_ln * (theta * theta * over_n - 2.0 * middle) - lift * middle * eta;
        let on_ln_diagonal = on_ln - a * on_a - b * on_b;

        let is_idle = (of_value.equal(0.0) & of_log_det.equal(0.0)) | (self.is_outside & self.is_valid);
        let kept = |gradient: Real| is_idle.select(0.0, gradient.nan_unless(self.is_valid));
        let of_input = if self.forward { on_x } else { -on_y } / self.bound;
        Gradients {
            input: is_idle.select(of_value, of_input.nan_unless(self.is_valid)),
            bound: kept((on_y * y.place(self.up) - on_x * x.place(self.across)) / self.bound),
            sizes: [
                x.gradients([-on_x * phi, -on_x * theta], -on_ln_diagonal).map(kept),
                y.gradients([on_y * zeta, on_y * eta], on_ln_diagonal).map(kept),
            ],
            derivatives: [on_a * a_slope, on_b * b_slope].map(kept),
        }
    }
}
