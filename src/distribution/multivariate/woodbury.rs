//! The determinant and the inverse of Σ = W Wᵀ + D, in O(k r²) work and without forming Σ.
//!
//! Woodbury's identity, as it is usually written, subtracts two quadratic forms and factorizes I + VᵀV,
//! where V = W/√D. Both lose digits in proportion to V². Here the same identity is a least-squares problem:
//! dᵀ Σ⁻¹ d is the squared residual of (d/√D, 0) off the columns of V stacked on I. An orthonormal basis of
//! those columns comes from shifted CholeskyQR (Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa,
//! 2020), once the huge rows of V have become [`Pivots`]. It has no gradients: those of the results are stated.

use super::{
    factor::Factor,
    location::{square_or_infinity, squared_length},
    pivots::Pivots,
};
use crate::formula::{Array, Domain, NamedOperand, Placement, Real, detached, epsilon};
use burn::prelude::*;

/// How much each pass raises its Gram matrix's diagonal, in units of r ε, so that rounding cannot make it
/// indefinite. A pass improves the condition number by about the inverse of that shift.
const SHIFTS: [f64; 3] = [32.0, 32.0, 0.0];

#[derive(Clone)]
pub struct Woodbury {
    /// W, as `[.., k, r]`.
    pub factor: Array,
    /// D, which broadcasts to `[.., k]`.
    pub diagonal: Array,
    placement: Placement,
    /// The basis, transposed: its part for V is `[.., r, k]`, and its part for I is `[.., r, r]`.
    pub basis: [Array; 2],
    /// The columns that it was made from, if V has a huge row.
    pub pivots: Option<Pivots>,
    /// (ln det Σ)/2, as `[.., 1]`.
    log_det: Array,
}

impl Woodbury {
    pub fn new(factor: Array, diagonal: Array, placement: Placement) -> Self {
        let [w, d] = entered(&placement, &factor.detach(), &diagonal.detach());
        let v = Array::map([&w, &d.to_column()], |[w, d]| w / d.sqrt());
        let (identity, rank) = (v.identity(), v.length() as f64);
        let columns = [v.transposed(), identity.clone()];
        let (pivots, mut basis) = (Pivots::of(&columns), columns);
        let mut log_det = Array::sum(1, [&d], |[d]| (0.5 * d.ln()).nan_unless(Domain::Positive.holds(d)));
        if let Some(pivots) = &pivots {
            (basis, log_det) = (pivots.columns.clone(), log_det.plus(&pivots.log_det));
        }
        for shift in SHIFTS {
            let [top, bottom] = basis.each_ref().map(|part| part.times(&part.transposed()));
            let gram = Array::map(
                [&top, &bottom, &identity, &(shift * rank).into()],
                |[top, bottom, identity, shift]| (top + bottom) * (1.0 + identity * shift * epsilon()),
            );
            let lower = gram.cholesky();
            basis = basis.map(|part| lower.solve(&part));
            log_det = log_det.plus(&Factor::new(lower).log_det().to_vector());
        }
        Self { factor, diagonal, placement, basis, pivots, log_det }
    }

