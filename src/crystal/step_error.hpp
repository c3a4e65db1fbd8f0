// How large an elasto-viscoplastic step may be.
#pragma once

#include <cmath>

namespace hpp::detail {

/// Of |L| dt, for a crystal or a Taylor aggregate.
inline constexpr double largestElasticStep = 0.003;

/// How far a step's slip departs from what the rates before it predict, over what is allowed. That takes
/// about ten steps through the knee of the curve. `strain` is the norm of the elastic deviator.
inline double stepError(double slip, double predictedSlip, double strain) {
  return std::abs(slip - predictedSlip) / (0.1 * strain + 0.05 * slip + 1e-12);
}

}  // namespace hpp::detail
