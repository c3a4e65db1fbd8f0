#include "self_consistent/embedded_phase.hpp"

#include <fmt/format.h>

#include "core/threads.hpp"

namespace hpp::detail::inline self_consistent {
namespace {

constexpr int tileWidth = Tiles<double>::width;

/// The device leaves at most so many partial totals of each sum to the host.
constexpr std::int64_t mostTotals = 256;

template <class T>
RigidFlow<T> flowAtUnitRate(Material material) {
  material.referenceRate = 1;
  for (SlipFamily& family : material.slip) family.referenceRate.reset();
  return material.hardening.law().isIsotropic ? RigidFlow<T>(material) : RigidFlow<T>(material.slipSystems());
}

GrainStore<double> storeFor(const ExecutionContext& context, const Constituent& phase,
                            const CrystalLayout& layout, int rateRows) {
  const std::int64_t count = shareOf(context, phase.texture.size()).count;
  failTogether(context, [&] {
    requireMemory(context.device, 8.0 * (layout.rows() + rateRows + 1) * static_cast<double>(count),
                  fmt::format("{} self-consistent grains", count));
  });
  return {suitedTo(context, count),
          layout,
          layout.initial,
          rateRows,
          count,
          grainsOf(context, phase.texture, phase.material)};
}

}  // namespace

EmbeddedPhase::Layout::Layout(const Material& material, int systems)
    : CrystalLayout(material, Kind::Rigid),
      rates(add("rates", RateRow::systems + systems)),
      linear(add("linearisation", LinearRow::softness + systems)) {
  initial.resize(rows());
}

EmbeddedPhase::EmbeddedPhase(const ExecutionContext& context, const Constituent& phase)
    : material_((phase.material.validateEmbedded(), phase.material)),
      systems_(material_.slipSystems()),
      isProportional_(material_.isProportional()),
      layout_(material_, static_cast<int>(systems_.size())),
      tables_(context, material_),
      flow_(flowAtUnitRate<double>(material_)),
      singleFlow_(flowAtUnitRate<float>(material_)),
      store_(storeFor(context, phase, layout_, RateRow::systems + flow_.systemCount())),
      // A GPU needs many runs to stay busy, and a CPU few. It does not depend on the number of threads.
      tilesPerRun_(static_cast<int>(
          std::max<std::int64_t>(store_.count() / tileWidth / 4096, context.onGpu() ? 1 : 32))),
      runs_((Tiles<double>::padded(store_.count()) / tileWidth + tilesPerRun_ - 1) / tilesPerRun_),
      sums_(context.device, runs_ * PassSum::end * tileWidth),
      totals_(context.device, mostTotals * PassSum::end) {}

MovingCrystals<double> EmbeddedPhase::crystals() {
  const Tiles<double> state = store_.mutableState();
  return {
      {}, tables_.model(), layout_.places.hardening, state, state.fromRow(layout_.rates), store_.response()};
}

EmbeddedGrains EmbeddedPhase::grains() {
  return {crystals(), store_.mutableState().fromRow(layout_.linear), material_.hardening.law().isIsotropic,
          flow_};
}

template <class Body>
Vector<double, Body::sumCount> EmbeddedPhase::meansOf(const Body& body) {
  constexpr int rows = Body::sumCount;
  static_assert(rows <= PassSum::end);
  const ExecutionContext& context = store_.context();
  Vector<double, rows> means{};
  if (runs_ > 0) {
    forEachLanes(
        context, runs_ * tileWidth,
        WeightedSums<Body>{store_.count(), tilesPerRun_, store_.weights(), {sums_.data(), rows}, body});
    const std::int64_t runsPerTotal = (runs_ + mostTotals - 1) / mostTotals;
    const std::int64_t count = (runs_ + runsPerTotal - 1) / runsPerTotal * rows;
    forEach(context, count, SumRuns{sums_.data(), runs_, runsPerTotal, rows, totals_.data()});
    const std::vector<double> totals = totals_.toHost(context, count);
    for (std::int64_t at = 0; at < count; ++at) means[static_cast<int>(at % rows)] += totals[at];
  }
  reduceOverRanks(context, means.values);
  return (1 / static_cast<double>(store_.total())) * means;
}

Vector<double, PrepareGrains::sumCount> EmbeddedPhase::prepare(Motion<double> motion, double unitRate,
                                                               bool limitsTwins, bool startsCold) {
  motion.temperature = material_.temperatureOr(motion.temperature);
  PrepareGrains body{grains(), motion, {}, limitsTwins, startsCold};
  for (int s = 0; s < flow_.systemCount(); ++s)
    body.rateFactors[s] = std::pow(unitRate / systems_[s].referenceRate, systems_[s].rateSensitivity);
  return meansOf(body);
}

Vector<double, PassSum::end> EmbeddedPhase::solve(const Coupling& coupling, PassKind kind, bool needsSecant) {
  const Tiles<double> state = store_.mutableState();
  const Tiles<double> linear = state.fromRow(layout_.linear);
  const bool isIsotropic = material_.hardening.law().isIsotropic;
  if (kind == PassKind::Single && !isIsotropic) {
    const auto sums =
        meansOf(SolveGrains<float>{state, linear, false, singleFlow_, coupling, false, needsSecant});
    if (std::isfinite(norm(sums))) return sums;
  }
  return meansOf(
      SolveGrains<double>{state, linear, isIsotropic, flow_, coupling, kind == PassKind::Exact, needsSecant});
}

Vector<double, RateSum::end> EmbeddedPhase::findRates(const Coupling& coupling,
                                                      const Deviator<double>& meanStretching,
                                                      const Vector3<Deviator<double>>& inclusionSpin) {
  return meansOf(FindGrainRates{grains(), coupling, meanStretching, inclusionSpin});
}

Modulus<double> EmbeddedPhase::scatterAbout(const Deviator<double>& mean) {
  const Tiles<double> state = store_.mutableState();
  return meansOf(MeasureScatter{state, state.fromRow(layout_.linear), store_.weights(), mean});
}

Vector<double, ActivitySum::end> EmbeddedPhase::activity() {
  if (std::ssize(material_.slip) > ActivitySum::maxFamilies)
    throw InputError(
        fmt::format("activities can be given for {} families at most", ActivitySum::maxFamilies));
  return meansOf(MeasureActivity{crystals(), store_.mutableState().fromRow(layout_.linear)});
}

std::vector<PoleFigure> EmbeddedPhase::poleFigures() const {
  PoleFigureCounter counter(store_.context(), material_.lattice, material_.cell());
  store_.countPoles({1, 0, 0, 0}, counter);
  return counter.figures();
}

double EmbeddedPhase::move(Motion<double> motion) {
  motion.temperature = material_.temperatureOr(motion.temperature);
  motion.isFinal = true;
  const bool findsUnevenness = !isProportional_ && !motion.byEuler;
  forEachLanes(store_.context(), store_.count(),
               TakeMotion<double>{crystals(), motion, {0, 1}, findsUnevenness});
  if (!findsUnevenness) return 0;
  return store_.meanResponse(1)[0] /
         std::ranges::min(systems_, {}, &SlipSystem::rateSensitivity).rateSensitivity;
}

}  // namespace hpp::detail::inline self_consistent
