// A loop for work that stays on the CPU whatever the device, so that its body may be a lambda.
#pragma once

#include <cstdint>

#include "hpp/core/context.hpp"

namespace hpp::detail::inline texture {

/// Calls body(i) for 0 <= i < count, in any order, on the context's threads.
template <class Body>
void forEachOnHost(const ExecutionContext& context, std::int64_t count, const Body& body) {
#pragma omp parallel for schedule(static) num_threads(context.threadCount()) if (count > 1)
  for (std::int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace hpp::detail::inline texture
