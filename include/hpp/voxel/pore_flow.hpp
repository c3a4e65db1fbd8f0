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
  /// Throws InputError if the microstructure has no pore, or no solid.
  PoreFlow(const ExecutionContext& context, const Microstructure& microstructure,
           const FlowSettings& settings);
  ~PoreFlow();

  /// Solves the flow along each axis of a box with those sides, on a lattice with a node in each cell. Throws
  /// NotConverged if a flow does not settle, or the cells are too flat.
  void solve(const Vector3<double>& sides);

  /// In m^2, along the box's axes. The row and column of an axis along which no pores percolate are zero.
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
