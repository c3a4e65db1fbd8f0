#include "hpp/io/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/ranks.hpp"
#include "core/same_inputs.hpp"
#include "hpp/taylor/elastic_integrator.hpp"
#include "run/case_inputs.hpp"
#include "run/results.hpp"
#include "run/run_checkpoints.hpp"

namespace hpp {
namespace {

using detail::blamingOn;
using detail::FinalState;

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
    return database.truncated(problem.terms.value_or(database.terms()));
  });
}

CrystalDatabase defaultDatabase(const ExecutionContext& context, const Case& problem,
                                const Material& material, const RunOptions& options) {
  // One cached database serves every smaller count, since truncation takes its leading terms.
  DatabaseSettings settings{problem.databaseGrid};
  if (problem.voxel) settings.terms = MechanicsOptions::defaultTerms;
  const std::int64_t terms = problem.terms.value_or(settings.terms);
  settings.terms = std::max(settings.terms, terms);
  return blamingOn(problem.path.string(), [&] {
    return cachedDatabase(context, material, settings, options.messages, options.buildProgress)
        .truncated(terms);
  });
}

void takeSteps(const ExecutionContext& context, const Case& problem, const RunOptions& options,
               Integrator& integrator, detail::RunCheckpoints& checkpoints, RunSummary& summary) {
  const std::int64_t every = problem.checkpointEvery;
  for (std::int64_t done = summary.resumedSteps; done < summary.steps;) {
    const auto start = std::chrono::steady_clock::now();
    std::size_t begun = integrator.loads().size();
    if (begun == 0 || integrator.loads().back().stepsTaken == problem.loads[begun - 1].steps) {
      integrator.beginLoad(problem.loads[begun++]);
    }
    std::int64_t count = std::min(problem.loads[begun - 1].steps - integrator.loads().back().stepsTaken,
                                  integrator.suggestedSteps());
    if (every > 0) count = std::min(count, every - done % every);
    const auto stopClock = [&] {
      summary.solveSeconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    try {
      integrator.advance(count);
    } catch (const Error& failure) {
      stopClock();
      summary.failure =
          problem.voxel ? failure.what()
                        : fmt::format("step {} failed: {}", integrator.history().size() + 1, failure.what());
      throw;
    }
    stopClock();
    done += count;

    const bool stopping =
        done < summary.steps && detail::onAnyRank(context, options.shouldStop && options.shouldStop());
    checkpoints.afterPass(integrator, done == summary.steps, stopping);
    if (stopping)
      throw Error(fmt::format("stopped after step {} of {}; continue with --resume", done, summary.steps));
    if (options.solveProgress)
      options.solveProgress(static_cast<double>(done) / static_cast<double>(summary.steps));
  }
}

/// Fills in how the run will be solved, and refuses what cannot fit.
void chooseMethod(const ExecutionContext& context, const Case& problem, const detail::CaseInputs& aggregate,
                  RunSummary& summary) {
  TaylorOptions solver = problem.solver;
  if (!problem.voxel && !problem.elastic) solver.precision = solver.precisionFor(aggregate.phases);
  if (solver.precision == Precision::Auto) solver.precision = Precision::Single;
  for (const Phase& phase : aggregate.phases) {
    if (!problem.elastic && phase.material.isProportional())
      solver.precision = precisionFor(phase.material, solver.precision);
    summary.grains += phase.texture.size();
    if (problem.elastic || problem.voxel) continue;
    blamingOn(problem.texture.isGiven() ? problem.texture.origin : problem.path.string(),
              [&] { solver.requireMemory(context, phase); });
    if (solver.evaluatorFor(phase) != Evaluator::Exact) summary.evaluator = solver.evaluatorFor(phase);
  }
  summary.precision = solver.precision;
  if (problem.voxel) summary.grains = aggregate.grid->cellCount();
  if (problem.voxel && !problem.elastic) summary.evaluator = problem.voxel->options.mechanics.evaluator;
}

std::string describeMethod(const Case& problem, const RunSummary& summary) {
  if (problem.elastic) return "elasto-viscoplastic";
  std::string method = fmt::format("evaluator {}", name(summary.evaluator));
  std::string_view obstacle;
  for (const CasePhase& phase : problem.phases)
    obstacle = std::max(obstacle, phase.material.whyNotProportional());
  if (problem.solver.evaluator == Evaluator::Auto) {
    method += obstacle.empty() ? " (chosen by auto)"
                               : fmt::format(" (chosen by auto: no database can serve where {})", obstacle);
  }
  if (summary.precision == Precision::Double && problem.solver.precision == Precision::Single)
    method += obstacle.empty() ? ", in double precision for these strength ratios" : ", in double precision";
  if (summary.evaluator == Evaluator::Exact) return method;
  return method + fmt::format(", {} terms, {}", summary.terms,
                              summary.audit > 0 ? fmt::format("audit of {}", summary.audit)
                                                : "no audit, so the error is not measured");
}

std::unique_ptr<Integrator> makeIntegrator(const ExecutionContext& context, const Case& problem,
                                           detail::CaseInputs& aggregate, Precision precision) {
  if (problem.voxel) {
    VoxelOptions stages = problem.voxel->options;
    stages.precision = precision;
    stages.mechanics.database = aggregate.phases[0].database;
    std::vector<Material> materials;
    materials.reserve(aggregate.phases.size());
    for (const Phase& phase : aggregate.phases) materials.push_back(phase.material);
    return std::make_unique<VoxelIntegrator>(context, std::move(*aggregate.grid), materials, stages);
  }
  if (problem.elastic)
    return std::make_unique<ElasticTaylorIntegrator>(context, aggregate.phases,
                                                     ElasticTaylorOptions{precision, problem.diffraction});
  return std::make_unique<TaylorIntegrator>(context, aggregate.phases, problem.solver);
}

}  // namespace

