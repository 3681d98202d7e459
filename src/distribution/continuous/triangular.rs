use super::sides::folded;
use crate::{
    distribution::{Query, family::family},
    formula::{Condition, Domain, Real, branch, detached, when},
    random::{self, Drawn, Stream, Unrounded},
    special::{Tail, Wide, WithLog},
};
use std::f64::consts::LN_2;

family! {
    /// The triangular distribution, whose density rises in a line from 0 at `low` to 2/(`high` − `low`) at `peak`, and
    /// falls in a line to 0 at `high`.
    ///
    /// The peak may be at either end, and its gradients are then the one-sided ones. At x = `peak`, the gradients of
    /// `log_prob` are those of the falling side, if there is one. Draws are by inversion.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_prob::prelude::*;
    /// let days = Triangular::new(1.0, 9.0, 2.0);
    /// let parameters = [days.low(), days.high(), days.peak(), days.mean()];
    /// assert_eq!(parameters.map(Tensor::into_scalar::<f32>), [1.0, 9.0, 2.0, 4.0]);
    /// assert_eq!(days.cdf(2.0).into_scalar::<f32>(), 0.125);
    /// ```
    #[doc(alias = "triang")]
    pub struct Triangular(TriangularFormulas): Reparameterized, Entropy, Moments, Mode, Cdf;
    /// With finite ends, `low` < `high`, and `low` ≤ `peak` ≤ `high`.
    pub fn new(
        /// The least value.
        low: Location,
        /// The greatest value.
        high: Location,
        /// Where the density is greatest.
        #[doc(alias = "mode")]
        peak: Location,
    );
    support = |[low, high, _]| Support::Interval(low, high);
    ordered = low < high, low <= peak, peak <= high;
    bounded = true;
}

/// The triangle as it is seen from one end. Every length has been multiplied by `shrink`, which is 1 unless the width
/// overflows.
struct View {
    /// This end, the other, and the peak. From `high` they are negated, so that they rise.
    corners: [Real; 3],
    /// The factor that takes a value to these coordinates.
    factor: Real,
    shrink: Real,
    width: Real,
    /// From this end to the peak, and from there on.
    runs: [Real; 2],
}

impl View {
    fn new(from_high: Condition, [low, high, peak]: [Real; 3]) -> Self {
        let shrink = (high - low).is_finite().select(1.0, 0.5);
        let factor = from_high.select(-shrink, shrink);
        let corners @ [start, end, peak] =
            [from_high.select(high, low), from_high.select(low, high), peak].map(|x| x * factor);
        Self { corners, factor, shrink, width: end - start, runs: [peak - start, end - peak] }
    }

    /// From the end on x's side of the peak, so that the first run is not 0. It also gives x in those coordinates.
    fn around(x: Real, parameters @ [_, high, peak]: [Real; 3]) -> (Self, Real, Condition) {
        let from_high = x.greater(peak) | (x.equal(peak) & peak.less(high));
        let view = Self::new(from_high, parameters);
        let x = x * view.factor;
        (view, x, from_high)
    }

    /// The logarithm of the density at the peak.
    fn ln_height(&self) -> Real {
        self.shrink.less(1.0).select(0.0, LN_2) - self.width.ln()
    }

    /// How far from this end the probability `p` ≤ 1/2 is reached, and the density there over that at the peak.
    fn step(&self, p: Real) -> [Real; 2] {
        let ([start, end, peak], [share, rest]) = (self.corners, self.runs.map(|run| run / self.width));
        let is_before = p.less(share);
        let [mass, side] = [is_before.select(p, 1.0 - p), is_before.select(share, rest)].map(Real::sqrt);
        // The distance from the end of the quantile's own side, over that side's run and over the width.
        let (height, reach) = (mass / side, mass * side);
        let way = is_before.select(reach, (p + share * (1.0 - p)) / (1.0 + reach));
        let step = (self.width * way).detach().with_gradient([start, end, peak, p], |_, _| {
            let beyond = way + (p - share) / rest / (1.0 + height);
            let in_start = is_before.select(-0.5 * (height + reach), 0.5 * reach - 1.0);
            [in_start, 0.5 * is_before.select(reach, beyond), 0.5 * height, 0.5 * self.width / height]
        });
        [step, height]
    }
}

/// Measured from the nearer end, so that an end at 0 is finely resolved.
fn quantile(u: random::UniformDraw, parameters: [Real; 3]) -> Real {
    let view = View::new(u.upper, parameters);
    (view.corners[0] + view.step(u.tail)[0]) / view.factor
}

/// ln(`first` · `second`/(`run` · `width`)), even if the quotient leaves the range of floats.
fn ln_quotient([first, second]: [Real; 2], [run, width]: [Real; 2]) -> Real {
    detached(|| {
        let [part, quotient] = [first / run, first / run * (second / width)].map(WithLog::exact);
        let apart = || (first.ln() - run.ln()) + (second.ln() - width.ln());
        when(!(part.is_normal() & quotient.is_normal()) & first.greater(0.0), apart, quotient.ln())
    })
}

