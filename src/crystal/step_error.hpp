// How large an elasto-viscoplastic step may be.
#pragma once

#include <cmath>

namespace hpp::detail::inline crystal {

/// Of |L| dt, for a crystal or a Taylor aggregate.
inline constexpr double largestElasticStep = 0.003;

/// How far a step's slips depart from what the rates before it predict, over what is allowed. `strain` is the
/// norm of the elastic deviator. This follows the knee of the curve, a relaxation, and a change of the active
/// systems.
inline double stepError(double slip, double shiftedSlip, double strain) {
  return shiftedSlip / (0.005 * strain + 0.05 * slip + 1e-12);
}

/// A factor on that error. Those of many crystals partly cancel, but a single crystal's shows in full.
inline double strictnessFor(double crystals) { return crystals < 2 ? 16 : 1; }

}  // namespace hpp::detail::inline crystal
