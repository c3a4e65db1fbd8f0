// The times are in seconds, as measured on one core and on a Hopper GPU. Only their ratios matter, and only
// where the two ways take about as long, so an error of a third in one costs no more than a third.
#include "taylor/costs.hpp"

#include <set>

#include "loading/kinematics.hpp"

namespace hpp::detail::inline taylor {
namespace {

struct UnitTimes {
  double iteration;  ///< Of Newton's method, for one grain.
  double lookup;
  double table;  ///< Expanding one.
  double build;  ///< Of the default database.
};

UnitTimes unitTimes(const ExecutionContext& context, const Material& material, Precision precision) {
  const auto systems = static_cast<double>(material.slipSystems().size());
  const bool single = precision == Precision::Single;
  if (context.onGpu()) {
    // Only the commonest count of systems is solved in registers.
    const double size = systems == 12 ? 1 : 0.4 + systems / 13.5;
    return {0.066e-9 * size * (single ? 1 : 4), single ? 0.012e-9 : 0.03e-9, 3e-4, 0.35};
  }
  // These are in the order of InstructionSet, and relative to AVX2.
  constexpr double solveTimes[] = {8.8, 2.4, 1, 0.6};
  constexpr double lookupTimes[] = {4.9, 1.6, 1, 0.65};
  const auto set = static_cast<int>(context.instructionSet);
  const double size = solveTimes[set] * (0.55 + 0.45 * systems / 12);
  // A build gains less from threads than exact solves do. This factor shares the loss between one core
  // and 16.
  constexpr double poorScaling = 1.4;
  const double build = (material.lattice == Lattice::Hcp ? 0.55 : 1) * (9 + 3.3 * size);
  return {88e-9 * size * (single ? 1 : 3.5), 15e-9 * lookupTimes[set] * (single ? 1 : 2), 0.06,
          poorScaling * build};
}

/// What the loads ask of each grain.
struct Work {
  double iterations = 0;  ///< Where it is solved exactly.
  double lookups = 0;
  double tables = 0;
};

Work workOf(std::span<const Load> loads, double sensitivity, bool heats) {
  Work work;
  double theta = -1;
  for (const Load& load : loads) {
    const auto steps = static_cast<double>(load.steps);
    // Free faces add about a fifth to |L|, and the strain of creep is not known.
    const double deformation = (load.isMixed() ? 1.2 : 1) * frobeniusNorm(load.velocityGradient) * load.time;
    const double substeps = steps * std::max(std::ceil(deformation / steps / largestSubstep), 1.0);
    // A longer substep and a lower m each start the solve further from its answer.
    const double perSolve =
        1 + 0.75 * std::pow(0.05 / sensitivity, 0.3) * std::sqrt(deformation / substeps / largestSubstep);
    if (load.isPlain() && !heats) {
      const double last = std::exchange(theta, principalStretching(toDeviator(load.velocityGradient)).theta);
      work = {work.iterations + (substeps + 2) * perSolve, work.lookups + substeps + 2,
              work.tables + (theta != last ? 1 : 0)};
    } else if (load.isMixed() && load.imposesRate() && load.stress == Matrix3<double>{}) {
      const double holds = 1 + deformation / 0.2;
      work = {work.iterations + (substeps + 5) * (perSolve + 1.5), work.lookups + substeps + 3 * holds,
              work.tables + holds};
    } else {
      // Each substep and each trial is a load of its own.
      const double passes = (load.isMixed() ? 2 : 1) * (substeps + 3);
      work = {work.iterations + passes * (perSolve + 2), work.lookups + 3 * passes,
              work.tables + (load.isMixed() ? passes : 1)};
    }
  }
  return work;
}

}  // namespace

TaylorOptions withChoice(TaylorOptions options, std::span<const Phase> phases, Evaluator choice) {
  if (choice == Evaluator::Exact || (phases.size() == 1 && phases[0].material.isProportional()))
    options.evaluator = choice;
  return options;
}

bool databaseSavesTime(const ExecutionContext& context, const TaylorOptions& options,
                       std::span<const Phase> phases, std::span<const Load> loads,
                       const DatabaseSettings& settings) {
  const TaylorOptions tabulated = withChoice(options, phases, Evaluator::Table);
  const Precision exactPrecision = withChoice(options, phases, Evaluator::Exact).precisionFor(phases);
  const Precision tablePrecision = tabulated.precisionFor(phases);
  const double nodes = std::pow(static_cast<double>(settings.grid) / DatabaseSettings().grid, 4);
  std::set<std::string> built;
  double saved = 0;
  for (const Phase& phase : phases) {
    if (tabulated.evaluatorFor(phase) == Evaluator::Exact) continue;
    // With no audit, nothing would measure or correct the table's error, so few grains are never tabulated.
    if (options.audit == 0 && options.evaluatorFor(phase) == Evaluator::Exact) continue;
    const Material& material = phase.material;
    const Work work = workOf(loads, material.rateSensitivity, options.heating.has_value());
    const UnitTimes times = unitTimes(context, material, tablePrecision);
    const auto grains = static_cast<double>(phase.texture.size());
    const double audited = std::min(grains, static_cast<double>(options.audit));
    saved += work.iterations * (grains * unitTimes(context, material, exactPrecision).iteration -
                                audited * times.iteration) -
             work.lookups * (grains + 2 * audited) * times.lookup - (work.tables + 2) * times.table;
    if (built.insert(material.flowRule()).second) saved -= nodes * times.build;
  }
  return saved > 0;
}

}  // namespace hpp::detail::inline taylor
