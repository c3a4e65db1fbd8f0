// The slip resistance as a closed-form function of accumulated slip.
#pragma once

#include <limits>

#include "hpp/crystal/material.hpp"

namespace hpp {

/// s = initial + (saturation - initial) (1 - (1 + growth G)^power), an exponential when the exponent is 1.
template <class T>
class VoceLaw {
 public:
  VoceLaw() = default;

  explicit VoceLaw(const Hardening& law) : initial_(static_cast<T>(law.initial)) {
    if (law.modulus == 0 || law.saturation == law.initial) return;
    // An exponent this near 1 is the exponential law to rounding, and needs no branch of its own.
    const double excess = law.exponent == 1 ? 0x1p-60 : law.exponent - 1;
    const double distance = std::abs(1 - law.initial / law.saturation);
    range_ = static_cast<T>(law.saturation - law.initial);
    growth_ = static_cast<T>(excess * law.modulus * std::pow(distance, excess) / law.saturation);
    power_ = static_cast<T>(-1 / excess);
    const double cancellation = std::abs(range_) / law.initial * std::max(1.0, std::abs(1 / excess));
    wellConditioned_ = cancellation < 16;
  }

  template <class Real>
  HPP_HD Real resistance(Real slip) const {
    const Real one = math::constant<Real>(1);
    const Real scaled = Real(growth_) * slip;
    const Real safe = math::larger(scaled, Real(nearlyMinusOne));
    const Real covered = wellConditioned_ ? one - math::quickPow(one + safe, Real(power_))
                                          : -math::expm1(Real(power_) * math::log1p(safe));
    // An exponent below 1 reaches saturation after finite slip.
    return Real(initial_) + Real(range_) * math::where(scaled > -one, covered, one);
  }

 private:
  static constexpr T nearlyMinusOne = std::numeric_limits<T>::epsilon() - 1;

  T initial_ = 1;
  T range_ = 0;
  T growth_ = 0;
  T power_ = 1;
  bool wellConditioned_ = true;
};

}  // namespace hpp
