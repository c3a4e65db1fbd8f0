// A point's grains on the CPU, compiled once for each instruction set.
#include "database/simd_lookup.hpp"
#include "points/grain_passes.hpp"

namespace hpp::detail::inline points {

template <InstructionSet Set, class Grains>
[[gnu::flatten]] GrainMeans passOnHost(const Grains& grains, double* rows, int count, const GrainStep& step,
                                       bool commits) {
  return grains.template pass<CpuLanes<typename Grains::Scalar>>(rows, count, step, commits);
}

#define HPP_INSTANTIATE(...) \
  template GrainMeans passOnHost<compiledSet>(const __VA_ARGS__&, double*, int, const GrainStep&, bool)
HPP_FOR_EACH_GRAINS(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline points
