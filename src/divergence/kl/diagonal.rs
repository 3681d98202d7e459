//! A normal distribution with independent entries, against one with a covariance matrix.
//!
//! The scales' divergence is that of each coordinate alone, plus what the correlations add. Neither is negative. What
//! depends on the matrix alone is found once for each matrix, however many diagonals share it.

use super::{
    Kl, NAME, clamp_kl, joint,
    low_rank::{by_traces, diagonal_trace, near_identity, total_distance, with_means},
    matrices::{distance, meet, of_stretch, squared_norm},
};
use crate::{
    distribution::{
        Distribution, Independent, LowRankMultivariateNormal as LowRank, MultivariateNormal, Normal,
        family::Declared,
        multivariate::{
            location::{Location, square_or_infinity, squared_length},
            matrix::{Matrix, MatrixForm},
            woodbury::Woodbury,
        },
    },
    formula::{Array, Domain, Placement, Ranks, Real, detached, row},
    special::Wide,
};
use burn::Tensor;

/// The diagonal side, once it has met the other.
struct Diagonal {
    is_p: bool,
    placement: Placement,
    /// The difference of the means, which is NaN where either, or a scale, is invalid.
    offset: Array,
    /// `[.., k]`.
    scale: Array,
}

/// Those of a draw, in which a single entry stands for all `size` of them.
#[track_caller]
fn dims_of<const D: usize>(diagonal: &Independent<Normal<D>>, name: &str, size: usize) -> [usize; D] {
    let (mut dims, axes) = (diagonal.dims(), diagonal.axes());
    assert!(axes == 1, "{NAME}: `{name}` has {axes} event axes, but a multivariate normal has 1");
    if dims[D - 1] == 1 {
        dims[D - 1] = size;
    }
    dims
}

impl Diagonal {
    /// `dims` are those of p and of q.
    #[track_caller]
    fn new<const D: usize, const E: usize, const M: usize, const N: usize>(
        is_p: bool,
        dims: ([usize; D], [usize; E]),
        normal: &Normal<M>,
        (location, matrix): (&Location<N>, &Array),
    ) -> Self {
        let ([loc, scale], [own, other]) =
            (&normal.batch().operands, if is_p { ["p", "q"] } else { ["q", "p"] });
        let (placement, shape) = meet(dims, 1, &[matrix.named(other), loc.named(own), scale.named(own)]);
        let (loc, scale) = (placement.enter(loc).expand(&shape), placement.enter(scale));
        let offset = Array::map([&loc, &placement.enter(&location.loc), &scale], |[own, other, scale]| {
            (own - other).nan_unless(own.is_finite() & other.is_finite() & Domain::Positive.holds(scale))
        });
        let scale = scale.expand(&[&scale.dims()[..M - 1], &[location.size()]].concat());
        Self { is_p, placement, offset, scale }
    }

    /// The means' squared distance, where the diagonal is q.
    fn distance(&self) -> Array {
        Array::sum(1, [&self.offset, &self.scale], |[offset, scale]| {
            square_or_infinity(offset / scale, offset)
        })
    }

