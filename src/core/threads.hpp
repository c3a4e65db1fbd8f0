// How many threads a small problem is worth.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hpp/core/context.hpp"

namespace hpp::detail {

/// For loops of solves that are repeated many times. Threads with less to do would mostly wait for each
/// other, which on a busy machine takes far longer than the work.
inline ExecutionContext suitedTo(ExecutionContext context, std::int64_t crystals) {
  constexpr std::int64_t crystalsPerThread = 2500;
  context.threads =
      static_cast<int>(std::clamp<std::int64_t>(crystals / crystalsPerThread, 1, context.threadCount()));
  return context;
}

}  // namespace hpp::detail
