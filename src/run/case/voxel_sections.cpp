#include "run/case/voxel_sections.hpp"

#include <fmt/format.h>

namespace hpp::detail::inline run {
namespace {

void readGrid(const TomlSection& section, const Case& problem, VoxelCase& voxel) {
  if (section.has("file") == section.has("cells"))
    section.fail("", "[grid] needs either file or cells, not both");
  voxel.gridOrigin = section.where(section.has("file") ? "file" : "cells");
  if (const auto pore = section.integer("pore", INT32_MIN, INT32_MAX))
    voxel.pore = static_cast<std::int32_t>(*pore);
  voxel.size = section.triple("size");
  if (const auto file = section.text("file")) {
    section.refuse({"grains", "seed", "porosity", "sample"}, "applies only to a grid made from cells");
    voxel.gridFile = problem.path.parent_path() / *file;
    return;
  }
  section.require({"grains"});
  const Vector3<double> cells = *section.triple("cells");
  for (const double count : cells.values) {
    if (count < 1 || count > 1e6 || count != std::floor(count))
      section.fail("cells", "cells must be whole numbers from 1 to 1000000");
  }
  voxel.cells = cast<std::int64_t>(cells);
  voxel.grains = static_cast<int>(*section.integer("grains", 1, 100000));
  voxel.seed = section.integer("seed", 0).value_or(voxel.seed);
  voxel.drawsGrains = section.flag("sample");
  voxel.porosity = section.number("porosity").value_or(0);
  if (voxel.porosity > 0) {
    section.refuse({"pore"}, "is 0 where porosity is given");
    voxel.pore = 0;
  }
}

HeatSettings readHeat(const TomlSection& section) {
  section.require({"initial", "density", "specific_heat", "conductivity"});
  HeatSettings heat{*section.number("initial"), *section.number("density"), *section.number("specific_heat"),
                    *section.number("conductivity")};
  heat.fraction = section.number("fraction").value_or(heat.fraction);
  heat.wall = section.number("wall");
  heat.activationEnergy = section.number("activation_energy").value_or(0);
  if (const auto code = section.text("boundaries"))
    section.check("boundaries", [&] { heat.boundaries = parseBoundaries(*code); });
  section.check("", [&] { heat.validate(); });
  return heat;
}

FlowSettings readFlow(const TomlSection& section, VoxelCase& voxel) {
  section.require({"viscosity"});
  if (!voxel.pore) section.require({"pore"});
  const auto pore = static_cast<std::int32_t>(
      section.integer("pore", INT32_MIN, INT32_MAX).value_or(voxel.pore.value_or(0)));
  if (voxel.pore && pore != *voxel.pore)
    section.fail("pore", fmt::format("pore must be {}, the value that [grid] gives the pores", *voxel.pore));
  voxel.pore = pore;
  FlowSettings flow{*section.number("viscosity"),
                    section.triple("pressure_gradient").value_or(Vector3<double>{})};
  flow.every = section.integer("every", 1).value_or(flow.every);
  flow.tolerance = section.number("tolerance").value_or(flow.tolerance);
  section.check("", [&] { flow.validate(); });
  return flow;
}

}  // namespace

VoxelCase readVoxelSections(const TomlSection& root, const TomlSection& solver, const Case& problem) {
  if (!root.has("grid")) solver.fail("model", "model = \"fft\" needs a [grid]");
  VoxelCase voxel;
  const TomlSection grid =
      *root.section("grid", {"file", "cells", "grains", "seed", "porosity", "pore", "size", "sample"});
  readGrid(grid, problem, voxel);
  VoxelOptions& options = voxel.options;
  if (const auto section = root.section("heat", {"initial", "density", "specific_heat", "conductivity",
                                                 "fraction", "boundaries", "wall", "activation_energy"})) {
    options.heat = readHeat(*section);
  }
  if (const auto section =
          root.section("fluid", {"pore", "viscosity", "pressure_gradient", "every", "tolerance"})) {
    options.flow = readFlow(*section, voxel);
  }
  if ((options.heat || options.flow) && voxel.gridFile.empty()) grid.require({"size"});

  options.precision = problem.solver.precision;
  if (problem.elastic) {
    ElasticGridOptions& elastic = options.elastic.emplace();
    elastic.derivative = static_cast<Derivative>(
        solver.choice("derivative", {"auto", "continuous", "finite_difference"}).value_or(0));
    elastic.tolerance = solver.number("tolerance").value_or(elastic.tolerance);
    elastic.maxIterations =
        static_cast<int>(solver.integer("max_iterations", 1, 1000000).value_or(elastic.maxIterations));
    elastic.diffraction = problem.diffraction;
    solver.check("tolerance", [&] { elastic.validate(); });
    return voxel;
  }
  solver.refuse({"derivative"}, "needs elastic = true; rigid crystals take finite differences");
  if (problem.phases.size() > 1) solver.fail("model", "several phases on a grid need elastic = true");
  MechanicsOptions& mechanics = options.mechanics;
  mechanics.evaluator =
      problem.solver.evaluator == Evaluator::Auto ? Evaluator::Table : problem.solver.evaluator;
  mechanics.audit = problem.solver.audit;
  solver.check("model", [&] { mechanics.validate(problem.phases[0].material); });
  mechanics.tolerance = solver.number("tolerance").value_or(mechanics.tolerance);
  mechanics.maxIterations =
      static_cast<int>(solver.integer("max_iterations", 1, 1000000).value_or(mechanics.maxIterations));
  solver.check("tolerance", [&] { mechanics.validate(problem.phases[0].material); });
  return voxel;
}

}  // namespace hpp::detail::inline run
