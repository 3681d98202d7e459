//! The Poisson process behind a Tweedie distribution, and where a value lies in it. Nothing here has derivatives.
//!
//! With r = p − 1 and s = 2 − p, a total of y is most likely to be made of about m = yˢ/(φs) amounts. The density at y is
//! that of the member with mean y, times exp(−D), where D is the unit deviance over 2φ (Jørgensen, 1997).

use crate::{
    distribution::continuous::sides::wide_exp,
    formula::{Real, when},
    special::{Wide, WithLog},
};

#[derive(Clone, Copy)]
pub struct Process {
    pub mean: Real,
    pub dispersion: Real,
    /// p − 1 and 2 − p, which are both exact.
    pub r: Real,
    pub s: Real,
    /// Of one amount: α = s/r.
    pub shape: Real,
    pub ln_mean: Wide,
    ln_rate: Wide,
}

/// The derivatives of a logarithm in ln μ, ln φ, p and ln y.
#[derive(Clone, Copy)]
pub struct Slopes(pub [Real; 4]);

impl Slopes {
    /// In μ, φ, p, and a variable that moves `stretch` times as fast as ln y.
    pub fn in_parameters(self, process: Process, stretch: Real) -> [Real; 4] {
        let [mean, dispersion, power, value] = self.0;
        [mean / process.mean, dispersion / process.dispersion, power, value / stretch]
    }
}

impl Process {
    pub fn new(parameters: [Real; 3]) -> Self {
        let [mean, dispersion, power] = parameters.map(Real::detach);
        let (r, s, ln_mean) = (power - 1.0, 2.0 - power, Wide::from(mean).ln());
        let ln_rate = (ln_mean * s - (Wide::from(dispersion) * s).ln()).normalized();
        Self { mean, dispersion, r, s, shape: s / r, ln_mean, ln_rate }
    }

    /// The mean number of amounts, λ.
    pub fn rate(self) -> WithLog {
        WithLog::with_ln(self.ln_rate.exp(), self.ln_rate.high)
    }

    /// Of a function of λ alone, from its slope in ln λ.
    pub fn slopes_by_rate(self, slope: Real) -> Slopes {
        Slopes([self.s * slope, -slope, slope * (self.s.recip() - self.ln_mean.high), 0.0.into()])
    }

    /// The slopes in ln φ and in p, from those in ln λ and in ln αλ at a fixed y/μ.
    pub fn by_concentrations(self, [count, amount]: [Real; 2]) -> [Real; 2] {
        let ln_mean = self.ln_mean.high;
        [-(count + amount), count * (self.s.recip() - ln_mean) - amount * (self.r.recip() + ln_mean)]
    }
}

/// A finite y > 0.
pub struct Place {
    pub process: Process,
    pub y: WithLog,
    /// m.
    pub peak: WithLog,
    /// What the rounding of m left out. Beside p = 1 the density has a spike at each whole m.
    peak_rest: Real,
    /// z, which is y over the scale of an amount.
    pub scaled: WithLog,
    /// λ − m and z − αm.
    pub excesses: [Real; 2],
    /// λ − m − m ln(λ/m), and the same of z and αm. They add up to D.
    pub deviances: [Real; 2],
    /// ln(λ/m).
    pub ln_rate_ratio: Real,
    /// −∂D/∂(ln μ).
    pub pull: Real,
}

impl Place {
    pub fn new(process: Process, y: WithLog) -> Self {
        let Process { mean, r, s, shape, ln_mean, ln_rate, .. } = process;
        let from_ln = || {
            let t = (ln_mean - y.ln()).normalized();
            [t.high, t.low()]
        };
        let t = Wide::from(mean).ln_over(y.value.into(), None);
        let [high, low] = when(!y.is_normal(), from_ln, [t.high, t.low()]);
        // λ = m eᵘ and z = αm eᵛ.
        let t = Wide::new(high, low);
        let (u, v) = (t * s, -(t * r));
        let ln_peak = (ln_rate - u).normalized();
        let peak = wide_exp(ln_peak, |m| m.greater(0.25) & (m * r).less(4.0));
        let (rate, scaled) = (process.rate().value, (ln_peak + v).exp_times(shape));
        let [[rate_excess, count], [scaled_excess, amount]] =
            [(rate, peak.high, u.value()), (scaled, shape * peak.high, v.value())].map(|(x, centre, ln)| {
                let is_near = ln.abs().less(2.0);
                let far = (x - centre) - centre * ln;
                [
                    is_near.select(centre.mul_or_zero(ln.exp_m1()), x - centre),
                    is_near
                        .select(centre.mul_or_zero(ln.exp_rest()), far.is_nan().select(f64::INFINITY, far)),
                ]
            });
        Self {
            process,
            y,
            peak: WithLog::with_ln(peak.high, ln_peak.high),
            peak_rest: peak.low(),
            scaled: WithLog::with_ln(scaled, (ln_peak + v + shape.ln()).value()),
            excesses: [rate_excess, scaled_excess],
            deviances: [count, amount],
            ln_rate_ratio: u.value(),
            pull: r * scaled_excess - s * rate_excess,
        }
    }

    /// D.
    pub fn deviance(&self) -> Real {
        self.deviances[0] + self.deviances[1]
    }

    /// The slopes of −D.
    pub fn deviance_slopes(&self) -> [Real; 4] {
        let [dispersion, power] = self.process.by_concentrations(self.deviances.map(|part| -part));
        [self.pull, dispersion, power, -self.excesses[1]]
    }

    /// The positive whole number that is nearest to m, and m less that.
    pub fn nearest_count(&self) -> [Real; 2] {
        let count = self.peak.value.round().max(1.0);
        [count, (self.peak.value - count) + self.peak_rest]
    }
}
