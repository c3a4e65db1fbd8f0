// What `hpp yield` and `hpp fit` share.
#pragma once

#include <CLI/CLI.hpp>
#include <chrono>

#include "console.hpp"
#include "hpp/io/run.hpp"

namespace hpp::cli {

struct CalibrationArguments {
  std::string casePath;
  std::string output;
  DeviceOptions device;
  std::optional<double> grains;

  void addTo(CLI::App& command);
  [[nodiscard]] std::filesystem::path folder(const std::string& command) const;

  /// Throws InputError for a case that a rigid Taylor aggregate cannot stand for.
  [[nodiscard]] std::vector<Phase> rigidPhases(const Case& problem, const Messages& messages) const;

  /// --grains, or else an estimate if the orientations are the points of a map.
  [[nodiscard]] std::optional<double> independentGrains(const std::vector<Phase>& phases,
                                                        const Messages& messages) const;
};

/// Values separated by commas, so that the option does not swallow the file names after it.
inline CLI::Option* asList(CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false); }

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hpp::cli
