// Estimates a grid's error in stress by solving the same grains on a coarser one (docs/full-field.md).
#pragma once

#include "hpp/io/run.hpp"

namespace hpp::detail::inline run {

/// `fine` has taken all the case's steps, by the method in `summary`. A failure of the coarser grid gives a
/// warning, and NaN from that step on. Returns nothing if `options` asked it to stop.
std::optional<GridError> estimateGridError(const ExecutionContext& context, const Case& problem,
                                           const RunOptions& options, const std::vector<Phase>& phases,
                                           const RunSummary& summary, const VoxelIntegrator& fine);

}  // namespace hpp::detail::inline run
