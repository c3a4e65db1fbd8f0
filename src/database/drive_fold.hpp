// The symmetries of a crystal's response, in crystal components, and the choice among them that takes a drive
// into one fundamental region. Cubic drives then have shears with e23 >= e13 >= e12 >= 0. Hexagonal ones have
// e33 >= 0, and a basal shear (e13, e23) that points within 30 degrees of x, towards y.
#pragma once

#include "hpp/crystal/rigid_flow.hpp"

namespace hpp::detail::inline database {

inline constexpr double sine60 = 0.86602540378443864676;

/// The mirror image of (x, y) in the line at half the angle that has this cosine and sine.
template <class Real>
HPP_HD Vector<Real, 2> reflected(Real x, Real y, double cosine, double sine) {
  const Real c = math::constant<Real>(cosine);
  const Real s = math::constant<Real>(sine);
  return {c * x + s * y, s * x - c * y};
}

/// Half turns about the axes change the signs of two shears. Reversing the drive gives the other choices of
/// `signs`.
template <class Real>
HPP_HD CrystalResponse<Real> withSigns(const CrystalResponse<Real>& r, const Vector3<Real>& signs) {
  const Real reversal = signs[0] * signs[1] * signs[2];
  return {{reversal * r.stress[0], reversal * r.stress[1], signs[0] * r.stress[2], signs[1] * r.stress[3],
           signs[2] * r.stress[4]},
          {signs[0] * r.spin[0], signs[1] * r.spin[1], signs[2] * r.spin[2]},
          r.slip};
}

// A mirror also reverses a spin, which is an axial vector.
template <class Real>
HPP_HD CrystalResponse<Real> swapXY(const CrystalResponse<Real>& r) {
  return {{-r.stress[0], r.stress[1], r.stress[3], r.stress[2], r.stress[4]},
          {-r.spin[1], -r.spin[0], -r.spin[2]},
          r.slip};
}

template <class Real>
HPP_HD CrystalResponse<Real> swapYZ(const CrystalResponse<Real>& r) {
  const Vector<Real, 2> normal = reflected(r.stress[0], r.stress[1], 0.5, -sine60);
  return {{normal[0], normal[1], r.stress[2], r.stress[4], r.stress[3]},
          {-r.spin[0], -r.spin[2], -r.spin[1]},
          r.slip};
}

/// The mirror that holds c and lies at 30 degrees to x, for a `cosine` of 0.5, or at 60, for -0.5.
template <class Real>
HPP_HD CrystalResponse<Real> basalMirror(const CrystalResponse<Real>& r, double cosine) {
  const Vector<Real, 2> basal = reflected(r.stress[3], r.stress[2], cosine, sine60);
  const Vector<Real, 2> inPlane = reflected(r.stress[0], r.stress[4], -0.5, 2 * cosine * sine60);
  const Vector<Real, 2> spin = reflected(r.spin[0], r.spin[1], -cosine, -sine60);
  return {{inPlane[0], r.stress[1], basal[1], basal[0], inPlane[1]}, {spin[0], spin[1], -r.spin[2]}, r.slip};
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
    CrystalResponse<Real> image = withSigns(Response{drive, {zero, zero, zero}, zero}, signs_);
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
    return withSigns(response, signs_);
  }

 private:
  using Response = CrystalResponse<Real>;

  HPP_HD static Real signOf(Real value) {
    return math::where(value < math::constant<Real>(0), math::constant<Real>(-1), math::constant<Real>(1));
  }

  HPP_HD static Response choose(MaskOf<Real> mask, const Response& ifTrue, const Response& ifFalse) {
    return {blend(mask, ifTrue.stress, ifFalse.stress), blend(mask, ifTrue.spin, ifFalse.spin), ifTrue.slip};
  }

  bool hexagonal_;
  Vector3<Real> signs_;
  MaskOf<Real> mirrored_[3];
};

}  // namespace hpp::detail::inline database
