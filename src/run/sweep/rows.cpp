#include "run/sweep/rows.hpp"

#include <atomic>
#include <thread>

#include "calibration/forming/batch_loads.hpp"
#include "run/case/settings.hpp"
#include "run/method.hpp"
#include "run/sweep/row_results.hpp"

namespace hpp::detail::inline run {
namespace {

/// An aggregate of up to so many grains is solved exactly and in double precision by a run too, and cannot
/// keep many threads busy.
constexpr std::int64_t smallAggregate = 32768;

/// The stress of fewer grains is too rough for a batch's search to meet stress conditions.
constexpr std::int64_t fewestMixedGrains = 100;

struct SweepStopped {};

struct SweepRow {
  RowRecord record;
  std::optional<Case> problem = {};
  std::string source = {};        ///< Rows that agree in this have the same textures.
  const CaseInputs* shared = {};  ///< These are those textures. A grid has none.
  CaseInputs inputs = {};
  std::string material = {};  ///< Rows that agree in this have the same materials.
  bool isDone = false;

  [[nodiscard]] std::int64_t grains() const {
    std::int64_t count = 0;
    for (const Phase& phase : inputs.phases) count += phase.texture.size();
    return count;
  }

  [[nodiscard]] bool isSmall() const {
    const auto isExact = [&](const Phase& phase) {
      return problem->solver.evaluatorFor(phase) == Evaluator::Exact;
    };
    return shared != nullptr && grains() <= smallAggregate && std::ranges::all_of(inputs.phases, isExact);
  }

  [[nodiscard]] bool fitsBatch() const {
    const auto fits = [&](const Load& load) {
      return isBatchable(load) && (!load.isMixed() || grains() >= fewestMixedGrains);
    };
    return isSmall() && problem->model() == AggregateModel::Taylor && !problem->elastic &&
           !problem->solver.heating && std::ranges::all_of(problem->loads, fits);
  }
};

bool changesTextures(const std::vector<std::string>& key) {
  static constexpr std::array<std::string_view, 6> others{"load",           "hardening", "rate_sensitivity",
                                                          "reference_rate", "latent",    "back_stress"};
  return std::ranges::find_first_of(key, others) == key.end();
}

class RowSolver {
 public:
  RowSolver(const ExecutionContext& context, const SweepPlan& plan, std::span<const std::int64_t> rows)
      : context_(context.alone()), plan_(plan), rows_(rows.size()) {
    for (std::size_t at = 0; at < rows.size(); ++at) rows_[at].record.row = rows[at];
  }

  SolvedRows solve() {
    std::vector<SweepRow*> all = pending();
    forRows(all, true, [&](SweepRow& row) { readCaseOf(row); });
    readTextures();
    try {
      solveBatches();
    } catch (const SweepStopped&) {
      isStopped_ = true;
    }
    solveOneByOne();

    std::erase_if(all, [](const SweepRow* row) { return !row->isDone; });
    std::vector<std::string> packed(rows_.size());
    SolvedRows solved{.wasStopped = isStopped_.exchange(false)};
    forRows(all, true, [&](SweepRow& row) {
      packed[&row - rows_.data()] = row.record.packed();
      row = {};
    });
    for (const std::string& record : packed)
      solved.records.insert(solved.records.end(), record.begin(), record.end());
    return solved;
  }

 private:
  std::vector<SweepRow*> pending() {
    std::vector<SweepRow*> rows;
    for (SweepRow& row : rows_) {
      if (!row.isDone) rows.push_back(&row);
    }
    return rows;
  }

