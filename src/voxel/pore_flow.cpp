#include "hpp/voxel/pore_flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/lb/permeability.hpp"
#include "hpp/poisson/solver.hpp"
#include "lb/stokes_flow.hpp"
#include "voxel/arrays.hpp"
#include "voxel/flow_loops.hpp"
#include "voxel/planes.hpp"

namespace hpp {
namespace {

using detail::Planes;
using detail::Share;

/// Stokes flow is linear, so the force only has to keep it far below the speed of sound. This is the force
/// over the viscosity, in lattice units. Checkpoints hold the flows that it drives.
constexpr double latticeDrive = 6e-8;

/// Of a cell's longest edge to its shortest. The steps to a steady flow grow faster than this does.
constexpr double largestAspectRatio = 100;

/// The finest lattice that a checkpoint may hold.
constexpr double mostNodesPerCell = 64;

/// One rank's z planes of a grid.
struct Slab {
  Cell cells{};  ///< Of the whole grid.
  Share planes{};

  [[nodiscard]] std::int64_t planeSize() const { return cells[0] * cells[1]; }
  [[nodiscard]] std::int64_t count() const { return planeSize() * planes.count; }
};

/// The fluid shares its planes among the ranks in its own way.
template <class T>
Slab slabOf(const Fluid<T>& fluid) {
  return {fluid.domain().cells, {fluid.ownNodes().min[2], fluid.ownNodes().size(2)}};
}

struct CellShape {
  /// The lattice's unit of length, in metres: the edges' mean of order -4. That is near the shortest edge,
  /// which limits the time step, but unlike it has no kink where two edges cross.
  double spacing;
  Vector3<double> edges{1, 1, 1};  ///< Over that.

  /// Nothing varies along an axis of one cell, so its length does not count.
  CellShape(const Cell& cells, const Vector3<double>& sides) {
    double sum = 0;
    int axes = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (cells[axis] == 1) continue;
      sum += std::pow(static_cast<double>(cells[axis]) / sides[axis], 4);
      ++axes;
    }
    spacing = std::pow(sum / axes, -0.25);
    for (int axis = 0; axis < 3; ++axis) {
      if (cells[axis] > 1) edges[axis] = sides[axis] / static_cast<double>(cells[axis]) / spacing;
    }
  }
};

/// Throws NotConverged, so that a run keeps its earlier steps, if the fluid cannot be set up.
template <class T>
void requireSolvable(const ExecutionContext& context, const Slab& voxels, const CellShape& shape,
                     double porosity) {
  if (!(std::ranges::max(shape.edges.values) / std::ranges::min(shape.edges.values) <= largestAspectRatio)) {
    throw NotConverged(fmt::format("the cells are too flat for the fluid: one edge is over {} times another",
                                   largestAspectRatio));
  }
  try {
    detail::failTogether(context, [&] {
      // Three flows and the momenta of a step lie beside the fluid, and then a velocity.
      const double bytesPerCell = fluidBytesPerNode(porosity, sizeof(T)) + 15 * sizeof(T);
      requireMemory(context.device, bytesPerCell * static_cast<double>(voxels.count()),
                    "the fluid's lattice");
    });
  } catch (const InputError& error) {
    throw NotConverged(error.what());
  }
}

}  // namespace

void FlowSettings::validate() const {
  if (!std::isnormal(viscosity) || viscosity < 0)
    throw InputError(fmt::format("viscosity must be positive, not {}", viscosity));
  if (!std::isfinite(norm(pressureGradient)) || every < 1) {
    throw InputError("pressure_gradient must be finite, and every at least 1");
  }
  SteadyFlowOptions{tolerance}.check();
}

template <class T>
struct PoreFlow<T>::State {
  const ExecutionContext context;
  const Cell cells;
  const FlowSettings settings;
  const std::unique_ptr<PoissonSolver<T>> solver = makePoissonSolver<T>(context, {.cells = cells});
  const Slab voxels{cells, detail::shareOf(context, cells[2])};
  detail::Arrays<T> arrays{context};
  detail::PoreMeasures pores{};
  Buffer<std::int32_t> closed{};  ///< 1 in solid, and in pores that carry no flow.

  // The latest solution.
  Vector3<double> sides{1, 1, 1};
  Matrix3<double> permeability{};
  std::array<Buffer<T>, 3>
      flows{};  ///< Driven along each axis, in lattice units. Empty before the first solve.
  Buffer<T> flux = arrays.zeros(3 * voxels.count());

  void addScaled(Buffer<T>& target, const Vector3<double>& factors, const T* source) const {
    detail::forEach(context, voxels.count(),
                    detail::AddScaledVectors<T>{target.data(), cast<T>(factors), source});
  }

