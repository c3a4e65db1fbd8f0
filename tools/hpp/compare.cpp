// hpp compare.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flags.hpp"
#include "hpp/run/comparison.hpp"
#include "run_options.hpp"

namespace hpp::cli {
namespace {

struct CompareArguments {
  std::string casePath;
  std::optional<std::filesystem::path> output;
  bool resume = false;
  bool noPlot = false;
  DeviceOptions device;
};

void report(const Comparison& comparison) {
  say(fmt::format("{:<16}{:>10}{:>14}{:>10}   {}", "model", "strain", "stress (MPa)", "time (s)", "errors"));
  for (const auto& [model, summary] : comparison.runs) {
    if (!summary.failure.empty()) {
      say(fmt::format("{:<16}{:>10}", name(model), "failed"));
      continue;
    }
    const std::string errors = describeErrors(model, summary);
    say(fmt::format("{:<16}{:10.4g}{:14.5g}{:10.3g}   {}", name(model), summary.last.strain,
                    vonMises(summary.last.stress), summary.solveSeconds,
                    errors.empty() ? "none reported" : errors));
  }
}

/// Runs the hpp-plot that lies beside this program, or else the one on the path. Returns whether it
/// succeeded.
bool plot(const std::filesystem::path& folder) {
  std::error_code ignored;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("hpp-plot");
  std::string program = is_regular_file(beside, ignored) ? beside.string() : "hpp-plot";
  std::string endOfOptions = "--";
  std::string argument = folder;
  char* const arguments[] = {program.data(), endOfOptions.data(), argument.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, program.c_str(), nullptr, nullptr, arguments, environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

void compare(const CompareArguments& arguments) {
  const ExecutionContext context = arguments.device.context();
  const std::filesystem::path folder = arguments.output.value_or(comparisonFolder(arguments.casePath));
  const Comparison comparison =
      compareModels(context, arguments.casePath, stoppableRun(folder, arguments.resume));
  report(comparison);
  say(fmt::format("results are in {}", folder.string()));
  if (!arguments.noPlot && context.rank() == 0 && !plot(folder))
    say(fmt::format("warning: no picture was drawn; `hpp-plot {}` draws it", folder.string()));
  comparison.requireComplete();
}

}  // namespace

void addCompareCommand(CLI::App& app) {
  const auto arguments = std::make_shared<CompareArguments>();
  CLI::App& command =
      *app.add_subcommand("compare", "Run a case under each model, and draw them side by side");
  command.add_option("case", arguments->casePath, "The case file (TOML)")->required();
  addPath(command, "-o,--output", arguments->output, "The results' folder (default: results/CASE-compare)");
  command.add_flag("--resume", arguments->resume, "Continue each model that has a checkpoint in that folder");
  command.add_flag("--no-plot", arguments->noPlot, "Do not draw report.png");
  arguments->device.addTo(command);
  command.callback([arguments] { compare(*arguments); });
}

}  // namespace hpp::cli
