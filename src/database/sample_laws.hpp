// The response of a crystal, or a SIMD batch of them, to a stretching with a frame and theta of its own.
#pragma once

#include "database/responders.hpp"
#include "database/zone.hpp"

namespace hpp::detail::inline database {

template <class Real>
struct Principal {
  Quaternion<Real> frame;
  Real theta;
};

/// Jacobi's method with a fixed number of sweeps, so that it has no branches. Each turn also puts the larger
/// eigenvalue first.
template <class Real>
HPP_HD Principal<Real> diagonalise(const Deviator<Real>& unit) {
  const Real zero = math::constant<Real>(0);
  const Real one = math::constant<Real>(1);
  const Matrix3<Real> a = toMatrix(unit);
  Vector3<Real> diagonal{a[0][0], a[1][1], a[2][2]};
  Vector3<Real> off{a[1][2], a[0][2], a[0][1]};  // By the axis that each leaves out.
  Quaternion<Real> frame{one, zero, zero, zero};
  for (int sweep = 0; sweep < (sizeof(ScalarOf<Real>) == 4 ? 4 : 5); ++sweep) {
    HPP_UNROLL
    for (int r = 2; r >= 0; --r) {
      const int p = (r + 1) % 3;
      const int q = (r + 2) % 3;
      const Real half = math::constant<Real>(p < q ? 0.5 : -0.5);
      // The offset settles the turn where the two eigenvalues are equal, and keeps the squares normal.
      const Real cosine2 = half * (diagonal[p] - diagonal[q]) + math::constant<Real>(1e-15);
      const Real sine2 = (half + half) * off[r];
      const Real radius = math::sqrt(cosine2 * cosine2 + sine2 * sine2);
      const auto small = cosine2 >= zero;
      const Real along = math::where(small, radius + cosine2, math::abs(sine2));
      const Real across =
          math::where(small, sine2, math::where(sine2 < zero, cosine2 - radius, radius - cosine2));
      const Real scale = math::quickReciprocalSqrt(along * along + across * across);
      const Real c = scale * along;
      const Real s =
          math::where(math::abs(scale * across) > math::constant<Real>(1e-15), scale * across, zero);
      const Real mean = math::constant<Real>(0.5) * (diagonal[p] + diagonal[q]);
      diagonal[p] = mean + (half + half) * radius;
      diagonal[q] = mean - (half + half) * radius;
      const Real withP = c * off[q] + s * off[p];
      off[p] = c * off[p] - s * off[q];
      off[q] = withP;
      off[r] = zero;
      Quaternion<Real> turn{one + c, zero, zero, zero};
      turn[r + 1] = s;
      frame = compose(frame, turn);
    }
  }
  const Real theta = math::atan2(math::constant<Real>(0.70710678118654752440) * (diagonal[0] - diagonal[1]),
                                 math::constant<Real>(-1.22474487139158904910) * diagonal[2]);
  return {frame, math::smaller(math::larger(theta, zero), math::constant<Real>(pi / 3))};
}

template <class T>
struct SeriesReader {
  using Scalar = T;
  DatabaseLookup<T> lookup;
  SpectralUnifiedView<T, 4, 9> series;

  template <class Reads, class Real>
  HPP_HD Vector<Real, 9> read(const Vector3<Real>& r, Real theta) const {
    const EulerAngles<Real> angles = lookup.angles(r);
    return getIDFTReal(series,
                       Reads::locate(series.grid, Vector<Real, 4>{angles[0], angles[1], angles[2], theta}));
  }
};

/// A table for each of `slices` thetas from 0 to pi / 3. An orientation's nodes lie together, so that a
/// read touches half as many cache lines.
template <class T>
struct TableReader {
  using Scalar = T;
  static constexpr int slices = 21;
  TableResponder<T> tables;

  template <class Reads, class Real>
  HPP_HD Vector<Real, 9> read(const Vector3<Real>& r, Real theta) const {
    const Real position = math::constant<Real>(3 * (slices - 1) / pi) * theta;
    const Real slice = math::smaller(math::floor(position), math::constant<Real>(slices - 2));
    const Simplex<Real> around = tables.simplexOf(r, slice);
    Vector<Vector<Real, 9>, 2> sides;
    if constexpr (requires { Reads::interpolateTwo(tables.nodes, around); }) {
      sides = Reads::interpolateTwo(tables.nodes, around);
    } else {
      sides[0] = Reads::interpolate(tables.nodes, around.places, around.weights);
      sides[1] = Reads::interpolate(tables.nodes, around.places + filled<Real, 4>(math::constant<Real>(1)),
                                    around.weights);
    }
    return sides[0] + (position - slice) * (sides[1] - sides[0]);
  }
};

/// A law gives the response to a stretching of unit norm, both in sample components.
template <class Reader>
struct DatabaseLaw {
  using Scalar = typename Reader::Scalar;
  static constexpr bool usesGuess = false;
  Zone<Scalar> zone;
  Reader reader;

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Quaternion<Real>& orientation, const Deviator<Real>& stretching,
                                       Deviator<Real>& /*guess*/) const {
    return respond<Reads>(orientation, diagonalise(stretching));
  }

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Quaternion<Real>& orientation,
                                       const Principal<Real>& principal) const {
    const Quaternion<Real> relative = compose(conjugate(principal.frame), orientation);
    const Vector3<Real> r = Zone<Scalar>::moved(relative, zone.choose(relative));
    return inFrame(rotationMatrix(principal.frame),
                   toResponse(reader.template read<Reads>(r, principal.theta)));
  }
};

template <class T>
struct ExactLaw {
  using Scalar = T;
  static constexpr bool usesGuess = true;
  RigidFlow<T> flow;

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Quaternion<Real>& orientation, const Deviator<Real>& stretching,
                                       Deviator<Real>& guess) const {
    return solveCrystal<0>(flow, rotationMatrix(orientation), stretching, guess);
  }
};

}  // namespace hpp::detail::inline database