    /// With Σ = L Lᵀ, coordinate i has the scale Lᵢᵢ once the earlier ones are known. The rest of row i of L, or of column
    /// i of L⁻¹, adds its squares.
    fn with_dense<const D: usize>(&self, matrix: &Matrix) -> Tensor<D> {
        let (factor, form) = (matrix.factor(), matrix.form);
        let parts = |inverse: bool| {
            let triangle = factor.dense(inverse);
            pivots_and_rests(&if inverse { triangle.transposed() } else { triangle })
        };
        let is_inverse = form == MatrixForm::Precision;
        let [pivot, own_rest] = parts(is_inverse);
        let rest = if is_inverse == self.is_p { own_rest.clone() } else { parts(self.is_p)[1].clone() };
        let given = diagonal_of(&matrix.in_form(form)).to_vector();
        let call = Array::call(&[&self.scale, &pivot, &own_rest.detach(), &given, &rest]).along([-1]);
        let options = [is_inverse, form != MatrixForm::ScaleTril, self.is_p];
        let scales = call.reduce_with(options, |[scale, pivot, own_rest, given, rest], options| {
            let [is_inverse, is_computed, is_p] = *options;
            let (top, bottom) = if is_inverse { (scale * pivot, 1.0.into()) } else { (scale, pivot) };
            let mut gap = top - bottom;
            if is_computed {
                let excess = detached(|| square_excess(is_inverse, scale, given, own_rest));
                let is_near = own_rest.less(0.5) & excess.abs().less(0.5);
                gap = is_near.select(bottom * (excess / (1.0 + top / bottom)), gap);
            }
            let (s, excess) = if is_p { (top / bottom, gap / bottom) } else { (bottom / top, -gap / top) };
            // The rest is in units of a pivot that is held still.
            let held = s.detach().with_partial(scale, |scale| if is_p { s / scale } else { -s / scale });
            let term = of_stretch((s, (s - 1.0).with_value(excess))) + 0.5 * held * (held * rest);
            if !is_computed || is_inverse != is_p {
                return row::sum(term);
            }
            // A large trace reads only the given diagonal. Through the factor, its other slopes would have to cancel.
            let square = if is_p { scale * given * scale } else { given / scale / scale };
            row::sum(square.greater(4.0).select((0.5 * square - s.ln()).with_value(term), term))
        });
        let inputs = [&scales.into(), &factor.log_det().detach().to_vector()];
        let scales = Array::map(inputs, |[scales, log_det]| clamp_kl(scales, log_det.is_finite()));
        let distance = if self.is_p { distance(&factor, &self.offset) } else { self.distance() };
        with_means(&self.placement, &scales, &distance)
    }

    /// The gradients are those of the textbook formula, and the value keeps its digits where that would cancel.
    fn with_low_rank<const D: usize>(&self, other: &Woodbury) -> Tensor<D> {
        let (placement, scale) = (&self.placement, &self.scale);
        let log_det = Array::sum(1, [scale], |[scale]| scale.ln());
        let (trace, log_dets, distance) = if self.is_p {
            let trace = diagonal_trace(&Array::map([scale], |[scale]| scale * scale), other, placement);
            (trace, [log_det, other.log_det()], total_distance(other, placement, &self.offset.to_column()))
        } else {
            let [w, d] = other.entered();
            let inputs = [&squared_length(&w).to_vector(), &d, scale];
            let trace = Array::sum(1, inputs, |[shared, d, scale]| (shared + d) / scale / scale);
            (trace, [other.log_det(), log_det], self.distance())
        };
        let rough = by_traces([&trace, &0.0.into()], &log_dets, scale.length());
        let scales = Array::map([&rough, &self.by_coordinates(&other.detach())], |[rough, value]| {
            let careful = value.equal(0.0).select(0.0, rough.with_value(value));
            (value.is_finite() & rough.is_finite()).select(careful, rough)
        });
        with_means(placement, &scales, &distance)
    }

    /// The scales' divergence, with no gradients. Let V = W/√D, and let Q be the basis of [`Woodbury`]. The diagonal that
    /// fits best has the variances D (1 + |Vᵢ|²) as q, and D/(1 − |Qᵢ|²) as p.
    fn by_coordinates(&self, other: &Woodbury) -> Array {
        let [w, d] = other.entered();
        let v = Array::map([&w, &d.to_column()], |[w, d]| w / d.sqrt());
        // Its own log-determinant has the rounding of Σ ln D, which depends on the units.
        let unit = Woodbury::new(v.clone(), self.placement.enter(1.0).expand(&[1]), self.placement.clone());
        let (rows, sign) = if self.is_p { (unit.basis[0].transposed(), -1.0) } else { (v, 1.0) };
        let change =
            Array::map([&squared_length(&rows).to_vector(), &sign.into()], |[square, sign]| sign * square);
        let factor = if self.is_p { unit.unexplained() } else { change.plus(&1.0.into()) };
        let call = Array::call(&[&self.scale.detach(), &d, &change, &factor]).along([-1]);
        let marginals = call.reduce_with(self.is_p, |[scale, d, change, factor], is_p| {
            let (ratio, excess) = if *is_p {
                (scale / d.sqrt(), scale.mul_sub_exact(scale, d) / d)
            } else {
                (d.sqrt() / scale, -scale.mul_sub_exact(scale, d) / scale / scale)
            };
            let (s, excess) = (ratio * factor.sqrt(), excess + ratio * ratio * change);
            let is_near = change.abs().less(0.5) & excess.abs().less(0.5);
            row::sum(of_stretch((s, is_near.select(excess / (1.0 + s), s - 1.0))))
        });
        Array::from(marginals).plus(&correlations(&rows, sign, [&change, &factor], &unit.log_det()))
    }
}

