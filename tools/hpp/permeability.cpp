// hpp permeability: the permeability tensor of a voxel sample.
#include "hpp/lb/permeability.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "console.hpp"
#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "hpp/io/vti.hpp"
#include "hpp/run/result_folder.hpp"

namespace hpp::cli {
namespace {

constexpr char axisNames[] = "xyz";

struct Options {
  std::string grid;
  std::string array;
  std::vector<std::int32_t> poreIds;
  std::string output;
  std::string precision = "double";
  bool mirror = false;
  bool periodic = false;
  bool noFlow = false;
  SteadyFlowOptions steady;
  DeviceOptions device;
};

/// An axis of one cell has nothing to resolve, so its spacing is free.
double cubicSpacing(const GridGeometry& geometry, const std::string& file) {
  const auto& cells = geometry.cells.values;
  const double spacing = geometry.spacing[static_cast<int>(std::ranges::max_element(cells) - cells)];
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] > 1 && std::abs(geometry.spacing[axis] - spacing) > 1e-4 * spacing) {
      throw InputError(
          fmt::format("{}: the flow needs cubic cells, but the spacing is {} x {} x {}; resample the grid",
                      file, geometry.spacing[0], geometry.spacing[1], geometry.spacing[2]));
    }
  }
  // The flow field is written in single precision, and scales as the square.
  if (spacing < 1e-12 || spacing > 1e12) {
    throw InputError(fmt::format("{}: the spacing must be from 1e-12 to 1e12, not {}", file, spacing));
  }
  return spacing;
}

/// The grid followed by its mirror image along each axis of more than one cell, which makes any sample
/// periodic.
VoxelGrid mirrored(const VoxelGrid& grid) {
  const Cell& cells = grid.geometry.cells;
  VoxelGrid result{grid.geometry, {}, "the mirrored " + grid.source};
  for (std::int64_t& count : result.geometry.cells.values) count *= count > 1 ? 2 : 1;
  const std::int64_t count = result.geometry.cellCount();
  requireMemory(Device::Cpu, static_cast<double>(count) * sizeof(std::int32_t), "the mirrored grid");
  result.material.resize(count);
  const CellInterval box{{0, 0, 0}, result.geometry.cells - Cell{1, 1, 1}};
  for (std::int64_t id = 0; id < count; ++id) {
    Cell cell = box.cellAt(id);
    for (int axis = 0; axis < 3; ++axis) cell[axis] = std::min(cell[axis], box.max[axis] - cell[axis]);
    result.material[id] = grid.material[cell[0] + cells[0] * (cell[1] + cells[1] * cell[2])];
  }
  return result;
}

PoreSpace poresOf(const VoxelGrid& grid, const Options& options) {
  for (const std::int32_t id : options.poreIds) {
    if (std::ranges::find(grid.material, id) != grid.material.end()) continue;
    const auto [lowest, highest] = std::ranges::minmax(grid.material);
    throw InputError(fmt::format("{}: no cell has the pore id {}; {} runs from {} to {}", options.grid, id,
                                 grid.source, lowest, highest));
  }
  PoreSpace pores = findPoreSpace(grid.geometry.cells, grid.material, options.poreIds);
  if (pores.porosity == 1) {
    throw InputError(options.grid + ": every cell is a pore, so the permeability is infinite");
  }
  return pores;
}

