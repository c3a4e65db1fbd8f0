// Rotations. An orientation R takes crystal components to sample components:
// R = Rz(phi1) Rx(Phi) Rz(phi2), the transpose of Bunge's g.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp {

/// Hamilton's convention, scalar first: compose(a, b) has the matrix R(a) R(b).
template <class T>
using Quaternion = Vector<T, 4>;

/// Bunge's (phi1, Phi, phi2), in radians.
template <class T>
using EulerAngles = Vector<T, 3>;

template <class T>
HPP_HD Quaternion<T> compose(const Quaternion<T>& a, const Quaternion<T>& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

template <class T>
HPP_HD Quaternion<T> conjugate(const Quaternion<T>& q) {
  return {q[0], -q[1], -q[2], -q[3]};
}

/// The quaternion need not have unit length.
template <class T>
HPP_HD Matrix3<T> rotationMatrix(const Quaternion<T>& q) {
  const T one = math::constant<T>(1);
  const Quaternion<T> s = (math::constant<T>(2) * math::quickReciprocal(dot(q, q))) * q;
  return {{{one - s[2] * q[2] - s[3] * q[3], s[1] * q[2] - s[3] * q[0], s[1] * q[3] + s[2] * q[0]},
           {s[1] * q[2] + s[3] * q[0], one - s[1] * q[1] - s[3] * q[3], s[2] * q[3] - s[1] * q[0]},
           {s[1] * q[3] - s[2] * q[0], s[2] * q[3] + s[1] * q[0], one - s[1] * q[1] - s[2] * q[2]}}};
}

template <class T>
HPP_HD Quaternion<T> fromEuler(const EulerAngles<T>& angles) {
  const T sum = (angles[0] + angles[2]) / 2;
  const T difference = (angles[0] - angles[2]) / 2;
  const T cosine = std::cos(angles[1] / 2);
  const T sine = std::sin(angles[1] / 2);
  return {cosine * std::cos(sum), sine * std::cos(difference), sine * std::sin(difference),
          cosine * std::sin(sum)};
}

/// Phi in [0, pi]; phi1 and phi2 in [-2 pi, 2 pi]. The quaternion need not have unit length.
template <class T>
HPP_HD EulerAngles<T> toUnwrappedEuler(const Quaternion<T>& q) {
  const T sum = math::atan2(q[3], q[0]);
  const T difference = math::atan2(q[2], q[1]);
  const T half = math::atan2(math::sqrt(q[1] * q[1] + q[2] * q[2]), math::sqrt(q[0] * q[0] + q[3] * q[3]));
  return {sum + difference, half + half, sum - difference};
}

/// Phi in [0, pi]; phi1 and phi2 in [0, 2 pi). Where Phi is 0 or pi, phi2 is 0.
EulerAngles<double> toEuler(const Quaternion<double>& q);

/// The turn about a vector by its length, in radians.
Quaternion<double> fromRotationVector(const Vector3<double>& turn);

/// A quaternion, not of unit length, for the Rodrigues vector: axis times tan(angle / 2).
template <class T>
HPP_HD Quaternion<T> fromRodrigues(const Vector3<T>& r) {
  return {math::constant<T>(1), r[0], r[1], r[2]};
}

template <class T>
HPP_HD Vector3<T> toRodrigues(const Quaternion<T>& q) {
  return math::quickReciprocal(q[0]) * Vector3<T>{q[1], q[2], q[3]};
}

/// The Rodrigues vector of a small turn about a vector by its length. The error is of the fifth order.
template <class T>
HPP_HD Vector3<T> rodriguesOfTurn(const Vector3<T>& turn) {
  return (math::constant<T>(0.5) + math::constant<T>(1.0 / 24) * dot(turn, turn)) * turn;
}

/// What a unit quaternion gains when it turns by a Rodrigues vector in sample components. Every scheme turns
/// its lattices by this; as an increment it keeps the digits of a tiny turn.
template <class T>
HPP_HD Quaternion<T> changeByTurn(const Quaternion<T>& orientation, const Vector3<T>& r) {
  const T one = math::constant<T>(1);
  const T cosine = math::quickReciprocalSqrt(one + dot(r, r));
  const Vector3<T> sine = cosine * r;
  return compose({-dot(sine, sine) * math::quickReciprocal(one + cosine), sine[0], sine[1], sine[2]},
                 orientation);
}

template <class T>
HPP_HD Quaternion<T> turnedBy(const Quaternion<T>& orientation, const Vector3<T>& r) {
  return normalized(orientation + changeByTurn(orientation, r));
}

/// In [0, pi]. The quaternion need not have unit length.
template <class T>
HPP_HD T rotationAngle(const Quaternion<T>& q) {
  const T half = math::atan2(math::sqrt(q[1] * q[1] + q[2] * q[2] + q[3] * q[3]), math::abs(q[0]));
  return half + half;
}

}  // namespace hpp
