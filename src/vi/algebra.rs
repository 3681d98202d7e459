//! Vectors and matrices on the host, in `f64`, and their way to and from tensors.
//!
//! A fit decides its steps here, because a posterior in raw units can be too ill-conditioned for `f32`, and
//! many GPUs have nothing wider. A point is a column of a matrix, and so a row of a tensor.

use crate::{
    Key,
    backend::portable,
    formula::{Call, Operand, Placement},
    random::Stream,
};
use burn::{prelude::*, tensor::DType};

pub type Vector = nalgebra::DVector<f64>;
pub type Matrix = nalgebra::DMatrix<f64>;

pub fn placement<const D: usize>(tensor: &Tensor<D>) -> Placement {
    Placement { device: tensor.device(), dtype: tensor.dtype() }
}

pub fn to_tensor<const D: usize>(values: &[f64], shape: [usize; D], placement: &Placement) -> Tensor<D> {
    let data = match placement.dtype {
        DType::F32 => TensorData::new(Vec::from_iter(values.iter().map(|x| *x as f32)), shape),
        _ => TensorData::new(values.to_vec(), shape),
    };
    Tensor::from_data(data, (&placement.device, placement.dtype))
}

/// A row for each column.
pub fn to_rows(columns: &Matrix, placement: &Placement) -> Tensor<2> {
    to_tensor(columns.as_slice(), [columns.ncols(), columns.nrows()], placement)
}

/// Its elements in row-major order. This waits for the device.
pub fn read<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    let data = tensor.into_data();
    match data.dtype() {
        DType::F32 => {
            data.as_slice::<f32>().expect("that is its type").iter().map(|x| f64::from(*x)).collect()
        }
        _ => data.iter().collect(),
    }
}

/// A column for each row.
pub fn to_columns(rows: Tensor<2>) -> Matrix {
    let [count, size] = rows.dims();
    Matrix::from_vec(size, count, read(rows))
}

/// Standard normal numbers. They have no autodiff, whether or not the device has.
pub fn noise(key: Key, shape: [usize; 2], Placement { device, dtype }: &Placement) -> Tensor<2> {
    let like = Operand::<2>::from(0).cast(&device.clone().without_autodiff(), *dtype).expand(shape);
    Call::new("vi").input("", like).key(key).map(|[_]| Stream::current().uniform().normal())
}

/// Independent standard normal numbers.
pub fn normal_matrix(key: Key, rows: usize, columns: usize) -> Matrix {
    to_columns(noise(key, [columns, rows], &Placement { device: portable::host(), dtype: DType::F32 }))
}

/// Columns that are each a standard normal vector. If there are enough of them, the rows are also orthogonal
/// and of one length, which takes the noise out of every product of two coordinates.
///
/// A column of a random orthogonal frame is part of a random unit vector, so it is normal once it has been
/// stretched by the length of a normal one.
pub fn balanced_normals(key: Key, rows: usize, columns: usize) -> Matrix {
    let independent = normal_matrix(key, rows, columns);
    if rows > columns {
        return independent;
    }
    let length = independent.row(0).norm();
    orthonormal(independent.transpose()).transpose() * length
}

/// The columns that Gram–Schmidt gives. There must be no more of them than rows.
pub fn orthonormal(columns: Matrix) -> Matrix {
    columns.qr().q()
}

/// Each row times its factor.
pub fn scale_rows(mut matrix: Matrix, factors: &Vector) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
    matrix
}

/// The sum of the products along each row.
pub fn row_dots(first: &Matrix, second: &Matrix) -> Vector {
    let mut sums = Vector::zeros(first.nrows());
    for (first, second) in first.column_iter().zip(second.column_iter()) {
        sums.zip_zip_apply(&first, &second, |sum, x, y| *sum += x * y);
    }
    sums
}

pub fn is_finite(values: &[f64]) -> bool {
    values.iter().all(|x| x.is_finite())
}