  /// Whatever goes wrong in the work becomes that row's failure.
  void forRows(const std::vector<SweepRow*>& rows, bool together,
               const std::function<void(SweepRow&)>& work) {
    const auto attempt = [&](SweepRow& row) {
      try {
        if (!isStopped_) work(row);
      } catch (const SweepStopped&) {
        isStopped_ = true;
      } catch (const std::exception& error) {
        row.record.failure = error.what();
        row.isDone = true;
      }
    };
    if (!together || rows.size() < 2) {
      for (SweepRow* row : rows) attempt(*row);
      return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(context_.threadCount())
    for (std::size_t at = 0; at < rows.size(); ++at) attempt(*rows[at]);
  }

  void stopIfAsked() const {
    const auto& shouldStop = plan_.options.shouldStop;
    if (isStopped_ || (std::this_thread::get_id() == caller_ && shouldStop && shouldStop()))
      throw SweepStopped();
  }

  [[nodiscard]] ExecutionContext oneThread() const {
    ExecutionContext context = context_.host();
    context.threads = 1;
    return context;
  }

  void readCaseOf(SweepRow& row) const {
    row.problem = plan_.caseOf(row.record.row);
    for (const CaseSetting& setting : plan_.table.settingsOf(row.record.row)) {
      const std::vector<std::string> key = partsOfKey(setting.key);
      const std::string line = setting.key + '=' + setting.value + '\n';
      if (changesTextures(key)) row.source += line;
      if (key[0] != "load" && key[0] != "texture") row.material += line;
    }
  }

  void noteInputs(SweepRow& row) const {
    std::vector<std::filesystem::path> files = row.problem->inputFiles();
    files.insert(files.end(), row.inputs.inputs.begin(), row.inputs.inputs.end());
    std::erase(files, plan_.casePath);
    for (const std::filesystem::path& file : files)
      row.record.inputs.push_back({file, plan_.fingerprint(file)});
  }

  /// Rows that differ only in their loads or constants read their textures once.
  void readTextures() {
    std::vector<SweepRow*> rows = pending();
    std::erase_if(rows, [](const SweepRow* row) { return row->problem->voxel.has_value(); });
    std::vector<SweepRow*> firsts;
    for (SweepRow* row : rows) {
      if (sources_.try_emplace(row->source).second) firsts.push_back(row);
    }
    forRows(firsts, true, [&](SweepRow& row) { sources_.at(row.source) = readTaylorInputs(*row.problem); });
    forRows(rows, true, [&](SweepRow& row) {
      const CaseInputs& shared = sources_.at(row.source);
      // Where the first row failed, each gets its own message.
      row.inputs = shared.phases.empty() ? readTaylorInputs(*row.problem) : shared;
      row.shared = shared.phases.empty() ? &row.inputs : &shared;
      for (std::size_t at = 0; at < row.inputs.phases.size(); ++at)
        row.inputs.phases[at].material = row.problem->phases[at].material;
      startAtFirstLoad(*row.problem, row.inputs.phases);
      noteInputs(row);
      row.record.isBatched = plan_.options.batches && row.fitsBatch();
    });
  }

  void solveBatches() {
    // This fills a GPU many times over, and takes under 1 GB unless the law has a large state.
    const std::int64_t mostGrains = context_.onGpu() ? 1 << 22 : 1 << 19;
    std::vector<SweepRow*> rows;
    std::int64_t grains = 0;
    for (SweepRow* row : pending()) {
      if (!row->record.isBatched) continue;
      if (grains + row->grains() > mostGrains) solveBatch(std::exchange(rows, {}));
      grains = (rows.empty() ? 0 : grains) + row->grains();
      rows.push_back(row);
    }
    if (!rows.empty()) solveBatch(rows);
  }

  static BatchContents contentsOf(const std::vector<SweepRow*>& rows) {
    BatchContents contents;
    std::map<std::string, std::size_t> materials;
    std::map<const CaseInputs*, std::size_t> textures;
    for (const SweepRow* row : rows) {
      const auto [material, hasNewMaterials] =
          materials.try_emplace(row->material, contents.materials.size());
      const auto [texture, hasNewTextures] = textures.try_emplace(row->shared, contents.textures.size());
      auto& phases = contents.aggregates.emplace_back();
      for (const Phase& phase : row->inputs.phases) {
        if (hasNewMaterials) contents.materials.push_back(phase.material);
        if (hasNewTextures) contents.textures.push_back(phase.texture);
        phases.push_back({material->second + phases.size(), texture->second + phases.size(), phase.fraction});
      }
    }
    return contents;
  }

  /// A row that misses its stress conditions, or fails, is left for the ordinary run.
  void solveBatch(const std::vector<SweepRow*>& rows) {
    // The search aims at one grain's share of the stress, as a run's does. It may stall where the stresses of
    // a few grains jump together.
    constexpr double stallingGrains = 3;
    constexpr double mostResidual = 1e-2;
    constexpr double leastTolerance = 1e-4;
    constexpr double mostTolerance = 1e-3;

    AggregateBatch batch(context_, contentsOf(rows));
    std::vector<LoadedAggregate> loaded;
    for (const SweepRow* row : rows) {
      const double share = 1 / static_cast<double>(row->grains());
      loaded.push_back(
          {loaded.size(), row->problem->loads, std::clamp(share, leastTolerance, mostTolerance)});
    }
    std::vector<LoadOutcome> outcomes = takeLoads(batch, loaded, [&](double) { stopIfAsked(); });

    std::vector<SweepRow*> solved;
    std::map<const SweepRow*, std::size_t> places;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      SweepRow& row = *rows[at];
      const double allowed = std::clamp(stallingGrains / static_cast<double>(row.grains()),
                                        stallingGrains * leastTolerance, mostResidual);
      if (!(outcomes[at].residual <= allowed)) continue;
      solved.push_back(&row);
      places[&row] = at;
      for (std::size_t phase = 0; keepsTextures() && phase < row.inputs.phases.size(); ++phase) {
        Texture& texture = row.inputs.phases[phase].texture;
        texture = Texture(batch.orientations(at, phase), texture.weights(0, texture.size()));
      }
    }
    forRows(solved, true, [&](SweepRow& row) {
      const std::vector<Phase>& phases = row.inputs.phases;
      recordCurve(*row.problem, phases, std::exchange(outcomes[places.at(&row)].history, {}), nullptr,
                  row.record);
      for (std::size_t at = 0; at < phases.size(); ++at)
        recordTexture(oneThread(), plan_.options, at, phases[at].material.lattice, phases[at].texture,
                      row.record);
      row.isDone = true;
    });
  }

