// What a TaylorIntegrator holds.
#pragma once

#include "loading/mixed_path.hpp"
#include "taylor/phase_solver.hpp"

namespace hpp {

struct TaylorIntegrator::State {
  ExecutionContext context;
  TaylorOptions options;
  std::vector<Phase> phases;
  Precision wantedPrecision;  ///< That of `options` is the one in use.
  std::vector<detail::AnyPhaseSolver> solvers = {};

  // The rest is saved in checkpoints, with the grains.
  Quaternion<double> frame{1, 0, 0, 0};  ///< From the grains' stored components to the sample's.
  Deviator<double> lastDirection{};      ///< Of the last stretching that was not zero.
  std::int64_t substepsUntilSort = 0;
  detail::MixedPath mixedPath = {};
  bool hasLastTurn = true;  ///< Whether the grains' last turn is that of a substep of the present length.

  /// Where steps lie in their load.
  enum class Leg { Whole, Starting, Continuing };

  /// Moves the grains' stored components to the stretching's frame.
  void changeLoad(const PrincipalStretching& stretching, const Deviator<double>& direction);

  /// Takes a step of `time` for each result, at a velocity gradient that is not rigid. With a time of 0 it
  /// only finds the stress. A failed solve leaves NaN in its step's stress.
  void deform(const Matrix3<double>& velocityGradient, double time, int substeps, Leg leg,
              std::span<StepResult> results);

  void rotate(const Vector3<double>& turn);

  /// Meets the conditions with the grains as they are, and fills in the errors of `result`. That already
  /// holds the stress for the stretching `known`, which spares a pass.
  detail::FlowState balance(const detail::FlowProblem& problem, Deviator<double>& known, StepResult& result);

  /// The same by exact solves on the host, of the audit's twins in a phase that has them.
  detail::FlowState balanceExactly(const detail::FlowProblem& problem, StepResult& result);

  [[nodiscard]] double grainCount() const;

  /// Of |L| dt.
  [[nodiscard]] double largestSubstep(const Load& load) const;

  /// Throws NotConverged if a solve failed in the step.
  void requireSolved(const StepResult& result) const;
};

}  // namespace hpp
