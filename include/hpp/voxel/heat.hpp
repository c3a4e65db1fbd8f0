// Implicit conduction and advection of heat on a voxel grid, in SI units and kelvin (docs/voxel.md).
#pragma once

#include <iosfwd>

#include "hpp/poisson/solver.hpp"

namespace hpp {

/// Solid and liquid have the same density, specific heat and conductivity.
struct HeatSettings {
  double initial = 0;
  double density = 0;
  double specificHeat = 0;
  double conductivity = 0;
  double fraction = 0.9;  ///< Of plastic work that becomes heat.
  Boundaries boundaries{Boundary::Periodic, Boundary::Periodic, Boundary::Periodic};
  std::optional<double> wall = {};  ///< Of Dirichlet walls; by default the initial temperature.
  double activationEnergy = 0;      ///< In J/mol; see Softening.

  /// Throws InputError.
  void validate() const;
};

/// What heats and carries heat over an interval; see VoxelHeat::solve() for the units. Any array may be null.
template <class T>
struct HeatInterval {
  double time = 0;
  Vector3<double> startSides{};
  Vector3<double> endSides{};
  const T* meanPower = nullptr;
  const T* startPower = nullptr;  ///< If it is given, the power goes linearly from it.
  const T* flux = nullptr;
};

/// The unknown is the rise over the initial temperature. Arrays are on the context's device, with x fastest.
/// On several ranks they cover a PoissonSolver's slab, and every rank makes the same calls.
/// A step is integrate() or solve(), any number of times, and then accept(). T is float or double.
template <class T>
class VoxelHeat {
 public:
  VoxelHeat(const ExecutionContext& context, const Cell& cells, const HeatSettings& settings);
  ~VoxelHeat();

  /// One backward-Euler step from the accepted state, in a box of those sides. `power` is plastic power in
  /// W/m^3. `flux` is [axis][cell]: the volume that crosses a cell's high face in a second, over the cell's
  /// volume; it must be free of divergence. Either may be null. Returns whether the solve converged.
  [[nodiscard]] bool solve(double time, const Vector3<double>& sides, const T* power,
                           const T* flux = nullptr);

  /// Follows an interval of any length from the accepted state, in as many steps of second order as keep the
  /// error of each within a small part of the largest rise. Returns whether every solve converged.
  [[nodiscard]] bool integrate(const HeatInterval<T>& interval);

  void accept();

  /// Of the last solve.
  [[nodiscard]] const T* trialRise() const;

  /// The most that the last solve changed the reciprocal of a cell's temperature, in 1/K.
  [[nodiscard]] double largestReciprocalChange();

  /// The accepted state, on the host.
  [[nodiscard]] std::vector<T> rise() const;
  void setRise(std::span<const T> rise);

  /// Of the accepted state.
  [[nodiscard]] double meanRise() const;
  [[nodiscard]] double peakRise() const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
