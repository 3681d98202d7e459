//! How each input of a row kernel is read.

use crate::{
    backend::{
        Argument,
        cube::{
            hardware::WARP,
            row_body::{Along, SHORT_ROW, tile_length},
        },
        geometry::{Access, Geometry, Walk},
    },
    program::Precision,
};
use burn_cubecl::CubeDevice;

/// More would leave room for few cubes at a time.
const MOST_TILE_BYTES: usize = 48 << 10;

/// How far apart a tensor's rows are, if a tile can hold them. CubeCL pads the rows of many tensors.
pub fn tile_pitch(geometry: &Geometry, walk: &Walk) -> Option<usize> {
    let pitch = match (walk.access, &geometry.sizes[..], walk.strides) {
        (Access::Dense, ..) => geometry.folded,
        (Access::Strided, &[_, length], [pitch, 1, ..]) if length == geometry.folded => pitch as usize,
        _ => return None,
    };
    let is_tensor = matches!(walk.argument, Argument::Tensor(_));
    (is_tensor && geometry.folded > 1 && (geometry.folded..=SHORT_ROW).contains(&pitch)).then_some(pitch)
}

pub fn tiles_fit(tiles: usize, cube_size: usize, precision: Precision, device: &CubeDevice) -> bool {
    let most = device.client().properties().hardware.max_shared_memory_size.min(MOST_TILE_BYTES);
    cube_size >= WARP && tiles * tile_length(cube_size) * precision.pick(4, 8) <= most
}

/// How an input moves along a row, and its step there if it has one.
pub fn along_row(Geometry { sizes, folded, inner, .. }: &Geometry, walk: &Walk) -> (Along, usize) {
    // The geometry's axes may have merged across the ends of the row. Each is this many elements of the launch apart.
    let spacing = |axis: usize| sizes[axis + 1..].iter().product::<usize>();
    let in_row = |axis: &usize| spacing(*axis) < inner * folded && spacing(*axis) * sizes[*axis] > *inner;
    let mut axes = (0..sizes.len()).rev().filter(in_row);
    let Some(first) = axes.next().filter(|_| *folded > 1) else { return (Along::Fixed, 0) };
    let step = walk.strides[first] as usize * (inner / spacing(first));
    match axes.all(|axis| walk.strides[axis] as usize == step * (spacing(axis) / inner)) {
        true if step == 0 => (Along::Fixed, 0),
        true => (Along::Linear, step),
        false => (Along::Scattered, 0),
    }
}
