//! The Fresnel integrals. Far from 0 they are waves, whose amplitudes f and g are fitted (DLMF §7.2(iv)).

use crate::{
    formula::{Call, Operand, Real, branch, epsilon},
    special::{Wide, coefficients as table},
};
use burn::Tensor;

const FAR: f64 = 1.25;

/// The Fresnel integrals S(x) = ∫₀ˣ sin(πt²/2) dt and C(x) = ∫₀ˣ cos(πt²/2) dt, in that order, for any real `x`.
///
/// The square is exact, so the phase is right for every float, in the gradients too.
///
/// ```
/// let (s, c) = burn_prob::special::fresnel::<1>(1.0);
/// assert!((s.into_scalar::<f32>() - 0.438_259_15).abs() < 2e-7);
/// assert!((c.into_scalar::<f32>() - 0.779_893_4).abs() < 2e-7);
/// ```
#[doc(alias = "fresnels", alias = "fresnelc", alias = "fresnel_sin", alias = "fresnel_cos")]
#[track_caller]
pub fn fresnel<const D: usize>(x: impl Into<Operand<D>>) -> (Tensor<D>, Tensor<D>) {
    Call::new("fresnel").input("x", x).map(|[x]| <[Real; 2]>::from(x.fresnel())).into()
}

fn near(x: Real) -> [Real; 2] {
    let fourth = x.powi(4);
    [x * (x * x * fourth.fitted(&table::FRESNEL_S)), x + x * (fourth * fourth.fitted(&table::FRESNEL_C))]
}

/// Both signs of x are served, since f and g are odd.
fn far(x: Real, sin: Real, cos: Real) -> [Real; 2] {
    let (r, limit) = (x.recip(), x.less(0.0).select(-0.5, 0.5));
    let [f, g] = [&table::FRESNEL_F, &table::FRESNEL_G].map(|fit| r.powi(4).rational(fit));
    let g = r * r * g;
    [limit - r * (f * cos + g * sin), limit + r * (f * sin - g * cos)]
}

/// The sine and cosine of πx²/2.
fn waves(x: Real) -> (Real, Real) {
    // A greater float is even, so its square is whole turns, and might overflow.
    let small = x.abs().greater(2.0 / epsilon()).select(0.0, x.detach());
    let square = Wide::from(small) * small;
    Wide::new((x * x).with_value(square.high), square.low()).sin_cos_of_quarter_turns()
}

impl Real {
    /// (S, C). See [`fresnel`].
    pub fn fresnel(self) -> (Self, Self) {
        let (x, (sin, cos)) = (self.detach(), waves(self));
        let [s, c] = branch(x.abs().less(FAR), || near(x), || far(x, sin.detach(), cos.detach()));
        (
            s.with_partial(self, |_| sin),
            c.with_partial(self, |x| x.abs().equal(f64::INFINITY).select(0.0, cos)),
        )
    }
}
