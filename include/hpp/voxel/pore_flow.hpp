// Stokes flow through the pores of a deformed voxel grid, in SI units (docs/voxel.md).
#pragma once

#include <iosfwd>

#include "hpp/voxel/microstructure.hpp"

namespace hpp {

struct FlowSettings {
  double viscosity = 0;                ///< Dynamic, in Pa s.
  Vector3<double> pressureGradient{};  ///< In Pa/m, along the box's axes. The liquid flows down it.
  std::int64_t every = 1;              ///< Steps between flow solves.
  double tolerance = 1e-3;             ///< See SteadyFlowOptions.

  /// Throws InputError.
  void validate() const;
};

/// T is float or double. Given a context with ranks, every rank makes the same calls, and arrays hold the z
/// planes of its slab, as a PoissonSolver's do. Only the first rank's stream is written; all read theirs.
template <class T>
class PoreFlow {
 public:
  /// Throws InputError if the microstructure has no pore.
  PoreFlow(const ExecutionContext& context, const Microstructure& microstructure,
           const FlowSettings& settings);
  ~PoreFlow();

  /// Maps the pores of a box with those sides to a cubic lattice as fine as its cells' shortest edge, and
  /// solves the flow along each axis from the last solution. Throws NotConverged if one does not settle,
  /// or the lattice would be too large.
  void solve(const Vector3<double>& sides);

  /// In m^2, along the box's axes.
  [[nodiscard]] const Matrix3<double>& permeability() const;

  /// The flow under the pressure gradient as VoxelHeat takes it, on the device; null if there is none.
  [[nodiscard]] const T* flux() const;

  /// Each cell's mean velocity in m/s, solid included, as [axis][cell] on the host.
  [[nodiscard]] std::vector<T> velocity() const;

  void save(std::ostream& stream) const;
  void restore(std::istream& stream);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpp
