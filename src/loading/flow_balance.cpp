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

MeanBalance::MeanBalance(const FlowProblem& problem, double tolerance)
    : problem_(problem), tolerance_(tolerance), trial_(problem.given + mapped(problem.free, problem.guess)) {}

Deviator<double> MeanBalance::misfit(const FlowState& state) const {
  return mapped(problem_.free, state.stress - problem_.stress);
}

bool MeanBalance::take(const Deviator<double>& stress) {
  constexpr int maxEvaluations = 40;
  constexpr int patience = 8;
  FlowState next{trial_, stress};
  next.residual = norm(misfit(next)) / norm(stress);
  if (count_++ > 0) {
    learn(next);
  } else {
    present_ = best_ = next;
    // An isotropic solid's compliance across its direction of flow.
    if (compliance_ == DeviatorMap<double>{}) {
      for (int i = 0; i < 5; ++i) compliance_[i] = norm(trial_) / norm(stress) * problem_.free[i];
    }
  }
  if (!(best_.residual > tolerance_ && count_ < maxEvaluations && sinceBest_ < patience)) return false;
  step_ = -1 * mapped(compliance_, misfit(present_));
  step_ = std::min(0.5 * norm(present_.stretching) / norm(step_), 1.0) * step_;
  trial_ = present_.stretching + step_;
  return true;
}

void MeanBalance::learn(const FlowState& next) {
  const Deviator<double> change = misfit(next) - misfit(present_);
  const double curvature = dot(step_, change);
  const double descent = -dot(step_, misfit(present_));
  // Where roughness hides the curvature, the update would make the compliance boundless.
  if (curvature > 0.02 * descent) {
    const Deviator<double> image = mapped(compliance_, change);
    addDyad(compliance_, (1 + dot(change, image) / curvature) / curvature, step_, step_);
    addDyad(compliance_, -1 / curvature, step_, image);
    addDyad(compliance_, -1 / curvature, image, step_);
  }
  // A step far past the minimum only teaches the curvature.
  if (curvature < 3 * descent) present_ = next;
  ++sinceBest_;
  if (next.residual < best_.residual) {
    best_ = next;
    sinceBest_ = 0;
  }
}

FlowState MeanBalance::result() const {
  FlowState found = best_;
  found.stress = stressMeeting(problem_, best_);
  if (best_.residual <= tolerance_) found.stretching = best_.stretching - mapped(compliance_, misfit(best_));
  return found;
}

FlowState balanceMean(const FlowProblem& problem, double tolerance,
                      const std::function<Deviator<double>(const Deviator<double>&)>& meanStress) {
  MeanBalance search(problem, tolerance);
  while (search.take(meanStress(search.trial()))) continue;
  return search.result();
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
