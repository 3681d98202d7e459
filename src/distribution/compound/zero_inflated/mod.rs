mod cdf;

use super::{
    Atom, Mask,
    mask::kept,
    zero_mass::{has_slope_at_zero, slope_at_zero},
};
use crate::{
    distribution::{
        Batch, Distribution, Enumerate, Expand, Family, InvalidParameter, Member, Moments, NotEnumerable,
        Support,
        chance::{Chance, Trial},
        enumerate::Points,
        expand::check_expands,
        family::deviation,
    },
    formula::{
        self, Call, Domain, Method, Operand, Options, PartsOf, Real, Value, check, check_rank, detached,
        precision,
    },
    random::{Key, Stream, Unrounded},
};
use burn::{prelude::*, tensor::DType};

/// A univariate distribution with extra zeros: 0 with probability g, the *gate*, and else a draw of the base.
///
/// The mass at 0 is g + (1 − g) P(0), where P(0) is the base's own mass there. A density has none. Elsewhere,
/// the mass or density is (1 − g) p(x). A gate of 0 or 1 has its one-sided gradient, where that is finite.
///
/// ```
/// # use burn_prob::prelude::*;
/// let visits = ZeroInflated::from_probs(Poisson::new(4.0), 0.25);
/// assert_eq!(visits.mean().into_scalar::<f32>(), 3.0);
/// let none: f32 = visits.prob(0).into_scalar();
/// assert!((none - (0.25 + 0.75 * (-4f32).exp())).abs() < 1e-6);
/// let same = ZeroInflated::from_logits(visits.base().clone(), visits.gate_logits());
/// assert!((same.gate().into_scalar::<f32>() - 0.25).abs() < 1e-6);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "ZeroInflatedDistribution", alias = "ZeroInflatedPoisson", alias = "Inflated")]
pub struct ZeroInflated<P, const D: usize> {
    base: P,
    gate: Batch<Gate, D, 1>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Gate(Chance);

impl Family<1> for Gate {
    const NAME: &str = "ZeroInflated";

    fn parameters(self) -> [(&'static str, Domain); 1] {
        [(if self.0 == Chance::Probs { "gate" } else { "gate_logits" }, self.0.domain())]
    }
}

impl<P: Distribution<D, Kind = Float>, const D: usize> ZeroInflated<P, D> {
    /// With the probability `gate` of an extra zero, in [0, 1].
    ///
    /// # Panics
    /// If the base has event axes, or `gate` does not broadcast with it.
    #[track_caller]
    pub fn from_probs(base: P, gate: impl Into<Operand<D>>) -> Self {
        Self::new("from_probs", base, Gate(Chance::Probs), gate.into())
    }

    /// With the log odds of an extra zero, which may be infinite. It panics as [`Self::from_probs`] does.
    #[track_caller]
    pub fn from_logits(base: P, gate_logits: impl Into<Operand<D>>) -> Self {
        Self::new("from_logits", base, Gate(Chance::Logits), gate_logits.into())
    }

    #[track_caller]
    fn new(constructor: &'static str, base: P, family: Gate, gate: Operand<D>) -> Self {
        let method = format_args!("ZeroInflated::{constructor}");
        let axes = base.event_rank();
        assert!(axes == 0, "{method}: `base` must be univariate, but its event has rank {axes}");
        let shape =
            check::joint_shape(&method, &[("base", base.dims()), (family.parameters()[0].0, gate.dims())]);
        let (base, gate) = match check::tensors(&method, &[gate.named("gate")]) {
            (Some(device), Some(dtype)) => (base.meeting(&device, dtype), gate),
            (Some(_), None) => (base, gate),
            (None, _) => (base.clone(), gate.to_device(&base.device())),
        };

        Self { base, gate: Batch::new(constructor, family, [gate]).expand(constructor, shape) }
    }

    /// The distribution without the extra zeros.
    pub fn base(&self) -> &P {
        &self.base
    }

    /// The probability of an extra zero, g.
    pub fn gate(&self) -> Tensor<D> {
        self.gate.statistic("gate", false, |Gate(chance), [gate]| chance.trial(gate).p)
    }

    /// The log odds of an extra zero.
    pub fn gate_logits(&self) -> Tensor<D> {
        self.gate.statistic("gate_logits", false, |Gate(chance), [gate]| chance.trial(gate).logit)
    }