/// The diagonals of some matrices, as columns.
fn diagonal_of(matrices: &Array) -> Array {
    Array::sum(1, [matrices, &matrices.identity()], |[x, identity]| identity.equal(1.0).select(x, 0.0))
}

/// The diagonal entry of each row, and the sum of the squares of the others in units of that.
fn pivots_and_rests(triangle: &Array) -> [Array; 2] {
    let pivots = diagonal_of(triangle);
    let rests = Array::sum(1, [triangle, &pivots, &triangle.identity()], |[x, pivot, identity]| {
        identity.equal(1.0).select(0.0, (x / pivot.detach()).powi(2))
    });
    [pivots.to_vector(), rests.to_vector()]
}

/// (σ/Lᵢᵢ)² − 1, for a factor that was computed and so has been rounded. The `given` diagonal entry of the covariance, or
/// of its inverse, is exact. It is the square of the factor's, times 1 + `rest`.
fn square_excess(is_inverse: bool, scale: Real, given: Real, rest: Real) -> Real {
    match is_inverse {
        true => ((Wide::from(scale) * given * scale - 1.0).value() - rest) / (1.0 + rest),
        false => scale.mul_sub_exact(scale, given) / given * (1.0 + rest) + rest,
    }
}

/// (Σᵢ ln(1 + xᵢ) − ln det(I + X))/2, for X = ±RᵀR and xᵢ = ±|Rᵢ|². Where X is small, the traces have already cancelled.
/// `factor` is 1 + x, and `log_det` is |ln det(I + X)|/2.
fn correlations(rows: &Array, sign: f64, [x, factor]: [&Array; 2], log_det: &Array) -> Array {
    let signed = Array::map([rows, &sign.into()], |[rows, sign]| sign * rows);
    let gram = signed.transposed().times(rows);
    let [size, inner] = [squared_norm(&gram), near_identity(&gram)].map(|each| each.to_vector());
    let inputs = [x, factor, &size, &inner, log_det, &sign.into()];
    Array::reduce(1, inputs, |[x, factor, size, inner, log_det, sign]| {
        let ln = x.abs().less(0.5).select(x.ln_1p(), factor.ln());
        let [near, far] = [x.log1pmx(), ln].map(row::sum);
        size.less(0.6).select(0.5 * near + inner, 0.5 * far - sign * log_det).max(0.0)
    })
}

macro_rules! pairs {
    ($($name:ident $method:ident $field:ident.$matrix:ident),*) => {$(
        /// The diagonal's event has one axis. If that has size 1, as with plain numbers, it stands for every entry.
        impl<const D: usize, const E: usize> Kl<$name<E>, D> for Independent<Normal<D>> {
            const RANKS_FIT: () = Ranks::<D, E>::SUFFICE;

            #[track_caller]
            fn kl(&self, q: &$name<E>) -> Tensor<D> {
                let dims = (dims_of(self, "p", q.location.size()), q.dims());
                Diagonal::new(true, dims, self.base(), (&q.location, &q.$field.$matrix)).$method(&q.$field)
            }

            fn beside(&self, q: &$name<E>) -> Self {
                self.base().expand(joint(NAME, self.dims(), q.dims())).to_event(1)
            }
        }

        /// The diagonal's event has one axis. If that has size 1, as with plain numbers, it stands for every entry.
        impl<const D: usize, const E: usize> Kl<Independent<Normal<E>>, D> for $name<D> {
            const RANKS_FIT: () = Ranks::<D, E>::SUFFICE;

            #[track_caller]
            fn kl(&self, q: &Independent<Normal<E>>) -> Tensor<D> {
                let dims = (self.dims(), dims_of(q, "q", self.location.size()));
                Diagonal::new(false, dims, q.base(), (&self.location, &self.$field.$matrix)).$method(&self.$field)
            }

            fn beside(&self, q: &Independent<Normal<E>>) -> Self {
                self.expand(joint(NAME, self.dims(), q.dims()))
            }
        }
    )*};
}

pairs!(MultivariateNormal with_dense matrix.given, LowRank with_low_rank scale.factor);
