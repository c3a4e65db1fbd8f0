// hpp poisson: dataset "f" of an HDF5 file to dataset "u" of another.
#include <fmt/format.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <cmath>
#include <memory>

#include "console.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/poisson/solver.hpp"

namespace hpp::cli {
namespace {

using detail::Hdf5File;

struct PoissonArguments {
  std::string input;
  std::string output;
  std::string boundaries;
  std::array<double, 3> spacing{1, 1, 1};
  std::string scheme = "fd2";
  double screening = 0;
  std::string precision = "double";
  PoissonOptions options;
  DeviceOptions device;
};

PoissonGrid gridOf(const Hdf5File& input, const PoissonArguments& arguments) {
  PoissonGrid grid{.boundaries = parseBoundaries(arguments.boundaries),
                   .scheme = parsePoissonScheme(arguments.scheme)};
  if (!input.contains("f")) input.fail("there is no dataset \"f\"");
  const Hdf5File::Shape shape = input.shape("f");
  if (shape.size() != 3) {
    input.fail(
        fmt::format("\"f\" must have three axes (z, y, x), but its shape is ({})", fmt::join(shape, ", ")));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = arguments.spacing[axis];
    if (!(spacing > 0 && std::isfinite(spacing))) {
      throw InputError(
          fmt::format("the spacing along {} must be positive and finite, not {}", "xyz"[axis], spacing));
    }
    grid.cells[axis] = shape[2 - axis];
    grid.lengths[axis] = spacing * static_cast<double>(grid.cells[axis]);
  }
  grid.validate();
  return grid;
}

/// The index of the first value that is not finite, or the size.
template <class T>
std::int64_t firstNonFinite(const std::vector<T>& values) {
  return std::ranges::find_if(values, [](T value) { return !std::isfinite(value); }) - values.begin();
}

template <class T>
void solveFile(const PoissonArguments& arguments) {
  const ExecutionContext context = arguments.device.context();
  const Hdf5File input(arguments.input, Hdf5File::Mode::Read);
  const PoissonGrid grid = gridOf(input, arguments);
  if (std::error_code missing; std::filesystem::equivalent(arguments.input, arguments.output, missing)) {
    throw InputError(fmt::format("{} is the input; name another file for the output", arguments.output));
  }
  AtomicFile target(arguments.output);

  std::vector<T> values = input.read<T>("f");
  if (const std::int64_t index = firstNonFinite(values); index < std::ssize(values)) {
    const Cell cell = CellInterval{{0, 0, 0}, grid.cells - Cell{1, 1, 1}}.cellAt(index);
    input.fail(fmt::format("\"f\" is not finite in {} precision at (z, y, x) = ({}, {}, {})",
                           arguments.precision, cell[2], cell[1], cell[0]));
  }
  const auto solver = makePoissonSolver<T>(context, grid, arguments.options);
  double removedMean = 0;
  if (context.onGpu()) {
    Buffer<T> onGpu(context, values);
    removedMean = solver->solve(onGpu, arguments.screening);
    copyBytes(context, values.data(), onGpu.data(), onGpu.bytes());
  } else {
    removedMean = solver->solve(values, arguments.screening);
  }
  if (firstNonFinite(values) < std::ssize(values)) {
    throw InputError(fmt::format("u overflows {} precision; scale f or the spacings", arguments.precision));
  }

  Hdf5File output(target.temporaryPath(), Hdf5File::Mode::Create);
  output.setFormat("hpp Poisson solution", 1);
  output.write<T>("u", input.shape("f"), values);
  output.setText("u", "boundaries", arguments.boundaries);
  output.setText("u", "scheme", arguments.scheme);
  for (int axis = 0; axis < 3; ++axis)
    output.setNumber("u", fmt::format("spacing_{}", "xyz"[axis]), arguments.spacing[axis]);
  output.setNumber("u", "screening", arguments.screening);
  output.setNumber("u", "removed_mean", removedMean);
  output.close();
  target.commit();
  if (removedMean != 0)
    say(fmt::format("The mean of f, {:.6g}, was removed, and u has zero mean.", removedMean));
  say(fmt::format("Solved {} cells on {}; wrote {}", fmt::join(grid.cells.values, " x "), context.describe(),
                  arguments.output));
}

}  // namespace

void addPoissonCommand(CLI::App& app) {
  const auto arguments = std::make_shared<PoissonArguments>();
  CLI::App& command = *app.add_subcommand("poisson", "Solve L u - screening u = f on a box of cells");
  command.add_option("input", arguments->input, "HDF5 file with the dataset f, shaped (z, y, x)")->required();
  command.add_option("-o,--output", arguments->output, "HDF5 file to write, with the dataset u")->required();
  command
      .add_option(
          "--bc", arguments->boundaries,
          "For x, y and z: P periodic, N zero gradient, D zero value; as in PND, or P,ND,D for mixed ends")
      ->required();
  command.add_option("--spacing", arguments->spacing, "Cell widths along x, y and z (default: 1 1 1)");
  command.add_option("--scheme", arguments->scheme, "fd2 (the default), c6 or c6i");
  command.add_option("--screening", arguments->screening, "At least 0 (the default)");
  command.add_option("--precision", arguments->precision, "double (the default) or single");
  command.add_flag("--strict", arguments->options.strict, "Refuse an f whose mean would have to be removed");
  command.add_flag("--low-memory", arguments->options.lowMemory, "Hold less GPU memory");
  arguments->device.addTo(command);
  command.callback([arguments] {
    if (arguments->precision == "double") return solveFile<double>(*arguments);
    if (arguments->precision == "single") return solveFile<float>(*arguments);
    throw InputError(fmt::format("unknown precision \"{}\"; choose double or single", arguments->precision));
  });
}

}  // namespace hpp::cli