std::vector<Phase> readPhases(const Case& problem, const Messages& messages) {
  const detail::CaseInputs aggregate = detail::readTaylorInputs(problem);
  if (messages) std::for_each(aggregate.notes.begin(), aggregate.notes.end(), messages);
  return aggregate.phases;
}

RunSummary runCase(const ExecutionContext& context, const Case& problem, const RunOptions& options) {
  std::string firstText = problem.text;
  detail::broadcast(context, firstText);
  if (detail::onAnyRank(context, firstText != problem.text))
    throw InputError(problem.path.string() + ": the ranks have read different copies of this file");
  if (problem.loads.empty()) throw InputError(problem.path.string() + ": a run needs at least one [[load]]");
  detail::RunCheckpoints checkpoints(context, problem, options);

  detail::CaseInputs aggregate =
      problem.voxel ? detail::readGridInputs(context, problem) : detail::readTaylorInputs(problem);
  std::vector<std::filesystem::path> inputs = problem.inputFiles();
  inputs.insert(inputs.end(), aggregate.inputs.begin(), aggregate.inputs.end());
  detail::requireSameInputs(context, inputs);
  RunSummary summary;
  summary.droppedPoints = aggregate.dropped;
  chooseMethod(context, problem, aggregate, summary);
  const std::optional<CrystalDatabase> database = namedDatabase(problem);
  std::optional<ResultFolder> folder;
  detail::onFirstRank(context, [&] {
    folder.emplace(options.output, detail::resultNames(problem, summary.grains), inputs).make();
  });

  for (const Load& load : problem.loads) summary.steps += load.steps;
  for (Phase& phase : aggregate.phases) {
    if (summary.evaluator == Evaluator::Exact ||
        (!problem.voxel && problem.solver.evaluatorFor(phase) == Evaluator::Exact))
      continue;
    phase.database = database ? *database : defaultDatabase(context, problem, phase.material, options);
    summary.terms = phase.database->terms();
    summary.audit += std::min(problem.solver.audit, problem.voxel ? summary.grains : phase.texture.size());
  }
  // Messages wait until the input is known to be good, so that a refusal is the only line.
  std::vector<std::string>& notes = aggregate.notes;
  notes.push_back(fmt::format("{} {} of {}, {} steps on {}, {}", summary.grains,
                              problem.voxel ? "voxels" : "grains",
                              detail::describeMaterials(aggregate.phases), summary.steps, context.describe(),
                              describeMethod(problem, summary)));

  resetPeakMemory(context.device);
  const std::unique_ptr<Integrator> integrator =
      makeIntegrator(context, problem, aggregate, summary.precision);
  std::ranges::copy(checkpoints.begin(*integrator), std::back_inserter(notes));
  summary.resumedSteps = std::ssize(integrator->history());
  if (options.messages) std::for_each(notes.begin(), notes.end(), options.messages);
  const auto write = [&](FinalState state) {
    summary.steps = std::ssize(integrator->history());
    summary.last = integrator->history().back();
    detail::writeResults(context, problem, aggregate.phases, *integrator, summary, state, folder);
  };
  const auto keepSteps = [&](FinalState state) {
    try {
      write(state);
    } catch (const Error& error) {
      return fmt::format("{}; then {}", summary.failure, error.what());
    }
    return fmt::format("{}; the steps before it are in {}", summary.failure, options.output.string());
  };
  try {
    takeSteps(context, problem, options, *integrator, checkpoints, summary);
  } catch (const NotConverged&) {
    if (integrator->history().empty()) throw;
    // Under a plain load, rigid Taylor grains take several steps in one pass, each at its own pace.
    const bool midPass = !problem.voxel && !problem.elastic && integrator->loads().back().load.isPlain();
    throw NotConverged(keepSteps(midPass ? FinalState::Unusable : FinalState::WithinFailedStep));
  } catch (const Error&) {
    // Other failures of a step may strike one rank alone, and the ranks cannot write without each other.
    if (summary.failure.empty() || integrator->history().empty() || context.rankCount() > 1) throw;
    throw Error(keepSteps(FinalState::Unusable));
  }
  write(FinalState::AtLastStep);
  checkpoints.end();
  return summary;
}

}  // namespace hpp
