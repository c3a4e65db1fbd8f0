// The isotropic moduli of a polycrystal without texture, in MPa.
#pragma once

#include "hpp/crystal/material.hpp"

namespace hpp {

struct IsotropicModuli {
  double bulk = 0;
  double shear = 0;

  [[nodiscard]] double young() const { return 9 * bulk * shear / (3 * bulk + shear); }
};

/// Voigt's mean of the stiffness over all orientations.
inline IsotropicModuli voigtModuli(Lattice lattice, const ElasticConstants& c) {
  if (lattice != Lattice::Hcp) return {(c.c11 + 2 * c.c12) / 3, (c.c11 - c.c12 + 3 * c.c44) / 5};
  return {(2 * (c.c11 + c.c12) + 4 * c.c13 + c.c33) / 9,
          (7 * c.c11 - 5 * c.c12 + 2 * c.c33 - 4 * c.c13 + 12 * c.c44) / 30};
}

}  // namespace hpp