/// A scan's opposite faces do not match, and to join them would block channels. That shows as many more
/// changes between pore and solid across the join than between any two planes inside.
void requireMatchingFaces(const VoxelGrid& grid, const Options& options) {
  const Cell& cells = grid.geometry.cells;
  const auto isPore = [&](std::int64_t id) {
    return std::ranges::find(options.poreIds, grid.material[id]) != options.poreIds.end();
  };
  std::int64_t stride = 1;
  for (int axis = 0; axis < 3; stride *= cells[axis++]) {
    if (cells[axis] == 1) continue;
    const std::int64_t period = stride * cells[axis];
    std::vector<double> changes(cells[axis]);  // From each plane to the next.
    for (std::int64_t start = 0; start < std::ssize(grid.material); start += period) {
      for (std::int64_t plane = 0; plane < cells[axis]; ++plane) {
        const std::int64_t here = start + plane * stride;
        const std::int64_t next = start + (plane + 1) % cells[axis] * stride;
        for (std::int64_t i = 0; i < stride; ++i)
          changes[plane] += isPore(here + i) != isPore(next + i) ? 1 : 0;
      }
    }
    const double inside = *std::max_element(changes.begin(), changes.end() - 1);
    // The margin allows for the scatter among planes, and for three deviations of a count.
    if (changes.back() <= 1.5 * inside + 3 * std::sqrt(inside)) continue;
    throw InputError(
        fmt::format("{}: the pores on the two faces across {} do not match; give --mirror to reflect "
                    "the sample, or --periodic to join its faces as they are",
                    options.grid, axisNames[axis]));
  }
}

void describe(const VoxelGrid& grid, const PoreSpace& pores, const ExecutionContext& context) {
  say(fmt::format("{} x {} x {} cells from {}, taken as periodic; porosity {:.4g}, connected {:.4g}; on {}",
                  pores.cells[0], pores.cells[1], pores.cells[2], grid.source, pores.porosity,
                  pores.connectedPorosity, context.describe()));
  if (pores.connectedPorosity == 0) return say("the pores do not percolate, so the permeability is zero");
  for (int axis = 0; axis < 3; ++axis) {
    if (pores.percolates[axis]) continue;
    say(fmt::format("the pores do not percolate along {}, so that row and column are zero", axisNames[axis]));
  }
}

nlohmann::ordered_json summaryOf(const Permeability& result, const PoreSpace& pores) {
  nlohmann::ordered_json summary;
  for (int axis = 0; axis < 3; ++axis) summary["permeability"].push_back(result.tensor[axis].values);
  summary["converged"] = std::ranges::all_of(result.runs, &SteadyFlow::converged);
  summary["percolates"] = pores.percolates;
  summary["porosity"] = pores.porosity;
  summary["connected_porosity"] = pores.connectedPorosity;
  summary["cells"] = pores.cells.values;
  for (const SteadyFlow& run : result.runs) {
    summary["steps"].push_back(run.steps);
    summary["change"].push_back(run.change);
  }
  return summary;
}

void report(const Permeability& result, const Options& options) {
  say("permeability, in the grid's length unit squared:");
  for (const Vector3<double>& row : result.tensor.values) {
    say(fmt::format("  {:13.6e} {:13.6e} {:13.6e}", row[0], row[1], row[2]));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const SteadyFlow& run = result.runs[axis];
    if (run.converged) continue;
    throw Error(
        fmt::format("the flow along {} still changed by {:.2g} after {} steps; raise --max-steps or "
                    "--tolerance{}; the unconverged results are in {}",
                    axisNames[axis], run.change, run.steps,
                    options.precision == "single" ? ", or use --precision double" : "", options.output));
  }
  say(fmt::format("converged to {:g}; the results are in {}", options.steady.tolerance, options.output));
}

/// The sample and the result files, which the first rank alone holds.
struct Study {
  double spacing = 0;
  PoreSpace pores;
  std::optional<ResultFolder> folder;
  std::optional<VtiWriter> flowFile;

