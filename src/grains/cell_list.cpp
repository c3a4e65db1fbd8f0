#include "grains/cell_list.hpp"

#include <numeric>

namespace hpp::detail::inline grains {

CellList::CellList(const ExecutionContext& context, std::int64_t cellCount,
                   std::span<const std::int64_t> cells)
    : context_(context),
      cellCount_(cellCount),
      grains_(std::ssize(cells)),
      cells_(context, cells.first(grains_ == cellCount ? 0 : cells.size())) {}

/// A binary search that leaves the list of cells on the device.
std::int64_t CellList::grainsBefore(std::int64_t cell) const {
  if (cells_.size() == 0) return std::min(cell, grains_);
  std::int64_t low = 0;
  for (std::int64_t high = grains_; low < high;) {
    const std::int64_t middle = (low + high) / 2;
    std::int64_t found = 0;
    copyBytes(context_, &found, cells_.data() + middle, sizeof found);
    if (found < cell) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Share CellList::grainsIn(const Share& cells) const {
  const std::int64_t first = grainsBefore(cells.first);
  return {first, grainsBefore(cells.end()) - first};
}

std::vector<std::int64_t> CellList::cellsOf(const Share& grains) const {
  std::vector<std::int64_t> cells(grains.count);
  std::iota(cells.begin(), cells.end(), grains.first);
  if (cells_.size() > 0)
    copyBytes(context_, cells.data(), cells_.data() + grains.first, cells.size() * sizeof(std::int64_t));
  return cells;
}

}  // namespace hpp::detail::inline grains
