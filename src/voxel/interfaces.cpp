#include "voxel/interfaces.hpp"

#include <algorithm>

namespace hpp::detail::inline voxel {
namespace {

double leanOfInterfaces(const ExecutionContext& context, const Microstructure& grid, int first, int second) {
  const Cell& cells = grid.cells;
  const Cell strides{1, cells[0], cells[0] * cells[1]};
  const auto next = [&](std::int64_t cell, int axis) {
    const bool last = cell / strides[axis] % cells[axis] == cells[axis] - 1;
    return cell + (last ? 1 - cells[axis] : 1) * strides[axis];
  };
  const auto contrast = [&](std::int64_t a, std::int64_t b) {
    return grid.values[a] == grid.values[b] ? 0 : grid.phaseOfCell(a) == grid.phaseOfCell(b) ? 1 : 2;
  };
  std::int64_t excess = 0;
#pragma omp parallel for reduction(+ : excess) num_threads(context.threadCount())
  for (std::int64_t cell = 0; cell < grid.cellCount(); ++cell) {
    const std::int64_t beside = next(cell, first);
    excess += contrast(cell, next(beside, second)) - contrast(beside, next(cell, second));
  }
  return excess > 0 ? 1 : excess < 0 ? -1 : 0;
}

}  // namespace

Vector3<double> leansOfInterfaces(const ExecutionContext& context, const Microstructure& grid) {
  Vector3<double> leans{};
  for (int third = 0; third < 3; ++third) {
    const int first = (third + 1) % 3;
    const int second = (third + 2) % 3;
    if (grid.cells[first] % 2 == 0 && grid.cells[second] % 2 == 0)
      leans[third] = leanOfInterfaces(context, grid, first, second);
  }
  return leans;
}

bool usesFiniteDifferences(const Microstructure& grid, Derivative derivative) {
  if (derivative != Derivative::Auto) return derivative == Derivative::FiniteDifference;
  return std::find(grid.values.begin(), grid.values.end(), grid.pore) != grid.values.end();
}

}  // namespace hpp::detail::inline voxel