  /// In m/s, with a cell's components adjacent.
  [[nodiscard]] Buffer<T> velocity() const {
    Buffer<T> result = arrays.zeros(3 * voxels.count());
    const double spacing = CellShape(cells, sides).spacing;
    for (int axis = 0; axis < 3; ++axis) {
      if (flows[axis].size() == 0 || settings.pressureGradient[axis] == 0) continue;
      const double factor =
          -settings.pressureGradient[axis] / settings.viscosity * spacing * spacing / latticeDrive;
      addScaled(result, filled<double, 3>(factor), flows[axis].data());
    }
    return result;
  }

  /// Adds the steady flow down an axis to `flow`, and returns that column of the permeability. It starts at
  /// rest, since from a nearby flow a slow drift would pass for a steady state.
  Vector3<double> solveAlong(int axis, Fluid<T>& fluid, const CellShape& shape, Buffer<T>& flow) const {
    const double viscosity = detail::quickestViscosity(pores, axis, shape.edges);
    Vector3<double> force{};
    force[axis] = latticeDrive * viscosity / shape.edges[axis];
    detail::RectangularCells<T>::use(fluid, shape.edges, viscosity, force);
    fluid.initialise();
    const SteadyFlow steady = runToSteadyFlow(fluid, {settings.tolerance});
    if (!steady.converged)
      throw NotConverged(fmt::format("the pore flow did not settle in {} lattice steps", steady.steps));

    // The mean of two steps cancels the lattice's two-step oscillation.
    const Slab own = slabOf(fluid);
    Buffer<T> momenta(context.device, 3 * own.count());
    for (int step = 0; step < 2; ++step) {
      fluid.step();
      fluid.readIn(fluid.ownNodes(), FluidQuantity::MassFlux, std::span<T>(momenta.data(), momenta.size()));
      const Planes<T> ofCells(context, momenta.data(), 3 * own.planeSize(), own.planes, voxels.planes);
      addScaled(flow, 0.5 * shape.edges, ofCells.data());
      context.synchronize();
    }
    Vector3<double> column{};
    for (int row = 0; row < 3; ++row) {
      if (pores.percolates[row])
        column[row] =
            shape.spacing * shape.spacing / latticeDrive * shape.edges[row] * steady.darcyVelocity[row];
    }
    return column;
  }

  /// The plane above this rank's slab, or else the one below.
  [[nodiscard]] Planes<T> planeNextTo(const T* values, int components, bool above) const {
    const std::int64_t plane = above ? voxels.planes.end() : voxels.planes.first - 1 + cells[2];
    return {context, values, components * voxels.planeSize(), voxels.planes, {plane % cells[2], 1}};
  }

  /// Averaging onto the faces leaves a little divergence, which a projection removes without changing the
  /// mean.
  void findFluxes() {
    const std::int64_t count = voxels.count();
    const Cell own{cells[0], cells[1], voxels.planes.count};
    Vector3<T> inverseSpacings;
    Vector3<T> inverseSquares;
    for (int axis = 0; axis < 3; ++axis) {
      const double inverse = static_cast<double>(cells[axis]) / sides[axis];
      inverseSpacings[axis] = static_cast<T>(inverse);
      inverseSquares[axis] = static_cast<T>(std::pow(inverse * sides[0], 2));
    }
    const Buffer<T> centred = velocity();
    const Planes<T> velocityAbove = planeNextTo(centred.data(), 3, true);
    detail::forEach(
        context, count,
        detail::FaceFluxes<T>{own, centred.data(), velocityAbove.data(), inverseSpacings, flux.data()});
    Buffer<T> potential(context.device, count);
    const Planes<T> fluxBelow = planeNextTo(flux.data() + 2 * count, 1, false);
    detail::forEach(context, count,
                    detail::Divergence<T>{own, flux.data(), fluxBelow.data(), potential.data()});
    solver->setLengths((1 / sides[0]) * sides);
    solver->enqueue(potential);
    const Planes<T> potentialAbove = planeNextTo(potential.data(), 1, true);
    detail::forEach(
        context, count,
        detail::RemoveGradient<T>{own, potential.data(), potentialAbove.data(), inverseSquares, flux.data()});
    context.synchronize();
  }

  void describe(detail::StateValues& values, Cell& nodes) {
    values("sides", sides);
    values("nodes", nodes);
    values("permeability", permeability);
  }

  [[nodiscard]] std::vector<typename detail::Arrays<T>::Saved> saved() const {
    return {{"flux", flux, 3},
            {"flow under x", flows[0]},
            {"flow under y", flows[1]},
            {"flow under z", flows[2]}};
  }
};

