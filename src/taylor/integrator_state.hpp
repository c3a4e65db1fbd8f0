// What a TaylorIntegrator holds.
#pragma once

#include "loading/driver.hpp"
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

  void rotate(const Vector3<double>& turn);

  /// Meets the conditions with the grains as they are, and fills in the errors of `result`. That already
  /// holds the stress for the stretching `known`, which spares a pass.
  detail::FlowState balance(const detail::FlowProblem& problem, double temperature, Deviator<double>& known,
                            StepResult& result);

  /// The same by exact solves on the host, of the audit's twins in a phase that has them.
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
