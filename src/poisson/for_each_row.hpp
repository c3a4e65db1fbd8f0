// A loop over rows for both back ends, for passes that must run at the speed of memory.
#pragma once

#include <omp.h>

#include <cstdint>

#include "field/for_each_cell.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"
#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

/// Calls task(index, worker) for each index, with 0 <= worker < workers. Only a single worker may throw.
template <class Task>
void forEachOnWorkers(int workers, std::int64_t count, const Task& task) {
  if (workers == 1) {
    for (std::int64_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
#pragma omp parallel for schedule(static) num_threads(workers)
  for (std::int64_t index = 0; index < count; ++index) task(index, omp_get_thread_num());
}

/// Defined in cuda/poisson/for_each_row.cuh.
template <class Body>
void forEachRowOnDevice(Stream stream, const RowExtents& extents, const Body& body);

/// With row = body.row(y, z), calls row.store(x, row.load(x)) for each x, if row.active(). A store must not
/// touch what another x loads or stores: the CPU vectorises, and a GPU thread makes Body::loadsInFlight loads
/// before its first store. A row may offer the CPU takesShortcut(width), which says whether it did it all.
template <class Body>
void forEachRow(const ExecutionContext& context, const RowExtents& extents, const Body& body) {
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return forEachRowOnDevice(context.stream, extents, body);
  }
  const std::int64_t rowCount = std::int64_t{extents.rows} * extents.planes;
  const int threads = rowCount * extents.width > valuesWorthThreads ? context.threadCount() : 1;
  forEachOnWorkers(threads, rowCount, [&](std::int64_t index, int /*worker*/) {
    const auto row = body.row(static_cast<int>(index % extents.rows), static_cast<int>(index / extents.rows));
    if (!row.active()) return;
    const int width = extents.width;
    if constexpr (requires { row.takesShortcut(width); }) {
      if (row.takesShortcut(width)) return;
    }
#pragma GCC ivdep
    for (int x = 0; x < width; ++x) row.store(x, row.load(x));
  });
}

}  // namespace hpp::detail::inline poisson
