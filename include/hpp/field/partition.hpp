// Which block and which rank hold each cell of a box.
#pragma once

#include <array>
#include <optional>

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline field {

/// Cells are cut into a grid of blocks, and that into a grid of ranks, which are numbered with x running
/// fastest. Ranks beyond their grid hold nothing.
struct Partition {
  /// Takes the grid of ranks that needs the fewest blocks beyond `leastBlocks` and, of those, gives its
  /// busiest rank the least to do. Throws InputError if the cells cannot be cut so.
  Partition(const Cell& itsCells, const Cell& leastBlocks, const std::array<bool, 3>& isPeriodic,
            int rankCount);

  Cell cells;
  Cell blocks;
  Cell ranks{1, 1, 1};
  std::array<bool, 3> periodic;

  [[nodiscard]] CellInterval cellsOfBlock(const Cell& position) const;
  [[nodiscard]] CellInterval blocksOfRank(int rank) const;
  [[nodiscard]] CellInterval cellsOfRank(int rank) const;

  /// Throws InputError for a cell outside the box.
  [[nodiscard]] Cell blockOfCell(const Cell& cell) const;
  [[nodiscard]] int rankOfBlock(const Cell& position) const;

  /// Nothing beyond a side that is not periodic.
  [[nodiscard]] std::optional<Cell> neighbour(const Cell& position, const Direction& direction) const;
};

/// The cells of a box with these sizes.
HPP_HD CellInterval allCells(const Cell& sizes) { return {{0, 0, 0}, sizes - Cell{1, 1, 1}}; }

/// The inverse of CellInterval::cellAt.
HPP_HD std::int64_t indexIn(const CellInterval& box, const Cell& cell) {
  const Cell local = cell - box.min;
  return local[0] + box.size(0) * (local[1] + box.size(1) * local[2]);
}

}  // namespace hpp::detail::inline field
