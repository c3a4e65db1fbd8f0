#include "hpp/voxel/pore_flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/lb/permeability.hpp"
#include "hpp/poisson/solver.hpp"
#include "voxel/arrays.hpp"
#include "voxel/flow_loops.hpp"
#include "voxel/planes.hpp"

namespace hpp {
namespace {

using detail::Planes;
using detail::Share;

// Stokes flow is linear and its permeability does not depend on these, in lattice units.
constexpr double latticeViscosity = 1.0 / 6;
constexpr double latticeForce = 1e-8;

constexpr double mostNodesPerCell = 64;

/// In spacings squared. A blocked direction is left with rounding noise, which must count as settled.
constexpr double negligiblePermeability = 1e-3;

std::int64_t countOf(const Cell& cells) { return cells[0] * cells[1] * cells[2]; }

/// One rank's z planes of a grid.
struct Slab {
  Cell cells{};  ///< Of the whole grid.
  Share planes{};

  [[nodiscard]] std::int64_t planeSize() const { return cells[0] * cells[1]; }
  [[nodiscard]] std::int64_t count() const { return planeSize() * planes.count; }
  [[nodiscard]] detail::GridPart part() const { return {cells, planes.first}; }

  /// The planes of another grid of the same box that these overlap.
  [[nodiscard]] Slab within(const Cell& other) const {
    const std::int64_t first = planes.first * other[2] / cells[2];
    return {other, {first, (planes.end() * other[2] + cells[2] - 1) / cells[2] - first}};
  }
};

/// Adds `factor` times a vector field on one grid to that on another.
template <class T>
void addResampled(const ExecutionContext& context, const Slab& from, const Buffer<T>& source, const Slab& to,
                  double factor, Buffer<T>& target) {
  const Slab needed = to.within(from.cells);
  const Planes<T> values(context, source.data(), 3 * from.planeSize(), from.planes, needed.planes);
  detail::forEach(
      context, to.count(),
      detail::Resample<T>{needed.part(), values.data(), to.part(), static_cast<T>(factor), target.data()});
  context.synchronize();
}

/// The cells' shortest edge, so that no channel or wall is lost. Nothing varies along an axis of one cell.
double latticeSpacing(const Cell& cells, const Vector3<double>& sides) {
  double shortest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] > 1) shortest = std::min(shortest, sides[axis] / static_cast<double>(cells[axis]));
  }
  return shortest;
}

/// Throws NotConverged, so that a run keeps its earlier steps, if the lattice would be too large.
template <class T>
Cell latticeNodes(const ExecutionContext& context, const Cell& cells, const Vector3<double>& sides) {
  if (!std::isnormal(sides[0] * sides[1] * sides[2]) || std::min({sides[0], sides[1], sides[2]}) <= 0) {
    throw InputError("a box's sides must be positive");
  }
  Vector3<double> nodes;
  for (int axis = 0; axis < 3; ++axis)
    nodes[axis] = cells[axis] > 1 ? std::round(sides[axis] / latticeSpacing(cells, sides)) : 1;
  const double count = nodes[0] * nodes[1] * nodes[2];
  if (count > mostNodesPerCell * static_cast<double>(countOf(cells))) {
    throw NotConverged(
        fmt::format("the cells are so far from cubes that the fluid would need more than {} nodes for each",
                    mostNodesPerCell));
  }
  try {
    detail::failTogether(context, [&] {
      requireMemory(context.device, 34 * sizeof(T) * count / context.rankCount(), "the fluid's lattice");
    });
  } catch (const InputError& error) {
    throw NotConverged(error.what());
  }
  return cast<std::int64_t>(nodes);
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
  Buffer<std::int32_t> solid{};

  // The latest solution.
  Vector3<double> sides{1, 1, 1};
  Slab lattice{};
  Matrix3<double> permeability{};
  std::array<Buffer<T>, 3> flows{};  ///< On the lattice, driven along each axis.
  Buffer<T> flux = arrays.zeros(3 * voxels.count());

  [[nodiscard]] double spacing() const { return latticeSpacing(cells, sides); }

  /// In m/s, with a cell's components adjacent.
  [[nodiscard]] Buffer<T> velocity() const {
    Buffer<T> result = arrays.zeros(3 * voxels.count());
    for (int axis = 0; axis < 3; ++axis) {
      if (flows[axis].size() == 0 || settings.pressureGradient[axis] == 0) continue;
      const double factor = -settings.pressureGradient[axis] / settings.viscosity * spacing() * spacing() *
                            latticeViscosity / latticeForce;
      addResampled(context, lattice, flows[axis], voxels, factor, result);
    }
    return result;
  }

  /// The plane above this rank's slab, or else the one below.
  [[nodiscard]] Planes<T> planeNextTo(const T* values, int components, bool above) const {
    const std::int64_t plane = above ? voxels.planes.end() : voxels.planes.first - 1 + cells[2];
    return {context, values, components * voxels.planeSize(), voxels.planes, {plane % cells[2], 1}};
  }

  /// Resampling leaves a little divergence, which a projection removes without changing the mean.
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
  const Slab& voxels = state_->voxels;
  std::vector<std::int32_t> solid(voxels.count());
  std::ranges::transform(std::span(values).subspan(voxels.planes.first * voxels.planeSize(), solid.size()),
                         solid.begin(),
                         [&](std::int32_t value) { return value != microstructure.pore ? 1 : 0; });
  state_->solid = {context, solid};
}

