// One loop over cells for both back ends.
#pragma once

#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"
#include "hpp/field/cells.hpp"

namespace hpp::detail::inline field {

/// With fewer, starting the threads costs more than they save.
inline constexpr std::int64_t valuesWorthThreads = 4096;

/// Defined in cuda/field/for_each_cell.cuh; a .cu file instantiates it with HPP_DEVICE_CELL_LOOP(Body).
template <class Body>
void forEachCellOnDevice(Stream stream, const CellInterval& cells, const Body& body);

/// Calls body(cell) for each cell, in any order, on the context's threads or stream. A body that works
/// through many values says how many, so that few cells still get threads.
template <class Body>
void forEachCell(const ExecutionContext& context, const CellInterval& cells, const Body& body,
                 std::int64_t valuesPerCell = 1) {
  if (cells.empty()) return;
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return forEachCellOnDevice(context.stream, cells, body);
  }
#pragma omp parallel for collapse(2) schedule(static) firstprivate(body) \
    num_threads(context.threadCount()) if (cells.count() * valuesPerCell > valuesWorthThreads)
  for (std::int64_t z = cells.min[2]; z <= cells.max[2]; ++z) {
    for (std::int64_t y = cells.min[1]; y <= cells.max[1]; ++y) {
      for (std::int64_t x = cells.min[0], last = cells.max[0]; x <= last; ++x) body(Cell{x, y, z});
    }
  }
}

}  // namespace hpp::detail::inline field
