#include <fmt/core.h>

#include <algorithm>

#include "taylor/integrator_state.hpp"
#include "taylor/kinematics.hpp"

namespace hpp {
namespace {

using detail::PhaseStep;

/// Of |L| dt. It takes a strain step of 0.02 in plane strain whole.
constexpr double largestSubstep = 0.03;

/// A sort costs about as much as this many substeps save.
constexpr std::int64_t substepsPerSort = 32;

constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

double stepTime(const Load& load) { return load.time / static_cast<double>(load.steps); }

int substepsOf(const Load& load) {
  const double deformation = detail::frobeniusNorm(load.velocityGradient) * stepTime(load);
  return std::max(static_cast<int>(std::ceil(deformation / largestSubstep)), 1);
}

/// Turns the sum over phases, in the principal frame, into a result.
void report(const PhaseStep& total, const Quaternion<double>& frame, bool measured, StepResult& result) {
  const Matrix3<double> rotation = rotationMatrix(frame);
  result.correction = rotated(rotation, total.correction);
  result.stress = rotated(rotation, total.stress + total.correction);
  const auto errorAlong = [&](const Deviator<double>& gradient) {
    const Deviator<double> principal = rotated(transposed(rotation), gradient);
    double variance = 0;
    for (int i = 0; i < 5; ++i) variance += principal[i] * dot(total.covariance[i], principal);
    return measured ? std::sqrt(std::max(variance, 0.0)) : unmeasured;
  };
  result.stressError = errorAlong(std::sqrt(1.5) * normalized(result.stress));
  for (int at = 0; at < 6; ++at) {
    Matrix3<double> selector{};
    selector[symmetricComponents[at][0]][symmetricComponents[at][1]] = 1;
    result.componentErrors[at] = errorAlong(toDeviator(selector));
  }
  result.grainStressError = measured ? std::sqrt(total.squaredError / total.squaredStress) : unmeasured;
  result.textureError = measured ? total.misorientation : unmeasured;
}

}  // namespace

Evaluator TaylorOptions::evaluatorFor(std::int64_t grains) const {
  if (evaluator != Evaluator::Auto) return evaluator;
  return grains / 4 < (audit > 0 ? audit : TaylorOptions().audit) ? Evaluator::Exact : Evaluator::Table;
}

void TaylorOptions::validate() const {
  if (audit < 0 || audit == 1 || audit > detail::chunkGrains) {
    throw InputError(fmt::format("audit must be 0, or from 2 to {}, not {}", detail::chunkGrains, audit));
  }
}

void TaylorOptions::requireMemory(const ExecutionContext& context, const Texture& texture) const {
  const auto perGrain = precision == Precision::Single ? detail::GrainSet<float>::bytesPerGrain
                                                       : detail::GrainSet<double>::bytesPerGrain;
  hpp::requireMemory(context.device,
                     perGrain(evaluatorFor(texture.size()) == Evaluator::Exact, !texture.hasEqualWeights()) *
                         static_cast<double>(texture.size()),
                     fmt::format("{} grains", texture.size()));
}

void Load::validate() const {
  const double size = detail::frobeniusNorm(velocityGradient);
  if (!std::isfinite(size)) throw InputError("L must be finite");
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

TaylorIntegrator::TaylorIntegrator(const ExecutionContext& context, std::vector<Phase> phases,
                                   const TaylorOptions& options)
    : state_(std::make_unique<State>(State{context, options, std::move(phases), {}})) {
  options.validate();
  double total = 0;
  for (const Phase& phase : state_->phases) {
    phase.material.validate();
    options.requireMemory(context, phase.texture);
    if (!std::isnormal(phase.fraction) || phase.fraction < 0)
      throw InputError("a phase's fraction must be positive");
    total += phase.fraction;
  }
  if (total == 0) throw InputError("an aggregate needs at least one phase");
  state_->solvers.reserve(state_->phases.size());
  for (Phase& phase : state_->phases) {
    phase.fraction /= total;
    if (options.evaluatorFor(phase.texture.size()) == Evaluator::Exact) {
      phase.database.reset();
    } else if (!phase.database) {
      phase.database = CrystalDatabase::build(context, phase.material);
    }
    if (options.precision == Precision::Single) {
      state_->solvers.emplace_back(std::in_place_index<0>, context, phase, options);
    } else {
      state_->solvers.emplace_back(std::in_place_index<1>, context, phase, options);
    }
  }
  context.synchronize();
}

TaylorIntegrator::~TaylorIntegrator() = default;
TaylorIntegrator::TaylorIntegrator(TaylorIntegrator&&) noexcept = default;
TaylorIntegrator& TaylorIntegrator::operator=(TaylorIntegrator&&) noexcept = default;

void TaylorIntegrator::beginLoad(const Load& load) {
  load.validate();
  if (!state_->loads.empty() && state_->loads.back().stepsTaken == 0) state_->loads.pop_back();
  state_->loads.push_back({load, 0});
}

void TaylorIntegrator::State::changeLoad(const PrincipalStretching& stretching,
                                         const Deviator<double>& direction, std::int64_t substeps) {
  const bool similar = dot(direction, lastDirection) > 0.95;
  const bool first = lastDirection == Deviator<double>{};
  const detail::LoadChange change{
      stretching.frame == frame ? Quaternion<double>{1, 0, 0, 0}
                                : compose(conjugate(stretching.frame), frame),
      similar, first || substepsUntilSort <= 0 || (!similar && substeps >= substepsPerSort / 2)};
  for (detail::AnyPhaseSolver& any : solvers) {
    std::visit(
        [&](auto& solver) {
          for (auto* set : solver.sets()) set->change(change);
        },
        any);
  }
  if (change.sort) substepsUntilSort = substepsPerSort;
  frame = stretching.frame;
  lastDirection = direction;
}

void TaylorIntegrator::State::deform(const PrincipalStretching& stretching, std::span<StepResult> results) {
  const Load& load = loads.back().load;
  const bool startsLoad = loads.back().stepsTaken == 0;
  const int substeps = substepsOf(load);
  if (startsLoad)
    changeLoad(stretching, normalized(toDeviator(load.velocityGradient)), substeps * load.steps);
  const double time = stepTime(load) / substeps;
  const detail::PrincipalLoad principal{
      stretching.theta, time * product(rotationMatrix(conjugate(frame)), axialVector(load.velocityGradient)),
      time * stretching.rate, substeps};
  const auto count = static_cast<int>(results.size());
  substepsUntilSort -= std::int64_t{substeps} * count;

  std::vector<PhaseStep> totals(count);
  bool measured = true;
  for (std::size_t index = 0; index < phases.size(); ++index) {
    std::vector<PhaseStep> steps(count);
    const auto advancePhase = [&](auto& solver) {
      solver.model.setTheta(stretching.theta);
      const auto means = solver.grains.advance(solver.model, principal, count, startsLoad);
      if (solver.audit) solver.audit->advance(solver.model, principal, startsLoad, steps);
      for (int at = 0; at < count; ++at) {
        steps[at].stress = means[at];
        if (!solver.audit) steps[at].squaredStress = dot(means[at], means[at]);
      }
      measured = measured && (solver.audit || solver.evaluator == Evaluator::Exact);
    };
    std::visit(advancePhase, solvers[index]);

    const Phase& phase = phases[index];
    const double rateFactor =
        std::pow(stretching.rate / phase.material.referenceRate, phase.material.rateSensitivity);
    const double share = phase.fraction * rateFactor;
    for (int at = 0; at < count; ++at) {
      PhaseStep& total = totals[at];
      const PhaseStep& step = steps[at];
      total.stress = total.stress + share * step.stress;
      total.correction = total.correction + share * step.correction;
      for (int i = 0; i < 5; ++i)
        total.covariance[i] = total.covariance[i] + share * share * step.covariance[i];
      total.squaredError += share * rateFactor * step.squaredError;
      total.squaredStress += share * rateFactor * step.squaredStress;
      total.misorientation += phase.fraction * step.misorientation;
    }
  }
  for (int at = 0; at < count; ++at) report(totals[at], frame, measured, results[at]);
}

std::span<const StepResult> TaylorIntegrator::advance(std::int64_t steps) {
  State& state = *state_;
  if (state.loads.empty()) throw InputError("advance() needs a load: call beginLoad() first");
  if (steps < 0) throw InputError("the number of steps cannot be negative");
  auto& [load, taken] = state.loads.back();
  const Matrix3<double>& gradient = load.velocityGradient;
  const PrincipalStretching stretching = principalStretching(toDeviator(gradient));
  const bool rigid = stretching.rate <= 1e-14 * detail::frobeniusNorm(gradient);
  const std::int64_t before = std::ssize(state.history) - taken;
  const StepResult origin = before > 0 ? state.history[before - 1] : StepResult();

  for (std::int64_t left = steps; left > 0;) {
    std::vector<StepResult> results(std::min<std::int64_t>(left, detail::maxStepsPerPass));
    if (!rigid) state.deform(stretching, results);
    for (StepResult& result : results) {
      const double elapsed = load.time * static_cast<double>(++taken) / static_cast<double>(load.steps);
      result.time = origin.time + elapsed;
      result.strain = origin.strain + std::sqrt(2.0 / 3) * stretching.rate * elapsed;
      result.deformationGradient =
          product(detail::isochoricExponential(gradient, elapsed), origin.deformationGradient);
      if (rigid) {
        state.frame =
            normalized(compose(fromRotationVector(stepTime(load) * axialVector(gradient)), state.frame));
        result.textureError = origin.textureError;
      }
      state.history.push_back(result);
    }
    left -= std::ssize(results);
  }
  return std::span(state.history).last(steps);
}

std::span<const StepResult> TaylorIntegrator::run(const Load& load) {
  beginLoad(load);
  return advance(load.steps);
}

std::int64_t TaylorIntegrator::suggestedSteps() const {
  // In rough units of one table lookup.
  double cost = 0;
  for (const Phase& phase : state_->phases) {
    const Evaluator evaluator = state_->options.evaluatorFor(phase.texture.size());
    const double each = evaluator == Evaluator::Series  ? static_cast<double>(phase.database->terms()) / 20
                        : evaluator == Evaluator::Exact ? 10
                                                        : 1;
    cost += each * static_cast<double>(phase.texture.size());
  }
  const double budget = state_->context.onGpu() ? 2e11 : 2e8 * state_->context.threadCount();
  return static_cast<std::int64_t>(std::clamp<double>(budget / cost, 8, detail::maxStepsPerPass));
}

const std::vector<StepResult>& TaylorIntegrator::history() const { return state_->history; }
const std::vector<TaylorIntegrator::LoadRecord>& TaylorIntegrator::loads() const { return state_->loads; }
const std::vector<Phase>& TaylorIntegrator::phases() const { return state_->phases; }

std::vector<Quaternion<double>> TaylorIntegrator::orientations(std::size_t phase, std::int64_t first,
                                                               std::int64_t count) const {
  return std::visit(
      [&](const auto& solver) { return solver.grains.orientations(state_->frame, first, count); },
      state_->solvers.at(phase));
}

std::vector<PoleFigure> TaylorIntegrator::poleFigures(std::size_t phase) const {
  const Material& material = state_->phases.at(phase).material;
  PoleFigureCounter counter(state_->context, material.lattice, material.cOverA);
  std::visit([&](const auto& solver) { solver.grains.countPoles(state_->frame, counter); },
             state_->solvers[phase]);
  return counter.figures();
}

}  // namespace hpp
