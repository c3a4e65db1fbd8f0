#include "hpp/lb/permeability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/ranks.hpp"
#include "lb/checks.hpp"
#include "lb/node_loops.hpp"
#include "lb/stokes_flow.hpp"

namespace hpp {
namespace {

/// Takes one step. The mean of two states cancels the lattice's undamped two-step oscillation.
template <class T>
Vector3<double> sampleDarcyVelocity(Fluid<T>& fluid) {
  const Vector3<double> before = fluid.totals().momentum;
  fluid.step();
  const double restMass = static_cast<double>(fluid.nodeCount()) * fluid.domain().units.mass();
  return (0.5 / restMass) * (before + fluid.totals().momentum);
}

/// Less than one node of the narrowest channel adds. Without this floor a blocked flow would never settle.
template <class T>
double negligibleDarcyVelocity(const Fluid<T>& fluid) {
  const LatticeUnits& units = fluid.domain().units;
  const FluidParameters& parameters = fluid.parameters();
  return 0.01 * units.permeability() * norm(parameters.forceDensity) /
         (units.density * parameters.viscosity * static_cast<double>(fluid.nodeCount()));
}

/// Whole on the first rank, and empty on the others.
template <class T>
std::vector<float> scaledField(const Fluid<T>& fluid, FluidQuantity quantity, double scale) {
  const Cell& cells = fluid.domain().cells;
  const bool first = fluid.context().rank() == 0;
  std::vector<float> scaled;
  if (first) scaled.reserve(fluid.nodeCount() * componentCount(quantity));
  const std::int64_t planes = std::max<std::int64_t>(detail::nodesPerChunk / (cells[0] * cells[1]), 1);
  for (std::int64_t z = 0; z < cells[2]; z += planes) {
    const CellInterval slab{{0, 0, z}, {cells[0] - 1, cells[1] - 1, std::min(z + planes, cells[2]) - 1}};
    for (const T value : fluid.readIn(first ? slab : CellInterval(), quantity))
      scaled.push_back(static_cast<float>(scale * value));
  }
  return scaled;
}

/// Sends each rank in turn its part of the first rank's flags.
template <class T>
void setFlagsFromFirstRank(Fluid<T>& fluid, const std::vector<std::int32_t>& flags) {
  const ExecutionContext context = fluid.context().host();
  if (context.rankCount() == 1) return fluid.setFlags(flags);
  const std::vector<CellInterval> boxes = detail::gatherToAll<CellInterval>(context, {fluid.ownNodes()});
  const CellInterval all = detail::allCells(fluid.domain().cells);
  const auto partIn = [&](const CellInterval& box) {
    std::vector<std::int32_t> part(box.count());
    for (std::int64_t at = 0; at < box.count(); at += box.size(0))
      std::copy_n(&flags[detail::indexIn(all, box.cellAt(at))], box.size(0), &part[at]);
    return part;
  };
  std::vector<std::int32_t> part;
  if (context.rank() == 0) {
    for (int rank = 1; rank < context.rankCount(); ++rank) {
      part = partIn(boxes[rank]);
      const detail::Outgoing sends[] = {{rank, part.data(), std::ssize(std::as_bytes(std::span(part)))}};
      detail::exchange(context, sends, {});
    }
    part = partIn(boxes[0]);
  } else {
    part.resize(fluid.ownNodes().count());
    const detail::Incoming receives[] = {{0, part.data(), std::ssize(std::as_bytes(std::span(part)))}};
    detail::exchange(context, {}, receives);
  }
  fluid.setFlagsIn(fluid.ownNodes(), part);
}

/// What every rank needs to know of the first rank's pores and observer.
struct Plan : detail::PoreMeasures {
  bool flowIsWatched = false;
};

Plan planFor(const ExecutionContext& context, const PoreSpace& pores, const PermeabilityObserver& observer) {
  Plan plan;
  detail::onFirstRank(context, [&] {
    plan = {detail::measurePores(pores), static_cast<bool>(observer.flow)};
  });
  detail::broadcastBytes(context, std::as_writable_bytes(std::span(&plan, 1)));
  return plan;
}

}  // namespace

void SteadyFlowOptions::check() const {
  if (!(tolerance > 0 && tolerance < 1)) {
    throw InputError(fmt::format("the tolerance must lie between 0 and 1, not {}", tolerance));
  }
  if (maxSteps < 1) throw InputError(fmt::format("the step limit must be at least 1, not {}", maxSteps));
}

template <class T>
SteadyFlow runToSteadyFlow(Fluid<T>& fluid, const SteadyFlowOptions& options, const Progress& progress) {
  options.check();
  std::deque<SteadyFlow> recent{{sampleDarcyVelocity(fluid), 1, 1, false}};
  const double negligible = std::max(negligibleDarcyVelocity(fluid), options.negligibleVelocity);
  double done = 0;
  while (!recent.back().converged && recent.back().steps < options.maxSteps) {
    // A sample costs some tens of steps, so they thin out.
    const std::int64_t taken = recent.back().steps;
    const std::int64_t gap = std::min(std::max<std::int64_t>(23, taken / 16), options.maxSteps - taken);
    fluid.step(gap - 1);
    SteadyFlow now{sampleDarcyVelocity(fluid), taken + gap};
    while (recent.size() > 3 && 4 * recent[1].steps <= 3 * now.steps) recent.pop_front();
    for (const SteadyFlow& earlier : recent) {
      const double distance = norm(earlier.darcyVelocity - now.darcyVelocity);
      const double size = std::max({norm(earlier.darcyVelocity), norm(now.darcyVelocity), negligible});
      if (distance > 0) now.change = std::max(now.change, distance / size);
    }
    now.converged = now.change <= options.tolerance;
    recent.push_back(now);
    done = now.converged ? 1 : std::max(done, std::log(now.change) / std::log(options.tolerance));
    if (progress) progress(done);
  }
  return recent.back();
}

template <class T>
Permeability computePermeability(const ExecutionContext& context, const PoreSpace& pores, double spacing,
                                 const SteadyFlowOptions& options, const PermeabilityObserver& observer) {
  options.check();
  detail::requirePositive(spacing, "the spacing");
  Permeability result;
  const Plan plan = planFor(context, pores, observer);
  if (plan.percolates == std::array<bool, 3>{}) return result;
  Fluid<T> fluid(context, {plan.cells}, {});
  fluid.addBoundary();
  setFlagsFromFirstRank(fluid, pores.flags);
  const auto length = static_cast<double>(std::max({plan.cells[0], plan.cells[1], plan.cells[2]}));
  for (int axis = 0; axis < 3; ++axis) {
    if (!plan.percolates[axis]) continue;
    FluidParameters parameters{.viscosity = detail::quickestViscosity(plan, axis), .stokes = true};
    // The flow is linear, so the force only has to keep it far below the speed of sound.
    const double force = parameters.forceDensity[axis] = 1e-4 * parameters.viscosity / (length * length);
    fluid.setParameters(parameters);
    fluid.initialise();
    result.runs[axis] =
        runToSteadyFlow(fluid, options, observer.progress ? observer.progress(axis) : Progress());
    const double scale = spacing * spacing * parameters.viscosity / force;
    for (int row = 0; row < 3; ++row) {
      if (plan.percolates[row]) result.tensor[row][axis] = scale * result.runs[axis].darcyVelocity[row];
    }
    if (!plan.flowIsWatched) continue;
    const std::vector<float> velocity = scaledField(fluid, FluidQuantity::MassFlux, scale);
    const std::vector<float> pressure = scaledField(fluid, FluidQuantity::GaugePressure, spacing / force);
    detail::onFirstRank(context, [&] { observer.flow(axis, velocity, pressure); });
  }
  return result;
}

template SteadyFlow runToSteadyFlow(Fluid<float>&, const SteadyFlowOptions&, const Progress&);
template SteadyFlow runToSteadyFlow(Fluid<double>&, const SteadyFlowOptions&, const Progress&);
template Permeability computePermeability<float>(const ExecutionContext&, const PoreSpace&, double,
                                                 const SteadyFlowOptions&, const PermeabilityObserver&);
template Permeability computePermeability<double>(const ExecutionContext&, const PoreSpace&, double,
                                                  const SteadyFlowOptions&, const PermeabilityObserver&);

}  // namespace hpp
