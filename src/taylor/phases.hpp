// What the Taylor integrators do alike with their phases.
#pragma once

#include "hpp/taylor/integrator.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline taylor {

/// Throws InputError.
inline void normaliseFractions(std::vector<Phase>& phases) {
  double total = 0;
  for (const Phase& phase : phases) {
    if (!std::isnormal(phase.fraction) || phase.fraction < 0)
      throw InputError("a phase's fraction must be positive");
    total += phase.fraction;
  }
  if (total == 0) throw InputError("an aggregate needs at least one phase");
  for (Phase& phase : phases) phase.fraction /= total;
}

inline std::vector<double> weightsOf(const Texture& texture, std::int64_t first, std::int64_t count) {
  requireRange(first, count, texture.size());
  std::vector<double> weights(count);
  for (std::int64_t at = 0; at < count; ++at) weights[at] = texture.weight(first + at);
  return weights;
}

}  // namespace hpp::detail::inline taylor
