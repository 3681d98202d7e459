/// Which side of a distribution function is wanted, and whether as a logarithm. A family's formula `tail` takes it.
///
/// ```
/// use burn_prob::{formula::Real, special::Tail};
///
/// /// For the standard logistic distribution.
/// fn tail(x: Real, tail: Tail) -> Real {
///     if tail.log { (tail.sign() * x).log_expit() } else { (tail.sign() * x).expit() }
/// }
/// let sf: burn::Tensor<1> = burn_prob::formula::map(|[x]| tail(x, Tail::UPPER), [f64::INFINITY.into()]);
/// assert_eq!(f64::from(sf.into_scalar::<f32>()), Tail::UPPER.certain(true));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tail {
    /// Whether it is P(X > x), and not P(X ≤ x).
    pub upper: bool,
    /// Whether it is the logarithm of that.
    pub log: bool,
}

impl Tail {
    /// For `cdf`.
    pub const LOWER: Self = Self { upper: false, log: false };
    /// For `sf`.
    pub const UPPER: Self = Self { upper: true, log: false };
    /// For `log_cdf`.
    pub const LN_LOWER: Self = Self { upper: false, log: true };
    /// For `log_sf`.
    pub const LN_UPPER: Self = Self { upper: true, log: true };

    /// 1 if the side grows with the value, and −1 if it falls.
    pub fn sign(self) -> f64 {
        if self.upper { -1.0 } else { 1.0 }
    }

    /// The result outside the support: where all of the probability lies below the value, or else none.
    pub fn certain(self, all_below: bool) -> f64 {
        let probability = f64::from(u8::from(all_below != self.upper));
        if self.log { probability.ln() } else { probability }
    }
}
