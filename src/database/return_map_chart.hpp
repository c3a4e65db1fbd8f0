// The coordinates of a return-map database (docs/database.md).
//
// The return map depends on the drive's direction in crystal axes, which takes four angles, and on the
// softness. The lattice's symmetry and the drive's sign first fold the drive into one of 48 equal regions, or
// 24 in a hexagonal crystal. The angles cover that region once.
#pragma once

#include "database/drive_fold.hpp"

namespace hpp::detail::inline database {

/// A point's coordinates are the softness' share, three bounded angles and a periodic one.
inline constexpr int returnMapRank = 5;

template <class Real>
using ChartPoint = Vector<Real, returnMapRank>;

/// atan2(y, x) for x and y of 0 or more, within 1.2e-5, by formula 4.4.47 of Abramowitz and Stegun. That is
/// far within a database's error, at a fraction of the cost.
template <class Real>
HPP_HD Real quadrantAngle(Real y, Real x) {
  const auto number = [](double value) HPP_INLINE_LAMBDA { return math::constant<Real>(value); };
  const Real w = (y - x) * math::quickReciprocal(y + x + number(1e-30));
  const Real square = w * w;
  const Real tail = number(0.1801410) + square * (number(-0.0851330) + square * number(0.0208351));
  return number(pi / 4) + w * (number(0.9998660) + square * (number(-0.3302995) + square * tail));
}

/// Keeps a value from 0 to `limit`. A NaN gives 0.
template <class Real, class T>
HPP_HD Real within(Real value, T limit) {
  const Real zero = math::constant<Real>(0);
  return math::where(value > zero, math::smaller(value, Real(limit)), zero);
}

template <class T>
struct ReturnMapChart {
  bool hexagonal;

  /// k0. The first coordinate is k^2 / (k^2 + k0^2), whose angle psi is 2 atan(k / k0). The database holds
  /// the stress times sqrt(k^2 + k0^2), which tends to the drive as the softness k grows.
  T softnessScale;

  /// Each coordinate runs from 0 to this.
  [[nodiscard]] HPP_HD ChartPoint<T> limits() const {
    return {1, T(pi / 2), T(hexagonal ? pi / 2 : pi / 4), T(hexagonal ? pi / 6 : pi / 4), T(2 * pi)};
  }

  /// The unit drive at a point's angles.
  [[nodiscard]] Deviator<double> driveAt(const ChartPoint<double>& point) const {
    const double shear = std::sin(point[1]);
    const double rest = std::cos(point[1]);
    if (hexagonal) {
      const double inPlane = rest * std::cos(point[2]);
      return {inPlane * std::cos(point[4]), rest * std::sin(point[2]), shear * std::sin(point[3]),
              shear * std::cos(point[3]), inPlane * std::sin(point[4])};
    }
    const double second = std::tan(point[2]);
    const Vector3<double> shears =
        shear * normalized(Vector3<double>{1, second, second * std::tan(point[3])});
    return {rest * std::cos(point[4]), rest * std::sin(point[4]), shears[0], shears[1], shears[2]};
  }

  /// The response to any drive, where read(point) gives the database's nine functions. The point is within
  /// the limits whatever the input. A NaN, or a negative softness, makes the whole response NaN.
  template <class Real, class Read>
  HPP_HD CrystalResponse<Real> respond(Deviator<Real> drive, Real softness, const Read& read) const {
    const Real zero = math::constant<Real>(0);
    const Real zeroOrNaN = math::where(softness >= zero, zero * dot(drive, drive), math::constant<Real>(NAN));
    const Real toStress =
        math::quickReciprocalSqrt(softness * softness + Real(softnessScale * softnessScale));
    const Real cosine = Real(softnessScale) * toStress;
    const DriveFold<Real> fold(hexagonal, drive);
    const Vector<Real, 9> v = read(locate(drive, math::constant<Real>(1) - cosine * cosine));
    return fold.undo({(toStress + zeroOrNaN) * Deviator<Real>{v[0], v[1], v[2], v[3], v[4]},
                      {v[5] + zeroOrNaN, v[6] + zeroOrNaN, v[7] + zeroOrNaN},
                      v[8] + zeroOrNaN});
  }

 private:
  /// The inverse of driveAt(), for a folded drive.
  template <class Real>
  HPP_HD ChartPoint<Real> locate(const Deviator<Real>& e, Real share) const {
    const Real zero = math::constant<Real>(0);
    const Real across = hexagonal ? e[4] : e[1];
    const Real inPlane = e[0] * e[0] + across * across;
    const Real twoShears = e[2] * e[2] + e[3] * e[3];
    Real azimuth = quadrantAngle(math::abs(across), math::abs(e[0]));
    azimuth = math::where(e[0] < zero, math::constant<Real>(pi) - azimuth, azimuth);
    azimuth = math::where(across < zero, math::constant<Real>(2 * pi) - azimuth, azimuth);
    ChartPoint<Real> point;
    if (hexagonal) {
      point = {share, quadrantAngle(math::sqrt(twoShears), math::sqrt(inPlane + e[1] * e[1])),
               quadrantAngle(e[1], math::sqrt(inPlane)), quadrantAngle(e[2], e[3]), azimuth};
    } else {
      point = {share, quadrantAngle(math::sqrt(twoShears + e[4] * e[4]), math::sqrt(inPlane)),
               quadrantAngle(e[3], e[2]), quadrantAngle(e[4], e[3]), azimuth};
    }
    const ChartPoint<T> highest = limits();
    HPP_UNROLL
    for (int axis = 0; axis < returnMapRank; ++axis) point[axis] = within(point[axis], highest[axis]);
    return point;
  }
};

}  // namespace hpp::detail::inline database
