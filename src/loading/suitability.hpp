// Whether a material can be taken through a load.
#pragma once

#include "hpp/loading/load.hpp"

namespace hpp::detail::inline loading {

/// `temperature` is the sample's now, or 0 for none. Throws what the Material's own checks throw.
template <class Material>
void requireSuited(const Material& material, const Load& load, double temperature, bool elastic) {
  for (const double given : load.temperature.values)
    material.requireTemperature(given > 0 ? given : temperature, elastic);
  if (!load.imposesRate()) material.requireNoImposedRate("a hold, or a load of stresses alone,");
}

}  // namespace hpp::detail::inline loading
