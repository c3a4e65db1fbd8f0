// Phases of rigid grains in their self-consistent medium: the solve of one state, and the move to the next.
#pragma once

#include "self_consistent/embedded_phase.hpp"
#include "self_consistent/medium.hpp"

namespace hpp::detail::inline self_consistent {

/// The state to be solved, as a move from the accepted one at its rates.
struct Instant {
  std::vector<Ellipsoid> shapes;
  double temperature = 0;  ///< In kelvin, or 0 for none.
  double strain = 0;       ///< This is |D| dt,
  Vector3<double> turn{};  ///< and this the sample's spin times dt.
  double carry = 0;        ///< See Medium::solve().

  // VPSC's conventions need the rest.
  std::optional<double> lawRate = {};  ///< A law that reads the strain rate gets this, whatever is found.
  double speed = 1;                    ///< The power law takes every rate as so many times faster.
  bool limitsTwins = true;
};

/// A phase's means, for a unit norm of the aggregate's stretching.
struct PhaseRates {
  Deviator<double> stress{};  ///< In MPa.
  Deviator<double> stretching{};
  Matrix3<double> extraGradient{};  ///< This is its velocity gradient less the aggregate's.
};

struct AggregateRates {
  std::vector<PhaseRates> phases = {};
  double power = 0;   ///< This is the mean of each grain's stress times its stretching.
  double change = 0;  ///< This is the RMS change of the grains' slip rates, since they were last accepted.
};

/// Every function is collective.
class Aggregate {
 public:
  /// The fractions must sum to 1. Throws InputError.
  Aggregate(const ExecutionContext& context, std::span<const Constituent> phases,
            const SelfConsistentOptions& options);

  /// A FlowSolver, whose residual is the relative error left. Throws NotConverged, and then leaves the
  /// accepted state as it was.
  FlowState solve(const FlowProblem& problem, const Instant& instant);

  /// Of the last solve.
  AggregateRates findRates();

  /// Of the last solve's mean stress at its stretching, if each phase's grains are independent draws.
  DeviatorMap<double> stressCovariance();

  /// Accepts a motion, and the rates last found. It returns the largest of the phases' unevenness.
  double move(const Motion<double>& motion);

  /// Makes the next solve independent of those before it.
  void forget() { medium_.stressUnit = 0; }

  [[nodiscard]] const RateSensitivities& sensitivities() const { return sensitivities_; }
  [[nodiscard]] double unitRate() const { return unitRate_; }  ///< This is the last solve's, in 1/s.
  [[nodiscard]] std::int64_t passes() const { return passes_; }
  [[nodiscard]] const std::vector<EmbeddedPhase>& phases() const { return phases_; }
  std::vector<EmbeddedPhase>& phases() { return phases_; }

  void describe(StateValues& values);

 private:
  enum class Start { Warm, Cold, Cautious };

  /// In units of `rate` and of the medium's stress. Returns the greatest strength of a phase's hardest
  /// system, in MPa.
  double solveAt(double rate, const FlowProblem& problem, const Instant& instant, Start start);
  PassMeans pass(std::size_t phase, Coupling coupling, bool exactly);

  /// The mean stress with the same isotropic spring for all grains, solved exactly.
  Deviator<double> stressAgainst(double spring, const Deviator<double>& drive);

  std::vector<EmbeddedPhase> phases_;
  std::vector<double> fractions_;
  RateSensitivities sensitivities_;
  Linearisation scheme_;
  double tolerance_;
  Precision precision_;
  Medium medium_;
  MediumSolution solution_;
  double unitRate_ = 0;
  std::int64_t passes_ = 0;
};

}  // namespace hpp::detail::inline self_consistent
