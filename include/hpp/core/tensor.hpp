// Small fixed-size vectors and tensors.
#pragma once

#include "hpp/core/math.hpp"

namespace hpp {

template <class T, int N>
struct Vector {
  T values[N];

  HPP_HD constexpr T& operator[](int i) { return values[i]; }
  HPP_HD constexpr const T& operator[](int i) const { return values[i]; }
  bool operator==(const Vector&) const = default;
};

template <class T>
using Vector3 = Vector<T, 3>;

/// Indexed [row][column].
template <class T>
using Matrix3 = Vector<Vector3<T>, 3>;

/// A symmetric, traceless tensor in an orthonormal basis, so that A : B is the dot product:
/// (a11 - a22) / sqrt 2, a33 sqrt(3/2), sqrt 2 a23, sqrt 2 a13, sqrt 2 a12.
template <class T>
using Deviator = Vector<T, 5>;

/// Row and column of a symmetric tensor's components, in the order that files list them.
inline constexpr int symmetricComponents[6][2] = {{0, 0}, {1, 1}, {2, 2}, {1, 2}, {0, 2}, {0, 1}};

/// Changes the precision, or repeats a scalar vector in every lane.
template <class To, class From, int N>
HPP_HD Vector<To, N> cast(const Vector<From, N>& a) {
  Vector<To, N> result;
  HPP_UNROLL
  for (int i = 0; i < N; ++i) result[i] = To(static_cast<ScalarOf<To>>(a[i]));
  return result;
}

template <class T, int N>
HPP_HD Vector<T, N> filled(T value) {
  Vector<T, N> result;
  HPP_UNROLL
  for (int i = 0; i < N; ++i) result[i] = value;
  return result;
}

template <class T, int N>
HPP_HD Vector<T, N> operator+(Vector<T, N> a, const Vector<T, N>& b) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) a[i] = a[i] + b[i];
  return a;
}

template <class T, int N>
HPP_HD Vector<T, N> operator-(Vector<T, N> a, const Vector<T, N>& b) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) a[i] = a[i] - b[i];
  return a;
}

template <class T, int N>
HPP_HD Vector<T, N> operator*(const std::type_identity_t<T>& factor, Vector<T, N> a) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) a[i] = factor * a[i];
  return a;
}

template <class T, int N>
HPP_HD T dot(const Vector<T, N>& a, const Vector<T, N>& b) {
  T sum = a[0] * b[0];
  HPP_UNROLL
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

template <class T, int N>
HPP_HD T norm(const Vector<T, N>& a) {
  return math::sqrt(dot(a, a));
}

template <class T, int N>
HPP_HD Vector<T, N> normalized(const Vector<T, N>& a) {
  return (math::constant<T>(1) / hpp::norm(a)) * a;
}

template <class T>
HPP_HD Vector3<T> cross(const Vector3<T>& a, const Vector3<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// Chooses between two vectors, lane by lane.
template <class Mask, class T, int N>
HPP_HD Vector<T, N> blend(Mask mask, Vector<T, N> ifTrue, const Vector<T, N>& ifFalse) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) ifTrue[i] = math::where(mask, ifTrue[i], ifFalse[i]);
  return ifTrue;
}

template <class T>
HPP_HD Matrix3<T> identityMatrix() {
  const T zero = math::constant<T>(0);
  const T one = math::constant<T>(1);
  return {{{one, zero, zero}, {zero, one, zero}, {zero, zero, one}}};
}

template <class T>
HPP_HD Matrix3<T> transposed(const Matrix3<T>& a) {
  return {{{a[0][0], a[1][0], a[2][0]}, {a[0][1], a[1][1], a[2][1]}, {a[0][2], a[1][2], a[2][2]}}};
}

template <class T>
HPP_HD Vector3<T> product(const Matrix3<T>& a, const Vector3<T>& v) {
  return {dot(a[0], v), dot(a[1], v), dot(a[2], v)};
}

