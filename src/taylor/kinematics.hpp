// The algebra of a velocity gradient.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp::detail {

inline double trace(const Matrix3<double>& a) { return a[0][0] + a[1][1] + a[2][2]; }

inline double frobeniusNorm(const Matrix3<double>& a) {
  return std::hypot(norm(a[0]), norm(a[1]), norm(a[2]));
}

/// exp(time A), for A less its trace.
Matrix3<double> isochoricExponential(const Matrix3<double>& a, double time);

}  // namespace hpp::detail
