#include "calibration.hpp"

#include <fmt/format.h>

namespace hpp::cli {
namespace {

/// How many different orientations in a row belong to one grain, on average; near 1 for a list of grains.
double meanRunLength(const Phase& phase) {
  const Texture& texture = phase.texture;
  double points = 1;
  double runs = 1;
  for (std::int64_t id = 1; id < std::min<std::int64_t>(texture.size(), 100000); ++id) {
    if (texture.orientation(id - 1) == texture.orientation(id)) continue;
    ++points;
    if (misorientation(phase.material.lattice, texture.orientation(id - 1), texture.orientation(id)) >
        5 * degree)
      ++runs;
  }
  return points / runs;
}

}  // namespace

void CalibrationArguments::addTo(CLI::App& command) {
  command.add_option("case", casePath, "The case file (TOML)")->required();
  command.add_option("-o,--output", output,
                     "The results' folder (default: results/CASE-" + command.get_name() + ")");
  command.add_option("--grains", grains, "How many grains a map covers, for the errors");
  device.addTo(command);
}

std::filesystem::path CalibrationArguments::folder(const std::string& command) const {
  if (!output.empty()) return output;
  return "results" / std::filesystem::path(casePath).stem() += "-" + command;
}

std::vector<Phase> CalibrationArguments::rigidPhases(const Case& problem, const Messages& messages) const {
  const std::string origin = problem.path.string();
  if (problem.voxel)
    throw InputError(origin + ": this command uses the Taylor model; give it a case without model = \"fft\"");
  std::vector<Phase> phases = readPhases(problem, messages);
  for (const Phase& phase : phases) {
    try {
      phase.material.validate();
    } catch (const MaterialError& error) {
      throw InputError(
          fmt::format("{}: this command always uses rigid crystals, and {}", origin, error.what()));
    }
    if (grains || !phase.texture.hasEqualWeights() || phase.texture.seed()) continue;
    if (const double run = meanRunLength(phase); run > 2) {
      messages(
          fmt::format("about {:.0f} points in a row are within 5 degrees, as in a map, but the errors count "
                      "each as a grain; give the number of grains with --grains",
                      run));
    }
  }
  if (problem.elastic) messages("the crystals are taken as rigid, although the case has elastic = true");
  return phases;
}

}  // namespace hpp::cli
