#include "hpp/voxel/heat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/for_each.hpp"
#include "core/ranks.hpp"
#include "hpp/core/error.hpp"
#include "voxel/arrays.hpp"
#include "voxel/heat_loops.hpp"

namespace hpp {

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
  detail::Arrays<T> arrays{context};
  Buffer<T> rise = arrays.zeros(count);
  Buffer<T> trial = arrays.zeros(count);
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

  /// Van der Vorst's BiCGStab on x + M^-1 A x = trial, where M is the screened Laplacian and A the advection.
  bool advectImplicitly(detail::Advect<T> advect, double screening) {
    if (krylov[0].size() == 0) {
      for (Buffer<T>& array : krylov) array = arrays.zeros(count);
    }
    auto& [residual, shadow, direction, image, second] = krylov;
    const auto apply = [&](const Buffer<T>& x, Buffer<T>& result) {
      result.zero(context);
      advect.rise = x.data();
      advect.riseAround = planesAround(x.data(), riseGhosts);
      advect.target = result.data();
      detail::forEach(context, count, advect);
      solver->enqueue(result, screening);
      if (closed) arrays.setMean(result, 0);
      arrays.combine(result, 1, x, -1, result);
    };
    // Starting from the last step makes the tolerance a share of the change, so errors do not build up.
    apply(rise, residual);
    arrays.combine(residual, 1, trial, -1, residual);
    arrays.copy(trial, rise);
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
      arrays.combine(trial, 1, trial, step, direction);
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
      arrays.combine(trial, 1, trial, smoothing, residual);
      arrays.combine(residual, 1, residual, -smoothing, second);
      const double previous = std::exchange(overlap, arrays.dot(shadow, residual));
      const double memory = overlap / previous * step / smoothing;
      arrays.combine(direction, 1, direction, -smoothing, image);
      arrays.combine(direction, memory, direction, 1, residual);
    }
    return false;
  }
};

template <class T>
VoxelHeat<T>::VoxelHeat(const ExecutionContext& context, const Cell& cells, const HeatSettings& settings) {
  settings.validate();
  // NOLINTNEXTLINE(modernize-make-unique): State is an aggregate.
  state_.reset(new State{context, cells, settings});
}

template <class T>
VoxelHeat<T>::~VoxelHeat() = default;

template <class T>
bool VoxelHeat<T>::solve(double time, const Vector3<double>& sides, const T* power, const T* flux) {
  if (!std::isnormal(time) || time < 0) throw InputError("a heat step needs a positive time");
  State& s = *state_;
  const HeatSettings& settings = s.settings;
  // Lengths are in units of the first side, which keeps every factor within single precision's range.
  s.solver->setLengths((1 / sides[0]) * sides);
  const double capacity = settings.density * settings.specificHeat;
  const double diffusionTime = sides[0] * sides[0] * capacity / settings.conductivity;
  const double screening = diffusionTime / time;
  const double wallRise = settings.wall.value_or(settings.initial) - settings.initial;
  detail::forEach(
      s.context, s.count,
      detail::HeatSources<T>{s.rise.data(), static_cast<T>(screening), power,
                             static_cast<T>(diffusionTime * settings.fraction / capacity), s.trial.data()});
  detail::Advect<T> advect{s.slab.sizes(),
                           flux,
                           {},
                           {},
                           {},
                           static_cast<T>(wallRise),
                           nullptr,
                           static_cast<T>(diffusionTime),
                           s.trial.data(),
                           s.slab.min[2] == 0,
                           s.slab.max[2] == s.cells[2] - 1};
  if (flux != nullptr) advect.fluxBelow = s.planesAround(flux + 2 * s.count, s.fluxGhosts).below;
  for (int axis = 0; axis < 3; ++axis) {
    advect.exchangeRates[axis] =
        static_cast<T>(1 / (diffusionTime * std::pow(s.solver->grid().spacing(axis), 2)));
    advect.periodic[axis] = settings.boundaries[axis] == Boundary::Periodic;
    advect.held[axis] = settings.boundaries[axis] == Boundary::Dirichlet;
    if (!advect.held[axis] || wallRise == 0) continue;
    for (const Side side : {Side::Low, Side::High}) s.solver->addWallData(s.trial, axis, side, wallRise);
  }
  if (flux != nullptr && wallRise != 0) detail::forEach(s.context, s.count, advect);

  // With no held wall the mean follows from the energy alone. The solver would divide its rounding by the
  // screening, so a screening too small to affect any other mode is left out.
  const double meanRise =
      s.closed
          ? this->meanRise() +
                (power != nullptr ? time * settings.fraction / capacity * s.arrays.mean(power, s.count) : 0)
          : 0;
  const double longest = std::max({sides[0], sides[1], sides[2]}) / sides[0];
  const double kept =
      s.closed && screening * longest * longest < (sizeof(T) == 4 ? 1e-3 : 1e-8) ? 0 : screening;
  s.solver->enqueue(s.trial, kept);
  if (s.closed) s.arrays.setMean(s.trial, meanRise);
  advect.inflow = 0;
  if (flux != nullptr) {
    if (!s.advectImplicitly(advect, kept)) return false;
    if (s.closed) s.arrays.setMean(s.trial, meanRise);
  }
  return std::isfinite(s.arrays.mean(s.trial.data(), s.count));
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
  state_->arrays.save(stream, "heat", {&state_->rise});
}

template <class T>
void VoxelHeat<T>::restore(std::istream& stream) {
  state_->arrays.restore(stream, "heat", {&state_->trial});
  accept();
}

template class VoxelHeat<float>;
template class VoxelHeat<double>;

}  // namespace hpp
