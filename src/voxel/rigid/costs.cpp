#include "voxel/rigid/costs.hpp"

#include "loading/kinematics.hpp"

namespace hpp::detail::inline voxel {

Evaluator fastestEvaluator(const ExecutionContext& context, const Material& material,
                           const MechanicsOptions& options, double cells, std::span<const Load> loads) {
  // A tolerance below the table's own error asks for more than it can give.
  if (!material.isProportional() || options.tolerance < MechanicsOptions().tolerance) return Evaluator::Exact;
  constexpr double firstSweeps = 40;
  constexpr double sweepsPerSubstep = 5;
  double sweeps = 0;
  for (const Load& load : loads) {
    const double substeps = std::max(frobeniusNorm(load.velocityGradient) * load.time / largestSubstep,
                                     static_cast<double>(load.steps));
    sweeps += firstSweeps + sweepsPerSubstep * substeps;
  }
  // The sweeps of one cell after which the table has paid for its build. Both costs grow with the number of
  // slip systems and with the processor's width alike (docs/performance.md).
  const double breakEven = context.onGpu() ? 2e10 : 3e8;
  return cells * sweeps > breakEven ? Evaluator::Table : Evaluator::Exact;
}

}  // namespace hpp::detail::inline voxel
