#include "core/for_each.hpp"

#include <algorithm>

namespace hpp::detail {

void shareOutLoop(int threads, std::int64_t count, const void* body,
                  void (*run)(const void* body, std::int64_t first, std::int64_t end)) {
  if (threads == 1 || count <= 1) return run(body, 0, count);
  const std::int64_t length = (count + threads - 1) / threads;
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int thread = 0; thread < threads; ++thread)
    run(body, thread * length, std::min((thread + 1) * length, count));
}

}  // namespace hpp::detail
