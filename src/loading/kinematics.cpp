#include "loading/kinematics.hpp"

#include <Eigen/Core>
#include <unsupported/Eigen/MatrixFunctions>

namespace hpp::detail::inline loading {

Matrix3<double> isochoricExponential(const Matrix3<double>& a, double time) {
  Eigen::Matrix3d generator;
  for (int i = 0; i < 9; ++i) generator(i / 3, i % 3) = time * a[i / 3][i % 3];
  generator.diagonal().array() -= generator.trace() / 3;
  const Eigen::Matrix3d exponential = generator.exp();
  Matrix3<double> result{};
  for (int i = 0; i < 9; ++i) result[i / 3][i % 3] = exponential(i / 3, i % 3);
  return result;
}

}  // namespace hpp::detail::inline loading