template <class T>
HPP_HD Matrix3<T> product(const Matrix3<T>& a, const Matrix3<T>& b) {
  const Matrix3<T> columns = transposed(b);
  return {{product(columns, a[0]), product(columns, a[1]), product(columns, a[2])}};
}

template <class T>
HPP_HD Matrix3<T> inverse(const Matrix3<T>& a) {
  const T scale = math::constant<T>(1) / dot(a[0], cross(a[1], a[2]));
  return transposed(
      Matrix3<T>{{scale * cross(a[1], a[2]), scale * cross(a[2], a[0]), scale * cross(a[0], a[1])}});
}

/// The symmetric, traceless part of any tensor.
template <class T>
HPP_HD Deviator<T> toDeviator(const Matrix3<T>& a) {
  const T rootHalf = math::constant<T>(0.70710678118654752440);
  const T rootSixth = math::constant<T>(0.40824829046386301637);
  return {rootHalf * (a[0][0] - a[1][1]), rootSixth * (a[2][2] + a[2][2] - a[0][0] - a[1][1]),
          rootHalf * (a[1][2] + a[2][1]), rootHalf * (a[0][2] + a[2][0]), rootHalf * (a[0][1] + a[1][0])};
}

template <class T>
HPP_HD Matrix3<T> toMatrix(const Deviator<T>& d) {
  const Deviator<T> scaled = math::constant<T>(0.70710678118654752440) * d;
  const T axial = math::constant<T>(0.40824829046386301637) * d[1];
  return {{{scaled[0] - axial, scaled[4], scaled[3]},
           {scaled[4], -scaled[0] - axial, scaled[2]},
           {scaled[3], scaled[2], axial + axial}}};
}

/// The axial vector w of the skew part W of any tensor: W v = w x v.
template <class T>
HPP_HD Vector3<T> axialVector(const Matrix3<T>& a) {
  return math::constant<T>(0.5) * Vector3<T>{a[2][1] - a[1][2], a[0][2] - a[2][0], a[1][0] - a[0][1]};
}

/// R A R^T.
template <class T>
HPP_HD Deviator<T> rotated(const Matrix3<T>& rotation, const Deviator<T>& a) {
  const Matrix3<T> half = product(rotation, toMatrix(a));
  const T rootHalf = math::constant<T>(0.70710678118654752440);
  const T rootTwo = rootHalf + rootHalf;
  return {rootHalf * (dot(half[0], rotation[0]) - dot(half[1], rotation[1])),
          math::constant<T>(1.22474487139158904910) * dot(half[2], rotation[2]),
          rootTwo * dot(half[1], rotation[2]), rootTwo * dot(half[0], rotation[2]),
          rootTwo * dot(half[0], rotation[1])};
}

template <class T>
HPP_HD T vonMises(const Deviator<T>& stress) {
  return math::sqrt(math::constant<T>(1.5) * dot(stress, stress));
}

/// Solves A x = b by Cholesky's method. Reads and overwrites the lower triangle of A.
template <class T, int N>
HPP_HD Vector<T, N> solvePositiveDefinite(Vector<Vector<T, N>, N>& a, Vector<T, N> b) {
  HPP_UNROLL
  for (int j = 0; j < N; ++j) {
    a[j][j] = math::quickReciprocalSqrt(a[j][j]);
    b[j] *= a[j][j];
    HPP_UNROLL
    for (int i = j + 1; i < N; ++i) {
      a[i][j] *= a[j][j];
      b[i] -= a[i][j] * b[j];
      HPP_UNROLL
      for (int k = j + 1; k <= i; ++k) a[i][k] -= a[i][j] * a[k][j];
    }
  }
  HPP_UNROLL
  for (int j = N - 1; j >= 0; --j) {
    b[j] *= a[j][j];
    HPP_UNROLL
    for (int i = 0; i < j; ++i) b[i] -= a[j][i] * b[j];
  }
  return b;
}

}  // namespace hpp
