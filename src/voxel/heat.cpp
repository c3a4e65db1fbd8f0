#include "hpp/voxel/heat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/for_each.hpp"
#include "core/ranks.hpp"
#include "core/threads.hpp"
#include "hpp/core/error.hpp"
#include "voxel/arrays.hpp"
#include "voxel/heat_loops.hpp"
#include "voxel/own_cells.hpp"

namespace hpp {
namespace {

void requirePositive(double time) {
  if (!std::isnormal(time) || time < 0) throw InputError("a heat step needs a positive time");
}

}  // namespace

void HeatSettings::validate() const {
  for (const auto& [key, value] : {std::pair{"initial", initial},
                                   {"density", density},
                                   {"specific_heat", specificHeat},
                                   {"conductivity", conductivity},
                                   {"wall", wall.value_or(initial)}}) {
    if (!std::isnormal(value) || value < 0)
      throw InputError(fmt::format("{} must be positive, not {}", key, value));
  }
  if (!(fraction >= 0 && fraction <= 1))
    throw InputError(fmt::format("fraction must be from 0 to 1, not {}", fraction));
  if (!(activationEnergy >= 0 && activationEnergy < 1e8)) {
    throw InputError(fmt::format("activation_energy must be from 0 to 1e8 J/mol, not {}", activationEnergy));
  }
  for (const Boundary boundary : boundaries) {
    if (boundary > Boundary::Dirichlet) throw InputError("each of the boundaries must be P, N or D");
  }
}

template <class T>
struct VoxelHeat<T>::State {
  const ExecutionContext context;
  const Cell cells;
  const HeatSettings settings;
  const std::unique_ptr<PoissonSolver<T>> solver =
      makePoissonSolver<T>(context, {.cells = cells, .boundaries = settings.boundaries});
  const CellInterval slab = solver->slab();
  const std::int64_t count = slab.count();
  const std::int64_t plane = cells[0] * cells[1];
  const bool closed =
      std::count(settings.boundaries.begin(), settings.boundaries.end(), Boundary::Dirichlet) == 0;
  const double wallRise = closed ? 0 : settings.wall.value_or(settings.initial) - settings.initial;
  detail::Arrays<T> arrays{context};
  Buffer<T> rise = arrays.zeros(count);
  Buffer<T> trial = arrays.zeros(count);
  Buffer<T> whole = arrays.zeros(count);
  Buffer<T> half = arrays.zeros(count);
  Buffer<T> halves = arrays.zeros(count);
  std::array<Buffer<T>, 5> krylov{};  ///< Made when a flow first needs them.
  Buffer<T> fluxGhosts = arrays.zeros(context.rankCount() > 1 ? 2 * plane : 0);
  Buffer<T> riseGhosts = arrays.zeros(fluxGhosts.size());

  detail::AdjacentPlanes<T> planesAround(const T* field, Buffer<T>& ghosts) const {
    const T* lastPlane = field + count - plane;
    const int ranks = context.rankCount();
    if (ranks == 1) return {lastPlane, field};
    const int above = (context.rank() + 1) % ranks;
    const int below = (context.rank() + ranks - 1) % ranks;
    const auto bytes = static_cast<std::int64_t>(plane * sizeof(T));
    const detail::Outgoing sends[] = {{above, lastPlane, bytes}, {below, field, bytes}};
    const detail::Incoming receives[] = {{below, ghosts.data(), bytes},
                                         {above, ghosts.data() + plane, bytes}};
    detail::exchange(context, sends, receives);
    return {ghosts.data(), ghosts.data() + plane};
  }

  void addOutflow(detail::HeatOutflow<T> outflow, const Buffer<T>& field, Buffer<T>& target) {
    outflow.rise = field.data();
    outflow.riseAround = planesAround(field.data(), riseGhosts);
    outflow.target = target.data();
    detail::forEach(context, count, outflow);
  }

