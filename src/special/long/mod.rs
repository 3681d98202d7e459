//! Arithmetic on sums of several floats, for series whose terms cancel by more than a [`Wide`] can bear.
//!
//! With u = ε/2, limb k is of the order of uᵏ times the first. Nothing here has derivatives.

mod orders;
pub mod scale;

use super::Wide;
use crate::formula::{Condition, Real, epsilon, precision};
use orders::{Orders, carried};
use scale::{fours, ln_of_scale, root_of_scale};
use std::ops;

/// A rescaled number is near 4 to this power, so that six limbs of an `f32` are all normal numbers.
const HEADROOM: f64 = 12.0;
/// The power of a number that is exactly 0, which gives way to any other in a sum.
const POWER_OF_ZERO: f64 = -1e6;

#[derive(Clone, Copy)]
pub struct Format {
    pub limbs: usize,
    /// Whether a number carries its own exponent, and so neither overflows nor underflows.
    pub is_scaled: bool,
}

/// The sum of the limbs, times 4 to the `power`.
#[derive(Clone)]
pub struct Long {
    format: Format,
    limbs: Vec<Real>,
    /// What it would be if nothing had cancelled. Each operation errs by about u to the number of limbs, times this.
    size: Real,
    power: Real,
}

impl Format {
    /// The relative error of one operation.
    pub fn unit(self) -> f64 {
        (0.5 * epsilon()).powi(self.limbs as i32)
    }

    /// The size whose rounding error is the least normal number. Each product adds it, to allow for underflow.
    fn least_size(self) -> f64 {
        if self.is_scaled { -0.0 } else { precision().min_positive() / self.unit() }
    }

    fn of_limbs(self, limbs: Vec<Real>) -> Long {
        Long { format: self, size: limbs[0].abs(), limbs, power: 0.0.into() }
    }

    /// A float of moderate size, which needs no rescaling.
    pub fn moderate(self, x: Real) -> Long {
        self.of_limbs(vec![x])
    }

    pub fn float(self, x: Real) -> Long {
        self.of_limbs(vec![x]).rescaled()
    }

    pub fn zero(self) -> Long {
        self.float(0.0.into())
    }

    /// A float or a normalized pair, plus `n`. It has three limbs at most, and nothing is lost to cancellation.
    pub fn sum(self, parts: &[Real], n: Real) -> Long {
        let format = Self { limbs: self.limbs.min(3), ..self };
        let mut orders = Orders::new(format.limbs);
        orders.add_limbs(parts);
        orders.add(0, n);
        let limbs = orders.limbs();
        format.of_limbs(if parts.len() > 1 { carried(limbs) } else { limbs }).rescaled()
    }

    /// Reads what [`Long::state`] wrote.
    pub fn resume(self, state: &mut impl Iterator<Item = Real>) -> Long {
        let mut next = || state.next().expect("the state holds a whole number of them");
        let (size, power) = (next(), next());
        Long { format: self, size, power, limbs: (0..self.limbs).map(|_| next()).collect() }
    }
}

impl Long {
    /// What a loop must carry.
    pub fn state(&self) -> impl Iterator<Item = Real> {
        let limbs = self.limbs.iter().copied().chain(std::iter::repeat(0.0.into()));
        [self.size, self.power].into_iter().chain(limbs.take(self.format.limbs))
    }

    pub fn or_zero(&self, keeps: Condition) -> Self {
        let zero = self.format.zero();
        self.format.resume(&mut self.state().zip(zero.state()).map(|(own, zero)| keeps.select(own, zero)))
    }

    /// The same number, with this power.
    fn with_power(&self, power: Real) -> Self {
        if !self.format.is_scaled {
            return self.clone();
        }
        let root = root_of_scale(self.power - power);
        let scale = |x: Real| (x * root).rounded() * root;
        Self {
            limbs: self.limbs.iter().copied().map(scale).collect(),
            size: scale(self.size),
            power,
            ..*self
        }
    }

    /// A few products and quotients of rescaled numbers stay in range. Then the result must be rescaled.
    pub fn rescaled(&self) -> Self {
        if !self.format.is_scaled {
            return self.clone();
        }
        let moved = self.with_power(self.power + (fours(self.size) - HEADROOM));
        Self { power: self.size.equal(0.0).select(POWER_OF_ZERO, moved.power), ..moved }
    }

    /// Each operation lets the later limbs grow a little. This shrinks them again.
    pub fn carried(self) -> Self {
        Self { limbs: carried(self.limbs), ..self }
    }

    /// Without the power. Limbs that cancel do so exactly, since the greatest come first.
    pub fn mantissa(&self) -> Real {
        self.limbs.iter().copied().reduce(ops::Add::add).expect("it has a limb")
    }

    /// The logarithm of the factor that [`Self::mantissa`] leaves out.
    pub fn ln_scale(&self) -> Wide {
        ln_of_scale(self.power)
    }

    /// Of the mantissa, had nothing cancelled.
    pub fn size(&self) -> Real {
        self.size
    }

    /// [`Self::size`], on the scale of a sum of which it is a term.
    pub fn size_within(&self, sum: &Self) -> Real {
        self.with_power(sum.power).size
    }

    fn longer_format(&self, other: &Self) -> Format {
        Format { limbs: self.format.limbs.max(other.format.limbs), ..self.format }
    }
}

impl ops::Add<&Long> for Long {
    type Output = Long;
    fn add(self, other: &Long) -> Long {
        let format = self.longer_format(other);
        let power = self.power.greater(other.power).select(self.power, other.power);
        let (own, other) = (self.with_power(power), other.with_power(power));
        let mut orders = Orders::new(format.limbs);
        orders.add_limbs(&own.limbs);
        orders.add_limbs(&other.limbs);
        Long { format, limbs: orders.limbs(), size: own.size + other.size, power }
    }
}

impl ops::Mul<&Long> for Long {
    type Output = Long;
    fn mul(self, other: &Long) -> Long {
        let format = self.longer_format(other);
        let mut orders = Orders::new(format.limbs);
        for (i, x) in self.limbs.iter().enumerate() {
            other.limbs.iter().enumerate().for_each(|(j, y)| orders.add_product(i + j, *x, *y));
        }
        let size = self.size * other.size + format.least_size();
        Long { format, limbs: orders.limbs(), size, power: self.power + other.power }
    }
}

/// Long division, by a number in which nothing has cancelled. It does not rely on how a device rounds a quotient.
impl ops::Div<&Long> for Long {
    type Output = Long;
    fn div(self, divisor: &Long) -> Long {
        let (format, head) = (self.longer_format(divisor), divisor.limbs[0]);
        let mut rest = Orders::new(format.limbs);
        rest.add_limbs(&self.limbs);
        let digit = |order: usize| {
            let left = rest.settle(order)?;
            let digit = left / head;
            if order + 2 < format.limbs {
                let taken = Wide::from(digit) * head;
                rest.add(order + 1, left - taken.high);
                rest.add(order + 1, -taken.low());
            } else {
                rest.add(order + 1, -digit.mul_sub_exact(head, left));
            }
            (1..divisor.limbs.len()).for_each(|j| rest.add_product(order + j, -digit, divisor.limbs[j]));
            Some(digit)
        };
        let limbs = (0..format.limbs).map_while(digit).collect();
        Long {
            format,
            limbs,
            size: self.size / head.abs() + format.least_size(),
            power: self.power - divisor.power,
        }
    }
}
