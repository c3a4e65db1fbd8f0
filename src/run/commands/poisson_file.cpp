#include "hpp/run/poisson_file.hpp"

#include "core/same_inputs.hpp"
#include "core/split.hpp"
#include "hpp/core/atomic_file.hpp"
#include "hpp/core/detail/hdf5.hpp"
#include "poisson/slabs.hpp"
#include "run/commands/support.hpp"

namespace hpp {
namespace {

using detail::Hdf5File;

PoissonGrid gridOf(const Hdf5File& input, const PoissonFileOptions& options) {
  PoissonGrid grid{.boundaries = parseBoundaries(options.boundaries),
                   .scheme = parsePoissonScheme(options.scheme)};
  if (!input.contains("f")) input.fail("there is no dataset \"f\"");
  const Hdf5File::Shape shape = input.shape("f");
  if (shape.size() != 3) {
    input.fail(
        fmt::format("\"f\" must have three axes (z, y, x), but its shape is ({})", fmt::join(shape, ", ")));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = options.spacing[axis];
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

template <class T>
constexpr const char* precisionName = std::is_same_v<T, float> ? "single" : "double";

/// The index of the first value that is not finite, or the size.
template <class T>
std::int64_t firstNonFinite(const std::vector<T>& values) {
  return std::ranges::find_if(values, [](T value) { return !std::isfinite(value); }) - values.begin();
}

template <class T>
std::vector<T> readSlab(const Hdf5File& input, const CellInterval& slab) {
  std::vector<T> values = input.readRows<T>("f", slab.min[2], slab.size(2));
  if (const std::int64_t index = firstNonFinite(values); index < std::ssize(values)) {
    const Cell cell = slab.cellAt(index);
    input.fail(fmt::format("\"f\" is not finite in {} precision at (z, y, x) = ({}, {}, {})",
                           precisionName<T>, cell[2], cell[1], cell[0]));
  }
  return values;
}

/// Only the first rank has a target. The others send it their planes, a few at a time.
template <class T>
void writeSolution(const ExecutionContext& context, const PoissonFileOptions& options, const Cell& cells,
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
    output->setText("u", "boundaries", options.boundaries);
    output->setText("u", "scheme", options.scheme);
    for (int axis = 0; axis < 3; ++axis)
      output->setNumber("u", fmt::format("spacing_{}", "xyz"[axis]), options.spacing[axis]);
    output->setNumber("u", "screening", options.screening);
    output->setNumber("u", "removed_mean", removedMean);
    output->close();
    target->commit();
  });
}

template <class T>
PoissonFileResult solveFile(const ExecutionContext& context, const PoissonFileOptions& options) {
  detail::requireSameInputs(context, {options.input});
  PoissonGrid grid;
  std::optional<AtomicFile> target;
  std::vector<T> values;
  detail::failTogether(context, [&] {
    const Hdf5File input(options.input, Hdf5File::Mode::Read);
    grid = gridOf(input, options);
    if (std::error_code missing; std::filesystem::equivalent(options.input, options.output, missing))
      throw InputError(options.output.string() + " is the input; name another file for the output");
    if (context.rank() == 0) target.emplace(options.output);
    values = readSlab<T>(input, detail::slabOf(context, grid.cells));
  });

  auto solver = makePoissonSolver<T>(context, grid, options.solver);
  double removedMean = 0;
  if (context.onGpu()) {
    Buffer<T> onGpu(context, values);
    removedMean = solver->solve(onGpu, options.screening);
    copyBytes(context, values.data(), onGpu.data(), onGpu.bytes());
  } else {
    removedMean = solver->solve(values, options.screening);
  }
  solver.reset();
  if (detail::onAnyRank(context, firstNonFinite(values) < std::ssize(values)))
    throw InputError(fmt::format("u overflows {} precision; scale f or the spacings", precisionName<T>));
  writeSolution(context, options, grid.cells, values, removedMean, target);
  return {grid, removedMean};
}

}  // namespace

PoissonFileResult solvePoissonFile(const ExecutionContext& context, const PoissonFileOptions& options,
                                   const Messages& messages) {
  PoissonFileResult result =
      (options.singlePrecision ? solveFile<float> : solveFile<double>)(context, options);
  if (result.removedMean != 0)
    detail::say(messages, "The mean of f, {:.6g}, was removed, and u has zero mean.", result.removedMean);
  detail::say(messages, "Solved {} cells on {}; wrote {}", fmt::join(result.grid.cells.values, " x "),
              context.describe(), options.output.string());
  return result;
}

}  // namespace hpp
