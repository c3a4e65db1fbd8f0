// Which lattice strains an elastic integrator reports.
#pragma once

#include "hpp/crystal/lattice.hpp"

namespace hpp {

struct Diffraction {
  static constexpr std::size_t maxChannels = 1000;  ///< Of reflections times directions.

  /// Such as "311" or "10-11". A phase takes those that have its number of indices, or else four usual ones.
  std::vector<std::string> reflections = {};

  /// Scattering vectors in sample components, of any length. With none, no lattice strain is found.
  std::vector<Vector3<double>> directions = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  double window = 7.5 * degree;  ///< A grain diffracts if a plane's normal is this near the direction.

  [[nodiscard]] std::vector<std::string> reflectionsOf(Lattice lattice) const;

  [[nodiscard]] std::string fingerprint() const;

  /// Throws InputError.
  void validate() const;
};

}  // namespace hpp
