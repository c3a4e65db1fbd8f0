// Finds the stretching at which an aggregate's stress has a given direction, for many directions at once.
#pragma once

#include "calibration/fixed_aggregate.hpp"
#include "hpp/core/progress.hpp"

namespace hpp::detail::inline calibration {

struct StressProbe {
  Deviator<double> direction{};  ///< Of the stress, with a von Mises value of 1.
  bool needsFlow = false;        ///< The stress converges as the square of the stretching, so is cheaper.

  /// Such that its product with `direction` is 1: the start of the search, and then its result.
  Deviator<double> stretching = 1.5 * direction;
  AggregateStress response = {};

  /// Von Mises. The work gives it well even at a kink, where the stress tensor itself is loose.
  [[nodiscard]] double stress() const { return dot(response.stress, stretching); }
};

/// Minimises the potential over each probe's plane of stretchings. Throws NotConverged.
void solveProbes(FixedAggregate& aggregate, std::span<StressProbe> probes, const Progress& progress);

/// The responses to any number of stretchings.
std::vector<AggregateStress> respondToAll(FixedAggregate& aggregate,
                                          std::span<const Deviator<double>> stretchings);

/// For each solved probe, the vector whose product with an error in the mean stress is the error in the
/// stretching's product with that probe's `measure`. `step` is the scale on which the potential is smooth.
std::vector<Deviator<double>> flowSensitivities(FixedAggregate& aggregate,
                                                std::span<const StressProbe> probes,
                                                std::span<const Deviator<double>> measures, double step);

}  // namespace hpp::detail::inline calibration
