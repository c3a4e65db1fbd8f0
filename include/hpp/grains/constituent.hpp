// The crystals of one phase of an aggregate.
#pragma once

#include "hpp/crystal/material.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

struct Constituent {
  Material material;
  Texture texture;
  double fraction = 1;  ///< The phases' fractions of the volume may have any scale.
};

/// Makes the fractions sum to 1. Throws InputError.
template <class Part>
void normaliseFractions(std::vector<Part>& phases) {
  double total = 0;
  for (const Part& phase : phases) {
    if (!std::isnormal(phase.fraction) || phase.fraction < 0)
      throw InputError("a phase's fraction must be positive");
    total += phase.fraction;
  }
  if (total == 0) throw InputError("an aggregate needs at least one phase");
  for (Part& phase : phases) phase.fraction /= total;
}

}  // namespace hpp