    /// A draw of the base, or 0 where the gate falls.
    #[track_caller]
    fn gated<const E: usize>(&self, key: Key, draw: Operand<E>) -> Tensor<E> {
        let gate = self.gate.expand("sample", draw.dims());
        let call = Call::new("ZeroInflated::sample").input("gate", gate.operands[0].detach());
        call.input("base", self.beside(draw)).key(key).map_with(gate.family, |[gate, draw], family| {
            let valid = Member::new(*family, [gate]).is_valid();
            let zero = family.0.trial(gate).succeeds(Stream::current());
            zero.select(0.0, draw).nan_unless(valid & !draw.is_nan())
        })
    }

    /// In the gate's dtype, if it has one. A base of plain numbers gives `f32` beside half precision.
    fn beside<const E: usize>(&self, operand: Operand<E>) -> Operand<E> {
        typed_as(operand, &self.gate.operands[0])
    }

    fn value<const E: usize>(&self, value: impl Value<D, E>) -> Operand<E> {
        let value = value.into_operand();
        if value.number().is_some() { self.beside(value) } else { value }
    }

    /// The value, and the base's `log_prob` there. At 0 that is −∞ unless it is a mass.
    #[track_caller]
    fn scored<const E: usize>(&self, value: Operand<E>) -> [Operand<E>; 2] {
        let value = self.value(value);
        let base = self.base.log_prob(value.clone());
        if !self.base.has_atoms() || self.base.support().is_discrete() {
            return [value, base.into()];
        }
        let zero = Tensor::zeros([1; E], (&base.device(), base.dtype()));
        let inputs = [value.detach(), self.base.nearest_atom(&zero).hit.into(), base.into()];
        let mass = |[x, hit, base]: [Real; 3]| {
            (x.equal(0.0) & hit.equal(0.0) & !base.is_nan()).select(f64::NEG_INFINITY, base)
        };
        [value, formula::map(mass, inputs).into()]
    }

    /// `result`, which is the mass or density at x or its logarithm, with the slope of a mass of the base that is 0.
    fn with_inner_slope<const E: usize>(
        &self,
        result: Tensor<E>,
        [x, base]: [Operand<E>; 2],
        log: bool,
    ) -> Tensor<E> {
        if !has_slope_at_zero(&self.base, &base.tensor()) {
            return result;
        }
        let inputs = [result.into(), base.detach(), self.base.prob::<E>(x).into()];
        self.apply("log_prob", inputs, log, |gate, [result, base, prob], log| {
            result + slope_at_zero(base, prob, if log { gate.ln_q - result } else { gate.ln_q })
        })
    }

