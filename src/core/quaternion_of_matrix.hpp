// The inverse of rotationMatrix().
#pragma once

#include "hpp/core/detail/matrix.hpp"
#include "hpp/core/rotation.hpp"

namespace hpp::detail {

/// The longest column of q q^T, which is linear in the matrix.
inline Quaternion<double> toQuaternion(const Matrix3<double>& rotation) {
  const Vector3<double> sine = 2 * axialVector(rotation);
  Quaternion<double> longest{1 + trace(rotation), sine[0], sine[1], sine[2]};
  for (int i = 0; i < 3; ++i) {
    const Vector3<double> sum = rotation[i] + transposed(rotation)[i];
    Quaternion<double> column{sine[i], sum[0], sum[1], sum[2]};
    column[i + 1] += 1 - trace(rotation);
    if (norm(column) > norm(longest)) longest = column;
  }
  return normalized(longest);
}

}  // namespace hpp::detail
