//! ln(y/k) and y − k − k ln(y/k), which every density of the gamma and Poisson kind is made of,
//! computed so that neither cancels when y is near k.

use super::WithLog;
use crate::formula::{Real, detached};

/// How y stands to k, for k ≥ 0.
#[derive(Clone, Copy)]
pub struct Ratio {
    /// ln(y/k).
    pub ln: Real,
    /// y − k − k ln(y/k), which is never negative.
    pub deviance: Real,
    /// y − k − (k − 1) ln(y/k). Far from k, the sum of the other two would cancel for k near 1.
    pub deviance_plus_ln: Real,
}

impl Ratio {
    pub fn of(y: Real, k: Real) -> Self {
        Self::new(WithLog::exact(y), k, y.difference(k))
    }

    /// `excess` is y − k. Near 1, ln(y/k) = 2 atanh t with t = (y − k)/(y + k), and the first term
    /// of that series is the one that would cancel (Loader, 2000).
    pub fn new(y: WithLog, k: Real, excess: Real) -> Self {
        // Halves, since y + k may overflow.
        let t = detached(|| 0.5 * excess / (k + 0.5 * excess));
        let (near, rest, rough_ln) = (t.is_near_zero(), t.atanh_rest(), detached(|| y.ln_over(k)));
        let ln = near.select(t * (2.0 + rest), rough_ln);
        let ln = ln.with_partials(&[y.value, k], |i, _| [1.0, -1.0][i] / [y.value, k][i]);
        let deviance_with = |power: Real, near_extra: Real| {
            detached(|| {
                // It is NaN only as 0·∞ or ∞ − ∞, where the limit is y − k.
                let far = power.mul_sub_exact(rough_ln, excess);
                near.select(t * (excess - k * rest) + near_extra, far.equal(far).select(-far, excess))
            })
        };
        let deviance = deviance_with(k, (-0.0).into())
            .with_partials(&[y.value, k], |i, _| if i == 0 { excess / y.value } else { -ln });
        Self { ln, deviance, deviance_plus_ln: (deviance + ln).with_value(deviance_with(k - 1.0, rough_ln)) }
    }
}
