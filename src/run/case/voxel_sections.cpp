#include "run/case/voxel_sections.hpp"

#include <fmt/format.h>

#include "run/case/grid_solver_keys.hpp"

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
  readGridSolverKeys(solver, problem, options);
  return voxel;
}

}  // namespace hpp::detail::inline run
