// CUDA calls for the tests. Use them only under `if constexpr (cudaBuilt)`.
#pragma once

#include <functional>

#include "hpp/core/context.hpp"

namespace hpp::test {

/// On a stream that does not wait for the default one.
void onOwnStream(const std::function<void(Stream)>& work);

/// Records the work and then runs the record. CUDA refuses to record work that allocates or waits.
void replayAsGraph(Stream stream, const std::function<void()>& work);

}  // namespace hpp::test
