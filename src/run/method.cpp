#include "run/method.hpp"

#include <algorithm>

#include "core/ranks.hpp"
#include "hpp/self_consistent/integrator.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "run/checkpoint_file.hpp"
#include "run/constituents.hpp"
#include "taylor/costs.hpp"
#include "voxel/rigid/costs.hpp"

namespace hpp::detail::inline run {
namespace {

DatabaseSettings settingsOf(const Case& problem) {
  DatabaseSettings settings = problem.voxel ? DatabaseSettings::forReturnMap() : DatabaseSettings();
  // A return map's memory grows as the fifth power of its grid, and its default is as fine as the other
  // kind's.
  const int wanted = problem.databaseGrid.value_or(settings.grid);
  settings.grid = problem.voxel ? std::min(wanted, settings.grid) : wanted;
  // One cached database serves every smaller count, since truncation takes its leading terms.
  settings.terms = std::max(settings.terms, problem.terms.value_or(0));
  return settings;
}

CrystalDatabase defaultDatabase(const ExecutionContext& context, const Case& problem,
                                const Material& material, const RunOptions& options) {
  const DatabaseSettings settings = settingsOf(problem);
  const std::int64_t terms = problem.terms.value_or(settings.terms);
  return blamingOn(problem.path.string(), [&] {
    return cachedDatabase(context, material, settings, options.messages, options.buildProgress)
        .truncated(terms);
  });
}

bool leavesTaylorToAuto(const Case& problem) {
  return problem.model() == AggregateModel::Taylor && !problem.elastic &&
         problem.solver.evaluator == Evaluator::Auto;
}

/// The case's options, once the run has chosen between Exact and Table.
TaylorOptions solverFor(const Case& problem, const CaseInputs& aggregate, Evaluator choice) {
  return leavesTaylorToAuto(problem) ? withChoice(problem.solver, aggregate.phases, choice) : problem.solver;
}

/// Exact or Table, or Auto if no checkpoint holds these grains.
Evaluator savedChoice(std::span<const Phase> phases, std::span<const std::filesystem::path> checkpoints) {
  for (const std::filesystem::path& path : checkpoints) {
    const std::optional<SavedHead> head = peekCheckpoint(path);
    const auto holds = [&](const std::string& fact, const std::string& value) {
      return std::ranges::count(head->identity, std::pair(fact, value)) > 0;
    };
    if (head && std::ranges::all_of(phases, [&](const Phase& phase) {
          return holds("material", phase.material.fingerprint(false)) &&
                 holds("texture", phase.texture.fingerprint());
        }))
      return holds("evaluator", "table") ? Evaluator::Table : Evaluator::Exact;
  }
  return Evaluator::Auto;
}

/// It is collective, and every rank gets the same answer.
Evaluator autoChoice(const ExecutionContext& context, const Case& problem, std::span<const Phase> phases,
                     std::span<const std::filesystem::path> checkpoints) {
  if (!leavesTaylorToAuto(problem)) return Evaluator::Auto;
  const Evaluator saved = context.rank() == 0 ? savedChoice(phases, checkpoints) : Evaluator::Auto;
  if (onAnyRank(context, saved == Evaluator::Table)) return Evaluator::Table;
  if (onAnyRank(context, saved == Evaluator::Exact)) return Evaluator::Exact;
  bool tabulates =
      !problem.databaseFile.empty() && problem.solver.evaluatorFor(phases[0]) == Evaluator::Table;
  tabulates =
      tabulates || databaseSavesTime(context, problem.solver, phases, problem.loads, settingsOf(problem));
  try {
    TaylorOptions exactly = withChoice(problem.solver, phases, Evaluator::Exact);
    exactly.precision = exactly.precisionFor(phases);
    for (const Phase& phase : phases) exactly.requireMemory(context, phase);
  } catch (const InputError&) {
    tabulates = true;  // A table's grains take less memory.
  }
  return onAnyRank(context, tabulates) ? Evaluator::Table : Evaluator::Exact;
}

Evaluator evaluatorFor(const ExecutionContext& context, const Case& problem, const TaylorOptions& solver,
                       const CaseInputs& aggregate, const Phase& phase) {
  if (problem.elastic || problem.selfConsistent) return Evaluator::Exact;
  if (!problem.voxel) return solver.evaluatorFor(phase);
  if (problem.solver.evaluator != Evaluator::Auto) return problem.solver.evaluator;
  if (!problem.databaseFile.empty()) return Evaluator::Table;
  // A tolerance below the table's own error asks for more than it can give.
  if (!phase.material.isProportional() ||
      problem.voxel->options.mechanics.tolerance < MechanicsOptions().tolerance)
    return Evaluator::Exact;
  const double cells = phase.fraction * static_cast<double>(aggregate.grid->cellCount());
  const bool isCached = isDatabaseCached(context, phase.material, settingsOf(problem));
  return tableSavesTime(context, phase.material, cells, problem.loads, isCached) ? Evaluator::Table
                                                                                 : Evaluator::Exact;
}

}  // namespace

std::optional<CrystalDatabase> namedDatabase(const Case& problem) {
  if (problem.databaseFile.empty()) return {};
  return blamingOn(problem.databaseOrigin, [&] {
    if (std::error_code ignored; !std::filesystem::exists(problem.databaseFile, ignored)) {
      throw InputError(
          fmt::format("{} does not exist; make it with `hpp db build`, or remove the key to use the cache",
                      problem.databaseFile.string()));
    }
    const CrystalDatabase database = CrystalDatabase::load(problem.databaseFile);
    database.requireMaterial(problem.phases[0].material);
    if (!problem.voxel) database.requireKind(false, "a Taylor model");
    return database.truncated(problem.terms.value_or(database.terms()));
  });
}

void findDatabases(const ExecutionContext& context, const Case& problem, const RunOptions& options,
                   const std::optional<CrystalDatabase>& database, CaseInputs& aggregate,
                   RunSummary& summary) {
  const TaylorOptions solver = solverFor(problem, aggregate, summary.evaluator);
  for (Phase& phase : aggregate.phases) {
    if (summary.evaluator == Evaluator::Exact ||
        evaluatorFor(context, problem, solver, aggregate, phase) == Evaluator::Exact)
      continue;
    if (problem.voxel && database && !database->isReturnMap()) {
      aggregate.notes.push_back(
          fmt::format("{} has no softness, which a grid needs, so the crystals are solved exactly; `hpp db "
                      "build --return-map` makes one that has",
                      problem.databaseFile.string()));
      summary.evaluator = Evaluator::Exact;
      return;
    }
    phase.database = database ? *database : defaultDatabase(context, problem, phase.material, options);
    summary.terms = phase.database->terms();
    summary.audit += problem.voxel ? problem.voxel->options.mechanics.auditedAmong(
                                         std::llround(phase.fraction * static_cast<double>(summary.grains)))
                                   : std::min(problem.solver.audit, phase.texture.size());
  }
}

void chooseMethod(const ExecutionContext& context, const Case& problem, const CaseInputs& aggregate,
                  RunSummary& summary, std::span<const std::filesystem::path> checkpoints) {
  TaylorOptions solver =
      solverFor(problem, aggregate, autoChoice(context, problem, aggregate.phases, checkpoints));
  if (!problem.voxel && !problem.elastic) solver.precision = solver.precisionFor(aggregate.phases);
  if (solver.precision == Precision::Auto) solver.precision = Precision::Single;
  for (const Phase& phase : aggregate.phases) {
    if (!problem.elastic && phase.material.isProportional())
      solver.precision = precisionFor(phase.material, solver.precision);
    summary.grains += phase.texture.size();
    if (const Evaluator evaluator = evaluatorFor(context, problem, solver, aggregate, phase);
        evaluator != Evaluator::Exact)
      summary.evaluator = evaluator;
    if (problem.elastic || problem.model() != AggregateModel::Taylor) continue;
    blamingOn(problem.texture.isGiven() ? problem.texture.origin : problem.path.string(),
              [&] { solver.requireMemory(context, phase); });
  }
  summary.precision = problem.selfConsistent
                          ? problem.selfConsistent->precisionFor(problem.materials(), summary.grains)
                          : solver.precision;
  if (problem.voxel) summary.grains = aggregate.grid->cellCount();
}

std::string describeMethod(const Case& problem, const RunSummary& summary) {
  if (problem.elastic) return "elasto-viscoplastic";
  if (const auto& options = problem.selfConsistent) {
    const Linearisation scheme = options->schemeFor(problem.materials());
    return fmt::format("self-consistent, {}{}", name(scheme),
                       scheme != options->scheme            ? " since the systems differ in rate_sensitivity"
                       : scheme == Linearisation::Effective ? fmt::format(" = {:g}", options->nEff)
                                                            : "");
  }
  std::string method = fmt::format("evaluator {}", name(summary.evaluator));
  const auto isOwn = [](const CasePhase& phase) { return !phase.material.isProportional(); };
  const auto own = std::ranges::find_if(problem.phases, isOwn);
  if (problem.solver.evaluator == Evaluator::Auto) {
    method += own == problem.phases.end() ? " (chosen by auto)"
              : summary.evaluator == Evaluator::Exact
                  ? fmt::format(" (chosen by auto: no database can serve where {})",
                                own->material.whyNotProportional())
                  : fmt::format(" (chosen by auto; exact for {}, where {})", own->material.name,
                                own->material.whyNotProportional());
  }
  if (summary.precision == Precision::Double && problem.solver.precision == Precision::Single)
    method += own == problem.phases.end() ? ", in double precision for these strength ratios"
                                          : ", in double precision";
  if (summary.evaluator == Evaluator::Exact) return method;
  return method + fmt::format(", {} terms, {}", summary.terms,
                              summary.audit > 0 ? fmt::format("audit of {}", summary.audit)
                                                : "no audit, so the error is not measured");
}

std::unique_ptr<Integrator> makeIntegrator(const ExecutionContext& context, const Case& problem,
                                           CaseInputs& aggregate, const RunSummary& summary) {
  const Precision precision = summary.precision;
  if (problem.voxel) {
    VoxelOptions stages = problem.voxel->options;
    stages.precision = precision;
    stages.heating = problem.solver.heating;
    stages.mechanics.evaluator = summary.evaluator == Evaluator::Series ? Evaluator::Series : Evaluator::Auto;
    std::vector<Material> materials;
    materials.reserve(aggregate.phases.size());
    for (const Phase& phase : aggregate.phases) {
      materials.push_back(phase.material);
      if (phase.database) stages.mechanics.moreDatabases.push_back(*phase.database);
    }
    return std::make_unique<VoxelIntegrator>(context, std::move(*aggregate.grid), materials, stages);
  }
  if (problem.selfConsistent) {
    SelfConsistentOptions options = *problem.selfConsistent;
    options.heating = problem.solver.heating;
    return std::make_unique<SelfConsistentIntegrator>(context, converted<Constituent>(aggregate.phases),
                                                      options);
  }
  if (problem.elastic)
    return std::make_unique<ElasticTaylorIntegrator>(
        context, aggregate.phases,
        ElasticTaylorOptions{precision, problem.diffraction, problem.solver.heating});
  return std::make_unique<TaylorIntegrator>(context, aggregate.phases,
                                            solverFor(problem, aggregate, summary.evaluator));
}

}  // namespace hpp::detail::inline run