    pub fn named(&self) -> NamedOperand<'_> {
        self.factor.named("cov_factor")
    }

    /// W and D, ready for a call.
    pub fn entered(&self) -> [Array; 2] {
        entered(&self.placement, &self.factor, &self.diagonal)
    }

    pub fn detach(&self) -> Self {
        Self { factor: self.factor.detach(), diagonal: self.diagonal.detach(), ..self.clone() }
    }

    pub fn to_device(&self, device: &Device) -> Self {
        let placement = self.placement.to_device(device);
        Self {
            factor: self.factor.to_device(device),
            diagonal: self.diagonal.to_device(device),
            basis: self.basis.clone().map(|part| placement.enter(part)),
            pivots: self.pivots.as_ref().map(|pivots| pivots.entering(&placement)),
            log_det: placement.enter(self.log_det.clone()),
            placement,
        }
    }

    /// The diagonal of D Σ⁻¹, as `[.., k]`: 1 less each row's leverage. It has no gradients.
    pub fn unexplained(&self) -> Array {
        let leverage = squared_length(&self.basis[0].transposed()).to_vector();
        let plain = Array::map([&leverage], |[leverage]| 1.0 - leverage);
        self.pivots.as_ref().map_or(plain.clone(), |pivots| pivots.unexplained(&self.basis, &plain))
    }

    /// Σ⁻¹, with no gradients.
    pub fn precision(&self) -> Array {
        let [_, d] = self.detach().entered();
        let scaled = Array::map([&self.basis[0].transposed(), &d.to_column()], |[basis, d]| basis / d.sqrt());
        let shared = scaled.times(&scaled.transposed());
        let own = Array::map([&self.unexplained(), &d], |[share, d]| share / d).to_column();
        Array::map([&shared, &own, &shared.identity()], |[shared, own, identity]| {
            identity.equal(1.0).select(own, 0.0 - shared)
        })
    }

    /// (ln det Σ)/2, as `[.., 1]`. Its gradients are Σ⁻¹ W and half the diagonal of Σ⁻¹.
    pub fn log_det(&self) -> Array {
        if !self.factor.is_tracked() && !self.diagonal.is_tracked() {
            return self.log_det.clone();
        }
        let ([w, d], top) = (self.entered(), self.basis[0].transposed());
        let inputs = [&w, &d.to_column().detach(), &top.times(&self.basis[1])];
        let in_factor =
            Array::sum(2, inputs, |[w, d, slope]| Real::from(0.0).with_partial(w, |_| slope / d.sqrt()));
        let in_diagonal = Array::sum(1, [&d, &self.unexplained()], |[d, share]| {
            Real::from(0.0).with_partial(d, |d| 0.5 * share / d)
        });
        Array::map([&self.log_det, &in_factor.to_vector(), &in_diagonal], |[value, first, second]| {
            value + first + second
        })
    }

    /// The squared Mahalanobis length of `offset` + W · `latent`, as `[.., 1]`. `latent` has no gradient,
    /// and `x` is NaN where the result must be.
    pub fn distance(&self, offset: &Array, latent: &Array, x: &Array) -> Array {
        self.total_distance(&offset.to_column(), &latent.to_column(), &x.to_column())
    }

    /// The sum of [`Self::distance`] over the columns of matrices.
    pub fn total_distance(&self, offset: &Array, latent: &Array, x: &Array) -> Array {
        let [w, d] = self.entered();
        let (start, d) = (Array::map([latent], |[latent]| -latent), d.to_column());
        let mut residual =
            [Array::map([&offset.detach(), &d.detach()], |[offset, d]| offset / d.sqrt()), start.clone()];
        if let Some(pivots) = &self.pivots {
            residual = pivots.eliminate(residual);
        }
        // The second projection removes what rounding left of the first.
        for _ in 0..2 {
            let along = self.basis[0].times(&residual[0]).plus(&self.basis[1].times(&residual[1]));
            residual = [0, 1].map(|i| residual[i].minus(&self.basis[i].transposed().times(&along)));
        }
        // The residual is least at these coefficients, so they may be held still when it is differentiated.
        let fitted = match w.is_tracked() {
            true => w.times(&start.minus(&residual[1])),
            false => 0.0.into(),
        };
        let [top, bottom] = residual;
        let top = Array::sum(2, [&top, &x.detach(), offset, &fitted, &d], |[z, x, offset, fitted, d]| {
            let slope = detached(|| z / d.sqrt());
            square_or_infinity(z, x)
                .with_partials(&[offset, fitted, d], |i, _| [2.0 * slope, -2.0 * slope, -slope * slope][i])
        });
        top.plus(&Array::sum(2, [&bottom], |[z]| square_or_infinity(z, 0.0.into()))).to_vector()
    }
}

fn entered(placement: &Placement, factor: &Array, diagonal: &Array) -> [Array; 2] {
    let dims = [&diagonal.dims()[..diagonal.dims().len() - 1], &[factor.rows()]].concat();
    [placement.enter(factor.clone()), placement.enter(diagonal.expand(&dims))]
}