    /// A formula of the gate and of `inputs`. It gives NaN if any of them is invalid.
    #[track_caller]
    fn apply<const E: usize, const N: usize, O: Copy + Options>(
        &self,
        method: &'static str,
        inputs: [Operand<E>; N],
        options: O,
        formula: impl Fn(Trial, [Real; N], O) -> Real,
    ) -> Tensor<E> {
        let (family, gate) = (self.gate.family, self.gate.operands[0].unsqueeze::<E>());
        let call = Call::of(Method(Gate::NAME, method)).input(family.parameters()[0].0, gate);
        let call = inputs.into_iter().fold(call, |call, input| call.input("value", input));
        call.map_slice((family, options), move |inputs, &(family, options)| {
            let (gate, valid) = (inputs[0], Member::first(family, inputs).is_valid());
            let valid = inputs[1..].iter().fold(valid, |valid, input| valid & !input.is_nan());
            formula(family.0.trial(gate), std::array::from_fn(|i| inputs[1 + i]), options)
                .checked_result(valid)
        })
    }
}

/// `operand` as a tensor of the dtype of `model`, if that is a float tensor.
fn typed_as<const D: usize, const E: usize>(operand: Operand<E>, model: &Operand<D>) -> Operand<E> {
    match check::tensors(&Gate::NAME, &[model.named("")]) {
        (Some(device), Some(dtype)) => operand.cast(&device, dtype),
        _ => operand,
    }
}

/// ln(g + (1 − g) eˡ), for l ≤ 0.
fn ln_with_gate(gate: Trial, ln: Real) -> Real {
    let missing = gate.q * ln.exp_m1();
    // The two terms' derivatives in the gate would cancel for l near 0, so they are stated.
    let value =
        detached(|| missing.greater(-0.5).select(missing.ln_1p(), gate.ln_p.logaddexp(gate.ln_q + ln)));
    let impossible = ln.equal(f64::NEG_INFINITY);
    let sum = value.with_partial(ln, |ln| impossible.select(0.0, (ln - gate.logit).expit()));
    // Through g, the slope in a very negative logit would be an overflow times an underflow.
    let through_logit = gate.logit.is_finite() & gate.p.less(precision().min_positive());
    through_logit.select(
        sum.with_partial(gate.logit, |logit| -(missing * (logit - ln).expit())),
        sum.with_partial(gate.p, |p| -ln.exp_m1().mul_or_zero((p + gate.q * ln.exp()).recip())),
    )
}

/// ln((1 − g) eˡ), where a gate of 1 outweighs an infinite density.
fn ln_without_gate(gate: Trial, ln: Real) -> Real {
    gate.ln_q.equal(f64::NEG_INFINITY).select(f64::NEG_INFINITY, gate.ln_q + ln)
}

/// The lesser of `end` and 0 if `side` is −1, and the greater if it is 1.
fn reaching_zero<const D: usize>(end: Operand<D>, side: f64) -> Operand<D> {
    match end.number() {
        Some(number) if number * side < 0.0 => 0.into(),
        Some(_) => end,
        None => {
            formula::map(|[end, side]| (end * side).less(0.0).select(0.0, end), [end, side.into()]).into()
        }
    }
}

impl<P: Distribution<D, Kind = Float>, const D: usize> Distribution<D> for ZeroInflated<P, D> {
    type Kind = Float;

    forward!(base: device, entry_mask, reads_unrounded);

    fn dims(&self) -> [usize; D] {
        self.gate.dims()
    }

    /// The base's, widened to reach 0.
    fn support(&self) -> Support<D> {
        self.base.support().widened(reaching_zero)
    }

    #[track_caller]
    fn log_prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let inputs = self.scored(value.into_operand());
        let log_prob =
            self.apply("log_prob", inputs.clone(), self.base.has_atoms(), |gate, [x, base], has_atoms| {
                let at_zero = if has_atoms { ln_with_gate(gate, base) } else { gate.ln_p };
                x.equal(0.0).select(at_zero, ln_without_gate(gate, base))
            });
        let log_prob = self.with_inner_slope(log_prob, inputs, true);
        kept(self.entry_mask().map(|mask| mask.unsqueeze()).as_ref(), "ZeroInflated::log_prob", log_prob, 0)
    }

    /// Not by way of `log_prob`, which has no slope where a gate of 0 or 1 makes it −∞.
    #[track_caller]
    fn prob<const E: usize>(&self, value: impl Value<D, E>) -> Tensor<E> {
        check_rank!(E >= D);
        let inputs = self.scored(value.into_operand());
        let prob = self.apply("prob", inputs.clone(), self.base.has_atoms(), |gate, [x, base], has_atoms| {
            let value = detached(|| ln_without_gate(gate, base).exp());
            let slope = |slope: Real| slope.is_finite().select(slope, 0.0);
            let rest = value.with_partial(base, |_| value).with_partial(gate.q, |_| slope(base.exp()));
            x.equal(0.0).select(if has_atoms { gate.p + rest } else { gate.p }, rest)
        });
        let prob = self.with_inner_slope(prob, inputs, false);
        match self.entry_mask() {
            Some(mask) => mask.unsqueeze().filled("ZeroInflated::prob", prob.into(), 1.into()),
            None => prob,
        }
    }

    #[track_caller]
    fn sample_with<const E: usize>(&self, key: Key, shape: [usize; E]) -> Tensor<E> {
        check_rank!(E >= D);
        let [gate_key, base_key] = key.split();
        self.gated(gate_key, self.base.sample_with(base_key, shape).into())
    }

