// A slip system's geometry and its power law, which the rigid and the elastic crystal share.
#pragma once

#include <cstdint>

#include "hpp/core/detail/split_power.hpp"
#include "hpp/core/maps.hpp"
#include "hpp/crystal/material.hpp"

namespace hpp {

/// A system slips at referenceRate |shear|^exponent, in the sense of `shear`, which is its resolved stress
/// over its strength. T is float or double.
template <class T>
struct SlipKinetics {
  Deviator<T> schmid;
  Vector3<T> spin;  ///< The axial vector of the plastic spin for a unit slip.
  T referenceRate;
  T sensitivity;
  T exponent;
  T smallestShear;  ///< Below this the power would underflow.
  T fastShear;      ///< At this it slips four times as fast as at 1. No Newton step goes far beyond it.
  bool oneWay;
  std::int16_t wholePower;  ///< This is the exponent less 1, or -1 if that is no whole number.

  static SlipKinetics of(const SlipSystem& system) {
    const Matrix3<double> dyad = detail::outer(system.direction, system.normal);
    const double m = system.rateSensitivity;
    const double smallestPower = sizeof(T) == 4 ? 1e-16 : 1e-100;
    return {.schmid = cast<T>(toDeviator(dyad)),
            .spin = cast<T>(axialVector(dyad)),
            .referenceRate = static_cast<T>(system.referenceRate),
            .sensitivity = static_cast<T>(m),
            .exponent = static_cast<T>(1 / m),
            .smallestShear = static_cast<T>(std::pow(smallestPower, 1 / std::max(1 / m - 1, 1.0))),
            .fastShear = static_cast<T>(std::pow(4, m)),
            .oneWay = system.oneWay,
            .wholePower = static_cast<std::int16_t>(
                std::abs(std::remainder(1 / m, 1)) < 1e-9 ? std::lround(1 / m) - 1 : -1)};
  }

  /// The slip rate over the reference rate and the shear. `unit` is a typical size of the shear.
  template <class Real>
  HPP_HD Real secant(Real shear, Real unit = math::constant<Real>(1)) const {
    return inItsSense(finishSecant(beginSecant(shear, unit)), shear);
  }

  /// The same by squaring where the exponent is whole. In double precision that is several times as quick.
  template <class Real>
  HPP_HD Real quickSecant(Real shear) const {
    if (wholePower < 0) return secant(shear);
    Real square = math::larger(math::abs(shear), Real(smallestShear));
    Real power = (wholePower & 1) != 0 ? square : math::constant<Real>(1);
    for (int bits = wholePower >> 1; bits > 0; bits >>= 1) {
      square *= square;
      if ((bits & 1) != 0) power *= square;
    }
    return inItsSense(power, shear);
  }

  // These are the secant's three stages; see split_power.hpp.
  template <class Real>
  HPP_HD Real beginSecant(Real shear, Real unit = math::constant<Real>(1)) const {
    return detail::beginPower(math::larger(math::abs(shear), Real(smallestShear) * unit));
  }
  template <class Real>
  HPP_HD Real finishSecant(Real begun) const {
    return detail::finishPower(begun, Real(exponent - 1));
  }
  template <class Real>
  HPP_HD Real inItsSense(Real value, Real shear) const {
    const Real zero = math::constant<Real>(0);
    return oneWay ? math::where(shear < zero, zero, value) : value;
  }

  /// The strength in units where the rate `unitRate` takes a shear of 1.
  template <class Real>
  HPP_HD Real strengthAt(Real strength, Real unitRate) const {
    return strength * math::quickPow(unitRate, Real(sensitivity)) *
           Real(math::quickPow(referenceRate, -sensitivity));
  }

  /// How many times too long a Newton step is that changes the shear by `change`.
  template <class Real>
  HPP_HD Real overshoot(Real shear, Real change) const {
    const Real ahead = math::where(change > math::constant<Real>(0), shear, -shear);
    // A system that is already fast may still gain a fifth in its rate.
    const Real room = math::larger(Real(fastShear) - ahead, Real(T(0.2) * sensitivity));
    return math::abs(change) * math::quickReciprocal(room);
  }
};

}  // namespace hpp
