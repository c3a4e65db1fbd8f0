#include "run/field_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "io/folder_record.hpp"
#include "run/result_fields.hpp"
#include "run/result_tables.hpp"
#include "run/results.hpp"

namespace hpp::detail::inline run {
namespace {

constexpr const char* stepCommand = "fields";
constexpr const char* deformedFields = "fields.vts";

std::string folderOf(std::int64_t step) { return fmt::format("steps/{:06}", step); }

/// Those that the case asks for, with the start and the end.
std::vector<std::int64_t> seriesSteps(const Case& problem) {
  std::vector<std::int64_t> steps = problem.fieldSteps;
  if (steps.empty()) return steps;
  steps.insert(steps.begin(), 0);
  std::int64_t last = 0;
  for (const Load& load : problem.loads) last += load.steps;
  if (steps.back() < last) steps.push_back(last);
  return steps;
}

/// Leaves the inputs, and whatever hpp did not write or has changed since.
void removeStep(const std::filesystem::path& folder, std::span<const std::filesystem::path> inputs) {
  const auto summary = summaryOf(folder, stepCommand);
  if (!summary || !summary->unchanged) return;
  std::error_code ignored;
  for (const auto& entry : FolderRecord(folder).filesOf(stepCommand)) {
    const std::filesystem::path file = folder / entry.first;
    if (std::ranges::none_of(inputs, [&](const auto& input) { return equivalent(input, file, ignored); }))
      remove(file);
  }
  remove(summary->path);
  remove(folder, ignored);  // It stays unless it is empty.
}

}  // namespace

FieldSeries::FieldSeries(const ExecutionContext& context, const Case& problem, std::filesystem::path output,
                         std::vector<std::filesystem::path> inputs, std::int64_t grains)
    : context_(context),
      problem_(problem),
      output_(std::move(output)),
      inputs_(std::move(inputs)),
      steps_(seriesSteps(problem)),
      withGrains_(problem.writeTexture.value_or(grains <= mostGrainsWritten)) {
  onFirstRank(context, [&] {
    for (const std::int64_t step : steps_) static_cast<void>(folderFor(step));
  });
}

bool FieldSeries::isWhole(std::int64_t step) const {
  return problem_.texturesAtEachFieldStep || step == steps_.front() || step == steps_.back();
}

ResultFolder FieldSeries::folderFor(std::int64_t step) const {
  std::vector<std::string> names;
  if (isWhole(step)) names.emplace_back(ResultFiles::archive);
  if (isWhole(step) && withGrains_) names.emplace_back(ResultFiles::texture);
  if (problem_.voxel) names.emplace_back(deformedFields);
  names.emplace_back(ResultFiles::summary);
  return {output_ / folderOf(step), std::move(names), inputs_};
}

std::int64_t FieldSeries::limit(std::int64_t done, std::int64_t count) const {
  const auto next = std::ranges::upper_bound(steps_, done);
  return next == steps_.end() ? count : std::min(count, *next - done);
}

void FieldSeries::write(const Integrator& integrator, std::span<const Phase> phases) const {
  const std::int64_t step = std::ssize(integrator.history());
  if (!std::ranges::binary_search(steps_, step)) return;
  const auto* voxel = dynamic_cast<const VoxelIntegrator*>(&integrator);
  std::optional<ResultFolder> folder;
  onFirstRank(context_, [&] { folder.emplace(folderFor(step)).make(); });
  const PhaseFigures figures = isWhole(step) ? poleFiguresOf(integrator, phases.size()) : PhaseFigures();
  const bool withGrains = withGrains_ && isWhole(step);
  if (!folder) {
    // The others only answer the first rank's questions, in its order.
    if (withGrains) sendGrains(integrator, phases);
    if (voxel != nullptr) sendDeformedFields(context_, *voxel);
    return onFirstRank(context_, [] {});
  }

  std::vector<AtomicFile*> files;
  std::optional<AtomicFile> archiveFile;
  std::optional<Hdf5File> archive;
  std::optional<AtomicFile> texture;
  if (isWhole(step)) {
    files.push_back(&archiveFile.emplace(folder->path() / ResultFiles::archive));
    Hdf5File& opened = archive.emplace(*files.back());
    beginArchive(problem_, phases, voxel, figures, opened);
    if (withGrains) {
      files.push_back(&texture.emplace(folder->path() / ResultFiles::texture));
      writeGrains(context_, integrator, phases, *files.back(), opened);
    }
  }
  std::optional<VtsWriter> fields;
  if (voxel != nullptr) {
    VtsWriter& writer = fields.emplace(folder->path() / deformedFields, voxel->microstructure().cells);
    files.push_back(&writeDeformedFields(context_, *voxel, writer, archive ? &*archive : nullptr));
  }
  onFirstRank(context_, [&] {
    const StepResult last = step > 0 ? integrator.history().back() : StepResult();
    const nlohmann::ordered_json summary{
        {"command", stepCommand}, {"format_version", 1},   {"hpp_version", version},         {"step", step},
        {"time", last.time},      {"strain", last.strain}, {"stress", vonMises(last.stress)}};
    if (archive) {
      archive->setText("/", "summary", summary.dump(2));
      archive->close();
    }
    folder.value().commit(files, summary.dump(2));
  });
}

void FieldSeries::removeOthers(std::int64_t done) const {
  onFirstRank(context_, [&] {
    const std::filesystem::path parent = (output_ / folderOf(0)).parent_path();
    std::error_code ignored;
    std::vector<std::filesystem::path> others;
    for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
      const std::int64_t step = std::strtoll(entry.path().filename().c_str(), nullptr, 10);
      const bool isStep = entry.path() == output_ / folderOf(step) && !entry.is_symlink(ignored);
      if (isStep && (step > done || !std::ranges::binary_search(steps_, step)))
        others.push_back(entry.path());
    }
    for (const std::filesystem::path& folder : others) removeStep(folder, inputs_);
    if (!others.empty() && !is_symlink(parent, ignored)) remove(parent, ignored);
  });
}

std::string fieldSeriesText(const Case& problem, std::span<const StepResult> steps,
                            const std::filesystem::path& output) {
  std::string text = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
  for (const std::int64_t step : seriesSteps(problem)) {
    if (step > std::ssize(steps)) break;
    // A case may have gained its series only on resuming.
    if (!isTaken(output / folderOf(step) / deformedFields)) continue;
    text += fmt::format("<DataSet timestep=\"{}\" file=\"{}/{}\"/>\n", step > 0 ? steps[step - 1].time : 0,
                        folderOf(step), deformedFields);
  }
  return text + "</Collection>\n</VTKFile>\n";
}

}  // namespace hpp::detail::inline run
