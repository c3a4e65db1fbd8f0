// The temperature at which a specimen has no thermal strain.
#pragma once

#include <algorithm>

#include "hpp/crystal/material.hpp"
#include "hpp/loading/load.hpp"

namespace hpp::detail::inline calibration {

/// A specimen is free of thermal stress where its run or test starts, unless its material says otherwise.
/// `initial` is the first temperature of a sample that heats itself, or else 0.
inline void startFreeOfStress(Material& material, double initial, const Load& first) {
  if (!material.thermal.isEmpty() && !material.thermal.stressFree)
    material.thermal.stressFree = material.temperatureOr(std::max(initial, first.temperature[0]));
}

}  // namespace hpp::detail::inline calibration
