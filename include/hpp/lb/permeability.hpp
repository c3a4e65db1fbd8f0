// Steady flow through a periodic voxel sample, and its permeability.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "hpp/core/progress.hpp"
#include "hpp/lb/fluid.hpp"

namespace hpp {

/// The pores that can carry a flow: those on a path from a cell to one of its periodic images. Cells that
/// share a face or an edge are joined, as they are for the fluid.
struct PoreSpace {
  Cell cells{};
  std::vector<std::int32_t> flags;  ///< 0 in those pores and 1 elsewhere, by node id.
  double porosity = 0;
  double connectedPorosity = 0;
  std::array<bool, 3> percolates{};  ///< Whether any such path advances along each axis.
};

/// `material` is by node id, and a cell is a pore if its value is in `poreIds`.
PoreSpace findPoreSpace(const Cell& cells, std::span<const std::int32_t> material,
                        std::span<const std::int32_t> poreIds);

/// An axis across which the sample's two faces do not match, as in a scan. To join them would block channels.
std::optional<int> unmatchedFaces(const Cell& cells, std::span<const std::int32_t> values,
                                  std::span<const std::int32_t> poreIds);

struct SteadyFlowOptions {
  /// The run ends once the Darcy velocity has stayed within this fraction of its present value for the last
  /// quarter of the steps.
  double tolerance = 1e-5;
  std::int64_t maxSteps = 1000000;

  /// A Darcy velocity below this is judged as if it were this large.
  double negligibleVelocity = 0;

  /// Throws InputError for a value out of range.
  void check() const;
};

struct SteadyFlow {
  Vector3<double> darcyVelocity{};  ///< The volume flux: the mean over all nodes, walls included.
  std::int64_t steps = 0;
  double change = 0;  ///< What was compared with the tolerance.
  bool converged = true;
};

/// Steps on from the fluid's present state. T is float or double.
template <class T>
SteadyFlow runToSteadyFlow(Fluid<T>& fluid, const SteadyFlowOptions& options = {},
                           const Progress& progress = {});

struct Permeability {
  /// Darcy velocity = tensor x (-pressure gradient) / dynamic viscosity, in the spacing's unit squared.
  Matrix3<double> tensor{};
  std::array<SteadyFlow, 3> runs{};  ///< Driven along each axis, with their velocities in lattice units.
};

/// What a caller may watch. Neither is called for an axis that does not percolate.
struct PermeabilityObserver {
  std::function<Progress(int axis)> progress{};

  /// For a unit pressure gradient down the axis and a unit viscosity: each node's velocity, whose mean is
  /// that column of the tensor, and the periodic part of its pressure. Only the first rank's is called.
  std::function<void(int axis, std::span<const float> velocity, std::span<const float> pressure)> flow{};
};

/// Solves Stokes flow along each axis that percolates; the other rows and columns are zero. Throws InputError
/// if there is no solid. Given a context with ranks, only the first one's `pores` are read, and all get the
/// result.
template <class T>
Permeability computePermeability(const ExecutionContext& context, const PoreSpace& pores, double spacing,
                                 const SteadyFlowOptions& options = {},
                                 const PermeabilityObserver& observer = {});

}  // namespace hpp
