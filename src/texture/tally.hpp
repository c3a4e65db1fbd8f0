// Sums over a texture's grains that do not depend on the order of adding, and so not on threads or reruns.
#pragma once

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/core/memory.hpp"
#include "texture/grain_chunk.hpp"

namespace hpp::detail::inline texture {

/// Rounds an amount of up to 1 to a multiple of 2^-51, so that sums of up to 4 are exact.
HPP_HD void addExactly(double* cell, double amount) {
  const double rounded = (amount + 3) - 3;
#ifdef __CUDA_ARCH__
  atomicAdd(cell, rounded);
#else
  *cell += rounded;
#endif
}

/// Call i takes `grainsPerCall` grains into copy i % copies of the cells. CPU threads have a copy each.
template <class Counter>
struct TallyGrains {
  GrainChunk grains;
  std::int64_t grainsPerCall;
  double* cells;
  std::int64_t copies;
  std::int64_t stride;
  Counter counter;

  HPP_HD void operator()(std::int64_t call) const {
    const Counter local = counter;  // The compiler then knows that no cell is one of its members.
    double* copy = cells + call % copies * stride;
    const std::int64_t end = math::smaller((call + 1) * grainsPerCall, grains.count);
    for (std::int64_t at = call * grainsPerCall; at < end; ++at) {
      local(grains.orientations[at], grains.weight(at), copy);
    }
  }
};

/// Calls counter(orientation, weight, cells) for each grain; it adds to the cells with addExactly().
template <class Counter>
std::vector<double> tally(const ExecutionContext& context, const Texture& texture, std::int64_t cellCount,
                          const Counter& counter) {
  const std::int64_t stride = (cellCount + 15) / 16 * 16;  // Threads share no cache line.
  const std::int64_t mostCells = context.onGpu() ? 1 << 18 : 1 << 26;
  const std::int64_t copies =
      std::clamp<std::int64_t>(mostCells / stride, 1, context.onGpu() ? 1024 : context.threadCount());
  Buffer<double> cells(context.device, copies * stride);
  cells.zero(context);
  forEachChunk(context, texture, [&](const GrainChunk& grains) {
    const std::int64_t calls = context.onGpu() ? grains.count : copies;
    forEach(context, calls,
            TallyGrains<Counter>{grains, (grains.count + calls - 1) / calls, cells.data(), copies, stride,
                                 counter});
  });
  std::vector<double> sums = cells.toHost(context);
  for (std::int64_t copy = 1; copy < copies; ++copy) {
    for (std::int64_t at = 0; at < cellCount; ++at) sums[at] += sums[copy * stride + at];
  }
  sums.resize(cellCount);
  return sums;
}

}  // namespace hpp::detail::inline texture
