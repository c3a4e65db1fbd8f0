// How unevenly a rigid crystal's systems harden, which bounds its substeps.
#pragma once

#include "hpp/core/math.hpp"

namespace hpp::detail::inline grains {

/// The most by which one system's strength grew more than another's, as a share.
template <class Real>
HPP_HD Real unevenness(int systems, const Real* before, const Real* after) {
  Real least = after[0] / before[0];
  Real most = least;
  for (int s = 1; s < systems; ++s) {
    least = math::smaller(least, after[s] / before[s]);
    most = math::larger(most, after[s] / before[s]);
  }
  return most - least;
}

}  // namespace hpp::detail::inline grains
