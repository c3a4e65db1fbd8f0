#include "hpp/loading/integrator.hpp"

#include "hpp/core/error.hpp"
#include "loading/kinematics.hpp"

namespace hpp {

int detail::substepsOf(const Load& load, double largest) {
  const double deformation = frobeniusNorm(load.velocityGradient) * stepTime(load);
  return std::max(static_cast<int>(std::ceil(deformation / largest)), 1);
}

Matrix3<double> StepResult::cauchyStress() const {
  return toMatrix(stress) - detail::scaled(pressure, identityMatrix<double>());
}

void Integrator::requireIntact() const {
  if (failed_)
    throw Error(
        "a step failed, or a saved state was damaged, and left the grains part of the way through; start "
        "afresh, or restore a saved state");
}

void Integrator::beginLoad(const Load& load) {
  requireIntact();
  load.validate(isElastic());
  if (!loads_.empty() && loads_.back().stepsTaken == 0) loads_.pop_back();
  loads_.push_back({load, 0});
}

std::span<const StepResult> Integrator::advance(std::int64_t steps) {
  if (loads_.empty()) throw InputError("advance() needs a load: call beginLoad() first");
  if (steps < 0) throw InputError("the number of steps cannot be negative");
  requireIntact();
  failed_ = true;
  takeSteps(steps);
  failed_ = false;
  return std::span(history_).last(steps);
}

std::span<const StepResult> Integrator::run(const Load& load) {
  beginLoad(load);
  return advance(load.steps);
}

StepResult Integrator::loadStart() const {
  const std::int64_t before = std::ssize(history_) - loads_.back().stepsTaken;
  return before > 0 ? history_[before - 1] : StepResult();
}

StepResult Integrator::lastState() const { return history_.empty() ? StepResult() : history_.back(); }

StepResult Integrator::stateAfter(double steps) const {
  const Load& load = loads_.back().load;
  const StepResult origin = loadStart();
  const double elapsed = load.time * steps / static_cast<double>(load.steps);
  return {.time = origin.time + elapsed,
          .strain = origin.strain + std::sqrt(2.0 / 3) * norm(toDeviator(load.velocityGradient)) * elapsed,
          .deformationGradient = product(detail::isochoricExponential(load.velocityGradient, elapsed),
                                         origin.deformationGradient)};
}

void Integrator::finishStep(StepResult result) {
  auto& [load, taken] = loads_.back();
  const auto steps = static_cast<double>(taken + 1);
  if (load.isPlain() && !isElastic()) {
    const StepResult end = stateAfter(steps);
    result.strain = end.strain;
    result.deformationGradient = end.deformationGradient;
    result.velocityGradient = load.velocityGradient;
  }
  result.time = loadStart().time + load.time * steps / static_cast<double>(load.steps);
  if (load.temperature[0] > 0 || result.temperature == 0)
    result.temperature = detail::temperatureOf(load, loadStart(), steps / static_cast<double>(load.steps));
  history_.push_back(std::move(result));
  ++taken;
}

}  // namespace hpp
