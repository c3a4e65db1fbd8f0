#include "hpp/run/case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "io/formats/file_kinds.hpp"
#include "io/text_file.hpp"
#include "run/case/heat_section.hpp"
#include "run/case/load_section.hpp"
#include "run/case/other_models.hpp"
#include "run/case/phase_sections.hpp"
#include "run/case/self_consistent_keys.hpp"
#include "run/case/settings.hpp"
#include "run/case/solver_section.hpp"
#include "run/case/voxel_sections.hpp"

namespace hpp {
namespace {

using detail::TomlSection;

void readDiffraction(const TomlSection& output, Case& problem) {
  if (!problem.elastic) output.refuse({"lattice_strains"}, "needs elastic = true in [solver]");
  if (!output.has("lattice_strains")) return;
  Diffraction& diffraction = problem.diffraction;
  if (output.node("lattice_strains")->is_boolean()) {
    if (output.flag("lattice_strains") == false) diffraction.directions.clear();
    return;
  }
  const TomlSection section = *output.section("lattice_strains", {"reflections", "directions", "window"});
  const auto list = [&](std::string_view key) -> const toml::array& {
    if (!section.node(key)->is_array() || section.node(key)->as_array()->empty())
      section.fail(key, fmt::format("{} must be a list", key));
    return *section.node(key)->as_array();
  };
  for (std::size_t at = 0; section.has("reflections") && at < list("reflections").size(); ++at) {
    std::string indices = list("reflections")[at].value_exact<std::string>().value_or("");
    if (indices.find_first_of(", ") != std::string::npos &&
        std::adjacent_find(indices.begin(), indices.end(), [](unsigned char a, unsigned char b) {
          return std::isdigit(a) != 0 && std::isdigit(b) != 0;
        }) != indices.end())
      section.fail("reflections", "a reflection's indices must each be one digit");
    std::erase_if(indices,
                  [](char c) { return std::string_view("{}(), ").find(c) != std::string_view::npos; });
    if (indices.empty()) section.fail("reflections", "reflections must be text, as in [\"111\", \"200\"]");
    if (std::find(diffraction.reflections.begin(), diffraction.reflections.end(), indices) !=
        diffraction.reflections.end())
      section.fail("reflections", fmt::format("reflections lists {} twice", detail::excerpt(indices)));
    diffraction.reflections.push_back(indices);
    if (diffraction.reflections.size() > Diffraction::maxChannels) break;  // Validation refuses it.
  }
  if (section.has("directions")) {
    diffraction.directions.clear();
    for (const toml::node& entry : list("directions"))
      diffraction.directions.push_back(section.triple("directions", entry));
  }
  diffraction.window = section.number("window").value_or(diffraction.window / degree) * degree;
  section.check("", [&] { diffraction.validate(); });
  for (const std::string& indices : diffraction.reflections) {
    const auto takes = [&](const CasePhase& phase) {
      const std::vector<std::string> own = diffraction.reflectionsOf(phase.material.lattice);
      return std::find(own.begin(), own.end(), indices) != own.end();
    };
    if (std::none_of(problem.phases.begin(), problem.phases.end(), takes))
      section.fail("reflections",
                   fmt::format("{} suits no phase: cubic planes have three indices, and hexagonal ones four",
                               indices));
  }
}

/// Holds the materials against the model and the loads.
void checkMaterials(const TomlSection& root, Case& problem) {
  const bool heated =
      std::ranges::any_of(problem.loads, [](const Load& load) { return load.temperature[0] > 0; });
  const bool tabulated = problem.solver.evaluator == Evaluator::Table ||
                         problem.solver.evaluator == Evaluator::Series || !problem.databaseFile.empty();
  for (CasePhase& phase : problem.phases) {
    Material& material = phase.material;
    if (!problem.elastic && tabulated)
      root.check("solver", [&] { material.requireProportional("a database"); });
    root.check("load", [&] { detail::requireSuitedToLoads(problem, material); });
    if (heated && !material.dependsOnTemperature()) {
      problem.notes.push_back(fmt::format(
          "the loads' temperature changes nothing in {}, which has no activation_energy", material.name));
    }
  }
}

/// A material.yaml gives the orientations of a .vti grid, or of an aggregate that has no others.
void offerOrientations(const std::filesystem::path& file, const std::string& origin, Case& problem) {
  TextureSource& texture = problem.texture;
  if ((!problem.voxel || problem.voxel->matchesTexture) && !texture.isGiven()) {
    texture.file = file;
    texture.origin = origin;
  }
  const bool fromGrid = problem.voxel && !texture.isGiven();
  if (detail::isVti(fromGrid ? problem.voxel->gridFile : texture.file) && texture.options.materials.empty())
    texture.options.materials = file;
}

/// A grid takes every key, so a case that is `forAnyModel` is read as a grid's.
Case read(const std::filesystem::path& path, const std::string& text, std::span<const CaseSetting> settings,
          bool forAnyModel) {
  Case problem;
  problem.path = path;
  toml::table table = detail::parseToml(text, path.string());
  problem.text = settings.empty() ? text : detail::applySettings(settings, table);
  const TomlSection root = detail::caseRoot(table);
  const auto solver = detail::readSolverSection(root, problem);
  const bool onGrid = forAnyModel || problem.namedModel == AggregateModel::Fft;
  const bool isEmbedded = problem.namedModel == AggregateModel::SelfConsistent;
  if (!onGrid) {
    root.refuse({"grid", "fluid"}, "needs model = \"fft\" in [solver]");
    if (solver) solver->refuse({"derivative"}, "applies only to model = \"fft\"");
    if (solver && !isEmbedded)
      solver->refuse({"tolerance", "max_iterations"},
                     R"(applies only to model = "fft" or "self_consistent")");
  }
  problem.selfConsistent = detail::readSelfConsistentKeys(root, solver, problem, forAnyModel || isEmbedded);
  const std::filesystem::path orientations = detail::readPhaseSections(root, problem);
  if (problem.texture.isGiven()) problem.solver.seed = problem.texture.seed;
  if (solver && problem.phases.size() > 1)
    solver->refuse({"database"}, "serves one phase; with several, each takes its own from the cache");
  detail::readLoads(root, problem);
  if (const auto section = root.section("output", {"checkpoint_every", "checkpoint_seconds", "texture",
                                                   "lattice_strains", "activities", "fields_every"})) {
    if (const auto every = section->integer("fields_every", 1, Load::maxSteps)) {
      std::int64_t steps = 0;
      for (const Load& load : problem.loads) steps += load.steps;
      for (std::int64_t step = std::min(*every, steps); step > 0 && step <= steps; step += *every)
        problem.fieldSteps.push_back(step);
    }
    for (CasePhase& phase : problem.phases)
      phase.material.recordsActivity = section->flag("activities").value_or(false);
    problem.checkpointEvery = section->integer("checkpoint_every", 0).value_or(problem.checkpointEvery);
    problem.checkpointSeconds = section->number("checkpoint_seconds");
    if (problem.checkpointSeconds.value_or(0) < 0)
      section->fail("checkpoint_seconds", "checkpoint_seconds must be positive, or 0 for never");
    problem.writeTexture = section->flag("texture");
    readDiffraction(*section, problem);
  }
  // Without a [solver] the root stands in for it, since it has none of those keys.
  if (onGrid) problem.voxel = detail::readVoxelSections(root, solver.value_or(root), problem);
  detail::readAdiabaticHeat(root, problem);
  checkMaterials(root, problem);
  if (!orientations.empty()) offerOrientations(orientations, root.where("material"), problem);
  return problem;
}

}  // namespace

std::vector<std::filesystem::path> Case::inputFiles() const {
  std::vector<std::filesystem::path> files = includes;
  files.insert(files.end(), {path, texture.file, texture.options.materials, databaseFile});
  for (const CasePhase& phase : phases)
    files.insert(files.end(), {phase.texture.file, phase.texture.options.materials});
  if (voxel) files.push_back(voxel->gridFile);
  if (grainsFrom) files.push_back(grainsFrom->gridFile);
  std::erase(files, std::filesystem::path());
  return files;
}

Case detail::caseOfText(const std::filesystem::path& path, const std::string& text,
                        std::span<const CaseSetting> settings) {
  return read(path, text, settings, false);
}

Case readCase(const std::filesystem::path& path, std::span<const CaseSetting> settings) {
  return read(path, detail::readText(path, detail::maxTomlBytes), settings, false);
}

Case readCaseAs(const std::filesystem::path& path, AggregateModel model,
                std::span<const CaseSetting> settings) {
  return detail::adaptedTo(model, read(path, detail::readText(path, detail::maxTomlBytes), settings, true));
}

}  // namespace hpp
