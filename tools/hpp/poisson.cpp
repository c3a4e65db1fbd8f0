// hpp poisson: dataset "f" of an HDF5 file to dataset "u" of another.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <memory>

#include "console.hpp"
#include "core/same_inputs.hpp"
#include "core/split.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "hpp/poisson/solver.hpp"
#include "poisson/slabs.hpp"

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
std::vector<T> readSlab(const Hdf5File& input, const CellInterval& slab, const PoissonArguments& arguments) {
  std::vector<T> values = input.readRows<T>("f", slab.min[2], slab.size(2));
  if (const std::int64_t index = firstNonFinite(values); index < std::ssize(values)) {
    const Cell cell = slab.cellAt(index);
    input.fail(fmt::format("\"f\" is not finite in {} precision at (z, y, x) = ({}, {}, {})",
                           arguments.precision, cell[2], cell[1], cell[0]));
  }
  return values;
}

/// Only the first rank has a target. The others send it their planes, a few at a time.
template <class T>
void writeSolution(const ExecutionContext& context, const PoissonArguments& arguments, const Cell& cells,
                   const std::vector<T>& slab, double removedMean, std::optional<AtomicFile>& target) {
  std::optional<Hdf5File> output;
  detail::onFirstRank(context, [&] {
    output.emplace(*target);
    output->setFormat("hpp Poisson solution", 1);
    output->createDataset<T>("u", {cells[2], cells[1], cells[0]});
  });
  const std::int64_t plane = cells[0] * cells[1];
  detail::streamToFirst(
      context, {detail::shareOf(context, cells[2]), cells[2]}, detail::itemsPerPiece(plane * sizeof(T)),
      [&](const detail::Share& planes) { return detail::itemsOf(slab, planes, plane); },
      [&](const detail::Share& planes, const std::vector<T>& u) {
        output->writeRows<T>("u", planes.first, u);
      });
  detail::onFirstRank(context, [&] {
    output->setText("u", "boundaries", arguments.boundaries);
    output->setText("u", "scheme", arguments.scheme);
    for (int axis = 0; axis < 3; ++axis)
      output->setNumber("u", fmt::format("spacing_{}", "xyz"[axis]), arguments.spacing[axis]);
    output->setNumber("u", "screening", arguments.screening);
    output->setNumber("u", "removed_mean", removedMean);
    output->close();
    target->commit();
  });
}

template <class T>
void solveFile(const PoissonArguments& arguments) {
  const ExecutionContext context = arguments.device.context();
  detail::requireSameInputs(context, {arguments.input});
  PoissonGrid grid;
  std::optional<AtomicFile> target;
  std::vector<T> values;
  detail::failTogether(context, [&] {
    const Hdf5File input(arguments.input, Hdf5File::Mode::Read);
    grid = gridOf(input, arguments);
    if (std::error_code missing; std::filesystem::equivalent(arguments.input, arguments.output, missing)) {
      throw InputError(fmt::format("{} is the input; name another file for the output", arguments.output));
    }
    if (context.rank() == 0) target.emplace(arguments.output);
    values = readSlab<T>(input, detail::slabOf(context, grid.cells), arguments);
  });

  auto solver = makePoissonSolver<T>(context, grid, arguments.options);
  double removedMean = 0;
  if (context.onGpu()) {
    Buffer<T> onGpu(context, values);
    removedMean = solver->solve(onGpu, arguments.screening);
    copyBytes(context, values.data(), onGpu.data(), onGpu.bytes());
  } else {
    removedMean = solver->solve(values, arguments.screening);
  }
  solver.reset();
  if (detail::onAnyRank(context, firstNonFinite(values) < std::ssize(values))) {
    throw InputError(fmt::format("u overflows {} precision; scale f or the spacings", arguments.precision));
  }

  writeSolution(context, arguments, grid.cells, values, removedMean, target);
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
