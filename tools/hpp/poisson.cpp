// hpp poisson
#include "flags.hpp"
#include "hpp/run/poisson_file.hpp"

namespace hpp::cli {
namespace {

struct PoissonArguments {
  PoissonFileOptions options;
  std::string precision = "double";
  DeviceOptions device;
};

void solve(PoissonArguments& arguments) {
  if (arguments.precision != "double" && arguments.precision != "single")
    throw InputError(fmt::format("unknown precision \"{}\"; choose double or single", arguments.precision));
  arguments.options.singlePrecision = arguments.precision == "single";
  solvePoissonFile(arguments.device.context(), arguments.options, say);
}

}  // namespace

void addPoissonCommand(CLI::App& app) {
  const auto arguments = std::make_shared<PoissonArguments>();
  PoissonFileOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand("poisson", "Solve L u - screening u = f on a box of cells");
  addPath(command, "input", options.input, "HDF5 file with the dataset f, shaped (z, y, x)")->required();
  addPath(command, "-o,--output", options.output, "HDF5 file to write, with the dataset u")->required();
  command
      .add_option(
          "--bc", options.boundaries,
          "For x, y and z: P periodic, N zero gradient, D zero value; as in PND, or P,ND,D for mixed ends")
      ->required();
  command.add_option("--spacing", options.spacing, "Cell widths along x, y and z (default: 1 1 1)");
  command.add_option("--scheme", options.scheme, "fd2 (the default), c6 or c6i");
  command.add_option("--screening", options.screening, "At least 0 (the default)");
  command.add_option("--precision", arguments->precision, "double (the default) or single");
  command.add_flag("--strict", options.solver.strict, "Refuse an f whose mean would have to be removed");
  command.add_flag("--low-memory", options.solver.lowMemory, "Hold less GPU memory");
  arguments->device.addTo(command);
  command.callback([arguments] { solve(*arguments); });
}

}  // namespace hpp::cli
