// What must hold of any loads that a reader gives.
#pragma once

#include <cmath>

#include "fuzz/targets.hpp"
#include "hpp/loading/load.hpp"

namespace hpp::fuzz {

inline void checkLoads(const std::vector<Load>& loads) {
  for (const Load& load : loads) {
    expect(load.time > 0 && std::isfinite(load.time) && load.steps > 0, "a load with a time and steps");
    for (int row = 0; row < 3; ++row) {
      for (const double value : (load.velocityGradient[row] + load.axes[row]).values)
        expect(std::isfinite(value), "a finite load");
    }
  }
}

}  // namespace hpp::fuzz