  [[nodiscard]] bool keepsTextures() const { return plan_.options.textures || plan_.options.harmonics; }

  /// Each of the CPU's threads takes small rows of its own. The smallest would keep a GPU waiting.
  void solveOneByOne() {
    constexpr std::int64_t fewestGpuGrains = 4096;
    std::vector<SweepRow*> rows = pending();
    if (isStopped_) return;
    std::erase_if(rows, [&](const SweepRow* row) {
      return !row->isSmall() || (context_.onGpu() && row->grains() >= fewestGpuGrains);
    });
    forRows(rows, true, [&](SweepRow& row) { solveAlone(oneThread(), row); });
    forRows(pending(), false, [&](SweepRow& row) { solveAlone(context_, row); });
  }

  void solveAlone(const ExecutionContext& context, SweepRow& row) const {
    const Case& problem = row.problem.value();
    row.record.isBatched = false;
    if (row.shared == nullptr) {
      row.inputs = readInputs(context, problem);
      noteInputs(row);
    }
    CaseInputs inputs = std::exchange(row.inputs, {});
    RunSummary summary;
    chooseMethod(context, problem, inputs, summary);
    findDatabases(context, problem, {}, namedDatabase(problem), inputs, summary);
    const std::unique_ptr<Integrator> integrator = makeIntegrator(context, problem, inputs, summary);
    try {
      for (const Load& load : problem.loads) {
        for (integrator->beginLoad(load); integrator->loads().back().stepsTaken < load.steps;) {
          stopIfAsked();
          integrator->advance(
              std::min(load.steps - integrator->loads().back().stepsTaken, integrator->suggestedSteps()));
        }
      }
    } catch (const Error& error) {
      row.record.failure = fmt::format("step {} failed: {}", integrator->history().size() + 1, error.what());
    }
    const auto* voxel = dynamic_cast<const VoxelIntegrator*>(integrator.get());
    recordCurve(problem, inputs.phases, integrator->history(), voxel, row.record);
    for (std::size_t at = 0; keepsTextures() && row.record.failure.empty() && at < inputs.phases.size();
         ++at) {
      const std::int64_t count =
          voxel != nullptr ? voxel->microstructure().cellCount() : inputs.phases[at].texture.size();
      recordTexture(context, plan_.options, at, inputs.phases[at].material.lattice,
                    Texture(integrator->orientations(at, 0, count), integrator->weights(at, 0, count)),
                    row.record);
    }
    row.isDone = true;
  }

  ExecutionContext context_;
  const SweepPlan& plan_;
  std::vector<SweepRow> rows_;
  std::map<std::string, CaseInputs> sources_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<bool> isStopped_ = false;
};

}  // namespace

SolvedRows solveRows(const ExecutionContext& context, const SweepPlan& plan,
                     std::span<const std::int64_t> rows) {
  return RowSolver(context, plan, rows).solve();
}

}  // namespace hpp::detail::inline run
