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

/// The unknown is the rise over the initial temperature. Arrays are on the context's device, with x fastest.
/// On several ranks they cover a PoissonSolver's slab, and every rank makes the same calls.
/// A step is solve(), any number of times, and then accept(). T is float or double.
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
  void accept();

  /// Of the last solve.
  [[nodiscard]] const T* trialRise() const;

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
