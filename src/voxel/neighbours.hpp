// A cell's neighbours on a periodic grid.
#pragma once

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline voxel {

struct Neighbours {
  Cell position;
  Cell low;   ///< The index of the next cell down each axis.
  Cell high;  ///< The same up each axis.

  HPP_HD Neighbours(const Cell& cells, std::int64_t index)
      : position(CellInterval{{0, 0, 0}, cells - Cell{1, 1, 1}}.cellAt(index)), low{}, high{} {
    std::int64_t stride = 1;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = index + stride * (position[axis] == 0 ? cells[axis] - 1 : -1);
      high[axis] = index + stride * (position[axis] == cells[axis] - 1 ? 1 - cells[axis] : 1);
      stride *= cells[axis];
    }
  }
};

}  // namespace hpp::detail::inline voxel
