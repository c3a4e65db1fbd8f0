// The logarithmic strain of a deformation gradient, for output.
#pragma once

#include <cmath>
#include <utility>

#include "hpp/core/detail/matrix.hpp"

namespace hpp::detail::inline loading {

/// Z + Z^3 / 3 + Z^5 / 5 + ..., for a norm below 1. By Cayley and Hamilton's theorem each power is a sum of
/// I, Z and Z^2, so the series runs on three numbers.
inline Matrix3<double> inverseHyperbolicTangent(const Matrix3<double>& z) {
  const Matrix3<double> square = product(z, z);
  const Vector3<double> cube{determinant(z), (trace(square) - trace(z) * trace(z)) / 2, trace(z)};
  Vector3<double> power{0, 1, 0};
  Vector3<double> sum = power;
  int order = 1;
  for (double rest = trace(square); rest > 1e-16; rest *= trace(square)) {
    for (int twice = 0; twice < 2; ++twice) power = Vector3<double>{0, power[0], power[1]} + power[2] * cube;
    sum = sum + (1.0 / (order += 2)) * power;
  }
  return scaled(sum[0], identityMatrix<double>()) + scaled(sum[1], z) + scaled(sum[2], square);
}

/// Plane rotations make F's columns orthogonal (Hestenes's method), and they are then the principal stretches
/// along their directions. Unlike the eigenvalues of F F^T, that keeps the digits of the smallest stretch.
inline Matrix3<double> largeLogarithmicStrain(const Matrix3<double>& deformationGradient) {
  constexpr int mostSweeps = 30;
  Matrix3<double> columns = transposed(deformationGradient);
  bool turned = true;
  for (int sweep = 0; turned && sweep < mostSweeps; ++sweep) {
    turned = false;
    for (int first = 0; first < 3; ++first) {
      Vector3<double>& a = columns[first];
      Vector3<double>& b = columns[(first + 1) % 3];
      const double overlap = dot(a, b);
      if (!(std::abs(overlap) > 1e-15 * norm(a) * norm(b))) continue;
      turned = true;
      const double cotangent = (dot(b, b) - dot(a, a)) / (2 * overlap);  // Of twice the angle.
      const double tangent =
          std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::sqrt(1 + cotangent * cotangent));
      const double cosine = 1 / std::sqrt(1 + tangent * tangent);
      b = cosine * (b + tangent * std::exchange(a, cosine * (a - tangent * b)));
    }
  }
  Matrix3<double> strain{};
  for (int at = 0; at < 3; ++at) {
    const double stretch = std::hypot(columns[at][0], columns[at][1], columns[at][2]);
    const Vector3<double> direction = (1 / stretch) * columns[at];
    strain = strain + scaled(std::log(stretch), outer(direction, direction));
  }
  return strain;
}

/// ln V of F = V R, which has the axes of the Cauchy stress. With B = F F^T, it is artanh((B - I) / (B + I)).
inline Matrix3<double> logarithmicStrain(const Matrix3<double>& deformationGradient) {
  const Matrix3<double> b = product(deformationGradient, transposed(deformationGradient));
  const Matrix3<double> excess = b - identityMatrix<double>();
  // Each stretch then lies between 0.57 and 1.3, where the series is several times as quick.
  if (!(contract(excess, excess) < 0.45)) return largeLogarithmicStrain(deformationGradient);
  const Matrix3<double> z = product(excess, inverse(b + identityMatrix<double>()));
  return inverseHyperbolicTangent(scaled(0.5, z + transposed(z)));
}

}  // namespace hpp::detail::inline loading
