//! Moves the entries of rows, which no formula can do. The operands have [entered](crate::formula::Placement::enter).
//!
//! Entries are looked up in memory that grows with the table and with the indices, but not with their product.

use super::step;
use crate::{
    backend,
    distribution::family::ending,
    formula::{self, Domain, Fold, Operand, Real},
};
use burn::{prelude::*, tensor::IntDType};

/// The backward pass of `gather` adds up its terms one by one. So it is given about this many at a time,
/// or as many as there are classes, and a blocked sum does the rest.
const BLOCK: usize = 256;

/// The entries of `table` at `index`, which must be in range. It broadcasts against the rows.
pub fn pick<const D: usize>(table: &Operand<D>, index: &Operand<D>) -> Operand<D> {
    let own = table.dims();
    let is_row = |axis: usize| axis < D - 1 && own[axis] != 1;
    let shape: [usize; D] = std::array::from_fn(|axis| if is_row(axis) { own } else { index.dims() }[axis]);
    if own[D - 1] == 1 {
        return table.expand(shape);
    }
    if shape.contains(&0) {
        return Operand::from(formula::reduce(|[x]| x, [table.clone()], -1, Fold::Sum)).expand(shape);
    }
    // Burn's `gather` does not broadcast, so the indices that share a row are brought together.
    let mut order: [usize; D] = std::array::from_fn(|axis| axis);
    order.sort_by_key(|axis| !is_row(*axis));
    let mut back = order;
    back.sort_by_key(|position| order[*position]);

    let (table, rows) = (table.tensor(), own[..D - 1].iter().product::<usize>());
    let draws = shape.iter().product::<usize>() / rows;
    // The device's own integers may be too narrow.
    let index = index.detach().expand(shape).into_tensor(&table.device()).cast(IntDType::I32);
    let picked = gather(table.reshape([rows, own[D - 1]]), index.permute(order).reshape([rows, draws]));
    picked.reshape(order.map(|axis| shape[axis])).permute(back).into()
}

/// Rows that follow one another along the last axis. The parts have one shape but for that axis.
pub fn concatenated<const D: usize, const N: usize>(parts: [&Operand<D>; N]) -> Operand<D> {
    Tensor::cat(parts.map(Operand::tensor).into(), D - 1).into()
}

/// `length` entries of each row, from `start` on.
pub fn part<const D: usize>(rows: &Operand<D>, start: usize, length: usize) -> Operand<D> {
    rows.tensor().narrow(D - 1, start, length).into()
}

/// `length` copies of a number, for each row of `rows`.
pub fn filling<const D: usize>(rows: &Operand<D>, number: f64, length: usize) -> Operand<D> {
    let like = rows.tensor();
    Operand::<D>::from(number).cast(&like.device(), like.dtype()).expand(ending(rows.dims(), length))
}

/// The entry of `table` at each value, or `outside` where that is not the number of a class.
pub fn at_class<const D: usize>(table: &Operand<D>, value: &Operand<D>, outside: f64) -> Tensor<D> {
    let is_class = |value: Real, count: Real| Domain::Count.holds(value) & value.less(count);
    let count = table.dims()[D - 1].into();
    let index = step([value, &count]).map(move |[value, count]| is_class(value, count).select(value, 0.0));
    step([&pick(table, &index.into()), value, &count, &outside.into()]).map(
        move |[picked, value, count, outside]| {
            is_class(value, count).select(picked, outside).checked_result(!picked.is_nan() & !value.is_nan())
        },
    )
}

fn gather(table: Tensor<2>, mut index: Tensor<2, Int>) -> Tensor<2> {
    let ([rows, classes], [_, draws]) = (table.dims(), index.dims());
    let blocks = draws.div_ceil(classes.max(BLOCK));
    if blocks == 1 || !backend::is_tracked(&table.clone().into_dispatch()) {
        return table.gather(1, index);
    }
    let length = draws.div_ceil(blocks);
    if blocks * length > draws {
        let padding = index.clone().narrow(1, 0, blocks * length - draws);
        index = Tensor::cat(vec![index, padding], 1);
    }
    let copies = Operand::from(table.reshape([rows, 1, classes])).expand([rows, blocks, classes]);
    let picked = formula::map(|[x]| x, [copies]).gather(2, index.reshape([rows, blocks, length]));
    picked.reshape([rows, blocks * length]).narrow(1, 0, draws)
}
