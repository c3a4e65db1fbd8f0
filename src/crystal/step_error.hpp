// How large an elasto-viscoplastic step may be.
#pragma once

#include <cmath>

namespace hpp::detail {

/// Of |L| dt, for a crystal or a Taylor aggregate.
inline constexpr double largestElasticStep = 0.003;

/// How far a step's slip departs from what the rates before it predict, over what is allowed. `strain` is the
/// norm of the elastic deviator. That takes about ten steps through the knee of the curve. Falling rates are
/// held tighter, since in a relaxation the lag does not die away.
inline double stepError(double slip, double predictedSlip, double strain) {
  const double allowed = slip > predictedSlip ? 0.1 * strain + 0.05 * slip : 0.002 * strain + 0.1 * slip;
  return std::abs(slip - predictedSlip) / (allowed + 1e-12);
}

}  // namespace hpp::detail