template <class T>
PoreFlow<T>::~PoreFlow() = default;

template <class T>
void PoreFlow<T>::solve(const Vector3<double>& sides) {
  State& s = *state_;
  const Cell nodes = latticeNodes<T>(s.context, s.cells, sides);
  // The lattice has at least as many planes as the grid, and so enough for a slab on each rank.
  Fluid<T> fluid(s.context, {.cells = nodes, .blocks = {1, 1, s.context.rankCount()}}, {});
  const CellInterval own = fluid.ownNodes();
  const Slab lattice{nodes, {own.min[2], own.size(2)}};
  const std::int64_t count = lattice.count();

  fluid.addBoundary();
  const Slab under = lattice.within(s.cells);
  const Planes<std::int32_t> solid(s.context, s.solid.data(), under.planeSize(), s.voxels.planes,
                                   under.planes);
  Buffer<std::int32_t> flags(s.context.device, count);
  detail::forEach(s.context, count,
                  detail::MapPores{under.part(), solid.data(), lattice.part(), flags.data()});
  fluid.setFlagsIn(own, std::span<const std::int32_t>(flags.data(), count));
  std::array<Buffer<T>, 3> flows;
  Matrix3<double> columns{};
  for (int axis = 0; axis < 3; ++axis) {
    FluidParameters parameters{.viscosity = latticeViscosity, .stokes = true};
    parameters.forceDensity[axis] = latticeForce;
    fluid.setParameters(parameters);
    fluid.initialise();
    flows[axis] = s.arrays.zeros(3 * count);
    const std::span<T> flow(flows[axis].data(), 3 * count);
    if (s.flows[axis].size() > 0) {
      addResampled(s.context, s.lattice, s.flows[axis], lattice, 1, flows[axis]);
      fluid.writeIn(own, FluidQuantity::Velocity, flow);
    }
    const SteadyFlow steady =
        runToSteadyFlow(fluid, {s.settings.tolerance, SteadyFlowOptions().maxSteps,
                                negligiblePermeability * latticeForce / latticeViscosity});
    if (!steady.converged)
      throw NotConverged(fmt::format("the pore flow did not settle in {} lattice steps", steady.steps));
    columns[axis] = steady.darcyVelocity;
    // The mean of two steps cancels the oscillation that a start from another lattice's flow leaves behind.
    Buffer<T> next(s.context.device, 3 * count);
    fluid.readIn(own, FluidQuantity::MassFlux, flow);
    fluid.step();
    fluid.readIn(own, FluidQuantity::MassFlux, std::span<T>(next.data(), 3 * count));
    s.arrays.combine(flows[axis], 0.5, flows[axis], 0.5, next);
    s.context.synchronize();
  }
  s.sides = sides;
  s.lattice = lattice;
  s.flows = std::move(flows);
  for (Vector3<double>& column : columns.values)
    column = s.spacing() * s.spacing() * latticeViscosity / latticeForce * column;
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
  const State& s = *state_;
  std::vector<double> numbers;
  for (const Vector3<double>& triple :
       {s.sides, cast<double>(s.lattice.cells), s.permeability[0], s.permeability[1], s.permeability[2]}) {
    numbers.insert(numbers.end(), triple.values, triple.values + 3);
  }
  s.arrays.save(stream, "flow", {{&s.flux, 3}}, numbers);
  s.arrays.save(stream, "lattice", {s.flows.data(), &s.flows[1], &s.flows[2]});
}

template <class T>
void PoreFlow<T>::restore(std::istream& stream) {
  State& s = *state_;
  const std::vector<double> numbers = s.arrays.restore(stream, "flow", {{&s.flux, 3}});
  const auto triple = [&](int at) {
    return Vector3<double>{numbers.at(3 * at), numbers.at(3 * at + 1), numbers.at(3 * at + 2)};
  };
  const auto isSide = [](double nodes) { return nodes >= 0 && nodes < 0x1p31 && nodes == std::floor(nodes); };
  if (numbers.size() != 15 || !std::all_of(&numbers[3], &numbers[6], isSide) ||
      std::max(numbers[3], 1.0) * std::max(numbers[4], 1.0) * std::max(numbers[5], 1.0) >
          mostNodesPerCell * static_cast<double>(countOf(s.cells)))
    throw InputError("the saved flow is damaged");
  s.sides = triple(0);
  const Cell nodes = cast<std::int64_t>(triple(1));
  s.lattice = {nodes, detail::shareOf(s.context, nodes[2])};
  s.permeability = {{triple(2), triple(3), triple(4)}};
  for (Buffer<T>& flow : s.flows) flow = {s.context.device, 3 * s.lattice.count()};
  s.arrays.restore(stream, "lattice", {s.flows.data(), &s.flows[1], &s.flows[2]});
}

template class PoreFlow<float>;
template class PoreFlow<double>;

}  // namespace hpp
