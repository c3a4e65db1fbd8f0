// Whether a database would save time on a grid.
#pragma once

#include "hpp/loading/load.hpp"
#include "hpp/voxel/mechanics.hpp"

namespace hpp::detail::inline voxel {

/// Table or Exact, for so many cells of a material under those loads. It always counts a build, so that a
/// result does not depend on what the cache holds.
Evaluator fastestEvaluator(const ExecutionContext& context, const Material& material,
                           const MechanicsOptions& options, double cells, std::span<const Load> loads);

}  // namespace hpp::detail::inline voxel
