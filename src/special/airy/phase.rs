//! ζ = (2/3) |x|^(3/2), to more digits than a float has. It is an exponent on the right and an angle on the left, so its
//! absolute error is what counts.

use crate::{
    formula::{Condition, Real, precision},
    special::{Wide, coefficients::AIRY_HALF_TURNS},
};

/// Powers of |x|. They have no derivatives.
#[derive(Clone, Copy)]
pub struct Distance {
    /// |x|^(1/2).
    pub root: Real,
    /// |x|^(3/2).
    pub power: Wide,
    /// |x|^(−3/2).
    pub inverse_power: Real,
}

impl Distance {
    pub fn of(x: Real) -> Self {
        let size = x.abs();
        let root = size.sqrt();
        let power = Wide::from(size) * root;
        // The root is short by its residual over 2 √|x|.
        let low = power.low() - 0.5 * root * root.mul_sub_exact(root, size);
        Self { root, power: Wide::new(power.high, low), inverse_power: power.high.recip() }
    }

    /// ζ/π, to a few ε² of itself.
    pub fn half_turns(self) -> Wide {
        Wide::constant(&AIRY_HALF_TURNS) * self.power
    }

    /// ζ/π less an even number, for an x that [`is_huge`]. It is NaN where it cannot be known to within rounding.
    pub fn huge_half_turns(self, x: Real) -> Wide {
        let turns = reduced_product(-x.exactly().wide(), self.root);
        Wide::new(turns.high.nan_unless(x.greater_equal(precision().pick(-1e9, -1e20))), turns.low())
    }
}

/// Whether x is so far left that the low part of [`Distance::half_turns`] could pass 1/1000, and would need reducing too.
pub fn is_huge(x: Real) -> Condition {
    x.less(precision().pick(-512.0, -1e8))
}

/// 2/(3π) · z · √z less an even number, from three floats of each factor. The error is a few ε³ of the product.
///
/// Each factor is a head and a tail. The product of the heads is exactly two floats, and all else is smaller by ε, so that
/// pairs of floats serve for it.
fn reduced_product(z: Wide, root: Real) -> Wide {
    // Without its last bit (Veltkamp's split), even a shader's products with the root are exact.
    let triple = (3.0 * root).rounded();
    let root = triple - (triple - root);
    let square = Wide::from(root) * root;
    let step = (Wide::from(z.high - square.high) - square.low() + z.low()).normalized().over(2.0 * root);
    let root_tail = step - step.high * step.high / (2.0 * root);

    let [first, second, third] = [0, 1, 2].map(|i| Real::from(AIRY_HALF_TURNS.of(precision())[i]));
    let scaled = Wide::from(z.high) * first;
    let scaled_tail = Wide::new(second, third) * z + scaled.low() + Wide::from(z.low()) * first;

    let heads = Wide::from(scaled.high) * root;
    let tails = root_tail * scaled.high + scaled_tail.normalized() * (root_tail + root) + heads.low();
    let reduced = |part: Real| part.centred_modulo(2.0);
    (Wide::from(reduced(heads.high)) + reduced(tails.high) + reduced(tails.low())).normalized()
}
