#include "loading/flow_balance.hpp"

#include <algorithm>
#include <utility>

#include "hpp/core/error.hpp"

namespace hpp::detail::inline loading {

Deviator<double> stressMeeting(const FlowProblem& problem, const FlowState& state) {
  const Deviator<double> misfit = mapped(problem.free, state.stress - problem.stress);
  return state.stress - misfit +
         dot(misfit, state.stretching) / dot(problem.given, problem.given) * problem.given;
}

FlowState balanceMean(const FlowProblem& problem, double tolerance,
                      const std::function<Deviator<double>(const Deviator<double>&)>& meanStress) {
  constexpr int maxEvaluations = 40;
  constexpr int patience = 8;
  const auto evaluate = [&](const Deviator<double>& stretching) {
    FlowState state{stretching, meanStress(stretching)};
    state.residual = norm(mapped(problem.free, state.stress - problem.stress)) / norm(state.stress);
    return state;
  };
  const auto misfit = [&](const FlowState& state) {
    return mapped(problem.free, state.stress - problem.stress);
  };

  FlowState present = evaluate(problem.given + mapped(problem.free, problem.guess));
  FlowState best = present;
  // An isotropic solid's compliance across its direction of flow.
  DeviatorMap<double> compliance = problem.free;
  for (Deviator<double>& row : compliance.values) row = norm(present.stretching) / norm(present.stress) * row;
  for (int count = 1, sinceBest = 0;
       best.residual > tolerance && count < maxEvaluations && sinceBest < patience; ++count) {
    Deviator<double> step = -1 * mapped(compliance, misfit(present));
    step = std::min(0.5 * norm(present.stretching) / norm(step), 1.0) * step;
    const FlowState next = evaluate(present.stretching + step);
    const Deviator<double> change = misfit(next) - misfit(present);
    const double curvature = dot(step, change);
    const double descent = -dot(step, misfit(present));
    // Where roughness hides the curvature, the update would make the compliance boundless.
    if (curvature > 0.02 * descent) {
      const Deviator<double> image = mapped(compliance, change);
      addDyad(compliance, (1 + dot(change, image) / curvature) / curvature, step, step);
      addDyad(compliance, -1 / curvature, step, image);
      addDyad(compliance, -1 / curvature, image, step);
    }
    // A step far past the minimum only teaches the curvature.
    if (curvature < 3 * descent) present = next;
    ++sinceBest;
    if (next.residual < best.residual) {
      best = next;
      sinceBest = 0;
    }
  }

  const Deviator<double> rest = misfit(best);
  best.stress = stressMeeting(problem, best);
  if (best.residual <= tolerance) best.stretching = best.stretching - mapped(compliance, rest);
  return best;
}

FlowState balance(const FlowProblem& problem, const RateSensitivities& sensitivities,
                  const FlowSolver& solver) {
  if (norm(problem.given) > 0) return solver(problem);
  const Deviator<double> wanted = mapped(problem.free, problem.stress);
  if (norm(wanted) == 0) return {};

  // Creep is a test at a given rate along the stress, whose rate the power law then scales.
  constexpr double slowest = 1e-100;
  constexpr double fastest = 1e100;
  constexpr int maxScalings = 50;
  const Deviator<double> along = normalized(wanted);
  FlowProblem driven{.free = problem.free, .guess = problem.guess};
  addDyad(driven.free, -1, along, along);
  double rate = dot(problem.guess, along);
  if (!(rate >= slowest)) {
    rate = 1;
    driven.guess = {};
  }
  // The largest m cannot overshoot. After it comes the secant's, and bisection where that would overshoot.
  const bool uniform = sensitivities.least == sensitivities.most;
  double sensitivity = sensitivities.most;
  double lastRate = rate;
  double lastRatio = 1;
  double tooSlow = 0;
  double tooFast = INFINITY;
  for (int scaling = 0; scaling < maxScalings; ++scaling) {
    driven.given = rate * along;
    const FlowState found = solver(driven);
    const double ratio = norm(wanted) / dot(found.stress, along);
    if (rate != lastRate) {
      sensitivity = std::clamp(std::log(lastRatio / ratio) / std::log(rate / lastRate), sensitivities.least,
                               sensitivities.most);
    }
    (ratio > 1 ? tooSlow : tooFast) = rate;
    double next = std::clamp(rate * std::pow(ratio, 1 / sensitivity), slowest, fastest);
    if (next < tooSlow || next > tooFast) next = std::sqrt(tooSlow * tooFast);
    const double factor = next / rate;
    // A single m scales a near miss exactly. The rate also settles where it is out of range.
    const bool settled = (uniform || scaling > 0) && std::abs(factor - 1) < 1e-3;
    if (settled || (uniform && std::abs(ratio - 1) < 1e-3))
      return {factor * found.stretching, ratio * found.stress, found.residual};
    lastRate = std::exchange(rate, next);
    lastRatio = ratio;
    driven.guess = factor * found.stretching;
  }
  throw NotConverged("no rate of creep was found for the stress given");
}

}  // namespace hpp::detail::inline loading
