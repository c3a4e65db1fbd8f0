// The grains of one phase of a Taylor aggregate, with the audits that correct their mean stress.
#pragma once

#include "core/side_stream.hpp"
#include "database/fused/audit.hpp"
#include "hpp/taylor/integrator.hpp"

namespace hpp::detail::inline taylor {

/// A grain with fewer than five active systems has a stress that slip rates of 1e-10 decide, which single
/// precision cannot resolve. So exact solves in single precision have an audit of their own, and where those
/// are a database's twins the two corrections add.
template <class T>
struct PhaseSolver {
  static constexpr bool single = std::is_same_v<T, float>;

  /// Rounding leaves most grains alone, so a small sample measures it as closely as a large one does a
  /// database's error.
  static constexpr std::int64_t mostRoundingTwins = 2048;

  PhaseSolver(const ExecutionContext& context, const Phase& phase, const TaylorOptions& options)
      : evaluator(options.evaluatorFor(phase.texture.size())),
        auditStream(context),
        model(context, phase.material, evaluator, phase.database),
        grains(context, phase.material, phase.texture, evaluator == Evaluator::Exact) {
    if (options.audit == 0) return;
    const ExecutionContext side = auditStream.context();
    if (evaluator != Evaluator::Exact)
      audit.emplace(side, phase.material, phase.texture, options.audit, options.seed);
    if (single) {
      roundingAudit.emplace(side, phase.material, audit ? audit->sample() : phase.texture,
                            std::min(options.audit, mostRoundingTwins), options.seed + 1);
    }
    side.synchronize();
  }

  /// Whether the errors that advance() gives are known.
  [[nodiscard]] bool isMeasured() const {
    return audit || roundingAudit || (!single && evaluator == Evaluator::Exact);
  }

  /// Calls action(set) for each set of grains, in the order of a checkpoint.
  template <class Action>
  void forEachSet(const Action& action) {
    action(grains);
    const auto both = [&](auto& pairs) {
      if (!pairs) return;
      action(pairs->originals());
      action(pairs->twins());
    };
    both(audit);
    both(roundingAudit);
  }

  /// A failed solve leaves NaN in its step.
  std::vector<PhaseStep> advance(const PrincipalLoad& load, int count, bool startsLoad) {
    std::vector<PhaseStep> steps(count);
    model.setTheta(load.theta);
    auditStream.followMain();
    grains.advance(model, load, count, startsLoad);
    if (audit) audit->advance(model, load, startsLoad, steps);
    if constexpr (single) {
      if (roundingAudit) roundingAudit->advance(audit ? audit->twinModel() : model, load, startsLoad, steps);
    }
    const std::vector<Deviator<double>> means = grains.meanStresses(count);
    for (int at = 0; at < count; ++at) {
      steps[at].stress = means[at];
      if (!audit && !roundingAudit) steps[at].squaredStress = dot(means[at], means[at]);
    }
    return steps;
  }

  Evaluator evaluator;
  SideStream auditStream;  ///< An audit's few grains cannot fill a GPU, so they run beside the rest.
  ResponseModel<T> model;
  GrainSet<T> grains;
  std::optional<Audit<T>> audit;
  std::optional<Audit<float, double>> roundingAudit;
};

using AnyPhaseSolver = std::variant<PhaseSolver<float>, PhaseSolver<double>>;

}  // namespace hpp::detail::inline taylor
