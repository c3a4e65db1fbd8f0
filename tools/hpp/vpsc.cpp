// hpp vpsc
#include "hpp/run/vpsc.hpp"

#include "flags.hpp"
#include "run_options.hpp"

namespace hpp::cli {
namespace {

struct VpscArguments {
  std::filesystem::path input;
  VpscOptions options;
  DeviceOptions device;
};

void run(VpscArguments& arguments) {
  VpscOptions& options = arguments.options;
  if (options.output.empty()) options.output = "results" / arguments.input.stem();
  const RunOptions stoppable = stoppableRun(options.output, false);
  options.messages = stoppable.messages;
  options.progress = stoppable.solveProgress;
  options.shouldStop = stoppable.shouldStop;
  const auto chooseContext = [&](std::int64_t grains) {
    if (arguments.device.device == "auto" && grains < leastVpscGrainsForGpu) arguments.device.device = "cpu";
    return arguments.device.context();
  };
  const RunSummary summary = runVpsc(chooseContext, arguments.input, options);
  if (summary.steps > 0) {
    say(fmt::format("stress {:.5g} MPa at strain {:.4g}, {}", vonMises(summary.last.stress),
                    summary.last.strain, describeErrors(AggregateModel::SelfConsistent, summary)));
  }
  say(fmt::format("solved in {:.3g} s; results are in {}", summary.solveSeconds, options.output.string()));
}

}  // namespace

void addVpscCommand(CLI::App& app) {
  const auto arguments = std::make_shared<VpscArguments>();
  VpscOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand("vpsc", "Run VPSC's input files as they are");
  addPath(command, "input", arguments->input, "The main input, such as vpsc8.in")->required();
  addPath(command, "-o,--output", options.output, "The results' folder (default: results/INPUT)");
  command.add_flag("--constant-draws", options.constantDraws,
                   "Choose twins by VPSC 8's constant draws, to repeat its numbers");
  command.add_option("--seed", options.seed, "Of the draws that choose which grains twin")
      ->capture_default_str()
      ->excludes("--constant-draws");
  arguments->device.addTo(command);
  command.callback(onFirstRankOnly([arguments] { run(*arguments); }));
}

}  // namespace hpp::cli