  /// Van der Vorst's BiCGStab on x + M^-1 A x = target, where M is the screened Laplacian and A the
  /// advection.
  bool advectImplicitly(const detail::HeatOutflow<T>& advection, double screening, Buffer<T>& target) {
    if (krylov[0].size() == 0) {
      for (Buffer<T>& array : krylov) array = arrays.zeros(count);
    }
    auto& [residual, shadow, direction, image, second] = krylov;
    const auto apply = [&](const Buffer<T>& x, Buffer<T>& result) {
      result.zero(context);
      addOutflow(advection, x, result);
      solver->enqueue(result, screening);
      if (closed) arrays.setMean(result, 0);
      arrays.combine(result, 1, x, -1, result);
    };
    arrays.copy(residual, target);
    target.zero(context);
    const double goal = (sizeof(T) == 4 ? 1e-10 : 1e-20) * arrays.dot(residual, residual);

    constexpr int maxIterations = 3000;
    double overlap = 0;
    for (int iteration = 0; iteration < maxIterations; ++iteration) {
      const double squared = arrays.dot(residual, residual);
      if (squared <= goal || !std::isfinite(squared)) return squared <= goal;
      if (!(std::abs(overlap) > 1e-4 * squared)) {
        arrays.copy(shadow, residual);
        arrays.copy(direction, residual);
        overlap = squared;
      }
      apply(direction, image);
      const double step = overlap / arrays.dot(shadow, image);
      arrays.combine(target, 1, target, step, direction);
      arrays.combine(residual, 1, residual, -step, image);
      if (arrays.dot(residual, residual) <= goal) return true;
      apply(residual, second);
      // Fast advection makes these two nearly orthogonal; Sleijpen and van der Vorst's bound on the cosine
      // keeps the next coefficients accurate.
      const double residualSize = std::sqrt(arrays.dot(residual, residual));
      const double secondSize = std::sqrt(arrays.dot(second, second));
      const double cosine = arrays.dot(second, residual) / (residualSize * secondSize);
      const double smoothing =
          std::copysign(std::max(std::abs(cosine), 0.7), cosine) * residualSize / secondSize;
      arrays.combine(target, 1, target, smoothing, residual);
      arrays.combine(residual, 1, residual, -smoothing, second);
      const double previous = std::exchange(overlap, arrays.dot(shadow, residual));
      const double memory = overlap / previous * step / smoothing;
      arrays.combine(direction, 1, direction, -smoothing, image);
      arrays.combine(direction, memory, direction, 1, residual);
    }
    return false;
  }

  /// One backward-Euler step over a part of the interval, with the sides and the power of that part's middle.
  /// It solves for the change, so that rounding is a share of that and does not build up over many steps.
  bool step(const HeatInterval<T>& interval, double begin, double time, const Buffer<T>& from,
            Buffer<T>& target) {
    const double middle = (begin + time / 2) / interval.time;
    const double startShare = interval.startPower != nullptr ? 1 - 2 * middle : 0;
    Vector3<double> sides = interval.startSides;
    for (int axis = 0; axis < 3; ++axis)
      sides[axis] *= std::pow(interval.endSides[axis] / sides[axis], middle);
    // Lengths are in units of the first side, which keeps every factor within single precision's range.
    solver->setLengths((1 / sides[0]) * sides);
    const double capacity = settings.density * settings.specificHeat;
    const double diffusionTime = sides[0] * sides[0] * capacity / settings.conductivity;
    const double heating = settings.fraction / capacity;
    detail::forEach(
        context, count,
        detail::HeatSources<T>{interval.meanPower, static_cast<T>(diffusionTime * heating * (1 - startShare)),
                               interval.startPower, static_cast<T>(diffusionTime * heating * startShare),
                               target.data()});
    detail::HeatOutflow<T> outflow = outflowFor(interval.flux, diffusionTime);
    addOutflow(outflow, from, target);

    // With no held wall the mean follows from the energy alone. The solver would divide its rounding by the
    // screening, so a screening too small to affect any other mode is left out.
    const auto meanOf = [&](const T* array) {
      return closed && array != nullptr ? arrays.mean(array, count) : 0;
    };
    const double meanChange =
        time * heating *
        ((1 - startShare) * meanOf(interval.meanPower) + startShare * meanOf(interval.startPower));
    const double longest = std::max({sides[0], sides[1], sides[2]}) / sides[0];
    double screening = diffusionTime / time;
    if (closed && screening * longest * longest < (sizeof(T) == 4 ? 1e-3 : 1e-8)) screening = 0;
    solver->enqueue(target, screening);
    if (closed) arrays.setMean(target, meanChange);
    if (interval.flux != nullptr) {
      outflow.wall = 0;
      outflow.withConduction = false;
      if (!advectImplicitly(outflow, screening, target)) return false;
      if (closed) arrays.setMean(target, meanChange);
    }
    arrays.combine(target, 1, target, 1, from);
    return std::isfinite(arrays.mean(target.data(), count));
  }

