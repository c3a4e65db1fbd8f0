// The algebra of a load, for the integrators.
#pragma once

#include <functional>

#include "hpp/core/detail/matrix.hpp"
#include "hpp/loading/integrator.hpp"

namespace hpp::detail::inline loading {

inline double frobeniusNorm(const Matrix3<double>& a) {
  return std::hypot(norm(a[0]), norm(a[1]), norm(a[2]));
}

/// Whether the stretching is zero, to rounding.
inline bool isRigid(const Matrix3<double>& gradient) {
  return norm(toDeviator(gradient)) <= 1e-14 * frobeniusNorm(gradient);
}

inline double stepTime(const Load& load) { return load.time / static_cast<double>(load.steps); }

/// Of |L| dt for rigid crystals. It takes a strain step of 0.02 in plane strain whole.
inline constexpr double largestSubstep = 0.03;

/// Takes the seconds that a substep could last, and returns as many or fewer. It may be empty.
using SubstepLimit = std::function<double(double)>;

/// Q A Q^T: from a load's components to the sample's, where Q is its axes.
inline Matrix3<double> fromAxes(const Matrix3<double>& axes, const Matrix3<double>& a) {
  return product(product(axes, a), transposed(axes));
}

/// Into how many equal parts a step is cut.
int substepsOf(const Load& load, double largest = largestSubstep);

/// Throws InputError unless the ids are all from 0 to size - 1.
void requireRange(std::int64_t first, std::int64_t count, std::int64_t size);

/// exp(time A), for A less its trace.
Matrix3<double> isochoricExponential(const Matrix3<double>& a, double time);

}  // namespace hpp::detail::inline loading
