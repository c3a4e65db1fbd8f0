#include "calibration.hpp"

#include <fmt/format.h>

namespace hpp::cli {
namespace {

/// About how many equal grains would have the sampling error of a map. Unset for a list of grains.
std::optional<double> grainsOfMap(const Phase& phase) {
  const Texture& texture = phase.texture;
  if (!texture.hasEqualWeights() || texture.seed()) return {};
  const std::int64_t points = std::min<std::int64_t>(texture.size(), 200000);
  double run = 1;      // Points in a row that are within 5 degrees of the one before: a chord of a grain.
  double squares = 0;  // Of the runs that have ended.
  double boundaries = 0;
  double changes = 0;
  for (std::int64_t id = 1; id < points; ++id, ++run) {
    // Points that repeat exactly are merged into one grain anyway.
    if (texture.orientation(id - 1) == texture.orientation(id)) continue;
    ++changes;
    if (misorientation(phase.material.lattice, texture.orientation(id - 1), texture.orientation(id)) >
        5 * degree) {
      ++boundaries;
      squares += run * run;
      run = 0;
    }
  }
  if (changes <= 1.5 * boundaries) return {};
  // An equiaxed grain's area is within 10% of the square of the mean chord through its points.
  const double chord = (squares + run * run) / static_cast<double>(points);
  return std::max(static_cast<double>(texture.size()) / (chord * chord), 1.0);
}

}  // namespace

void CalibrationArguments::addTo(CLI::App& command) {
  command.add_option("case", casePath, "The case file (TOML)")->required();
  command.add_option("-o,--output", output,
                     "The results' folder (default: results/CASE-" + command.get_name() + ")");
  command.add_option("--grains", grains,
                     "How many grains a map covers, for the errors (default: an estimate)");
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
  }
  if (problem.elastic) messages("the crystals are taken as rigid, although the case has elastic = true");
  return phases;
}

std::optional<double> CalibrationArguments::independentGrains(const std::vector<Phase>& phases,
                                                              const Messages& messages) const {
  if (grains) return grains;
  bool hasMap = false;
  double fractions = 0;
  double variance = 0;
  for (const Phase& phase : phases) {
    const std::optional<double> count = grainsOfMap(phase);
    hasMap = hasMap || count;
    fractions += phase.fraction;
    variance += phase.fraction * phase.fraction / count.value_or(static_cast<double>(phase.texture.size()));
  }
  if (!hasMap) return {};
  const double estimate = std::max(std::round(fractions * fractions / variance), 1.0);
  messages(
      fmt::format("neighbouring points are alike, as in a map, so the errors are those of about {:.0f} "
                  "grains; --grains sets that number",
                  estimate));
  return estimate;
}

}  // namespace hpp::cli
