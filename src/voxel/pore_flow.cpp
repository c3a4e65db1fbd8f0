#include "hpp/voxel/pore_flow.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/for_each.hpp"
#include "hpp/lb/permeability.hpp"
#include "hpp/poisson/solver.hpp"
#include "voxel/arrays.hpp"
#include "voxel/flow_loops.hpp"

namespace hpp {
namespace {

// Stokes flow is linear and its permeability does not depend on these, in lattice units.
constexpr double latticeViscosity = 1.0 / 6;
constexpr double latticeForce = 1e-8;

constexpr double mostNodesPerCell = 64;

/// In spacings squared. A blocked direction is left with rounding noise, which must count as settled.
constexpr double negligiblePermeability = 1e-3;

std::int64_t countOf(const Cell& cells) { return cells[0] * cells[1] * cells[2]; }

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
    requireMemory(context.device, 34 * sizeof(T) * count, "the fluid's lattice");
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
  detail::Arrays<T> arrays{context};
  Buffer<std::int32_t> solid{};

  // The latest solution.
  Vector3<double> sides{1, 1, 1};
  Cell nodes{};
  Matrix3<double> permeability{};
  std::array<Buffer<T>, 3> flows{};  ///< On the lattice, driven along each axis.
  Buffer<T> flux = arrays.zeros(3 * countOf(cells));

  [[nodiscard]] double spacing() const { return latticeSpacing(cells, sides); }

  /// In m/s, with a cell's components adjacent.
  [[nodiscard]] Buffer<T> velocity() const {
    Buffer<T> result = arrays.zeros(3 * countOf(cells));
    for (int axis = 0; axis < 3; ++axis) {
      if (flows[axis].size() == 0 || settings.pressureGradient[axis] == 0) continue;
      const double factor = -settings.pressureGradient[axis] / settings.viscosity * spacing() * spacing() *
                            latticeViscosity / latticeForce;
      detail::forEach(
          context, countOf(cells),
          detail::Resample<T>{nodes, flows[axis].data(), cells, static_cast<T>(factor), result.data()});
    }
    return result;
  }

  /// Resampling leaves a little divergence, which a projection removes without changing the mean.
  void findFluxes() {
    const std::int64_t count = countOf(cells);
    Vector3<T> inverseSpacings;
    Vector3<T> inverseSquares;
    for (int axis = 0; axis < 3; ++axis) {
      const double inverse = static_cast<double>(cells[axis]) / sides[axis];
      inverseSpacings[axis] = static_cast<T>(inverse);
      inverseSquares[axis] = static_cast<T>(std::pow(inverse * sides[0], 2));
    }
    const Buffer<T> centred = velocity();
    detail::forEach(context, count,
                    detail::FaceFluxes<T>{cells, centred.data(), inverseSpacings, flux.data()});
    Buffer<T> potential(context.device, count);
    detail::forEach(context, count, detail::Divergence<T>{cells, flux.data(), potential.data()});
    solver->setLengths((1 / sides[0]) * sides);
    solver->enqueue(potential);
    detail::forEach(context, count,
                    detail::RemoveGradient<T>{cells, potential.data(), inverseSquares, flux.data()});
    context.synchronize();
  }
};

template <class T>
PoreFlow<T>::PoreFlow(const ExecutionContext& context, const Microstructure& microstructure,
                      const FlowSettings& settings) {
  microstructure.validate();
  settings.validate();
  std::vector<std::int32_t> solid(microstructure.values.size());
  std::transform(microstructure.values.begin(), microstructure.values.end(), solid.begin(),
                 [&](std::int32_t value) { return value != microstructure.pore ? 1 : 0; });
  if (std::find(solid.begin(), solid.end(), 0) == solid.end())
    throw InputError("no cell of the grid has the value of the pores");
  state_.reset(new State{context, microstructure.cells, settings});
  state_->solid = {context, solid};
}

template <class T>
PoreFlow<T>::~PoreFlow() = default;

template <class T>
void PoreFlow<T>::solve(const Vector3<double>& sides) {
  State& s = *state_;
  const Cell nodes = latticeNodes<T>(s.context, s.cells, sides);
  const std::int64_t count = countOf(nodes);

  Fluid<T> fluid(s.context, {nodes}, {});
  fluid.addBoundary();
  Buffer<std::int32_t> flags(s.context.device, count);
  detail::forEach(s.context, count, detail::MapPores{s.cells, s.solid.data(), nodes, flags.data()});
  fluid.setFlags(std::span<const std::int32_t>(flags.data(), count));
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
      detail::forEach(s.context, count,
                      detail::Resample<T>{s.nodes, s.flows[axis].data(), nodes, 1, flow.data()});
      fluid.write(FluidQuantity::Velocity, flow);
    }
    const SteadyFlow steady =
        runToSteadyFlow(fluid, {s.settings.tolerance, SteadyFlowOptions().maxSteps,
                                negligiblePermeability * latticeForce / latticeViscosity});
    if (!steady.converged)
      throw NotConverged(fmt::format("the pore flow did not settle in {} lattice steps", steady.steps));
    columns[axis] = steady.darcyVelocity;
    // The mean of two steps cancels the oscillation that a start from another lattice's flow leaves behind.
    Buffer<T> next(s.context.device, 3 * count);
    fluid.read(FluidQuantity::MassFlux, flow);
    fluid.step();
    fluid.read(FluidQuantity::MassFlux, std::span<T>(next.data(), 3 * count));
    s.arrays.combine(flows[axis], 0.5, flows[axis], 0.5, next);
    s.context.synchronize();
  }
  s.sides = sides;
  s.nodes = nodes;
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
       {s.sides, cast<double>(s.nodes), s.permeability[0], s.permeability[1], s.permeability[2]}) {
    numbers.insert(numbers.end(), triple.values, triple.values + 3);
  }
  s.arrays.save(stream, "flow", {&s.flux}, numbers);
  s.arrays.save(stream, "lattice", {s.flows.data(), &s.flows[1], &s.flows[2]});
}

template <class T>
void PoreFlow<T>::restore(std::istream& stream) {
  State& s = *state_;
  const std::vector<double> numbers = s.arrays.restore(stream, "flow", {&s.flux});
  const auto triple = [&](int at) {
    return Vector3<double>{numbers.at(3 * at), numbers.at(3 * at + 1), numbers.at(3 * at + 2)};
  };
  s.sides = triple(0);
  s.nodes = cast<std::int64_t>(triple(1));
  s.permeability = {{triple(2), triple(3), triple(4)}};
  for (Buffer<T>& flow : s.flows) flow = {s.context.device, 3 * countOf(s.nodes)};
  s.arrays.restore(stream, "lattice", {s.flows.data(), &s.flows[1], &s.flows[2]});
}

template class PoreFlow<float>;
template class PoreFlow<double>;

}  // namespace hpp
