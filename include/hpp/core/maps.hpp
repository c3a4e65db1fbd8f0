// Symmetric tensors, and the 5 x 5 and 6 x 6 maps between tensors.
#pragma once

#include "hpp/core/detail/matrix.hpp"

namespace hpp {

/// A linear map between Deviators, indexed [row][column].
template <class T>
using DeviatorMap = Vector<Deviator<T>, 5>;

template <class T>
HPP_HD Deviator<T> mapped(const DeviatorMap<T>& map, const Deviator<T>& a) {
  return {dot(map[0], a), dot(map[1], a), dot(map[2], a), dot(map[3], a), dot(map[4], a)};
}

/// Adds factor a b^T to the map.
template <class T>
HPP_HD void addDyad(DeviatorMap<T>& map, const std::type_identity_t<T>& factor, const Deviator<T>& a,
                    const Deviator<T>& b) {
  for (int i = 0; i < 5; ++i) map[i] = map[i] + factor * a[i] * b;
}

/// Solves A x = b for any A that is not singular, by Gram and Schmidt's method, which needs no pivots.
template <class T>
HPP_HD Deviator<T> solveByColumns(DeviatorMap<T> columns, Deviator<T> b) {
  DeviatorMap<T> upper;
  Deviator<T> x;
  HPP_UNROLL
  for (int j = 0; j < 5; ++j) {
    const Deviator<T> dual = math::quickReciprocal(dot(columns[j], columns[j])) * columns[j];
    x[j] = dot(dual, b);
    b = b - x[j] * columns[j];
    HPP_UNROLL
    for (int k = j + 1; k < 5; ++k) {
      upper[j][k] = dot(dual, columns[k]);
      columns[k] = columns[k] - upper[j][k] * columns[j];
    }
  }
  HPP_UNROLL
  for (int j = 3; j >= 0; --j) {
    HPP_UNROLL
    for (int k = j + 1; k < 5; ++k) x[j] -= upper[j][k] * x[k];
  }
  return x;
}

/// A symmetric tensor in an orthonormal basis: its Deviator, then its trace over sqrt 3.
template <class T>
using Symmetric = Vector<T, 6>;

template <class T>
HPP_HD Symmetric<T> toSymmetric(const Matrix3<T>& a) {
  const Deviator<T> d = toDeviator(a);
  return {d[0], d[1], d[2], d[3], d[4], math::constant<T>(0.57735026918962576451) * detail::trace(a)};
}

template <class T>
HPP_HD Deviator<T> deviatorOf(const Symmetric<T>& a) {
  return {a[0], a[1], a[2], a[3], a[4]};
}

template <class T>
HPP_HD Matrix3<T> toMatrix(const Symmetric<T>& a) {
  Matrix3<T> matrix = toMatrix(deviatorOf(a));
  HPP_UNROLL
  for (int i = 0; i < 3; ++i) matrix[i][i] += math::constant<T>(0.57735026918962576451) * a[5];
  return matrix;
}

/// A symmetric map between Symmetric tensors: its lower triangle, by rows.
template <class T>
using Stiffness = Vector<T, 21>;

template <class T>
HPP_HD Symmetric<T> product(const Stiffness<T>& stiffness, const Symmetric<T>& a) {
  Symmetric<T> result = filled<T, 6>(math::constant<T>(0));
  HPP_UNROLL
  for (int i = 0; i < 6; ++i) {
    HPP_UNROLL
    for (int j = 0; j < 6; ++j)
      result[i] += stiffness[i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j] * a[j];
  }
  return result;
}

}  // namespace hpp
