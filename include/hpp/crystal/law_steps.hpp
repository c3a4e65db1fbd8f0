// Steps of the equations that several hardening laws share. Each is of second order and stable for any slip.
#pragma once

#include "hpp/core/math.hpp"

namespace hpp::laws {

inline constexpr double boltzmann = 1.380649e-23;  ///< In J/K.

/// The rise of s over a slip, where ds = steepness gap |gap / saturation|^(exponent - 1) d gamma, and the gap
/// is the saturation less s. This is the first Pade approximant of the closed form.
template <class T, class Real>
HPP_HD Real voceRise(Real gap, Real perSaturation, Real steepness, T exponent, Real slip) {
  const Real one = math::constant<Real>(1);
  const Real relativeGap = math::larger(math::abs(gap) * perSaturation, math::constant<Real>(1e-12));
  const Real decay = steepness * math::quickPow(relativeGap, Real(exponent - 1)) * slip;
  return gap * math::smaller(decay * math::quickReciprocal(one + Real(exponent / 2) * decay), one);
}

/// The rise of x over a step, where dx = gain - loss x, and both are for the whole step.
template <class Real>
HPP_HD Real linearRise(Real x, Real gain, Real loss) {
  const Real one = math::constant<Real>(1);
  const Real bounded = math::smaller(loss, math::constant<Real>(1e12));
  const Real half = one + math::constant<Real>(0.5) * bounded;
  return (gain - bounded * x) * (half * math::quickReciprocal(one + bounded * half));
}

template <class Real>
struct Slopes {
  Real mean;  ///< This is over the step,
  Real last;  ///< and this at its end.
};

/// Of V(g) = (offset + slope g) (1 - exp(-decay g)), in a form that keeps its digits for a tiny step.
template <class Real>
HPP_HD Slopes<Real> extendedVoceSlopes(Real offset, Real slope, Real decay, Real from, Real step) {
  const auto number = [](double value) HPP_INLINE_LAMBDA { return math::constant<Real>(value); };
  const Real x = decay * step;
  const Real left = math::quickExp(-x);
  const Real seriesEnd = number(0.03);  // Up to here the series is good to 1e-8.
  const Real spent =
      math::where(x < seriesEnd, number(1) - x * (number(0.5) - x * (number(1.0 / 6) - x * number(1.0 / 24))),
                  (number(1) - left) * math::quickReciprocal(math::larger(x, seriesEnd)));
  const Real transient = math::quickExp(-decay * from);
  const Real pull = (offset + slope * from) * decay;
  return {slope + transient * (pull * spent - slope * left),
          slope + transient * left * (pull + slope * x - slope)};
}

}  // namespace hpp::laws
