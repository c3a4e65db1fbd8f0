// Between hpp's small arrays and Eigen's.
#pragma once

#include <Eigen/Core>

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline self_consistent {

template <int N>
Eigen::Vector<double, N> toEigen(const Vector<double, N>& a) {
  return Eigen::Vector<double, N>(a.values);
}

template <int Rows, int Columns>
Eigen::Matrix<double, Rows, Columns> toEigen(const Vector<Vector<double, Columns>, Rows>& a) {
  Eigen::Matrix<double, Rows, Columns> result;
  for (int i = 0; i < Rows; ++i) result.row(i) = toEigen(a[i]);
  return result;
}

template <int N>
Vector<double, N> toVector(const Eigen::Vector<double, N>& a) {
  Vector<double, N> result;
  for (int i = 0; i < N; ++i) result[i] = a[i];
  return result;
}

template <int Rows, int Columns>
Vector<Vector<double, Columns>, Rows> toRows(const Eigen::Matrix<double, Rows, Columns>& a) {
  Vector<Vector<double, Columns>, Rows> result;
  for (int i = 0; i < Rows; ++i) result[i] = toVector<Columns>(a.row(i));
  return result;
}

}  // namespace hpp::detail::inline self_consistent
