// More algebra of 3 x 3 matrices.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp::detail {

template <class T>
HPP_HD Matrix3<T> scaled(const std::type_identity_t<T>& factor, const Matrix3<T>& a) {
  return {{factor * a[0], factor * a[1], factor * a[2]}};
}

template <class T>
HPP_HD Matrix3<T> outer(const Vector3<T>& a, const Vector3<T>& b) {
  return {{a[0] * b, a[1] * b, a[2] * b}};
}

/// A : B.
template <class T>
HPP_HD T contract(const Matrix3<T>& a, const Matrix3<T>& b) {
  return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]);
}

template <class T>
HPP_HD T trace(const Matrix3<T>& a) {
  return a[0][0] + a[1][1] + a[2][2];
}

template <class T>
HPP_HD T determinant(const Matrix3<T>& a) {
  return dot(a[0], cross(a[1], a[2]));
}

inline double frobeniusNorm(const Matrix3<double>& a) {
  return std::hypot(norm(a[0]), norm(a[1]), norm(a[2]));
}

/// Repeats a scalar matrix in every lane, or changes its precision.
template <class To, class From>
HPP_HD Matrix3<To> castMatrix(const Matrix3<From>& a) {
  return {{cast<To>(a[0]), cast<To>(a[1]), cast<To>(a[2])}};
}

template <class T>
HPP_HD Matrix3<T> unflattened(const Vector<T, 9>& a) {
  return {{{a[0], a[1], a[2]}, {a[3], a[4], a[5]}, {a[6], a[7], a[8]}}};
}

template <class T>
HPP_HD Vector<T, 9> flattened(const Matrix3<T>& a) {
  return {a[0][0], a[0][1], a[0][2], a[1][0], a[1][1], a[1][2], a[2][0], a[2][1], a[2][2]};
}

/// The skew matrix W with W v = w x v.
template <class T>
HPP_HD Matrix3<T> skewMatrix(const Vector3<T>& w) {
  const T zero = math::constant<T>(0);
  return {{{zero, -w[2], w[1]}, {w[2], zero, -w[0]}, {-w[1], w[0], zero}}};
}

/// (I + A)(I + B) - I, which keeps the digits of small A and B.
template <class T>
HPP_HD Matrix3<T> chained(const Matrix3<T>& a, const Matrix3<T>& b) {
  return a + b + product(a, b);
}

}  // namespace hpp::detail
