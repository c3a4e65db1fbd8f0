// What DAMASK's material.yaml says of temperature: polynomials, expansion, and heat (docs/damask.md).
#pragma once

#include "hpp/crystal/material.hpp"
#include "io/formats/damask_keys.hpp"

namespace hpp::detail::inline io {

inline constexpr double damaskTemperature = 293.15;  ///< This holds where no thermal solver runs.

/// Its terms are in powers of the temperature less damaskTemperature, from the constant one on.
using Polynomial = std::vector<double>;

/// Of "X" and any of "X,T" and "X,T^2" to "X,T^8". It adds the keys that it read to `keys`.
Polynomial readPolynomial(const YamlNode& map, const std::string& key, std::vector<std::string>& keys);

/// The same polynomial in powers of x - by.
Polynomial shifted(const Polynomial& terms, double by);

/// The coefficients along the crystal's axes, of a list `eigen`.
std::vector<Vector3<double>> readExpansion(const YamlNode& eigen, Lattice lattice, IgnoredKeys& ignored);

/// DAMASK's thermal strain grows faster by the volume that it has already added since `initial`.
void expandFrom(double initial, Thermoelasticity& thermal);

/// In SI units. The last two are empty where the file lacks them.
struct DamaskHeat {
  double fraction = 0;                    ///< This is kappa of the plastic work.
  std::vector<Vector<double, 2>> source;  ///< These are pairs of a time and a power.
  Polynomial capacity;                    ///< This is of a unit volume.
  std::vector<Polynomial> conductivity;   ///< These are along a, and then any c.

  [[nodiscard]] bool hasSources() const { return fraction > 0 || !source.empty(); }
  bool operator==(const DamaskHeat&) const = default;
};

DamaskHeat readDamaskHeat(const YamlNode& phase, Lattice lattice, IgnoredKeys& ignored);

}  // namespace hpp::detail::inline io