    #[track_caller]
    fn sample_unrounded<const E: usize>(&self, key: Key, shape: [usize; E]) -> Operand<E> {
        let [gate_key, base_key] = key.split();
        let draw = self.base.sample_unrounded(base_key, shape);
        let stored = self.gated(gate_key, draw.clone());
        let draw = Operand::<E>::from(&stored).with_parts(PartsOf::Entries, draw.entry_parts());
        Call::new("ZeroInflated::sample").draw("value", &draw).map_parts(stored, PartsOf::Entries, |[x]| {
            Unrounded::select(x.equal(0.0), Unrounded::plain(0.0), Unrounded::parts_of(x))
        })
    }

    fn detach(&self) -> Self {
        Self { base: self.base.detach(), gate: self.gate.with_each(Operand::detach) }
    }

    fn to_device(&self, device: &Device) -> Self {
        Self { base: self.base.to_device(device), gate: self.gate.with_each(|gate| gate.to_device(device)) }
    }

    #[track_caller]
    fn meeting(&self, device: &Device, dtype: DType) -> Self {
        Self { base: self.base.meeting(device, dtype), gate: self.gate.meeting(device, dtype) }
    }

    fn dtype(&self) -> DType {
        check::tensors(&Gate::NAME, &self.gate.named()).1.unwrap_or_else(|| self.base.dtype())
    }

    fn upcast(&self) -> Option<Self> {
        Some(Self { base: self.base.upcast()?, gate: self.gate.upcast() })
    }

    fn has_atoms(&self) -> bool {
        true
    }

    fn nearest_atom<const E: usize>(&self, value: &Tensor<E>) -> Atom<E> {
        let [point, hit] = match self.base.has_atoms().then(|| self.base.nearest_atom(value)) {
            Some(Atom { point, hit }) => [point.into(), hit.into()],
            None => [0.into(), 0.into()],
        };
        let nearer = |[x, point, hit]: [Real; 3]| {
            let is_zero = x.equal(0.0) | hit.equal(0.0) & !(x - point).abs().less(x.abs());
            [is_zero.select(0.0, point).nan_unless(!x.is_nan()), x.equal(0.0).select(1.0, hit)]
        };
        let [point, hit] = formula::map(nearer, [Operand::from(value).detach(), point, hit]);
        Atom::new(point, hit)
    }

    fn density_support(&self) -> Support<D> {
        let support = self.base.density_support();
        if support.is_discrete() { self.support() } else { support }
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        self.gate.validate()?;
        self.base.validate()
    }
}

impl<P: Moments<D, Kind = Float>, const D: usize> Moments<D> for ZeroInflated<P, D> {
    fn mean(&self) -> Tensor<D> {
        self.apply("mean", [self.beside(self.base.mean().into())], (), |gate, [mean], ()| {
            gate.q.mul_or_zero(mean)
        })
    }

    fn variance(&self) -> Tensor<D> {
        self.spread("variance", false)
    }

    fn stddev(&self) -> Tensor<D> {
        self.spread("stddev", true)
    }
}

impl<P: Moments<D, Kind = Float>, const D: usize> ZeroInflated<P, D> {
    fn spread(&self, method: &'static str, root: bool) -> Tensor<D> {
        let moments = [self.base.mean(), self.base.variance()].map(|moment| self.beside(moment.into()));
        self.apply(method, moments, root, |gate, [mean, variance], root| {
            let variance = gate.q.mul_or_zero(variance + gate.p.mul_or_zero(mean).mul_or_zero(mean));
            if root { deviation(variance) } else { variance }
        })
    }
}

impl<P: Expand<D, Kind = Float>, const D: usize> Expand<D> for ZeroInflated<P, D> {
    type Expanded<const E: usize> = ZeroInflated<P::Expanded<E>, E>;

    #[track_caller]
    fn expand<const E: usize>(&self, shape: [usize; E]) -> Self::Expanded<E> {
        check_rank!(E >= D);
        check_expands("ZeroInflated", self.dims(), shape);
        ZeroInflated { base: self.base.expand(shape), gate: self.gate.expand("expand", shape) }
    }
}

impl<P: Enumerate<D, Kind = Float>, const D: usize> Enumerate<D> for ZeroInflated<P, D> {
    #[track_caller]
    fn points<const E: usize>(&self) -> Result<Points<E>, NotEnumerable> {
        let values = self.beside::<E>(self.base.points()?.values.into()).tensor();
        let zero = Tensor::zeros([1; E], (&values.device(), values.dtype()));
        Points::union([zero, values].map(Points::repeating).into(), self.dims())
    }
}
