// What a TaylorIntegrator holds.
#pragma once

#include "loading/driver.hpp"
#include "taylor/held_flow.hpp"
#include "taylor/phase_solver.hpp"

namespace hpp {

struct TaylorIntegrator::State {
  ExecutionContext context;
  TaylorOptions options;
  std::vector<Phase> phases;
  Precision wantedPrecision;  ///< That of `options` is the one in use.
  std::vector<std::unique_ptr<detail::PhaseSolver>> solvers = {};

  // The rest is saved in checkpoints, with the grains.
  Quaternion<double> frame{1, 0, 0, 0};  ///< From the grains' stored components to the sample's.
  Deviator<double> lastDirection{};      ///< Of the last stretching that was not zero.
  std::int64_t substepsUntilSort = 0;
  detail::LoadDriver driver{options.heating};
  double largestTwinStep = INFINITY;
  bool hasQuantities = false;  ///< Some phase has stateQuantities().

  /// What one substep of a mixed load leaves for the next, where flowsUnsteadily().
  struct Unsteady {
    double lastTime = 0;               ///< It is 0 if the grains' last turns are no guide.
    Matrix3<double> lastGradient{};    ///< The grains' last turns are those under this.
    Deviator<double> trend{};          ///< This is the rate of change of the stretching, smoothed.
    DeviatorMap<double> compliance{};  ///< The search's, times the stress over the stretching.
    detail::HeldFlow held = {};
    int intervalsAhead = 0;  ///< A database's grains have taken so many more than its audited ones.
  } unsteady = {};

  [[nodiscard]] bool hasDatabase() const;
  [[nodiscard]] bool reportsPhases() const { return hasQuantities || phases.size() > 1; }

  /// Fills in what a finished step's phases lack.
  void completePhases(StepResult& result);
  bool hasLastTurn = true;  ///< Whether the grains' last turn is that of a substep of the present length.

  enum class PartOfLoad { Whole, Start, Continuation };

  /// Moves the grains' stored components to the stretching's frame.
  void changeLoad(const PrincipalStretching& stretching, const Deviator<double>& direction);

  /// Takes a step of `time` for each result, at a velocity gradient that is not rigid. With a time of 0 it
  /// only finds the stress. A failed solve leaves NaN in its step's stress. See PhaseLoad for the
  /// temperatures.
  void deform(const Matrix3<double>& velocityGradient, double time, int substeps, PartOfLoad part,
              std::span<const double> temperatures, std::span<StepResult> results);

  /// Fills in a result from each phase's step.
  void report(std::span<const detail::PhaseStep> steps, StepResult& result) const;

  /// Whether the load takes the quick way of unsteady_flow.cpp.
  [[nodiscard]] bool flowsUnsteadily(const Load& load) const;

  /// Takes a substep that way, and returns the velocity gradient at its end. Steps last `stepTime`, and the
  /// caller wants `steps` of them, with this one.
  Matrix3<double> flowUnsteadily(detail::RigidSubstep& substep, double stepTime, std::int64_t steps);

  /// Moves the databases' grains until they are no earlier than the end of the substep.
  void leadBy(const Matrix3<double>& gradient, double time, double stepTime, std::int64_t steps);

  /// The unit stretching, in the grains' stored components.
  [[nodiscard]] Deviator<double> storedDirection(const Deviator<double>& stretching) const;

  /// The exact grains' part in a substep at whose end |D| should be `lastRate`.
  detail::UnsteadyLoad planMove(const detail::RigidSubstep& substep, double lastRate);

  /// Meets the conditions, where the first trial also makes the move. The given stretching is not zero.
  detail::FlowState balanceAfter(const detail::UnsteadyLoad& move, const detail::FlowProblem& problem,
                                 double temperature, double stepTime, StepResult& result);

  void rotate(const Vector3<double>& turn);

  /// Meets the conditions with the grains as they are, and fills in the errors of `result`. That already
  /// holds the stress for the stretching `known`, which spares a pass.
  detail::FlowState balance(const detail::FlowProblem& problem, double temperature, Deviator<double>& known,
                            StepResult& result);

  /// The share of the stress within which a search on the mean stress must meet the conditions.
  [[nodiscard]] double tolerance() const;
  [[nodiscard]] bool accepts(const detail::FlowState& found) const;

  /// Meets the conditions by exact solves on the host, of the audit's twins in a phase that has them.
  detail::FlowState balanceExactly(const detail::FlowProblem& problem, double temperature,
                                   StepResult& result);

  [[nodiscard]] double grainCount() const;

  /// Of |L| dt.
  [[nodiscard]] double largestSubstep(const Load& load) const;

  /// Throws NotConverged if a solve failed in the step.
  void requireSolved(const StepResult& result) const;

  /// Earlier formats took double precision only for the strength ratios, and had no audit of rounding.
  [[nodiscard]] detail::Identity identity(bool imported) const;
  void describe(detail::StateValues& values);
  std::vector<detail::StateField> fields(bool imported);
};

}  // namespace hpp
