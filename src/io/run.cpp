#include "hpp/io/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "hpp/core/atomic_file.hpp"
#include "hpp/io/checkpoint.hpp"
#include "io/results.hpp"

namespace hpp {
namespace {

using detail::ResultFiles;

/// Puts the place in the case file before any complaint about the input.
template <class Action>
auto blamingOn(const std::string& origin, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", origin, error.what()));
  }
}

Texture initialTexture(const Case& problem, std::vector<std::string>& news, RunSummary& summary) {
  if (problem.textureFile.empty()) return Texture::random(problem.randomGrains, problem.seed);
  const TextureFile file = readTexture(problem.textureFile, problem.textureOptions);
  blamingOn(problem.textureOrigin, [&] { file.requireLattice(problem.material.lattice); });
  news.push_back(fmt::format("{}: {}", problem.textureFile.string(), file.describe()));
  summary.droppedPoints = file.dropped;
  return file.texture;
}

std::optional<CrystalDatabase> namedDatabase(const Case& problem) {
  if (problem.databaseFile.empty()) return {};
  return blamingOn(problem.databaseOrigin, [&] {
    if (std::error_code ignored; !std::filesystem::exists(problem.databaseFile, ignored)) {
      throw InputError(
          fmt::format("{} does not exist; make it with `hpp db build`, or remove the key to use the cache",
                      problem.databaseFile.string()));
    }
    const CrystalDatabase database = CrystalDatabase::load(problem.databaseFile);
    database.requireMaterial(problem.material);
    return database.truncated(problem.terms.value_or(database.terms()));
  });
}

CrystalDatabase defaultDatabase(const ExecutionContext& context, const Case& problem,
                                const RunOptions& options) {
  // One cached database serves every smaller count, since truncation takes its leading terms.
  DatabaseSettings settings{problem.databaseGrid};
  const std::int64_t terms = problem.terms.value_or(settings.terms);
  settings.terms = std::max(settings.terms, terms);
  return cachedDatabase(context, problem.material, settings, options.messages, options.buildProgress)
      .truncated(terms);
}

void protectInputs(const Case& problem, const std::filesystem::path& folder) {
  for (const std::filesystem::path& input : {problem.path, problem.textureFile, problem.databaseFile}) {
    for (const char* output : {ResultFiles::curve, ResultFiles::texture, ResultFiles::archive,
                               ResultFiles::summary, ResultFiles::checkpoint}) {
      if (std::error_code ignored; std::filesystem::equivalent(input, folder / output, ignored)) {
        throw InputError(input.string() +
                         " is an input, and the results would replace it; choose another output folder");
      }
    }
  }
}

void prepareFolder(const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure)
    throw InputError(fmt::format("{}: cannot make this folder: {}", folder.string(), failure.message()));
  const AtomicFile trial(folder / ResultFiles::summary);  // Fails now rather than after the run.
}

/// The case must begin with the steps that the checkpoint has taken. It may go on differently.
void requireSamePath(const Case& problem, const TaylorIntegrator& integrator,
                     const std::filesystem::path& checkpoint) {
  const auto& records = integrator.loads();
  for (std::size_t at = 0; at < records.size(); ++at) {
    const Load& was = records[at].load;
    const std::int64_t taken = records[at].stepsTaken;
    const auto agrees = [&](const Load& is) {
      const double stepRatio =
          is.time * static_cast<double>(was.steps) / (was.time * static_cast<double>(is.steps));
      return is.velocityGradient == was.velocityGradient && std::abs(stepRatio - 1) < 1e-12 &&
             (at + 1 == records.size() ? is.steps >= taken : is.steps == taken);
    };
    if (at >= problem.loads.size() || !agrees(problem.loads[at])) {
      throw InputError(
          fmt::format("{}: it was saved after {} steps of a load {} that this case does not have",
                      checkpoint.string(), taken, at + 1));
    }
  }
}

void takeSteps(const Case& problem, const RunOptions& options, TaylorIntegrator& integrator,
               RunSummary& summary) {
  const std::filesystem::path checkpoint = options.output / ResultFiles::checkpoint;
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
    integrator.advance(count);
    done += count;
    summary.solveSeconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    const bool stopping = done < summary.steps && options.shouldStop && options.shouldStop();
    if (stopping || (every > 0 && (done % every == 0 || done == summary.steps)))
      writeCheckpoint(checkpoint, integrator);
    if (stopping)
      throw Error(fmt::format("stopped after step {} of {}; continue with --resume", done, summary.steps));
    if (options.solveProgress)
      options.solveProgress(static_cast<double>(done) / static_cast<double>(summary.steps));
  }
}

}  // namespace

RunSummary runCase(const ExecutionContext& context, const Case& problem, const RunOptions& options) {
  if (problem.loads.empty()) throw InputError(problem.path.string() + ": a run needs at least one [[load]]");
  if (problem.textureFile.empty() && problem.randomGrains == 0) {
    throw InputError(problem.path.string() + ": a run needs a [texture], with file or random");
  }
  protectInputs(problem, options.output);
  const std::filesystem::path checkpoint = options.output / ResultFiles::checkpoint;
  if (std::error_code ignored; options.resume && !std::filesystem::exists(checkpoint, ignored)) {
    throw InputError(checkpoint.string() + ": there is no checkpoint to resume from; run without --resume");
  }

  // Messages wait until the input is known to be good, so that a refusal is the only line.
  std::vector<std::string> news;
  RunSummary summary;
  Phase phase{problem.material, initialTexture(problem, news, summary)};
  blamingOn(problem.textureOrigin, [&] { problem.solver.requireMemory(context, phase.texture); });
  phase.database = namedDatabase(problem);
  prepareFolder(options.output);

  summary.grains = phase.texture.size();
  summary.evaluator = problem.solver.evaluatorFor(summary.grains);
  for (const Load& load : problem.loads) summary.steps += load.steps;
  std::string method(name(summary.evaluator));
  if (problem.solver.evaluator == Evaluator::Auto) method += " (chosen by auto for this many grains)";
  if (summary.evaluator != Evaluator::Exact) {
    if (!phase.database) phase.database = defaultDatabase(context, problem, options);
    method += fmt::format(", {} terms, ", phase.database->terms());
    method += problem.solver.audit > 0
                  ? fmt::format("audit of {} grains", std::min(problem.solver.audit, summary.grains))
                  : "no audit, so the error is not measured";
  }
  news.push_back(fmt::format("{} grains of {}, {} steps on {}, evaluator {}", summary.grains,
                             problem.material.name, summary.steps, context.describe(), method));

  resetPeakMemory(context.device);
  TaylorIntegrator integrator(context, {phase}, problem.solver);
  if (options.resume) {
    readCheckpoint(checkpoint, integrator);
    requireSamePath(problem, integrator, checkpoint);
    summary.resumedSteps = std::ssize(integrator.history());
    news.push_back(fmt::format("resuming after step {}", summary.resumedSteps));
  }
  if (options.messages) std::for_each(news.begin(), news.end(), options.messages);
  takeSteps(problem, options, integrator, summary);
  summary.last = integrator.history().back();
  detail::writeResults(context, problem, integrator, summary, options.output);
  return summary;
}

}  // namespace hpp
