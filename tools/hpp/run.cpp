// hpp run, and hpp damask, which is the same with another reader.
#include "hpp/io/run.hpp"

#include <csignal>

#include "flags.hpp"

namespace hpp::cli {
namespace {

volatile std::sig_atomic_t stopRequested = 0;

/// The handlers stay in place, because schedulers and `timeout` send one signal by several routes.
void catchStopSignals() {
  struct sigaction action {};
  action.sa_handler = [](int) { stopRequested = 1; };
  for (const int signal : {SIGINT, SIGTERM}) {
    if (sigaction(signal, &action, nullptr) != 0) throw Error("cannot catch signals");
  }
}

struct Arguments {
  std::string casePath;
  DamaskFiles damask;
  std::string output;
  bool resume = false;
  DeviceOptions device;

  void addTo(CLI::App& command, std::string_view usualName) {
    command.add_option("-o,--output", output,
                       fmt::format("The results' folder (default: results/{})", usualName));
    command.add_flag("--resume", resume, "Continue from the checkpoint in that folder");
    device.addTo(command);
  }
};

void run(const Case& problem, const std::filesystem::path& name, const Arguments& arguments) {
  const ExecutionContext context = arguments.device.context();
  const RunOptions options{
      .output = arguments.output.empty() ? "results" / name : std::filesystem::path(arguments.output),
      .resume = arguments.resume,
      .messages = say,
      .buildProgress =
          [bar = progressBar("database")](double fraction) {
            if (stopRequested != 0) throw Error("stopped while building the database");
            bar(fraction);
          },
      .solveProgress = progressBar("steps"),
      .shouldStop = [] { return stopRequested != 0; }};
  catchStopSignals();
  const RunSummary summary = runCase(context, problem, options);

  const StepResult& last = summary.last;
  std::string errors;
  if (summary.audit > 0) {
    errors = problem.voxel ? fmt::format(", pointwise stress error {:.2g}%", 100 * last.grainStressError)
                           : fmt::format(", standard error {:.2g} MPa, mean texture error {:.2g} degrees",
                                         last.stressError, last.textureError / degree);
  }
  say(fmt::format("stress {:.5g} MPa at strain {:.4g}{}", vonMises(last.stress), last.strain, errors));
  say(fmt::format("solved in {:.3g} s ({:.3g} grain-steps/s); results are in {}", summary.solveSeconds,
                  summary.grainStepsPerSecond(), options.output.string()));
}

}  // namespace

void addRunCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("run", "Deform a polycrystal as a case file says");
  command.add_option("case", arguments->casePath, "The case file (TOML)")->required();
  arguments->addTo(command, "CASE");
  command.callback([arguments] {
    const Case problem = readCase(arguments->casePath);
    run(problem, problem.path.stem(), *arguments);
  });
}

void addDamaskCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  DamaskFiles& files = arguments->damask;
  CLI::App& command = *app.add_subcommand("damask", "Run DAMASK's grid, material and load files as they are");
  addPath(command, "-g,--geom,--geometry", files.grid, "The grid (.vti)")->required();
  addPath(command, "-m,--material,--materialconfig", files.material, "The phases and orientations (YAML)")
      ->required();
  addPath(command, "-l,--load,--loadcase", files.load, "The load steps (YAML)")->required();
  arguments->addTo(command, "GRID_LOAD_MATERIAL");
  command.callback([arguments, &files] { run(readDamaskCase(files), files.jobName(), *arguments); });
}

}  // namespace hpp::cli
