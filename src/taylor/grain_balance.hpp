// Mixed conditions on a few grains, or on a sharp texture.
#pragma once

#include "hpp/grains/constituent.hpp"
#include "loading/flow_balance.hpp"

namespace hpp::detail::inline taylor {

/// A phase's grains as they are now, in the order of their ids.
struct GrainGroup {
  Constituent phase;
  std::vector<Quaternion<double>> orientations;
  std::vector<double> strengths;  ///< In MPa, indexed [grain][system].
  double varianceFactor = 0;      ///< For a sample, this takes a covariance over it to that of its mean.

  // balanceGrains() finds these over the grains, in sample components.
  Deviator<double> meanStress{};
  DeviatorMap<double> stressCovariance{};
};

/// Newton's method on every grain's stress and the stretching together, in double precision on the host.
/// Unlike an iteration on the stretching alone, it resolves grains with fewer than five active systems, whose
/// stress the stretching does not fix. Throws NotConverged.
FlowState balanceGrains(const FlowProblem& problem, std::vector<GrainGroup>& groups);

}  // namespace hpp::detail::inline taylor
