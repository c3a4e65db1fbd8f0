// How many threads a small problem is worth.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hpp/core/context.hpp"

namespace hpp::detail {

/// For loops of solves that are repeated many times. Threads with less to do would mostly wait for each
/// other, which on a busy machine takes far longer than the work.
inline ExecutionContext suitedTo(ExecutionContext context, std::int64_t crystals,
                                 std::int64_t crystalsPerThread = 2500) {
  context.threads =
      static_cast<int>(std::clamp<std::int64_t>(crystals / crystalsPerThread, 1, context.threadCount()));
  return context;
}

/// For a stage that makes many short passes over this rank's cells of a grid.
inline ExecutionContext suitedToCells(const ExecutionContext& context, std::int64_t cells) {
  return suitedTo(context, cells, 1000);
}

}  // namespace hpp::detail
