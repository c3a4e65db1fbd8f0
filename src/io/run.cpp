#include "hpp/io/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "hpp/core/atomic_file.hpp"
#include "hpp/io/checkpoint.hpp"
#include "hpp/io/vti.hpp"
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

Microstructure initialMicrostructure(const ExecutionContext& context, const Case& problem,
                                     std::optional<Texture> texture) {
  const VoxelCase& voxel = *problem.voxel;
  VoxelGrid grid;
  if (!voxel.gridFile.empty()) grid = readVti(voxel.gridFile);
  return blamingOn(voxel.gridOrigin, [&] {
    const Vector3<double> cells = cast<double>(voxel.gridFile.empty() ? voxel.cells : grid.geometry.cells);
    const Vector3<double>& spacing = grid.geometry.spacing;
    const Vector3<double> size = voxel.size.value_or(
        Vector3<double>{cells[0] * spacing[0], cells[1] * spacing[1], cells[2] * spacing[2]});
    VoxelIntegrator::requireMemory(context, cells[0] * cells[1] * cells[2], voxel.options);
    if (voxel.gridFile.empty())
      grid.material = voronoiCells(context, voxel.cells, size, voxel.grains, voxel.seed, voxel.porosity);
    Microstructure result{cast<std::int64_t>(cells), size, std::move(grid.material),
                          texture.value_or(Texture::random(voxel.grains + 1, voxel.seed)), voxel.pore};
    result.validate();
    if (voxel.options.flow &&
        std::find(result.values.begin(), result.values.end(), voxel.pore) == result.values.end()) {
      throw InputError(fmt::format("no cell has the value {}, which [fluid] gives as pore", *voxel.pore));
    }
    return result;
  });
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
  if (problem.voxel) settings.terms = MechanicsOptions::defaultTerms;
  const std::int64_t terms = problem.terms.value_or(settings.terms);
  settings.terms = std::max(settings.terms, terms);
  return blamingOn(problem.path.string(), [&] {
    return cachedDatabase(context, problem.material, settings, options.messages, options.buildProgress)
        .truncated(terms);
  });
}

