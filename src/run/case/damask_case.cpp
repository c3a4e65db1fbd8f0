// The case that DAMASK's three files describe.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "hpp/io/vti.hpp"
#include "hpp/run/case.hpp"
#include "io/formats/damask_constants.hpp"
#include "io/formats/damask_loads.hpp"
#include "io/formats/file_kinds.hpp"
#include "io/toml_section.hpp"
#include "run/case_inputs.hpp"

namespace hpp {
namespace {

void requireNames(const DamaskFiles& files) {
  if (files.grid.extension() == ".geom")
    throw InputError(files.grid.string() +
                     ": this is the format of an older DAMASK; give a .vti grid, as in DAMASK 3.1");
  if (files.material.extension() == ".config") {
    throw InputError(files.material.string() +
                     ": this is the syntax of an older DAMASK; write a material.yaml, as in DAMASK 3.1");
  }
  if (!detail::isVti(files.grid)) throw InputError(files.grid.string() + ": the grid must be a .vti file");
  if (!detail::isYaml(files.material))
    throw InputError(files.material.string() + ": the materials must be a .yaml or .yml file");
}

/// With two cells or fewer along each axis, a spectral derivative has no wave that could vary the strain.
bool deformsUniformly(const VoxelGrid& grid, std::string_view solver) {
  const auto& cells = grid.geometry.cells.values;
  return std::adjacent_find(grid.material.begin(), grid.material.end(), std::not_equal_to()) ==
             grid.material.end() ||
         (solver.starts_with("spectral") && *std::max_element(std::begin(cells), std::end(cells)) <= 2);
}

/// The case file that says the same, for the record in the results.
std::string equivalentText(const DamaskFiles& files, bool onGrid) {
  const auto naming = [](const std::filesystem::path& path) { return toml::table{{"file", path.string()}}; };
  const toml::table table{{"material", naming(files.material)},
                          {onGrid ? "grid" : "texture", naming(files.grid)},
                          {"load", toml::array{naming(files.load)}},
                          {"solver", toml::table{{"elastic", true}, {"model", onGrid ? "fft" : "taylor"}}}};
  std::ostringstream text;
  text << table << '\n';
  return text.str();
}

}  // namespace

Case readDamaskCase(const DamaskFiles& files) {
  requireNames(files);
  const detail::DamaskConstants constants = detail::readDamaskConstants(files.material);
  if (constants.constituents.empty())
    throw InputError(files.material.string() + ": it needs the list material, with the orientations");
  detail::DamaskLoads loads = detail::readDamaskLoads(files.load, true, true);
  const VoxelGrid grid = readVti(files.grid);
  detail::blamingOn(files.grid.string(),
                    [&] { requireMaterialsBelow(grid, std::ssize(constants.constituents)); });

  const auto mixture = std::find_if(constants.constituents.begin(), constants.constituents.end(),
                                    [](const auto& phases) { return phases.size() > 1; });
  const bool onGrid = mixture == constants.constituents.end();
  if (!onGrid && !deformsUniformly(grid, loads.solver)) {
    throw InputError(
        fmt::format("{}: material {} has several constituents, which are supported only where the grid "
                    "deforms uniformly: "
                    "with one material in all cells, or 2 x 2 x 2 cells at most and a spectral solver",
                    files.material.string(), mixture - constants.constituents.begin()));
  }

  Case problem;
  problem.path = files.material;
  problem.text = equivalentText(files, onGrid);
  problem.includes = {files.load};
  problem.notes = {constants.note, loads.note};
  problem.elastic = true;
  problem.loads = std::move(loads.loads);
  problem.checkpointEvery = loads.checkpointEvery;
  problem.texture.options.materials = files.material;
  problem.texture.origin = files.material.string();

  // A grid leaves out the phases that have no cell by itself; an aggregate must not be given them.
  std::vector<bool> present(constants.phases.size(), onGrid);
  if (onGrid) {
    problem.namedModel = AggregateModel::Fft;
    VoxelCase& voxel = problem.voxel.emplace();
    voxel.gridFile = files.grid;
    voxel.gridOrigin = files.grid.string();
    voxel.options.elastic.emplace();
  } else {
    problem.texture.file = files.grid;
    problem.notes.emplace_back("all constituents deform alike, so this runs as a Taylor aggregate");
    for (const std::int32_t id : std::set(grid.material.begin(), grid.material.end())) {
      for (const std::int32_t phase : constants.constituents[id]) present[phase] = true;
    }
  }
  for (std::size_t at = 0; at < present.size(); ++at) {
    const auto& [material, origin] = constants.phases[at];
    if (present[at])
      problem.phases.push_back({.material = material, .name = material.name, .origin = origin});
  }
  return problem;
}

}  // namespace hpp
