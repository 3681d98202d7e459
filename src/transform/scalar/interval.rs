use super::shared::{LINE, ScalarBijection, checked};
use crate::{
    formula::{Condition, Domain, Operand, Real, branch, detached},
    random::{Distance, Unrounded},
    transform::{Sigmoid, Support, parameter::Parameter, rounding::clamp_between},
};

/// A rising map of the line onto an interval. Each element's ends decide which map it takes, since
/// a tensor may hold infinite ones: a sigmoid, an exponential from the one finite end, or none.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval([Parameter; 2]);

impl Interval {
    #[track_caller]
    pub fn new<const D: usize>(ends: [Operand<D>; 2]) -> Self {
        if let [Some(low), Some(high)] = ends.each_ref().map(Operand::number) {
            assert!(low < high, "biject_to: `high` must be above `low`, which is {low}, found {high}");
        }
        Self(checked::<Self, D, 2>("biject_to", ends))
    }
}

impl ScalarBijection for Interval {
    const NAME: &str = "biject_to";
    const PARAMETERS: &[(&str, Domain)] = &[("low", Domain::BelowInfinity), ("high", Domain::Anything)];
    const IMAGE: [f64; 2] = LINE;
    const STEEP: bool = true;

    fn forward(x: Real, parameters: &[Real]) -> [Real; 2] {
        let [low, high] = Self::image_ends(parameters);
        let (width, bounded) = (high - low, low.is_finite() & high.is_finite());
        // Measuring from the nearer end keeps the digits of the distance to it.
        let from_low = bounded & x.less(0.0) | !high.is_finite();
        let inward = from_low.select(x, -x);
        let [distance, log_det] = branch(
            bounded,
            || [width * inward.expit(), width.ln() + Sigmoid::forward(x, &[])[1]],
            || [inward.exp(), inward],
        );
        let distance = x.is_finite().select(distance.clamp_positive(), distance);
        let y = from_low.select(low + distance, high - distance);
        let y = x.is_finite().select(clamp_between(y.clamp_finite(), [low, high], true.into()), y);
        let has_end = low.is_finite() | high.is_finite();
        [has_end.select(y, x), has_end.select(log_det, 0.0)]
    }

    fn inverse(y: Real, parameters: &[Real]) -> [Real; 2] {
        let [low, high] = Self::image_ends(parameters);
        let (above, below) = (low.is_finite().select(y - low, 1.0), high.is_finite().select(high - y, 1.0));
        let x = above.ln() - below.ln();
        // The two logarithms may be large and cancel.
        let x = x.with_value(detached(|| x.abs().less(80.0).select((above / below).ln(), x)));
        let width = (low.is_finite() & high.is_finite()).select(high - low, 1.0);
        let log_det = (width / above.max(below)).ln() - above.min(below).ln();
        [(low.is_finite() | high.is_finite()).select(x, y), log_det]
    }

    fn unrounded(x: Unrounded, parameters: &[Real], inverse: bool) -> (Unrounded, Real) {
        let [low, high] = Self::image_ends(parameters);
        let (bounded, has_end) = (low.is_finite() & high.is_finite(), low.is_finite() | high.is_finite());
        if inverse {
            let one_sided = low.is_finite().select(x.above(low, 1.0).ln, -x.below(high, 1.0).ln);
            let free = bounded.select(x.logit(low, high), one_sided);
            let log_det = has_end.select(-Self::forward(free, parameters)[1], 0.0);
            return (Unrounded::select(has_end, Unrounded::plain(free), x), log_det);
        }
        let (free, width) = (x.value(), high - low);
        let from_low = bounded & free.less(0.0) | !high.is_finite();
        let inward = from_low.select(free, -free);
        let distance = Distance {
            value: bounded.select(width * inward.expit(), inward.exp()),
            ln: bounded.select(width.ln() + inward.log_expit(), inward),
        };
        let y = Unrounded::new(from_low.select(low, high), !from_low, distance);
        (Unrounded::select(has_end, y, x), Self::forward(free, parameters)[1])
    }

    fn parameters(&self) -> &[Parameter] {
        &self.0
    }

    fn parameters_mut(&mut self) -> &mut [Parameter] {
        &mut self.0
    }

    fn image_ends(parameters: &[Real]) -> [Real; 2] {
        [parameters[0], parameters[1]]
    }

    fn whole_image<const D: usize>(&self) -> Support<D> {
        Support::between([self.0[0].at_rank(Self::NAME, "low"), self.0[1].at_rank(Self::NAME, "high")])
    }

    fn are_valid(parameters: &[Real]) -> Condition {
        parameters[0].less(parameters[1])
    }
}
