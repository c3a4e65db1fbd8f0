// A phase of rigid grains under any hardening law. It is solved in double precision, which needs no audit.
#include "grains/rigid_kernel.hpp"
#include "grains/store.hpp"
#include "taylor/phase_solver.hpp"

namespace hpp::detail::inline taylor {
namespace {

class GeneralPhase final : public PhaseSolver {
 public:
  GeneralPhase(const ExecutionContext& context, const Phase& phase)
      : phase_(phase),
        layout_(phase.material, CrystalLayout::Kind::Rigid),
        tables_(context, phase.material),
        flow_(phase.material),
        store_(context, layout_, layout_.initial, 5, shareOf(context, phase.texture.size()).count,
               grainsOf(context, phase.texture, phase.material)) {}

  [[nodiscard]] bool isMeasured() const override { return true; }
  void change(const LoadChange& change) override { frameChange_ = change.turn; }

  std::vector<PhaseStep> advance(const PhaseLoad& load) override {
    const auto& [theta, turn, strain, substeps, hasOneStep] = load.principal;
    const bool moves = load.substepTime > 0;
    std::vector<PhaseStep> steps(load.temperatures.size() - 1);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const RigidStep step{.frameChange = std::exchange(frameChange_, {1, 0, 0, 0}),
                           .stretching = load.rate * unitStretching(theta),
                           .spin = (moves ? 1 / load.substepTime : 0) * turn,
                           .time = load.substepTime * substeps,
                           .longestSubstep = load.substepTime,
                           .firstTemperature = phase_.material.temperatureOr(load.temperatures[at]),
                           .lastTemperature = phase_.material.temperatureOr(load.temperatures[at + 1])};
      forEachLanes(store_.context(), store_.count(),
                   AdvanceRigid{store_.mutableState(), store_.response(), layout_.places.hardening, step,
                                tables_.model(), flow_});
      std::ranges::copy(store_.meanResponse(5), steps[at].stress.values);
      steps[at].squaredStress = dot(steps[at].stress, steps[at].stress);
    }
    return steps;
  }

  [[nodiscard]] std::vector<Quaternion<double>> orientations(const Quaternion<double>& frame,
                                                             std::int64_t first,
                                                             std::int64_t count) const override {
    return store_.orientations(frame, first, count);
  }

  void countPoles(const Quaternion<double>& frame, PoleFigureCounter& counter) const override {
    store_.countPoles(frame, counter);
  }

  std::vector<double> meanQuantities() override { return store_.meanQuantities(layout_.quantities); }

  GrainGroup exactGroup(const Quaternion<double>& frame, double rate, double temperature) override {
    const HardeningTables<double> onHost({}, phase_.material);
    const int width = layout_.rows();
    const std::vector<double> rows =
        gatherToAll(store_.context(), store_.read({0, store_.count()}, 0, width));
    GrainGroup group{{phase_.material, phase_.texture, phase_.fraction},
                     orientations(frame, 0, store_.total()),
                     std::vector<double>(store_.total() * flow_.systemCount())};
    for (std::int64_t id = 0; id < store_.total(); ++id) {
      onHost.model().strengths(
          &rows[id * width + layout_.places.hardening],
          {phase_.material.temperatureOr(temperature), rate, rows[id * width + CrystalRows::slip]},
          &group.strengths[id * flow_.systemCount()]);
    }
    return group;
  }

  std::vector<StateField> fields(bool /*imported*/) override { return store_.fields(); }

 private:
  Phase phase_;
  CrystalLayout layout_;
  HardeningTables<double> tables_;
  RigidFlow<double> flow_;
  GrainStore<double> store_;
  Quaternion<double> frameChange_{1, 0, 0, 0};
};

}  // namespace

std::unique_ptr<PhaseSolver> makeGeneralPhase(const ExecutionContext& context, const Phase& phase) {
  return std::make_unique<GeneralPhase>(context, phase);
}

}  // namespace hpp::detail::inline taylor
