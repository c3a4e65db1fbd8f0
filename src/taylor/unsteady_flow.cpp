// Mixed loads on many grains, for little more than the cost of plain ones. Exact solves take one step of the
// Adams-Bashforth rule and end at a predicted stretching, which often meets the conditions already. A
// database's grains take no part in the search: see HeldFlow.
#include "loading/isochoric_conditions.hpp"
#include "loading/kinematics.hpp"
#include "taylor/integrator_state.hpp"

namespace hpp {

bool TaylorIntegrator::State::flowsUnsteadily(const Load& load) const {
  // Fewer grains do not average out that rule's errors at the jumps in their stress.
  constexpr double manyGrains = 4096;
  if (!load.isMixed() || grainCount() < manyGrains ||
      std::ranges::any_of(solvers, [](const auto& solver) { return solver->unsteady() == nullptr; }))
    return false;
  if (detail::IsochoricConditions(detail::Conditions(load, {})).drivenByStress()) return false;
  // A stress other than zero can make the gradient run away, which no hold could foresee.
  return !hasDatabase() || (load.stressPath == StressPath::Held &&
                            detail::frobeniusNorm(detail::Conditions(load, {}).stress(load.time)) == 0);
}

void TaylorIntegrator::State::leadBy(const Matrix3<double>& gradient, double time, double stepTime,
                                     std::int64_t steps) {
  detail::HeldFlow& held = unsteady.held;
  while (!held.hasBegun() || held.leadAfter(time, stepTime) < 0) {
    const bool starts = held.isOver() && held.renew(gradient, stepTime);
    const Deviator<double> stretching = toDeviator(held.gradient());
    const PrincipalStretching principal = principalStretching(stretching);
    if (starts) {
      changeLoad(principal, normalized(stretching));
      unsteady.lastTime = 0;
    }
    const detail::PrincipalLoad load{
        principal.theta,
        held.interval() * product(rotationMatrix(conjugate(frame)), axialVector(held.gradient())),
        held.interval() * principal.rate};
    if (unsteady.intervalsAhead == 0) {
      unsteady.intervalsAhead = static_cast<int>(std::clamp<std::int64_t>(
          held.intervalsWithin(static_cast<double>(steps) * stepTime), 1, detail::maxStepsPerPass));
      for (const auto& solver : solvers) solver->unsteady()->runAhead(load, unsteady.intervalsAhead, starts);
    }
    for (const auto& solver : solvers) solver->unsteady()->catchUp(load, starts);
    --unsteady.intervalsAhead;
    held.takeInterval();
  }
}

Deviator<double> TaylorIntegrator::State::storedDirection(const Deviator<double>& stretching) const {
  return rotated(rotationMatrix(conjugate(frame)), normalized(stretching));
}

detail::UnsteadyLoad TaylorIntegrator::State::planMove(const detail::RigidSubstep& substep, double lastRate) {
  const double time = substep.time;
  const Matrix3<double>& start = substep.result.velocityGradient;
  // The rule extrapolates the turns as the driver does the gradient, so both must be smooth.
  constexpr double mostGrowth = 3;
  constexpr double largestChange = 0.2;
  const bool restarts =
      time > mostGrowth * unsteady.lastTime ||
      detail::frobeniusNorm(start - unsteady.lastGradient) > largestChange * detail::frobeniusNorm(start);
  const Matrix3<double>& gradient = restarts ? substep.velocityGradient : start;
  const double rate = norm(toDeviator(gradient));
  const detail::UnsteadyLoad move{
      .turn = time * product(rotationMatrix(conjugate(frame)), axialVector(gradient)),
      .strain = time * rate,
      .substep = {.first = storedDirection(toDeviator(gradient)),
                  .rateRatio = restarts ? 1 : lastRate / rate,
                  .lengthRatio = restarts ? 1 : time / unsteady.lastTime,
                  .moves = true},
      .restarts = restarts};
  unsteady.lastTime = time;
  unsteady.lastGradient = gradient;
  --substepsUntilSort;
  return move;
}

detail::FlowState TaylorIntegrator::State::balanceAfter(const detail::UnsteadyLoad& move,
                                                        const detail::FlowProblem& problem,
                                                        double temperature, double stepTime,
                                                        StepResult& result) {
  using Audited = detail::UnsteadyPhase::Audited;
  const Audited audited = !unsteady.held.hasBegun()                   ? Audited::NotStarted
                          : unsteady.held.leadAfter(0, stepTime) == 0 ? Audited::Level
                                                                      : Audited::Ahead;
  detail::MeanBalance search(problem, tolerance());
  const auto solve = [&](detail::UnsteadyLoad load) {
    load.substep.last = storedDirection(search.trial());
    std::vector<detail::PhaseStep> own;
    own.reserve(solvers.size());
    for (const auto& solver : solvers)
      own.push_back(solver->unsteady()->advance(load, norm(search.trial()), temperature, audited));
    report(own, result);
    requireSolved(result);
  };
  solve(move);
  const double fluidity = norm(search.trial()) / norm(result.stress);
  for (int i = 0; i < 5; ++i) search.compliance()[i] = fluidity * unsteady.compliance[i];
  while (search.take(result.stress)) solve({});
  for (int i = 0; i < 5; ++i) unsteady.compliance[i] = 1 / fluidity * search.compliance()[i];
  if (accepts(search.result())) return search.result();
  unsteady.compliance = {};
  unsteady.held.distrust();
  return balanceExactly(problem, temperature, result);
}

Matrix3<double> TaylorIntegrator::State::flowUnsteadily(detail::RigidSubstep& substep, double stepTime,
                                                        std::int64_t steps) {
  const double time = substep.time;
  const Matrix3<double> start = substep.result.velocityGradient;
  const auto meetConditions = [&](const detail::UnsteadyLoad& move, const Deviator<double>& guess) {
    return substep.meetConditions([&](detail::FlowProblem problem) {
      problem.guess = guess;
      return balanceAfter(move, problem, substep.temperature[1], stepTime, substep.result);
    });
  };
  if (time == 0 || (!hasDatabase() && substepsUntilSort <= 0)) {
    changeLoad({.frame = frame}, normalized(toDeviator(start)));
    unsteady.lastTime = 0;
  }
  if (time == 0) {
    unsteady = {};
    const Matrix3<double> first = meetConditions({}, toDeviator(start));
    if (!hasDatabase()) return first;
    // The twins alone give the first hold its gradient, and then the other grains have their say.
    leadBy(first, 0, stepTime, steps);
    return meetConditions({}, toDeviator(first));
  }

  if (hasDatabase()) {
    leadBy(start, time, stepTime, steps);
    unsteady.held.moveAggregate(substep.velocityGradient, time);
  }
  const Deviator<double> guess = toDeviator(start) + time * unsteady.trend;
  const Matrix3<double> end = meetConditions(planMove(substep, norm(guess)), guess);
  // The stretching is rough on the scale of a substep, so its trend is a mean over this much of |L| t.
  constexpr double memory = 0.06;
  const double weight = std::min(time * detail::frobeniusNorm(start) / memory, 1.0);
  unsteady.trend = (1 - weight) * unsteady.trend + weight / time * toDeviator(end - start);
  return end;
}

}  // namespace hpp
