#include "hpp/taylor/loading.hpp"

#include <fmt/core.h>

#include "hpp/core/error.hpp"
#include "taylor/kinematics.hpp"

namespace hpp {

int detail::substepsOf(const Load& load) {
  // Of |L| dt. It takes a strain step of 0.02 in plane strain whole.
  constexpr double largestSubstep = 0.03;
  const double deformation = frobeniusNorm(load.velocityGradient) * stepTime(load);
  return std::max(static_cast<int>(std::ceil(deformation / largestSubstep)), 1);
}

void detail::requireRange(std::int64_t first, std::int64_t count, std::int64_t size) {
  if (first < 0 || count < 0 || count > size - first)
    throw InputError("the range of grains is out of bounds");
}

void Load::validate() const {
  const double size = detail::frobeniusNorm(velocityGradient);
  if (!std::isfinite(size)) throw InputError("L must be finite");
  for (int at = 0; at < 9; ++at) {
    if (velocityGradient[at / 3][at % 3] != 0 && !(size > 1e-30 && size < 1e30))
      throw InputError("|L| must be zero, or from 1e-30 to 1e30");
  }
  if (!std::isnormal(time) || time < 0) throw InputError(fmt::format("time must be positive, not {}", time));
  if (steps < 1 || steps > maxSteps)
    throw InputError(fmt::format("steps must be from 1 to {}, not {}", maxSteps, steps));
  // The allowance is for components that were rounded to six figures.
  if (const double trace = detail::trace(velocityGradient); std::abs(trace) > 1e-5 * size) {
    throw InputError(
        fmt::format("L has a trace of {:.3g}, but the rigid model keeps volume: make its diagonal "
                    "sum to zero",
                    trace));
  }
  if (size * time > maxDeformation) {
    throw InputError(fmt::format("|L| times the time is {:.4g}, and the limit for one load is {}",
                                 size * time, maxDeformation));
  }
}

void Integrator::beginLoad(const Load& load) {
  load.validate();
  if (!loads_.empty() && loads_.back().stepsTaken == 0) loads_.pop_back();
  loads_.push_back({load, 0});
}

std::span<const StepResult> Integrator::advance(std::int64_t steps) {
  if (loads_.empty()) throw InputError("advance() needs a load: call beginLoad() first");
  if (steps < 0) throw InputError("the number of steps cannot be negative");
  takeSteps(steps);
  return std::span(history_).last(steps);
}

std::span<const StepResult> Integrator::run(const Load& load) {
  beginLoad(load);
  return advance(load.steps);
}

StepResult Integrator::stateAfter(double steps) const {
  const auto& [load, taken] = loads_.back();
  const std::int64_t before = std::ssize(history_) - taken;
  const StepResult origin = before > 0 ? history_[before - 1] : StepResult();
  const double elapsed = load.time * steps / static_cast<double>(load.steps);
  return {.time = origin.time + elapsed,
          .strain = origin.strain + std::sqrt(2.0 / 3) * norm(toDeviator(load.velocityGradient)) * elapsed,
          .deformationGradient = product(detail::isochoricExponential(load.velocityGradient, elapsed),
                                         origin.deformationGradient)};
}

void Integrator::finishStep(StepResult result) {
  const StepResult end = stateAfter(static_cast<double>(loads_.back().stepsTaken + 1));
  result.time = end.time;
  result.strain = end.strain;
  result.deformationGradient = end.deformationGradient;
  history_.push_back(result);
  ++loads_.back().stepsTaken;
}

}  // namespace hpp
