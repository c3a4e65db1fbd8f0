// What a TaylorIntegrator holds.
#pragma once

#include "hpp/taylor/integrator.hpp"
#include "taylor/audit.hpp"
#include "taylor/mixed_path.hpp"

namespace hpp {
namespace detail {

template <class T>
struct PhaseSolver {
  PhaseSolver(const ExecutionContext& context, const Phase& phase, const TaylorOptions& options)
      : evaluator(options.evaluatorFor(phase.texture.size())),
        model(context, phase.material, evaluator, phase.database),
        grains(context, phase.material, phase.texture, evaluator == Evaluator::Exact) {
    if (evaluator != Evaluator::Exact && options.audit > 0) {
      audit.emplace(context, phase.material, phase.texture, options.audit, options.seed);
    }
  }

  std::vector<GrainSet<T>*> sets() {
    if (audit) return {&grains, &audit->originals(), &audit->twins()};
    return {&grains};
  }

  Evaluator evaluator;
  ResponseModel<T> model;
  GrainSet<T> grains;
  std::optional<Audit<T>> audit;
};

using AnyPhaseSolver = std::variant<PhaseSolver<float>, PhaseSolver<double>>;

}  // namespace detail

struct TaylorIntegrator::State {
  ExecutionContext context;
  TaylorOptions options;
  std::vector<Phase> phases;
  std::vector<detail::AnyPhaseSolver> solvers;

  // The rest is saved in checkpoints, with the grains.
  Quaternion<double> frame{1, 0, 0, 0};  ///< From the grains' stored components to the sample's.
  Deviator<double> lastDirection{};      ///< Of the last stretching that was not zero.
  std::int64_t substepsUntilSort = 0;
  detail::MixedPath mixedPath = {};

  /// Where steps lie in their load.
  enum class Leg { Whole, Starting, Continuing };

  /// Moves the grains' stored components to the stretching's frame.
  void changeLoad(const PrincipalStretching& stretching, const Deviator<double>& direction);

  /// Takes a step of `time` for each result, at a velocity gradient that is not rigid. With a time of 0 it
  /// only finds the stress.
  void deform(const Matrix3<double>& velocityGradient, double time, int substeps, Leg leg,
              std::span<StepResult> results);

  void rotate(const Vector3<double>& turn);

  /// Meets the conditions with the grains as they are, and fills in the errors of `result`. That already
  /// holds the stress for the stretching `known`, which spares a pass.
  detail::FlowState balance(const detail::FlowProblem& problem, Deviator<double>& known, StepResult& result);
};

}  // namespace hpp