template <class T>
PoreFlow<T>::PoreFlow(const ExecutionContext& context, const Microstructure& microstructure,
                      const FlowSettings& settings) {
  microstructure.validate();
  settings.validate();
  const std::vector<std::int32_t>& values = microstructure.values;
  if (std::ranges::none_of(values, [&](std::int32_t value) { return value == microstructure.pore; }))
    throw InputError("no cell of the grid has the value of the pores");
  state_.reset(new State{context, microstructure.cells, settings});
  State& s = *state_;
  PoreSpace space;
  detail::onFirstRank(context, [&] {
    space = findPoreSpace(s.cells, values, std::array{*microstructure.pore});
    s.pores = detail::measurePores(space);
  });
  detail::broadcastBytes(context, std::as_writable_bytes(std::span(&s.pores, 1)));
  const Planes<std::int32_t> own(context.host(), space.flags.data(), s.voxels.planeSize(),
                                 {0, context.rank() == 0 ? s.cells[2] : 0}, s.voxels.planes);
  s.closed = {context, std::span(own.data(), s.voxels.count())};
}

template <class T>
PoreFlow<T>::~PoreFlow() = default;

template <class T>
void PoreFlow<T>::solve(const Vector3<double>& sides) {
  State& s = *state_;
  if (!std::isnormal(sides[0] * sides[1] * sides[2]) || std::ranges::min(sides.values) <= 0)
    throw InputError("a box's sides must be positive");
  const CellShape shape(s.cells, sides);
  requireSolvable<T>(s.context, s.voxels, shape, s.pores.porosity);
  Fluid<T> fluid(s.context, {.cells = s.cells, .blocks = {1, 1, s.context.rankCount()}}, {});
  fluid.addBoundary();
  const Slab own = slabOf(fluid);
  const Planes<std::int32_t> flags(s.context, s.closed.data(), own.planeSize(), s.voxels.planes, own.planes);
  fluid.setFlagsIn(fluid.ownNodes(), std::span<const std::int32_t>(flags.data(), own.count()));
  std::array<Buffer<T>, 3> flows;
  Matrix3<double> columns{};
  for (int axis = 0; axis < 3; ++axis) {
    flows[axis] = s.arrays.zeros(3 * s.voxels.count());
    if (s.pores.percolates[axis]) columns[axis] = s.solveAlong(axis, fluid, shape, flows[axis]);
  }
  s.sides = sides;
  s.flows = std::move(flows);
  s.permeability = transposed(columns);
  s.findFluxes();
}

template <class T>
const Matrix3<double>& PoreFlow<T>::permeability() const {
  return state_->permeability;
}

template <class T>
const T* PoreFlow<T>::flux() const {
  return norm(state_->settings.pressureGradient) > 0 ? state_->flux.data() : nullptr;
}

template <class T>
std::vector<T> PoreFlow<T>::velocity() const {
  const std::vector<T> adjacent = state_->velocity().toHost(state_->context);
  std::vector<T> result(adjacent.size());
  for (std::size_t at = 0; at < adjacent.size(); ++at)
    result[at % 3 * (adjacent.size() / 3) + at / 3] = adjacent[at];
  return result;
}

template <class T>
void PoreFlow<T>::save(std::ostream& stream) const {
  State& s = *state_;
  Cell nodes = s.flows[0].size() > 0 ? s.cells : Cell{};
  detail::StateValues values;
  s.describe(values, nodes);
  s.arrays.save(stream, "flow", s.saved(), values);
}

template <class T>
void PoreFlow<T>::restore(std::istream& stream) {
  State& s = *state_;
  Cell nodes{};
  s.arrays.restore(stream, "flow", [&](detail::StateValues& values) {
    s.describe(values, nodes);
    double count = 1;
    for (const std::int64_t side : nodes.values)
      count *= side < 0 ? INFINITY : std::max(static_cast<double>(side), 1.0);
    if (count > mostNodesPerCell * static_cast<double>(s.voxels.planeSize() * s.cells[2]))
      detail::refuseDamagedState();
    const Slab lattice{nodes, detail::shareOf(s.context, nodes[2])};
    for (Buffer<T>& flow : s.flows) flow = {s.context.device, 3 * lattice.count()};
    return s.saved();
  });
  if (nodes == s.cells) return;
  // Stored checkpoints may hold the flows of a cubic lattice that is finer than the cells.
  s.flows = {};
  if (nodes != Cell{}) solve(s.sides);
}

template class PoreFlow<float>;
template class PoreFlow<double>;

}  // namespace hpp
