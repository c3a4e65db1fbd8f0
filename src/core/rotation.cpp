#include "hpp/core/rotation.hpp"

namespace hpp {
namespace {

double wrapped(double angle) {
  const double result = angle - 2 * pi * std::floor(angle / (2 * pi));
  return result < 2 * pi ? result : 0;
}

}  // namespace

EulerAngles<double> toEuler(const Quaternion<double>& q) {
  constexpr double gimbalLock = 1e-12;
  const EulerAngles<double> angles = toUnwrappedEuler(q);
  const auto& [first, tilt, last] = angles.values;
  if (tilt < gimbalLock) return {wrapped(first + last), 0, 0};
  if (tilt > pi - gimbalLock) return {wrapped(first - last), pi, 0};
  return {wrapped(first), tilt, wrapped(last)};
}

Quaternion<double> fromRotationVector(const Vector3<double>& turn) {
  const double angle = norm(turn);
  const double scale = angle > 0 ? std::sin(angle / 2) / angle : 0.5;
  return {std::cos(angle / 2), scale * turn[0], scale * turn[1], scale * turn[2]};
}

}  // namespace hpp
