//! Operations on a row-major grid of ranks, from which `halo`, `inside` and `neighbor` with offsets are built.

use crate::keywords::keywords;

keywords! {
    /// Which of a halo's messages share a superstep.
    HaloOrder {
        AtOnce = "at_once",
        ByAxis = "by_axis",
        ByFace = "by_face",
    }
}

/// An operation on a grid. Its arguments are listed in brackets.
///
/// Those up to [`GridOp::Side`] check what a user wrote, each at its own place, so that the others need not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GridOp {
    /// `[p, shape]`: the shape, if it holds `p` ranks.
    Shape,
    /// `[shape, offsets]`: the offsets, if they are whole and one for each axis.
    Offsets,
    /// `[shape, axis, step]`: the offsets of a step along one axis.
    Along,
    /// `[shape, value]`: an array with the value for each axis.
    Repeated,
    /// `[shape, array]`: the array, if it has a value for each axis.
    PerAxis,
    /// `[shape]` or `[shape, axes]`: all the axes, or these if they are distinct.
    Axes,
    /// `[step]`: the step, if it is 1 or -1. Below, 0 stands for both.
    Side,
    /// `[shape, cells]`: one rank's share of the cells along each axis.
    Block,
    /// `[shape, axes, side]`: how many supersteps a halo takes.
    Supersteps(HaloOrder),
    /// `[axes, side, diagonals]`: in how many directions each of them sends.
    Directions(HaloOrder),
    /// `[shape, axes, side, diagonals, superstep, direction]`: the offsets of one of those.
    Direction(HaloOrder),
    /// `[offsets, block, axes, ghosts]`: the cells that go in that direction.
    Face,
    /// `[rank, shape, offsets]`: the rank there, wrapping round.
    Neighbor,
    /// `[rank, shape, offsets]` or `[rank, shape, offsets, wrap]`: whether there is one, wrapping only where told to.
    Inside,
}
