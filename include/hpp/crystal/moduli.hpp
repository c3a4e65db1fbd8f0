// The isotropic moduli of a polycrystal without texture, in MPa.
#pragma once

#include "hpp/crystal/elasticity.hpp"

namespace hpp {

struct IsotropicModuli {
  double bulk = 0;
  double shear = 0;

  [[nodiscard]] double young() const { return 9 * bulk * shear / (3 * bulk + shear); }
};

/// Voigt's mean of the stiffness over all orientations.
inline IsotropicModuli voigtModuli(Lattice lattice, const ElasticConstants& c) {
  const auto elasticity = Elasticity<double>::of(stiffnessOf(lattice, c), {});
  return {elasticity.diagonal(5) / 3, elasticity.shearModulus()};
}

}  // namespace hpp
