#include "hpp/crystal/principal_stretching.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

namespace hpp {
namespace {

/// Thetas this near the ends of their range count as uniaxial.
constexpr double uniaxialTolerance = 1e-6;

/// An eigenvector's sign is arbitrary; this fixes it, with weights that ideal directions do not tie on.
Eigen::Vector3d withFixedSign(const Eigen::Vector3d& axis) {
  return axis.dot(Eigen::Vector3d(1, 0.37, 0.11)) < 0 ? Eigen::Vector3d(-axis) : axis;
}

/// The part of the first sample axis, among those well away from `axis`, that is normal to it.
Eigen::Vector3d normalTo(const Eigen::Vector3d& axis) {
  const int sampleAxis = std::abs(axis[0]) < 0.8123 ? 0 : 1;
  return (Eigen::Vector3d::Unit(sampleAxis) - axis[sampleAxis] * axis).normalized();
}

}  // namespace

PrincipalStretching principalStretching(const Deviator<double>& stretching) {
  const double rate = norm(stretching);
  if (rate == 0) return {};
  const Matrix3<double> unit = toMatrix(normalized(stretching));
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(
      Eigen::Matrix3d::NullaryExpr([&](Eigen::Index i, Eigen::Index j) { return unit[int(i)][int(j)]; }));
  const Eigen::Vector3d& ascending = solver.eigenvalues();
  const double theta =
      std::atan2((ascending[2] - ascending[1]) / std::sqrt(2), -ascending[0] * std::sqrt(1.5));
  Eigen::Vector3d first = withFixedSign(solver.eigenvectors().col(2));
  Eigen::Vector3d third = withFixedSign(solver.eigenvectors().col(0));
  if (theta < uniaxialTolerance) first = normalTo(third);
  if (theta > pi / 3 - uniaxialTolerance) third = normalTo(first);
  Eigen::Matrix3d axes;
  axes << first, third.cross(first), third;
  const Eigen::Quaterniond frame(axes);
  // Rounding theta lets loads that differ only in rate or direction share a table. Plane strain must stay
  // exact: at low m, a slip rate of 1e-13 already takes most of a system's strength.
  constexpr double grain = pi / 3 * 0x1p-40;
  return {rate, std::round(theta / grain) * grain, {frame.w(), frame.x(), frame.y(), frame.z()}};
}

}  // namespace hpp
