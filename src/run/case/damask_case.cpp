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
#include "run/case/heat_section.hpp"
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

double uniformTemperature(const std::filesystem::path& grid) {
  const auto [coldest, hottest] = std::ranges::minmax(readVtiValues(grid, "T"));
  if (!(coldest >= minTemperature && hottest <= maxTemperature))
    throw InputError(
        fmt::format("{}: T must be from {:g} to {:g} K", grid.string(), minTemperature, maxTemperature));
  if (!(hottest - coldest < 1e-6 * hottest))
    throw InputError(grid.string() + ": an initial T that varies over the grid is not supported");
  return hottest;
}

/// With no source of heat the temperature stays uniform, and the loads give it. With one, a sample that
/// deforms uniformly keeps its heat, and any other conducts it.
void addHeat(const std::vector<detail::DamaskPhase>& phases, const detail::DamaskLoads& loads, bool isUniform,
             Case& problem) {
  const auto heats = [](const detail::DamaskPhase& phase) { return phase.heat.hasSources(); };
  if (loads.initialTemperature == 0 || std::ranges::none_of(phases, heats)) return;
  const auto refuse = [&](std::string_view reason) {
    throw InputError(fmt::format("{}: {}", phases[0].origin, reason));
  };
  const detail::DamaskHeat& heat = phases[0].heat;
  if (std::ranges::count(phases, heat, &detail::DamaskPhase::heat) < std::ssize(phases))
    refuse("where there is a source of heat, phases that differ in rho or thermal are not supported");
  if (loads.hasThermostat) refuse("a source of heat together with a thermostat is not supported");
  if (heat.capacity.empty()) refuse("a source of heat needs rho, and C_p under thermal");
  for (Load& load : problem.loads) load.temperature = {};
  for (CasePhase& phase : problem.phases) phase.material.heatsByTerms = true;
  if (isUniform) {
    problem.solver.heating = {
        loads.initialTemperature,
        detail::shifted(heat.capacity, loads.initialTemperature - detail::damaskTemperature), heat.fraction,
        heat.source};
    return detail::blamingOn(phases[0].origin, [&] { problem.solver.heating->validate(); });
  }
  const std::vector<detail::Polynomial>& axes = heat.conductivity;
  if (axes.empty() || axes.front() != axes.back() || axes[0].size() > 1 || heat.capacity.size() > 1 ||
      !heat.source.empty())
    refuse("conduction needs K_11, an equal K_33, no terms in T for those or C_p, and no externalheat");
  const HeatSettings& settings = problem.voxel->options.heat.emplace(
      HeatSettings{loads.initialTemperature, 1, heat.capacity[0], axes[0][0], heat.fraction});
  detail::blamingOn(phases[0].origin, [&] { settings.validate(); });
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
  const detail::DamaskLoads loads =
      detail::readDamaskLoads(files.load, true, true, [&] { return uniformTemperature(files.grid); });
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
  problem.loads = loads.loads;
  problem.checkpointEvery = loads.checkpointEvery;
  problem.texture.options.materials = files.material;
  problem.texture.origin = files.material.string();

  // A grid leaves out the phases that have no cell by itself; an aggregate must not be given them.
  std::vector<bool> present(constants.phases.size(), onGrid);
  if (onGrid) {
    problem.namedModel = AggregateModel::Fft;
    problem.fieldSteps = loads.outputSteps;
    // DAMASK's loads ask for output at nearly every increment, where textures would take longer than the
    // solve.
    problem.texturesAtEachFieldStep = false;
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
    if (!present[at]) continue;
    const detail::DamaskPhase& phase = constants.phases[at];
    Material& material =
        problem.phases
            .emplace_back(
                CasePhase{.material = phase.material, .name = phase.material.name, .origin = phase.origin})
            .material;
    if (loads.initialTemperature == 0) continue;
    material.thermal = phase.thermal;
    detail::expandFrom(loads.initialTemperature, material.thermal);
  }
  addHeat(constants.phases, loads, deformsUniformly(grid, loads.solver), problem);
  for (CasePhase& phase : problem.phases)
    detail::blamingOn(phase.origin, [&] { detail::requireSuitedToLoads(problem, phase.material); });
  return problem;
}

}  // namespace hpp