  void open(const Options& options, const ExecutionContext& context) {
    VoxelGrid grid = readVti(options.grid, options.array);
    if (!grid.lengthsAreKnown) {
      throw InputError(fmt::format(
          "{}: its unit of length is not known; convert the map again with --length-unit", options.grid));
    }
    if (options.mirror) grid = mirrored(grid);
    spacing = cubicSpacing(grid.geometry, options.grid);
    const double bytesPerCell =
        d3q19::size * (options.precision == "single" ? sizeof(float) : sizeof(double)) + sizeof(std::int32_t);
    requireMemory(context.device,
                  bytesPerCell * static_cast<double>(grid.material.size()) / context.rankCount(),
                  "the fluid");
    pores = poresOf(grid, options);
    if (!options.mirror && !options.periodic) requireMatchingFaces(grid, options);

    std::vector<std::string> names{"summary.json"};
    if (!options.noFlow) names.insert(names.begin(), "flow.vti");
    folder.emplace(options.output, names, std::vector<std::filesystem::path>{options.grid}).make();
    if (!options.noFlow) {
      VtiWriter& writer = flowFile.emplace(folder->path() / "flow.vti", grid.geometry);
      writer.add<std::int32_t>("material", grid.material);
      writer.add<std::int32_t>("closed", pores.flags);
    }
    describe(grid, pores, context);
  }

  void close(const Options& options, const ExecutionContext& context, const Permeability& result,
             double seconds) {
    nlohmann::ordered_json summary = summaryOf(result, pores);
    summary["tolerance"] = options.steady.tolerance;
    summary["spacing"] = spacing;
    summary["mirrored"] = options.mirror;
    summary["pore"] = options.poreIds;
    summary["precision"] = options.precision;
    summary["device"] = name(context.device);
    summary["processor"] = context.describe();
    summary["ranks"] = context.rankCount();
    summary["solve_seconds"] = seconds;
    summary["command"] = "permeability";
    summary["version"] = version;
    std::vector<AtomicFile*> files;
    if (flowFile) files.push_back(&flowFile->finish());
    folder.value().commit(files, summary.dump());
  }
};

void run(const Options& options) {
  const ExecutionContext context = options.device.context();
  options.steady.check();
  Study study;
  detail::onFirstRank(context, [&] { study.open(options, context); });
  const double spacing = detail::reducedOverRanks(context, study.spacing, detail::Reduction::Max);

  PermeabilityObserver observer;
  observer.progress = [](int axis) { return progressBar(fmt::format("flow along {}", axisNames[axis])); };
  if (study.flowFile) {
    observer.flow = [&writer = *study.flowFile](int axis, std::span<const float> velocity,
                                                std::span<const float> pressure) {
      writer.add(fmt::format("velocity_{}", axisNames[axis]), velocity, 3);
      writer.add(fmt::format("pressure_{}", axisNames[axis]), pressure);
    };
  }
  const auto start = std::chrono::steady_clock::now();
  const auto compute =
      options.precision == "single" ? computePermeability<float> : computePermeability<double>;
  const Permeability result = compute(context, study.pores, spacing, options.steady, observer);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  detail::onFirstRank(context, [&] { study.close(options, context, result, taken.count()); });
  report(result, options);
}

}  // namespace

void addPermeabilityCommand(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand("permeability", "Find the permeability tensor of a voxel sample");
  command.add_option("GRID", options->grid, "A .vti file with an id for each cell")->required();
  command.add_option("--pore", options->poreIds, "The id of the pore cells, or several with commas")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("-o,--output", options->output, "The results' folder (default: results/GRID)");
  command.add_option("--array", options->array, "The array of ids (default: material, or the only one)");
  command
      .add_option("--tolerance", options->steady.tolerance,
                  "The relative change in flux over the last quarter of a run")
      ->capture_default_str();
  command.add_option("--max-steps", options->steady.maxSteps, "The limit for each axis")
      ->capture_default_str();
  command.add_option("--precision", options->precision, "Single halves the memory and the time")
      ->check(CLI::IsMember({"single", "double"}))
      ->capture_default_str();
  command.add_flag("--mirror", options->mirror,
                   "Reflect a sample that is not periodic; takes 8 times the cells");
  command.add_flag("--periodic", options->periodic, "Join opposite faces even if their pores do not match")
      ->excludes("--mirror");
  command.add_flag("--no-flow", options->noFlow, "Do not write flow.vti");
  options->device.addTo(command);
  command.callback([options] {
    if (options->output.empty()) options->output = "results" / std::filesystem::path(options->grid).stem();
    run(*options);
  });
}

}  // namespace hpp::cli