impl TriangularFormulas {
    fn log_prob(self, x: Real, parameters: [Real; 3]) -> Real {
        let (View { corners: [start, end, peak], shrink, width, runs: [run, _], .. }, x, _) =
            View::around(x, parameters);
        let near = x - start;
        let inside = ln_quotient([near, 2.0 * shrink], [run, width])
            .with_gradient([x, start, end, peak], |_, _| {
                [near.recip(), width.recip() - (peak - x) / run / near, -width.recip(), -run.recip()]
            });
        near.greater(0.0).select(inside, f64::NEG_INFINITY)
    }

    fn kink(self, [_, _, peak]: [Real; 3]) -> Real {
        peak
    }

    fn draw(self, stream: Stream, parameters @ [low, high, peak]: [Real; 3]) -> Drawn {
        let u = stream.uniform();
        let view = View::new(u.upper, parameters);
        let [step, height] = view.step(u.tail);
        let x = (Wide::from(view.corners[0]) + step.rounded()).scaled(view.factor.recip());
        // The density is 0 at an end, unless the peak is there.
        let inside = |x: Real, end: Real, is_open: Condition| {
            is_open.select(x.clamp_below(end.into()), x.clamp_at_most(end))
        };
        let stored = -inside(-inside(x.high, high, peak.less(high)), -low, peak.greater(low));
        Unrounded::plain(x).beside(stored, height.ln() + view.ln_height())
    }

    /// No corner may be infinite, as a lone location may.
    fn domains_to_draw(self) -> [Domain; 3] {
        [Domain::Finite; 3]
    }

    /// The distance from a draw to a corner overflows only if the width does.
    fn at_draw(self, query: Query<3>, [low, high, _]: [Real; 3]) -> Real {
        branch((high - low).is_finite(), || query.centred(&[0, 1, 2]), || query.rounded())
    }

    fn entropy(self, parameters: [Real; 3]) -> Real {
        0.5 - View::new(false.into(), parameters).ln_height()
    }

    fn mean(self, [low, high, peak]: [Real; 3]) -> Real {
        (Wide::from(0.25 * low) + 0.25 * high + 0.25 * peak).value() / 0.75
    }

    fn variance(self, parameters: [Real; 3]) -> Real {
        self.stddev(parameters).powi(2)
    }

    fn stddev(self, parameters: [Real; 3]) -> Real {
        let View { width, shrink, runs, .. } = View::new(false.into(), parameters);
        // The result is homogeneous in the lengths, so their unit needs no derivatives.
        let unit = width.steady();
        let [rise, fall] = runs.map(|run| run / unit);
        unit * (((rise * rise + fall * fall + rise * fall) / 18.0).sqrt() / shrink)
    }

    fn mode(self, [_, _, peak]: [Real; 3]) -> Real {
        peak
    }

    /// Either side may be the small one, since the peak may be at an end.
    fn tail(self, x: Real, parameters: [Real; 3], tail: Tail) -> Real {
        let (View { corners: [start, end, peak], width, runs: [run, rest], .. }, x, from_high) =
            View::around(x, parameters);
        let (near, is_outer) = (x - start, if tail.upper { from_high } else { !from_high });
        let height = near / run;
        // Towards the end, and towards the peak.
        let (outer, length) = (height * (near / width), rest + (peak - x) * (1.0 + height));
        let [wanted, other] =
            [is_outer.select(outer, length / width), is_outer.select(length / width, outer)];
        let small = || ln_quotient([is_outer.select(near, length), is_outer.select(near, run)], [run, width]);
        let value =
            detached(|| if tail.log { wanted.less(0.5).select(small(), (-other).ln_1p()) } else { wanted });
        let inside = value.with_gradient([x, start, end, peak], |_, _| {
            // Those of ln `outer`, times `near`.
            let slopes = [2.0.into(), -((peak - x) / run + (end - x) / width), -near / width, -height];
            if !tail.log {
                return slopes.map(|slope| is_outer.select(slope, -slope) * height / width);
            }
            let of_outer = [slopes[0] / near, slopes[1] / near, -width.recip(), -run.recip()];
            std::array::from_fn(|i| is_outer.select(of_outer[i], -slopes[i] * height / length))
        });
        near.greater(0.0).select(inside, from_high.select(tail.certain(true), tail.certain(false)))
    }

    fn icdf(self, p: Real, parameters: [Real; 3]) -> Real {
        quantile(folded(p), parameters)
    }

    fn isf(self, p: Real, parameters: [Real; 3]) -> Real {
        let u = folded(p);
        quantile(random::UniformDraw { upper: !u.upper, ..u }, parameters)
    }
}
