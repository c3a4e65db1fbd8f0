// What describes a fluid, in the user's units.
#pragma once

#include <cstdint>
#include <optional>

#include "hpp/field/cells.hpp"
#include "hpp/lb/collision.hpp"

namespace hpp {

/// One lattice unit of each quantity, in any consistent system. The default leaves values in lattice units.
struct LatticeUnits {
  double spacing = 1;
  double timeStep = 1;
  double density = 1;  ///< Of the fluid at rest.

  [[nodiscard]] double mass() const { return density * spacing * spacing * spacing; }
  [[nodiscard]] double velocity() const { return spacing / timeStep; }
  [[nodiscard]] double viscosity() const { return spacing * velocity(); }
  [[nodiscard]] double momentum() const { return mass() * velocity(); }
  [[nodiscard]] double force() const { return momentum() / timeStep; }
  [[nodiscard]] double forceDensity() const { return density * velocity() / timeStep; }
  [[nodiscard]] double stress() const { return density * velocity() * velocity(); }
  [[nodiscard]] double energy() const { return momentum() * velocity(); }
  [[nodiscard]] double friction() const { return mass() / timeStep; }
  [[nodiscard]] double permeability() const { return spacing * spacing; }

  bool operator==(const LatticeUnits&) const = default;
};

/// Which nodes have their populations in memory. Results do not depend on it.
enum class FluidStorage {
  Automatic,  ///< Only the fluid nodes, if walls fill enough of the box for that to be faster.
  AllNodes,   ///< Changes its walls soonest.
  FluidNodes,
};

/// A periodic box. Node (i, j, k) sits at (i + 1/2, j + 1/2, k + 1/2) spacings, and has id i + nx (j + ny k).
struct FluidDomain {
  Cell cells{1, 1, 1};
  LatticeUnits units{};

  /// Over all ranks; more are cut if the ranks need them. Results do not depend on the split. Only a split
  /// axis has ghost layers.
  Cell blocks{1, 1, 1};

  FluidStorage storage = FluidStorage::Automatic;
};

/// Throws InputError unless each side is a whole number of spacings.
Cell cellsInBox(const Vector3<double>& sides, double spacing);

/// Left empty, the optional rates give the two-relaxation-time model.
struct FluidParameters {
  double viscosity = 1.0 / 6;               ///< Kinematic.
  std::optional<double> bulkViscosity{};    ///< Kinematic; by default 2/3 of the viscosity.
  double magicNumber = 3.0 / 16;            ///< Sets the odd ghost modes' factor, unless that is given.
  std::optional<double> oddGhostFactor{};   ///< Between -1 and 1; 0 relaxes fully in one step.
  std::optional<double> evenGhostFactor{};  ///< By default that of the shear modes.
  bool stokes = false;                      ///< Drops inertia, which makes the flow linear in its driving.
  Vector3<double> forceDensity{};           ///< Acts on every fluid node.
  double thermalEnergy = 0;                 ///< kT; 0 turns the noise off.
  std::uint64_t seed = 0;

  bool operator==(const FluidParameters&) const = default;
};

/// For float or double. Throws InputError for a value out of range.
template <class T>
d3q19::Collision<T> makeCollision(const FluidParameters& parameters, const LatticeUnits& units = {});

}  // namespace hpp