  /// For the solver's present lengths.
  detail::HeatOutflow<T> outflowFor(const T* flux, double diffusionTime) {
    detail::HeatOutflow<T> outflow{.cells = slab.sizes(),
                                   .flux = flux,
                                   .exchangeRates = {},
                                   .periodic = {},
                                   .held = {},
                                   .wall = static_cast<T>(wallRise),
                                   .withConduction = true,
                                   .factor = static_cast<T>(diffusionTime),
                                   .bottom = slab.min[2] == 0,
                                   .top = slab.max[2] == cells[2] - 1};
    if (flux != nullptr) outflow.fluxBelow = planesAround(flux + 2 * count, fluxGhosts).below;
    for (int axis = 0; axis < 3; ++axis) {
      outflow.exchangeRates[axis] =
          static_cast<T>(1 / (diffusionTime * std::pow(solver->grid().spacing(axis), 2)));
      outflow.periodic[axis] = settings.boundaries[axis] == Boundary::Periodic;
      outflow.held[axis] = settings.boundaries[axis] == Boundary::Dirichlet;
    }
    return outflow;
  }
};

template <class T>
VoxelHeat<T>::VoxelHeat(const ExecutionContext& context, const Cell& cells, const HeatSettings& settings) {
  settings.validate();
  // NOLINTNEXTLINE(modernize-make-unique): State is an aggregate.
  state_.reset(
      new State{detail::suitedToCells(context, detail::ownCells(context, cells).count), cells, settings});
}

template <class T>
VoxelHeat<T>::~VoxelHeat() = default;

template <class T>
bool VoxelHeat<T>::solve(double time, const Vector3<double>& sides, const T* power, const T* flux) {
  requirePositive(time);
  return state_->step({time, sides, sides, power, nullptr, flux}, 0, time, state_->rise, state_->trial);
}

template <class T>
bool VoxelHeat<T>::integrate(const HeatInterval<T>& interval) {
  // The estimate is of backward Euler's error in one step; the extrapolated result is closer still.
  constexpr double relativeTolerance = 5e-4;
  constexpr double leastTolerance = 1e-4;  // In kelvin.
  constexpr int maxRejections = 60;
  requirePositive(interval.time);
  State& s = *state_;
  s.arrays.copy(s.trial, s.rise);
  double wanted = interval.time;
  int rejections = 0;
  for (double done = 0; done < interval.time;) {
    const double parts = std::ceil((interval.time - done) / wanted);
    const double time = (interval.time - done) / parts;
    double error = INFINITY;  // Over the tolerance. A solve with fast flow may converge in a shorter step.
    if (s.step(interval, done, time, s.trial, s.whole) && s.step(interval, done, time / 2, s.trial, s.half) &&
        s.step(interval, done + time / 2, time / 2, s.half, s.halves)) {
      detail::forEach(s.context, s.count,
                      detail::Extrapolate<T>{s.halves.data(), s.whole.data(), s.half.data()});
      error = s.arrays.largest(s.whole) /
              (relativeTolerance * std::max(s.arrays.largest(s.half), std::abs(s.wallRise)) + leastTolerance);
    }
    wanted = time * std::clamp(0.9 / std::sqrt(error), 0.1, 4.0);
    if (error <= 1) {
      s.arrays.copy(s.trial, s.halves);
      done = parts == 1 ? interval.time : done + time;
      rejections = 0;
    } else if (++rejections > maxRejections || wanted < 1e-14 * interval.time) {
      return false;
    }
  }
  return true;
}

template <class T>
double VoxelHeat<T>::largestReciprocalChange() {
  State& s = *state_;
  detail::forEach(s.context, s.count,
                  detail::ReciprocalChange<T>{static_cast<T>(s.settings.initial), s.rise.data(),
                                              s.trial.data(), s.whole.data()});
  return s.arrays.largest(s.whole);
}

template <class T>
void VoxelHeat<T>::accept() {
  state_->arrays.copy(state_->rise, state_->trial);
}

template <class T>
const T* VoxelHeat<T>::trialRise() const {
  return state_->trial.data();
}

template <class T>
std::vector<T> VoxelHeat<T>::rise() const {
  return state_->rise.toHost(state_->context);
}

template <class T>
void VoxelHeat<T>::setRise(std::span<const T> rise) {
  State& s = *state_;
  if (std::ssize(rise) != s.count)
    throw InputError(fmt::format("{} temperatures do not fill {} cells", rise.size(), s.count));
  copyBytes(s.context, s.trial.data(), rise.data(), s.trial.bytes());
  accept();
}

template <class T>
double VoxelHeat<T>::meanRise() const {
  return state_->arrays.mean(state_->rise.data(), state_->count);
}

template <class T>
double VoxelHeat<T>::peakRise() const {
  return state_->arrays.largest(state_->rise);
}

template <class T>
void VoxelHeat<T>::save(std::ostream& stream) const {
  state_->arrays.save(stream, "heat", {{"temperature rise", state_->rise}});
}

template <class T>
void VoxelHeat<T>::restore(std::istream& stream) {
  state_->arrays.restore(stream, "heat", [&](detail::StateValues& /*none*/) {
    return std::vector<typename detail::Arrays<T>::Saved>{{"temperature rise", state_->trial}};
  });
  accept();
}

template class VoxelHeat<float>;
template class VoxelHeat<double>;

}  // namespace hpp
