// Stretches sheets with bands in them until one necks, and searches for the band that does so first.
#pragma once

#include "calibration/forming/aggregate_batch.hpp"
#include "hpp/calibration/forming.hpp"

namespace hpp::detail::inline calibration {

struct PathLimit {
  std::optional<FormingLimit> least = {};  ///< It is empty if nothing necks.
  bool isResolved = true;
};

/// So many aggregates does findLimits() need.
std::size_t aggregatesForLimits(const FormingOptions& options);

/// One for each strain ratio. The aggregates are alike, and the first holds
/// the sheet, which stays as it is. The batch must keep rates, and the options must have a rate.
std::vector<PathLimit> findLimits(AggregateBatch& batch, const FormingOptions& options);

}  // namespace hpp::detail::inline calibration
