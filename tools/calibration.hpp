// What `hpp yield` and `hpp fit` share.
#pragma once

#include <CLI/App.hpp>
#include <chrono>

#include "console.hpp"
#include "hpp/io/run.hpp"

namespace hpp::cli {

struct CalibrationArguments {
  std::string casePath;
  std::string output;
  DeviceOptions device;

  void addTo(CLI::App& command) {
    command.add_option("case", casePath, "The case file (TOML)")->required();
    command.add_option("-o,--output", output,
                       "The results' folder (default: results/CASE-" + command.get_name() + ")");
    device.addTo(command);
  }

  [[nodiscard]] std::filesystem::path folder(const std::string& command) const {
    if (!output.empty()) return output;
    return "results" / std::filesystem::path(casePath).stem() += "-" + command;
  }
};

/// Values separated by commas, so that the option does not swallow the file names after it.
inline CLI::Option* asList(CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false); }

inline std::vector<std::filesystem::path> inputsOf(const Case& problem) { return problem.inputFiles(); }

inline std::vector<Phase> readTaylorPhases(const Case& problem, const Messages& messages) {
  if (problem.voxel) {
    throw InputError(problem.path.string() +
                     ": this command uses the Taylor model; give it a case without model = \"fft\"");
  }
  return readPhases(problem, messages);
}

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hpp::cli
