// math::quickPow in two halves. A processor overlaps the passes of a short loop but not those of a long one,
// so a SIMD batch takes many powers much faster in one loop for each half.
#pragma once

#include "hpp/core/math.hpp"

namespace hpp::detail {

/// A batch's logarithm, to a base that only finishPower() needs to know.
template <class Real>
HPP_HD Real beginPower(Real base) {
  if constexpr (std::is_class_v<Real>) {
    return log(base);
  } else {
    return base;
  }
}

template <class Real>
HPP_HD Real finishPower(Real begun, Real exponent) {
  if constexpr (std::is_class_v<Real>) {
    return exp(exponent * begun);
  } else {
    return math::quickPow(begun, exponent);
  }
}

}  // namespace hpp::detail
