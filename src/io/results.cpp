#include "io/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "hpp/io/result_folder.hpp"
#include "io/result_fields.hpp"
#include "io/result_tables.hpp"

namespace hpp::detail {
namespace {

constexpr int formatVersion = 1;

void writePoleFigures(std::span<const PoleFigure> figures, std::size_t phase, Hdf5File& archive) {
  for (const PoleFigure& figure : figures) {
    const std::string group = fmt::format("phases/{}/pole_figures/{}", phase, figure.plane);
    archive.write<double>(group + "/weight", {PoleFigure::cells, PoleFigure::cells}, figure.weight);
    archive.write<double>(group + "/area", {PoleFigure::cells, PoleFigure::cells}, figure.area);
    archive.setText(group, "projection",
                    "equal area about z; [y][x] over [-1, 1]; weight / area is in multiples of random");
  }
}

std::string summaryText(const ExecutionContext& context, const Case& problem, std::span<const Phase> phases,
                        const VoxelIntegrator* voxel, const RunSummary& run) {
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0) throw Error("cannot read this process's use of memory");
  const std::int64_t peak = reducedOverRanks(context, memoryUse(context.device).peak, Reduction::Max);
  nlohmann::ordered_json json{
      {"format_version", formatVersion},
      {"hpp_version", version},
      {"device", name(context.device)},
      {"device_name", context.alone().describe()},
      {"instruction_set", name(context.instructionSet)},
      {"threads", context.threadCount()},
      {"ranks", context.rankCount()},
      {"material", describeMaterials(phases)},
      {"model", voxel != nullptr ? "fft" : "taylor"},
      {"elastic", problem.elastic},
      {"evaluator", name(run.evaluator)},
      {"precision", name(run.precision)},
      {"terms", run.terms},
      {"audit", run.audit},
      {"grains", run.grains},
      {"dropped_points", run.droppedPoints},
      {"steps", run.steps},
      {"resumed_steps", run.resumedSteps},
      {"solve_seconds", run.solveSeconds},
      {"grain_steps_per_second", run.grainStepsPerSecond()},
      {"peak_memory_bytes", peak},
      {"bytes_per_grain", static_cast<double>(peak) * context.rankCount() / static_cast<double>(run.grains)},
      {"peak_resident_bytes",
       reducedOverRanks<std::int64_t>(context, usage.ru_maxrss, Reduction::Max) * 1024}};
  for (const Phase& phase : phases)
    json["phases"].push_back({{"material", phase.material.name}, {"fraction", phase.fraction}});
  if (voxel != nullptr) {
    const StageSeconds seconds = voxel->seconds();
    json["stage_seconds"] = {
        {"mechanics", seconds.mechanics}, {"heat", seconds.heat}, {"fluid", seconds.flow}};
  }
  if (!run.failure.empty()) json["failure"] = run.failure;
  return json.dump(2) + "\n";
}

}  // namespace

std::string describeMaterials(std::span<const Phase> phases) {
  if (phases.size() == 1) return phases[0].material.name;
  std::vector<std::string> parts;
  for (const Phase& phase : phases)
    parts.push_back(fmt::format("{:.3g}% {}", 100 * phase.fraction, phase.material.name));
  return fmt::format("{}", fmt::join(parts, " + "));
}

void writeResults(const ExecutionContext& context, const Case& problem, std::span<const Phase> phases,
                  const Integrator& integrator, const RunSummary& summary,
                  const std::filesystem::path& folder) {
  const auto* voxel = dynamic_cast<const VoxelIntegrator*>(&integrator);
  const bool withGrains = problem.writeTexture.value_or(summary.grains <= mostGrainsWritten);
  std::vector<std::vector<PoleFigure>> figures;
  for (std::size_t phase = 0; phase < phases.size(); ++phase)
    figures.push_back(integrator.poleFigures(phase));
  if (context.rank() > 0) {
    // The others only answer the first rank's questions, in its order.
    if (withGrains) sendGrains(integrator, phases);
    if (voxel != nullptr) {
      sendFields(context, *voxel);
      static_cast<void>(voxel->grainMeans());
    }
    summaryText(context, problem, phases, voxel, summary);
    return meet(context);
  }

  AtomicFile archiveFile(folder / ResultFiles::archive);
  Hdf5File archive(archiveFile.temporaryPath(), Hdf5File::Mode::Create);
  archive.setFormat("hpp result", formatVersion);
  archive.setText("/", "case", problem.text);
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    const std::string group = fmt::format("phases/{}", phase);
    archive.setText(group, "material", phases[phase].material.name);
    archive.setText(group, "flow_rule", phases[phase].material.flowRule());
    archive.setNumber(group, "fraction", phases[phase].fraction);
    writePoleFigures(figures[phase], phase, archive);
  }

  AtomicFile curve(folder / ResultFiles::curve);
  writeCurve(problem, integrator, curve, archive);
  std::optional<AtomicFile> texture;
  if (withGrains) {
    writeGrains(context, integrator, phases, texture.emplace(folder / ResultFiles::texture), archive);
  }
  std::optional<AtomicFile> latticeStrains;
  if (!integrator.history().back().latticeStrains.empty())
    writeLatticeStrains(integrator, phases, problem.diffraction,
                        latticeStrains.emplace(folder / ResultFiles::latticeStrains), archive);
  std::optional<VtiWriter> fields;
  std::optional<AtomicFile> grainMeans;
  if (voxel != nullptr) {
    writeFields(context, *voxel, folder / ResultFiles::fields, fields, archive);
    writeGrainMeans(*voxel, grainMeans.emplace(folder / ResultFiles::grainMeans), archive);
  }
  const std::string json = summaryText(context, problem, phases, voxel, summary);
  archive.setText("/", "summary", json);
  archive.close();
  AtomicFile summaryFile(folder / ResultFiles::summary);
  summaryFile.write([&](std::ostream& stream) { stream << json; });

  beginReplacingResults(folder, "run");
  archiveFile.commit();
  curve.commit();
  const auto commitOrClear = [&](auto& file, const char* name) {
    if (file) {
      file->commit();
    } else {
      std::filesystem::remove(folder / name);  // An earlier run's would pass for this one's.
    }
  };
  commitOrClear(texture, ResultFiles::texture);
  commitOrClear(latticeStrains, ResultFiles::latticeStrains);
  commitOrClear(grainMeans, ResultFiles::grainMeans);
  commitOrClear(fields, ResultFiles::fields);
  summaryFile.commit();
  meet(context);
}

}  // namespace hpp::detail
