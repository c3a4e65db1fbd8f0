// What the subcommands share: device options, messages and the progress bar.
#pragma once

#include <string>

#include "commands.hpp"
#include "hpp/core/context.hpp"
#include "hpp/core/progress.hpp"

namespace hpp::cli {

struct DeviceOptions {
  std::string device = "auto";
  int threads = 0;

  /// Adds --device and --threads.
  void addTo(CLI::App& command);
  [[nodiscard]] ExecutionContext context() const { return makeContext(device, threads); }
};

/// Throws InputError if the two names are one file.
void refuseToOverwrite(const std::string& input, const std::string& output);

/// One line on standard error.
void say(const std::string& message);

/// A bar on standard error: redrawn on a terminal, and a line for each quarter elsewhere.
Progress progressBar(std::string label);

}  // namespace hpp::cli
