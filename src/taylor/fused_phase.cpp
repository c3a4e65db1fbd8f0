// A phase whose strengths stay in proportion, on the fused path, with the audits that correct its mean
// stress.
#include <deque>

#include "core/side_stream.hpp"
#include "core/threads.hpp"
#include "grains/layout.hpp"
#include "taylor/phase_solver.hpp"

namespace hpp::detail::inline taylor {
namespace {

/// A grain with fewer than five active systems has a stress that slip rates of 1e-10 decide, which single
/// precision cannot resolve. So exact solves in single precision have an audit of their own, and where those
/// are a database's twins the two corrections add.
template <class T>
class FusedPhase final : public PhaseSolver, public UnsteadyPhase {
  static constexpr bool single = std::is_same_v<T, float>;

  /// Rounding leaves most grains alone, so a small sample measures it as closely as a large one does a
  /// database's error.
  static constexpr std::int64_t mostRoundingTwins = 2048;

 public:
  FusedPhase(const ExecutionContext& context, const Phase& phase, const TaylorOptions& options)
      : phase_(phase),
        exact_(!phase.database),
        auditStream_(context),
        roundingStream_(context),
        model_(context, phase.material, options.evaluatorFor(phase), phase.database),
        grains_(context, phase.material, phase.texture, exact_) {
    if (options.audit == 0) return;
    const ExecutionContext side = auditStream_.context();
    if (!exact_) audit_.emplace(side, phase.material, phase.texture, options.audit, options.seed);
    if (single) {
      roundingAudit_.emplace(roundingStream_.context(), phase.material,
                             audit_ ? audit_->sample() : phase.texture,
                             std::min(options.audit, mostRoundingTwins), options.seed + 1);
    }
    side.synchronize();
    roundingStream_.context().synchronize();
  }

  [[nodiscard]] bool isMeasured() const override { return audit_ || roundingAudit_ || (!single && exact_); }

  void change(const LoadChange& change) override {
    forEachSet(true, [&](const char* /*name*/, auto& set) { set.change(change); });
  }

  std::vector<PhaseStep> advance(const PhaseLoad& load) override {
    const int count = static_cast<int>(load.temperatures.size()) - 1;
    std::vector<PhaseStep> steps(count);
    model_.setTheta(load.principal.theta);
    auditStream_.followMain();
    grains_.advance(model_, load.principal, count, load.startsLoad);
    if (audit_) audit_->advance(model_, load.principal, load.startsLoad, steps);
    if constexpr (single) {
      if (roundingAudit_)
        roundingAudit_->advance(audit_ ? audit_->twinModel() : model_, load.principal, load.startsLoad,
                                steps);
    }
    const std::vector<Deviator<double>> means = grains_.meanStresses(count);
    for (int at = 0; at < count; ++at) {
      steps[at].stress = means[at];
      scale(steps[at], load.rate, load.temperatures[at + 1]);
    }
    return steps;
  }

  UnsteadyPhase* unsteady() override { return exact_ || audit_ ? this : nullptr; }

  void runAhead(const PrincipalLoad& load, int steps, bool startsLoad) override {
    if (exact_) return;
    auditStream_.context().synchronize();  // It may still be reading the table.
    model_.setTheta(load.theta);
    auditStream_.followMain();
    grains_.advance(model_, load, steps, startsLoad);
    const std::vector<Deviator<double>> means = grains_.meanStresses(steps);
    meansAhead_.assign(means.begin(), means.end());
  }

  void catchUp(const PrincipalLoad& load, bool startsLoad) override {
    if (!audit_) return;
    audit_->advanceOriginals(model_, load, 1, startsLoad);
    levelMean_ = meansAhead_.front();
    meansAhead_.pop_front();
  }

  PhaseStep advance(const UnsteadyLoad& load, double rate, double temperature, Audited audited) override {
    if constexpr (single) {
      if (roundingAudit_) {
        roundingAudit_->advanceTwins(load);
        roundingAudit_->advanceOriginals(audit_ ? audit_->twinModel() : model_, load);
      }
    }
    PhaseStep step;
    if (!audit_) {
      grains_.advance(model_, load);
      step.stress = grains_.meanStresses(1)[0];
    } else if (audit_->advanceTwins(load); audited == Audited::Level) {
      step.stress = levelMean_;
      audit_->compare({&step, 1});
    } else {
      step.stress = audit_->twins().meanStresses(1)[0];
      // The sample differs from the whole by nearly the same share of the stress as it will a little later.
      if (audited == Audited::Ahead) {
        step.correction =
            norm(step.stress) / norm(levelMean_) * (levelMean_ - audit_->originals().meanStresses(1)[0]);
      }
    }
    if (roundingAudit_) roundingAudit_->compare({&step, 1});
    scale(step, rate, temperature);
    return step;
  }

  [[nodiscard]] std::vector<Quaternion<double>> orientations(const Quaternion<double>& frame,
                                                             std::int64_t first,
                                                             std::int64_t count) const override {
    return grains_.orientations(frame, first, count);
  }

  void countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const override {
    grains_.countPoles(frame, counter);
  }

