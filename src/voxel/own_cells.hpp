// The part of a voxel grid that one rank holds.
#pragma once

#include "core/ranks.hpp"
#include "poisson/slabs.hpp"

namespace hpp::detail::inline voxel {

/// The indices of the cells in this rank's slab. Throws InputError if there are more ranks than planes.
inline Share ownCells(const ExecutionContext& context, const Cell& cells) {
  const CellInterval slab = slabOf(context, cells);
  return {slab.min[2] * cells[0] * cells[1], slab.count()};
}

}  // namespace hpp::detail::inline voxel
