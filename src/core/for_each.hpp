// One loop for both back ends, for work that needs no tuning of its own.
#pragma once

#include <cstdint>

#include "hpp/core/config.hpp"
#include "hpp/core/context.hpp"

namespace hpp::detail {

/// Defined in cuda/core/for_each.cuh; a .cu file instantiates it with HPP_DEVICE_LOOP(Body).
template <class Body>
void forEachOnDevice(Stream stream, std::int64_t count, const Body& body);

/// Gives each thread an equal run of a loop. One thread does not enter OpenMP, which would cost a system
/// call.
void shareOutLoop(int threads, std::int64_t count, const void* body,
                  void (*run)(const void* body, std::int64_t first, std::int64_t end));

/// Calls body(i) for 0 <= i < count, in any order, on the context's threads or stream.
template <class Body>
void forEach(const ExecutionContext& context, std::int64_t count, const Body& body) {
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return forEachOnDevice(context.stream, count, body);
  }
  shareOutLoop(context.threadCount(), count, &body,
               [](const void* own, std::int64_t first, std::int64_t end) {
                 for (std::int64_t i = first; i < end; ++i) (*static_cast<const Body*>(own))(i);
               });
}

}  // namespace hpp::detail
