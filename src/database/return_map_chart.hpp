// The coordinates of a return-map database (docs/database.md).
//
// The return map depends on the drive's direction in crystal axes, which takes four angles, and on the
// softness. The lattice's symmetry and the drive's sign first fold the drive into one of 48 equal regions, or
// 24 in a hexagonal crystal. The angles cover that region once.
#pragma once

#include "hpp/crystal/rigid_flow.hpp"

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

/// The symmetry operation that takes a drive into the region: changes of sign, then up to three mirrors.
template <class Real>
class DriveFold {
 public:
  /// Replaces `drive` by its image.
  HPP_HD DriveFold(bool hexagonal, Deviator<Real>& drive) : hexagonal_(hexagonal) {
    signs_ = {signOf(drive[2]), signOf(drive[3]), signOf(drive[4])};
    if (hexagonal) signs_[2] = signs_[0] * signs_[1] * signOf(drive[1]);
    const Real zero = math::constant<Real>(0);
    CrystalResponse<Real> image = withSigns({drive, {zero, zero, zero}, zero});
    const Deviator<Real>& e = image.stress;
    if (hexagonal) {
      const Real rootThree = math::constant<Real>(2 * sine60);
      image = choose(mirrored_[0] = e[2] > rootThree * e[3], basalMirror(image, -0.5), image);
      image = choose(mirrored_[1] = rootThree * e[2] > e[3], basalMirror(image, 0.5), image);
      mirrored_[2] = mirrored_[0];
    } else {
      image = choose(mirrored_[0] = e[3] > e[2], swapXY(image), image);
      image = choose(mirrored_[1] = e[4] > e[3], swapYZ(image), image);
      image = choose(mirrored_[2] = e[3] > e[2], swapXY(image), image);
    }
    drive = e;
  }

  /// From the response to the image, the response to the drive. Each step is its own inverse.
  HPP_HD CrystalResponse<Real> undo(CrystalResponse<Real> response) const {
    if (hexagonal_) {
      response = choose(mirrored_[1], basalMirror(response, 0.5), response);
      response = choose(mirrored_[0], basalMirror(response, -0.5), response);
    } else {
      response = choose(mirrored_[2], swapXY(response), response);
      response = choose(mirrored_[1], swapYZ(response), response);
      response = choose(mirrored_[0], swapXY(response), response);
    }
    return withSigns(response);
  }

 private:
  using Response = CrystalResponse<Real>;
  static constexpr double sine60 = 0.86602540378443864676;

  HPP_HD static Real signOf(Real value) {
    return math::where(value < math::constant<Real>(0), math::constant<Real>(-1), math::constant<Real>(1));
  }

  HPP_HD static Response choose(MaskOf<Real> mask, const Response& ifTrue, const Response& ifFalse) {
    return {blend(mask, ifTrue.stress, ifFalse.stress), blend(mask, ifTrue.spin, ifFalse.spin), ifTrue.slip};
  }

  /// The mirror image of (x, y) in the line at half the angle that has this cosine and sine.
  HPP_HD static Vector<Real, 2> reflected(Real x, Real y, double cosine, double sine) {
    const Real c = math::constant<Real>(cosine);
    const Real s = math::constant<Real>(sine);
    return {c * x + s * y, s * x - c * y};
  }

  /// Half turns about the axes change the signs of two shears. The drive's reversal gives the rest.
  HPP_HD Response withSigns(const Response& r) const {
    const Real reversal = signs_[0] * signs_[1] * signs_[2];
    return {{reversal * r.stress[0], reversal * r.stress[1], signs_[0] * r.stress[2], signs_[1] * r.stress[3],
             signs_[2] * r.stress[4]},
            {signs_[0] * r.spin[0], signs_[1] * r.spin[1], signs_[2] * r.spin[2]},
            r.slip};
  }

  // A mirror also reverses a spin, which is an axial vector.
  HPP_HD static Response swapXY(const Response& r) {
    return {{-r.stress[0], r.stress[1], r.stress[3], r.stress[2], r.stress[4]},
            {-r.spin[1], -r.spin[0], -r.spin[2]},
            r.slip};
  }

  HPP_HD static Response swapYZ(const Response& r) {
    const Vector<Real, 2> normal = reflected(r.stress[0], r.stress[1], 0.5, -sine60);
    return {{normal[0], normal[1], r.stress[2], r.stress[4], r.stress[3]},
            {-r.spin[0], -r.spin[2], -r.spin[1]},
            r.slip};
  }

  /// The mirror that holds c and lies at 30 degrees to x, for a `cosine` of 0.5, or at 60, for -0.5.
  HPP_HD static Response basalMirror(const Response& r, double cosine) {
    const Vector<Real, 2> basal = reflected(r.stress[3], r.stress[2], cosine, sine60);
    const Vector<Real, 2> inPlane = reflected(r.stress[0], r.stress[4], -0.5, 2 * cosine * sine60);
    const Vector<Real, 2> spin = reflected(r.spin[0], r.spin[1], -cosine, -sine60);
    return {
        {inPlane[0], r.stress[1], basal[1], basal[0], inPlane[1]}, {spin[0], spin[1], -r.spin[2]}, r.slip};
  }

  bool hexagonal_;
  Vector3<Real> signs_;
  MaskOf<Real> mirrored_[3];
};

template <class T>
struct ReturnMapChart {
  bool hexagonal;

  /// k0. The first coordinate is k / (k + k0), and the database holds the stress times k + k0, which tends to
  /// the drive as the softness k grows.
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
    const Real toStress = math::quickReciprocal(softness + Real(softnessScale));
    const DriveFold<Real> fold(hexagonal, drive);
    const Vector<Real, 9> v = read(locate(drive, math::constant<Real>(1) - Real(softnessScale) * toStress));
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
    for (int axis = 0; axis < returnMapRank; ++axis)
      point[axis] = math::where(point[axis] > zero, math::smaller(point[axis], Real(highest[axis])), zero);
    return point;
  }
};

}  // namespace hpp::detail::inline database