void protectInputs(const Case& problem, const std::filesystem::path& folder) {
  for (const std::filesystem::path& input : {problem.path, problem.textureFile, problem.databaseFile,
                                             problem.voxel ? problem.voxel->gridFile : ""}) {
    for (const char* output : {ResultFiles::curve, ResultFiles::texture, ResultFiles::archive,
                               ResultFiles::fields, ResultFiles::summary, ResultFiles::checkpoint}) {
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
void requireSamePath(const Case& problem, const Integrator& integrator,
                     const std::filesystem::path& checkpoint) {
  const auto& records = integrator.loads();
  for (std::size_t at = 0; at < records.size(); ++at) {
    const Load& was = records[at].load;
    const std::int64_t taken = records[at].stepsTaken;
    const auto agrees = [&](const Load& is) {
      const double stepRatio =
          is.time * static_cast<double>(was.steps) / (was.time * static_cast<double>(is.steps));
      // A load that aims at an end value would take another path if it were longer.
      Load resized = is;
      if (is.stressPath != StressPath::Ramped && is.kinematics != Kinematics::Deformation) {
        resized.time = was.time;
        resized.steps = was.steps;
      }
      return resized == was && std::abs(stepRatio - 1) < 1e-12 &&
             (at + 1 == records.size() ? is.steps >= taken : is.steps == taken);
    };
    if (at >= problem.loads.size() || !agrees(problem.loads[at])) {
      throw InputError(
          fmt::format("{}: it was saved after {} steps of a load {} that this case does not have",
                      checkpoint.string(), taken, at + 1));
    }
  }
}

void takeSteps(const Case& problem, const RunOptions& options, Integrator& integrator, RunSummary& summary) {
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

std::vector<Phase> readPhases(const Case& problem, const Messages& messages) {
  if (problem.textureFile.empty() && problem.randomGrains == 0)
    throw InputError(problem.path.string() + ": it needs a [texture], with file or random");
  std::vector<std::string> news;
  RunSummary summary;
  std::vector<Phase> phases{{problem.material, initialTexture(problem, news, summary)}};
  if (messages) std::for_each(news.begin(), news.end(), messages);
  return phases;
}

RunSummary runCase(const ExecutionContext& context, const Case& problem, const RunOptions& options) {
  if (problem.loads.empty()) throw InputError(problem.path.string() + ": a run needs at least one [[load]]");
  const bool hasTexture = !problem.textureFile.empty() || problem.randomGrains > 0;
  if (!hasTexture && !(problem.voxel && problem.voxel->gridFile.empty())) {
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
  std::optional<Texture> texture;
  if (hasTexture) texture = initialTexture(problem, news, summary);
  if (summary.droppedPoints > 0 && problem.voxel) {
    throw InputError(problem.textureOrigin +
                     ": rows of this texture were dropped, so the grid's values would take the wrong ones");
  }
  std::optional<Microstructure> microstructure;
  TaylorOptions solver = problem.solver;
  solver.precision = summary.precision = precisionFor(problem.material, solver.precision);
  if (problem.voxel) {
    microstructure = initialMicrostructure(context, problem, texture);
    summary.grains = microstructure->cellCount();
    summary.evaluator = problem.voxel->options.mechanics.evaluator;
  } else {
    blamingOn(problem.textureOrigin, [&] { solver.requireMemory(context, *texture); });
    summary.grains = texture->size();
    summary.evaluator = solver.evaluatorFor(summary.grains);
  }
  std::optional<CrystalDatabase> database = namedDatabase(problem);
  prepareFolder(options.output);

  for (const Load& load : problem.loads) summary.steps += load.steps;
  std::string method(name(summary.evaluator));
  if (solver.evaluator == Evaluator::Auto) method += " (chosen by auto)";
  if (summary.precision != problem.solver.precision)
    method += ", in double precision for these strength ratios";
  if (summary.evaluator != Evaluator::Exact) {
    if (!database) database = defaultDatabase(context, problem, options);
    summary.terms = database->terms();
    summary.audit = std::min(solver.audit, summary.grains);
    method += fmt::format(", {} terms, {}", summary.terms,
                          summary.audit > 0 ? fmt::format("audit of {}", summary.audit)
                                            : "no audit, so the error is not measured");
  }
  news.push_back(fmt::format("{} {} of {}, {} steps on {}, evaluator {}", summary.grains,
                             problem.voxel ? "voxels" : "grains", problem.material.name, summary.steps,
                             context.describe(), method));

  resetPeakMemory(context.device);
  std::unique_ptr<Integrator> integrator;
  if (problem.voxel) {
    VoxelOptions stages = problem.voxel->options;
    stages.precision = summary.precision;
    stages.mechanics.database = database;
    integrator =
        std::make_unique<VoxelIntegrator>(context, std::move(*microstructure), problem.material, stages);
  } else {
    integrator = std::make_unique<TaylorIntegrator>(
        context, std::vector<Phase>{{problem.material, *texture, 1, database}}, solver);
  }
  if (options.resume) {
    readCheckpoint(checkpoint, *integrator);
    requireSamePath(problem, *integrator, checkpoint);
    summary.resumedSteps = std::ssize(integrator->history());
    news.push_back(fmt::format("resuming after step {}", summary.resumedSteps));
  }
  if (options.messages) std::for_each(news.begin(), news.end(), options.messages);
  const auto write = [&] {
    summary.steps = std::ssize(integrator->history());
    summary.last = integrator->history().back();
    detail::writeResults(context, problem, *integrator, summary, options.output);
  };
  try {
    takeSteps(problem, options, *integrator, summary);
  } catch (const NotConverged& failure) {
    // Taylor grains fail in the middle of a pass, so they match no step of the curve.
    if (!problem.voxel || integrator->history().empty()) throw;
    summary.failure = failure.what();
    write();
    throw NotConverged(
        fmt::format("{}; the steps before it are in {}", failure.what(), options.output.string()));
  }
  write();
  return summary;
}

}  // namespace hpp
