// Mixed conditions on a rigid aggregate: finds the free part of the stretching at which the stress is as
// given.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "hpp/core/maps.hpp"

namespace hpp::detail::inline loading {

struct FlowProblem {
  DeviatorMap<double> free{};  ///< The projection on the free components.
  Deviator<double> given{};    ///< The stretching in the others.
  Deviator<double> stress{};   ///< To be met in the free ones.
  Deviator<double> guess{};    ///< Of the stretching.
};

struct FlowState {
  Deviator<double> stretching{};
  Deviator<double> stress{};
  double residual = 0;  ///< What the last iterate missed of the stress, over its size.
};

/// Solves a problem whose given stretching is not zero.
using FlowSolver = std::function<FlowState(const FlowProblem&)>;

/// The stress of a state that nearly meets the conditions, with its misfit taken out. The work rate is
/// stationary at the solution, so the other components make up for it.
Deviator<double> stressMeeting(const FlowProblem& problem, const FlowState& state);

/// The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno on the mean stress alone. The caller
/// finds each stress, so the searches of many aggregates can go on side by side.
class MeanBalance {
 public:
  MeanBalance(const FlowProblem& problem, double tolerance);

  /// The change in stretching for a change in stress, as it has learnt it. A search that is given one before
  /// its first stress starts from that, and not from an isotropic solid's.
  [[nodiscard]] DeviatorMap<double>& compliance() { return compliance_; }

  /// The stretching whose stress it needs next.
  [[nodiscard]] const Deviator<double>& trial() const { return trial_; }

  /// Takes the stress at trial(), and returns whether it needs another.
  bool take(const Deviator<double>& stress);

  /// The best iterate, with the last step applied to first order, whether or not that meets the tolerance.
  [[nodiscard]] FlowState result() const;

 private:
  [[nodiscard]] Deviator<double> misfit(const FlowState& state) const;
  void learn(const FlowState& next);

  FlowProblem problem_;
  double tolerance_;
  Deviator<double> trial_;
  Deviator<double> step_{};
  FlowState present_;
  FlowState best_;
  DeviatorMap<double> compliance_{};
  int count_ = 0;
  int sinceBest_ = 0;
};

/// Takes a MeanBalance to its end.
FlowState balanceMean(const FlowProblem& problem, double tolerance,
                      const std::function<Deviator<double>(const Deviator<double>&)>& meanStress);

/// The range of m among an aggregate's slip systems. Its own m lies within it, and changes with the rate.
struct RateSensitivities {
  double least = INFINITY;
  double most = 0;

  void include(double m) { *this = {std::min(least, m), std::max(most, m)}; }
};

/// Also takes creep, where no stretching is given.
FlowState balance(const FlowProblem& problem, const RateSensitivities& sensitivities,
                  const FlowSolver& solver);

}  // namespace hpp::detail::inline loading
