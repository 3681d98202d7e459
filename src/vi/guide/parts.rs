//! What the guides share.

use crate::{
    Key,
    formula::{self, Array, Operand, Real},
    special::LN_SQRT_TAU,
    vi::{
        Layout, Trace,
        algebra::{self, Matrix, Vector, placement},
        gaussian::{Gaussian, Spread},
        model::read_now,
        start::FIRST_SCALE,
    },
};
use burn::{module::Param, prelude::*, tensor::TensorCreationOptions};

/// No matrix of a guide has more entries than this, which take 1 GiB in `f32`.
const MOST_ENTRIES: usize = 1 << 28;

/// The model's layout, and a first `loc`, with autodiff whether or not the device has it. `columns` gives the
/// width of the guide's largest matrix, from the number of its rows.
#[track_caller]
pub fn begin(
    guide: &str,
    mut model: impl FnMut(&mut Trace),
    device: TensorCreationOptions,
    columns: impl FnOnce(usize) -> usize,
) -> (Layout, Param<Tensor<1>>) {
    let layout = Layout::new(&mut model, device.clone());
    let (rows, columns) = (layout.size(), columns(layout.size()));
    assert!(
        rows.saturating_mul(columns) <= MOST_ENTRIES,
        "{guide}: {rows} latents need a matrix of {rows} × {columns}, and the limit is {MOST_ENTRIES} entries: \
         use `AutoLowRankMultivariateNormal::with_rank` with a small rank, or `AutoNormal`"
    );
    let loc = parameter(layout.start(model, device).autodiff());
    (layout, loc)
}

pub fn parameter<const D: usize>(value: Tensor<D>) -> Param<Tensor<D>> {
    Param::from_tensor(value).load_mapper(read_now)
}

/// The same parameter with these values, in row-major order.
pub fn set<const D: usize>(param: Param<Tensor<D>>, values: &[f64]) -> Param<Tensor<D>> {
    param.map(|old| {
        algebra::to_tensor(values, old.dims(), &placement(&old)).set_require_grad(old.is_require_grad())
    })
}

pub fn zeroed<const D: usize>(param: Param<Tensor<D>>) -> Param<Tensor<D>> {
    let zeros = vec![0.0; param.shape().num_elements()];
    set(param, &zeros)
}

pub fn to_vector(param: &Param<Tensor<1>>) -> Vector {
    algebra::read(param.val()).into()
}

/// A parameter on the device of `loc`, and of its dtype.
pub fn filled<const D: usize>(loc: &Tensor<1>, shape: [usize; D], value: f64) -> Param<Tensor<D>> {
    parameter(Tensor::full(shape, value, (&loc.device(), loc.dtype())))
}

pub fn first_log_scale(loc: &Tensor<1>) -> Param<Tensor<1>> {
    filled(loc, loc.dims(), FIRST_SCALE.ln())
}

/// A vector as one row, which broadcasts over the particles.
pub fn row(vector: &Param<Tensor<1>>) -> Operand<2> {
    Operand::<1>::from(vector).unsqueeze()
}

/// The numbers below the length of `loc`.
pub fn places(loc: &Tensor<1>) -> Tensor<1, Int> {
    Tensor::arange(0..loc.dims()[0] as i64, (&loc.device().without_autodiff(), burn::tensor::DType::I32))
}

/// Standard normal numbers of this shape, on the device of `loc` and of its dtype.
pub fn noise(key: Key, loc: &Tensor<1>, shape: [usize; 2]) -> Tensor<2> {
    algebra::noise(key, shape, &placement(loc))
}

/// The log density of a draw that was `noise` before it was stretched by the exponential of `log_stretch`.
pub fn log_density(noise: Real, log_stretch: Real) -> Real {
    -0.5 * noise * noise - (log_stretch + LN_SQRT_TAU)
}

/// The matrix with ones on its diagonal, the entries of `mixing` above it, and zeros below.
pub fn unit_upper(mixing: &Param<Tensor<2>>, loc: &Tensor<1>) -> Tensor<2> {
    let places = places(loc);
    let (rows, columns) = (places.clone().unsqueeze_dim::<2>(1), places.unsqueeze::<2>());
    formula::map(
        |[x, row, column]| row.less(column).select(x, row.equal(column).select(1.0, 0.0)),
        [mixing.into(), rows.into(), columns.into()],
    )
}

/// The matrix product. On a GPU, Burn's own may round its factors to 11 bits, which throws draws off a ridge.
pub fn product(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    let placement = placement(&right);
    placement.finish(placement.enter(Array::from(left)).times(&placement.enter(right)))
}

/// The `loc`, `log_scale` and `mixing` of a full-rank guide.
pub type Affine = (Param<Tensor<1>>, Param<Tensor<1>>, Param<Tensor<2>>);

pub fn read_affine(
    loc: &Param<Tensor<1>>,
    log_scale: &Param<Tensor<1>>,
    mixing: &Param<Tensor<2>>,
) -> Gaussian {
    let mut lower: Matrix = algebra::to_columns(mixing.val()).lower_triangle();
    lower.fill_diagonal(1.0);
    let lower = algebra::scale_rows(lower, &to_vector(log_scale).map(f64::exp));
    Gaussian { loc: to_vector(loc), spread: Spread::Triangular(lower) }
}

pub fn set_affine((loc, log_scale, mixing): Affine, gaussian: &Gaussian) -> Affine {
    let Spread::Triangular(lower) = &gaussian.spread else { unreachable!("a fit keeps the family") };
    let mut entries = algebra::scale_rows(lower.clone(), &lower.diagonal().map(f64::recip));
    entries.fill_diagonal(0.0);
    let log_scale = set(log_scale, lower.diagonal().map(f64::ln).as_slice());
    (set(loc, gaussian.loc.as_slice()), log_scale, set(mixing, entries.as_slice()))
}
