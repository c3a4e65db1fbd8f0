#include "hpp/lb/permeability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "lb/checks.hpp"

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

/// The permeability does not depend on the viscosity, but the time to reach it does: momentum crosses a pore
/// sooner in a viscous fluid, and pressure crosses the sample sooner in a thin one. This balances the two.
double quickestViscosity(const PoreSpace& pores, int drivenAxis) {
  const Cell& cells = pores.cells;
  const std::int64_t count = std::ssize(pores.flags);
  std::int64_t faces = 0;
  std::int64_t stride = 1;
  for (int axis = 0; axis < 3; stride *= cells[axis++]) {
    const std::int64_t period = stride * cells[axis];
    for (std::int64_t start = 0; start < count; start += period) {
      const std::int32_t* const flags = &pores.flags[start];
      for (std::int64_t i = 0; i < period; ++i)
        faces += flags[i] != flags[i + stride - (i + stride < period ? 0 : period)];
    }
  }
  const auto open = static_cast<double>(std::ranges::count(pores.flags, 0));
  const double hydraulicRadius = open / static_cast<double>(faces);
  const double porosity = open / static_cast<double>(count);
  // The factor 5 was fitted to packings of overlapping spheres with porosities from 0.15 to 0.7.
  return std::clamp(5 * porosity * hydraulicRadius * hydraulicRadius / static_cast<double>(cells[drivenAxis]),
                    0.005, 2.0);
}

template <class T>
std::vector<float> scaledField(const Fluid<T>& fluid, FluidQuantity quantity, double scale) {
  const std::vector<T> values = fluid.read(quantity);
  std::vector<float> scaled(values.size());
  std::ranges::transform(values, scaled.begin(), [&](T value) { return static_cast<float>(scale * value); });
  return scaled;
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
  if (pores.percolates == std::array<bool, 3>{}) return result;
  if (std::ranges::find(pores.flags, 1) == pores.flags.end()) {
    throw InputError("every cell is a pore, so the permeability is infinite");
  }
  Fluid<T> fluid(context, {pores.cells}, {});
  fluid.addBoundary();
  fluid.setFlags(pores.flags);
  const auto length = static_cast<double>(std::max({pores.cells[0], pores.cells[1], pores.cells[2]}));
  for (int axis = 0; axis < 3; ++axis) {
    if (!pores.percolates[axis]) continue;
    FluidParameters parameters{.viscosity = quickestViscosity(pores, axis), .stokes = true};
    // The flow is linear, so the force only has to keep it far below the speed of sound.
    const double force = parameters.forceDensity[axis] = 1e-4 * parameters.viscosity / (length * length);
    fluid.setParameters(parameters);
    fluid.initialise();
    result.runs[axis] =
        runToSteadyFlow(fluid, options, observer.progress ? observer.progress(axis) : Progress());
    const double scale = spacing * spacing * parameters.viscosity / force;
    for (int row = 0; row < 3; ++row) {
      if (pores.percolates[row]) result.tensor[row][axis] = scale * result.runs[axis].darcyVelocity[row];
    }
    if (observer.flow) {
      observer.flow(axis, scaledField(fluid, FluidQuantity::MassFlux, scale),
                    scaledField(fluid, FluidQuantity::GaugePressure, spacing / force));
    }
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
