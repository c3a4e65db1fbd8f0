// One loop for both back ends, for work that needs no tuning of its own.
#pragma once

#include <cstdint>

#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"

namespace hpp::detail {

/// Defined in cuda/core/for_each.cuh; a .cu file instantiates it with HPP_DEVICE_LOOP(Body).
template <class Body>
void forEachOnDevice(Stream stream, std::int64_t count, const Body& body);

/// Calls body(i) for 0 <= i < count, in any order, on the context's threads or stream.
template <class Body>
void forEach(const ExecutionContext& context, std::int64_t count, const Body& body) {
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return forEachOnDevice(context.stream, count, body);
  }
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(context.threadCount()) if (count > 1)
#endif
  for (std::int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace hpp::detail
