// The part of a voxel grid that one rank holds.
#pragma once

#include <array>
#include <set>

#include "core/ranks.hpp"
#include "hpp/crystal/material.hpp"
#include "hpp/voxel/microstructure.hpp"
#include "poisson/slabs.hpp"

namespace hpp::detail::inline voxel {

/// The indices of the cells in this rank's slab. Throws InputError if there are more ranks than planes.
inline Share ownCells(const ExecutionContext& context, const Cell& cells) {
  const CellInterval slab = slabOf(context, cells);
  return {slab.min[2] * cells[0] * cells[1], slab.count()};
}

/// These count from the slab's first cell. The pores are phase -1.
inline std::vector<std::int64_t> ownCellsOfPhase(const ExecutionContext& context, const Microstructure& grid,
                                                 int phase) {
  const Share own = ownCells(context, grid.cells);
  std::vector<std::int64_t> cells;
  for (std::int64_t cell = 0; cell < own.count; ++cell) {
    if (grid.phaseOfCell(own.first + cell) == phase) cells.push_back(cell);
  }
  return cells;
}

/// Throws InputError unless some rank has a cell of the phase.
inline void requireCells(const ExecutionContext& context, const std::vector<std::int64_t>& cells,
                         const Material& phase) {
  if (!onAnyRank(context, !cells.empty()))
    throw InputError("no cell of the grid is of the phase " + phase.name);
}

inline constexpr std::size_t manyGrains = 64;

/// Grains of one phase and orientation count once. It stops at manyGrains.
inline double countGrains(const Microstructure& grid) {
  std::set<std::pair<int, std::array<double, 4>>> grains;
  for (std::int64_t cell = 0; cell < std::ssize(grid.values) && grains.size() < manyGrains; ++cell) {
    if (cell > 0 && grid.values[cell] == grid.values[cell - 1]) continue;
    const int phase = grid.phaseOfCell(cell);
    grains.emplace(
        phase, std::to_array(
                   (phase < 0 ? Quaternion<double>{} : grid.texture.orientation(grid.values[cell])).values));
  }
  return static_cast<double>(grains.size());
}

}  // namespace hpp::detail::inline voxel
