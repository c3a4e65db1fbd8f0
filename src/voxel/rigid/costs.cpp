#include "voxel/rigid/costs.hpp"

#include "core/ranks.hpp"
#include "core/threads.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline voxel {

// The times are in seconds, from the benchmarks in docs/performance.md.
bool tableSavesTime(const ExecutionContext& context, const Material& material, double cells,
                    std::span<const Load> loads, bool isCached) {
  constexpr double firstSweeps = 40;
  constexpr double sweepsPerSubstep = 5;
  double sweeps = 0;
  for (const Load& load : loads) {
    const double substeps = std::max(frobeniusNorm(load.velocityGradient) * load.time / largestSubstep,
                                     static_cast<double>(load.steps));
    sweeps += firstSweeps + sweepsPerSubstep * substeps;
  }
  const double ownCells = cells / context.rankCount();
  const double threads = suitedToCells(context, std::llround(ownCells)).threadCount();
  // On a GPU, an exact solve of few systems hides behind the transforms.
  const double savedInSweep = !context.onGpu()                     ? 35e-9 / threads
                              : material.slipSystems().size() > 18 ? 0.35e-9
                                                                   : 0.03e-9;
  const double build = context.onGpu() ? 0.4 : 1.2 + 2.5 / context.threadCount();
  constexpr double readAndExpand = 0.1;
  return onAnyRank(context, savedInSweep * ownCells * sweeps > readAndExpand + (isCached ? 0 : build));
}

}  // namespace hpp::detail::inline voxel
