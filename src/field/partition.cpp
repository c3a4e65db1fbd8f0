#include "hpp/field/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hpp/core/error.hpp"

namespace hpp::detail::inline field {
namespace {

/// The items that a box of parts holds, when `items` are cut into `parts` along each axis.
CellInterval itemsOf(const CellInterval& some, const Cell& items, const Cell& parts) {
  CellInterval box;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = some.min[axis] * items[axis] / parts[axis];
    box.max[axis] = (some.max[axis] + 1) * items[axis] / parts[axis] - 1;
  }
  return box;
}

Cell partOf(const Cell& item, const Cell& items, const Cell& parts) {
  Cell part;
  for (int axis = 0; axis < 3; ++axis) part[axis] = ((item[axis] + 1) * parts[axis] - 1) / items[axis];
  return part;
}

Cell atLeast(const Cell& a, const Cell& b) {
  return {std::max(a[0], b[0]), std::max(a[1], b[1]), std::max(a[2], b[2])};
}

/// The number of blocks, and then the busiest rank's work in cells.
std::pair<double, double> costOf(const Cell& ranks, const Cell& cells, const Cell& leastBlocks) {
  // What a cut costs, in layers of cells. One across x breaks up the rows, and planes are simplest to send.
  constexpr double layersPerCut[] = {32, 9, 8};
  const Cell blocks = atLeast(leastBlocks, ranks);
  std::pair<double, double> cost{1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t mostBlocks = (blocks[axis] + ranks[axis] - 1) / ranks[axis];
    const std::int64_t mostCells = (mostBlocks * cells[axis] + blocks[axis] - 1) / blocks[axis];
    cost.first *= static_cast<double>(blocks[axis]);
    cost.second *= static_cast<double>(mostCells) + (ranks[axis] > 1 ? layersPerCut[axis] : 0);
  }
  return cost;
}

/// Nothing if no grid of that many ranks fits.
std::optional<Cell> bestGrid(std::int64_t count, const Cell& cells, const Cell& leastBlocks) {
  std::optional<Cell> best;
  for (std::int64_t x = 1; x <= std::min(count, cells[0]); ++x) {
    if (count % x != 0) continue;
    for (std::int64_t y = 1; y <= std::min(count / x, cells[1]); ++y) {
      const Cell ranks{x, y, count / x / y};
      if (count / x % y != 0 || ranks[2] > cells[2]) continue;
      if (!best || costOf(ranks, cells, leastBlocks) < costOf(*best, cells, leastBlocks)) best = ranks;
    }
  }
  return best;
}

}  // namespace

Partition::Partition(const Cell& itsCells, const Cell& leastBlocks, const std::array<bool, 3>& isPeriodic,
                     int rankCount)
    : cells(itsCells), blocks(leastBlocks), periodic(isPeriodic) {
  for (int axis = 0; axis < 3; ++axis) {
    if (blocks[axis] < 1 || cells[axis] < blocks[axis] || cells[axis] > INT32_MAX) {
      throw InputError(
          fmt::format("cannot cut {} cells along {} into {} blocks", cells[axis], "xyz"[axis], blocks[axis]));
    }
  }
  for (int busy = rankCount; busy > 1 && ranks == Cell{1, 1, 1}; --busy)
    ranks = bestGrid(busy, cells, leastBlocks).value_or(ranks);
  blocks = atLeast(leastBlocks, ranks);
}

CellInterval Partition::cellsOfBlock(const Cell& position) const {
  return itemsOf({position, position}, cells, blocks);
}

CellInterval Partition::blocksOfRank(int rank) const {
  if (rank >= allCells(ranks).count()) return {};
  const Cell position = allCells(ranks).cellAt(rank);
  return itemsOf({position, position}, blocks, ranks);
}

CellInterval Partition::cellsOfRank(int rank) const { return itemsOf(blocksOfRank(rank), cells, blocks); }

Cell Partition::blockOfCell(const Cell& cell) const {
  if (!allCells(cells).contains(cell)) {
    throw InputError(fmt::format("cell ({}, {}, {}) is outside the {} x {} x {} box", cell[0], cell[1],
                                 cell[2], cells[0], cells[1], cells[2]));
  }
  return partOf(cell, cells, blocks);
}

int Partition::rankOfBlock(const Cell& position) const {
  return static_cast<int>(indexIn(allCells(ranks), partOf(position, blocks, ranks)));
}

std::optional<Cell> Partition::neighbour(const Cell& position, const Direction& direction) const {
  Cell found;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t unwrapped = position[axis] + direction[axis];
    found[axis] = (unwrapped % blocks[axis] + blocks[axis]) % blocks[axis];
    if (found[axis] != unwrapped && !periodic[axis]) return std::nullopt;
  }
  return found;
}

}  // namespace hpp::detail::inline field