  GrainGroup exactGroup(const Quaternion<double>& frame, double /*rate*/, double temperature) override {
    constexpr std::int64_t mostUnauditedGrains = 1 << 17;
    const GrainSet<T>& set = audit_ ? audit_->twins() : grains_;
    if (!exact_ && !audit_ && set.size() > mostUnauditedGrains) {
      throw NotConverged(
          "the database is too rough to meet the stress conditions; leave audit at its default, or use "
          "evaluator = \"exact\"");
    }
    GrainGroup group{{phase_.material, audit_ ? audit_->sample() : phase_.texture, phase_.fraction},
                     set.orientations(frame, 0, set.size()),
                     {},
                     audit_ ? audit_->varianceFactor() : 0};
    const HardeningCurve<double> curve(phase_.material.hardening);
    const std::vector<SlipSystem> systems = phase_.material.slipSystems();
    for (const double slip : set.slips()) {
      const double strength = softening(temperature) * curve.strength(slip);
      for (const SlipSystem& system : systems) group.strengths.push_back(system.ratio * strength);
    }
    return group;
  }

  std::vector<StateField> fields(bool imported) override {
    std::vector<StateField> all;
    forEachSet(!imported, [&](const char* name, const auto& set) {
      std::vector<StateField> own = set.fields();
      const void* exactSet = audit_ ? &audit_->twins() : &grains_;
      if (imported && roundingAudit_ && &set == exactSet) keepSample(own);
      for (StateField& field : own) all.emplace_back(std::move(field)).name.insert(0, name);
    });
    return all;
  }

  /// Earlier formats have no audit of rounding. It starts from the grains that it samples.
  void completeImport() override {
    if (!roundingAudit_) return;
    for (const std::vector<StateField>& fields :
         {roundingAudit_->originals().fields(), roundingAudit_->twins().fields()}) {
      // A new set's order is a valid one, and the weights of a sample are its own.
      for (std::size_t at = 1; at < fields.size() && fields[at].name != "weight"; ++at) {
        FieldPiece values =
            at == 1 ? FieldPiece(std::vector<std::uint32_t>(sample_[at].begin(), sample_[at].end()))
                    : FieldPiece(sample_[at]);
        fields[at].scatter({0, fields[at].items}, values);
      }
    }
  }

 private:
  /// From the units of the grains' stresses to MPa.
  void scale(PhaseStep& step, double rate, double temperature) const {
    if (!audit_ && !roundingAudit_) step.squaredStress = dot(step.stress, step.stress);
    const double factor = std::pow(rate / phase_.material.referenceRate, phase_.material.rateSensitivity) *
                          softening(temperature);
    step.stress = factor * step.stress;
    step.correction = factor * step.correction;
    for (Deviator<double>& row : step.covariance.values) row = factor * factor * row;
    step.squaredError *= factor * factor;
    step.squaredStress *= factor * factor;
  }

  [[nodiscard]] double softening(double temperature) const {
    return std::exp(-phase_.material.rateSensitivity * phase_.material.logRateFactor(temperature));
  }

  template <class Action>
  void forEachSet(bool withRoundingAudit, const Action& action) {
    action("", grains_);
    if (audit_) {
      action("audited ", audit_->originals());
      action("audit's exact ", audit_->twins());
    }
    if (!roundingAudit_ || !withRoundingAudit) return;
    action("rounded ", roundingAudit_->originals());
    action("unrounded ", roundingAudit_->twins());
  }

  /// Makes the fields copy, as they are restored, the values of the grains that the audit of rounding
  /// samples.
  void keepSample(std::vector<StateField>& fields) {
    const std::vector<std::int64_t>& ids = roundingAudit_->ids();
    sample_.assign(fields.size(), std::vector<double>(ids.size()));
    for (std::size_t at = 0; at < fields.size(); ++at) {
      fields[at].scatter = [&, at, scatter = fields[at].scatter](const Share& chunk, FieldPiece& values) {
        for (std::size_t place = 0; place < ids.size(); ++place) {
          if (ids[place] < chunk.first || ids[place] >= chunk.end()) continue;
          std::visit([&](const auto& numbers) { sample_[at][place] = numbers[ids[place] - chunk.first]; },
                     values);
        }
        scatter(chunk, values);
      };
    }
  }

  Phase phase_;
  bool exact_;
  SideStream auditStream_;  ///< An audit's few grains cannot fill a GPU, so they run beside the rest.
  SideStream roundingStream_;
  ResponseModel<T> model_;
  GrainSet<T> grains_;
  std::optional<Audit<T>> audit_;
  std::optional<Audit<float, double>> roundingAudit_;
  std::vector<std::vector<double>> sample_;

  // The mean stress of a database's grains at the audited ones' step, and at those that they have yet to
  // reach.
  Deviator<double> levelMean_{};
  std::deque<Deviator<double>> meansAhead_;
};

}  // namespace

std::unique_ptr<PhaseSolver> PhaseSolver::make(const ExecutionContext& context, const Phase& phase,
                                               const TaylorOptions& options) {
  const ExecutionContext suited =
      phase.database ? context : suitedTo(context, shareOf(context, phase.texture.size()).count);
  if (!phase.material.isProportional()) return makeGeneralPhase(suited, phase);
  if (options.precision == Precision::Single)
    return std::make_unique<FusedPhase<float>>(suited, phase, options);
  return std::make_unique<FusedPhase<double>>(suited, phase, options);
}

double PhaseSolver::bytesPerGrain(const Phase& phase, const TaylorOptions& options) {
  // The general solver also keeps each grain's stress and weight.
  if (!phase.material.isProportional())
    return sizeof(double) * (CrystalLayout(phase.material, CrystalLayout::Kind::Rigid).rows() + 6.0);
  const auto bytes = options.precision == Precision::Double ? GrainSet<double>::bytesPerGrain
                                                            : GrainSet<float>::bytesPerGrain;
  return bytes(options.evaluatorFor(phase) == Evaluator::Exact, !phase.texture.hasEqualWeights());
}

}  // namespace hpp::detail::inline taylor
