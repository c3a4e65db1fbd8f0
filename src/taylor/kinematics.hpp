// The algebra of a load, for the integrators.
#pragma once

#include "hpp/taylor/loading.hpp"

namespace hpp::detail {

inline double trace(const Matrix3<double>& a) { return a[0][0] + a[1][1] + a[2][2]; }

inline double frobeniusNorm(const Matrix3<double>& a) {
  return std::hypot(norm(a[0]), norm(a[1]), norm(a[2]));
}

/// Whether the stretching is zero, to rounding.
inline bool isRigid(const Matrix3<double>& gradient) {
  return norm(toDeviator(gradient)) <= 1e-14 * frobeniusNorm(gradient);
}

inline double stepTime(const Load& load) { return load.time / static_cast<double>(load.steps); }

/// Into how many equal parts a step is cut.
int substepsOf(const Load& load);

/// Throws InputError unless the ids are all from 0 to size - 1.
void requireRange(std::int64_t first, std::int64_t count, std::int64_t size);

/// exp(time A), for A less its trace.
Matrix3<double> isochoricExponential(const Matrix3<double>& a, double time);

}  // namespace hpp::detail
