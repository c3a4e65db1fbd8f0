// A stretching by its size, its shape and its axes, on which a rigid crystal's response depends apart.
#pragma once

#include "hpp/core/rotation.hpp"

namespace hpp {

/// A stretching as D = rate Q D0(theta) Q^T, where
/// D0 = sqrt(2/3) diag(cos(theta - pi/3), cos(theta + pi/3), -cos(theta)).
struct PrincipalStretching {
  double rate = 0;   ///< The Frobenius norm of D.
  double theta = 0;  ///< In [0, pi/3]: 0 is compression, pi/6 plane strain and pi/3 tension.
  Quaternion<double> frame{1, 0, 0, 0};  ///< Q. Where eigenvalues repeat, it follows the sample's axes.
};

PrincipalStretching principalStretching(const Deviator<double>& stretching);

/// D0(theta).
inline Deviator<double> unitStretching(double theta) { return {std::sin(theta), -std::cos(theta)}; }

}  // namespace hpp
