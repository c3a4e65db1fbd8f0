#include "run/field_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "run/result_fields.hpp"
#include "run/results.hpp"

namespace hpp::detail::inline run {
namespace {

std::string folderOf(std::int64_t step) { return fmt::format("steps/{:06}", step); }

}  // namespace

// Each is complete at once, so a run that is killed and resumed has them all.
void writeStepFields(const ExecutionContext& context, const Case& problem, const Integrator& integrator,
                     const std::filesystem::path& output) {
  const std::int64_t step = std::ssize(integrator.history());
  if (!std::ranges::binary_search(problem.fieldSteps, step)) return;
  const auto& voxel = dynamic_cast<const VoxelIntegrator&>(integrator);
  std::optional<ResultFolder> folder;
  onFirstRank(context, [&] {
    folder
        .emplace(output / folderOf(step), std::vector<std::string>{ResultFiles::fields, ResultFiles::summary},
                 problem.inputFiles())
        .make();
  });
  std::optional<VtiWriter> image;
  folder ? writeFields(context, voxel, folder->path() / ResultFiles::fields, image, nullptr)
         : sendFields(context, voxel);
  onFirstRank(context, [&] {
    const nlohmann::ordered_json summary{{"hpp_version", version},
                                         {"command", "fields"},
                                         {"step", step},
                                         {"time", integrator.history().back().time}};
    folder.value().commit(std::array{&image.value().finish()}, summary.dump(2));
  });
}

std::string fieldSeriesText(const Case& problem, std::span<const StepResult> steps) {
  std::string text = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
  for (const std::int64_t step : problem.fieldSteps) {
    if (step > std::ssize(steps)) break;
    text += fmt::format("<DataSet timestep=\"{}\" file=\"{}/{}\"/>\n", steps[step - 1].time, folderOf(step),
                        ResultFiles::fields);
  }
  return text + "</Collection>\n</VTKFile>\n";
}

}  // namespace hpp::detail::inline run
