#include "hpp/io/case.hpp"

#include <fmt/core.h>

#include "io/formats/texture_keys.hpp"
#include "io/load_section.hpp"
#include "io/material_section.hpp"
#include "io/text_file.hpp"
#include "io/voxel_sections.hpp"

namespace hpp {
namespace {

using detail::TomlSection;

constexpr double maxCaseBytes = 16e6;

void readTextureSection(const TomlSection& section, Case& problem) {
  if (section.has("file") == section.has("random"))
    section.fail("", "[texture] needs either file or random, not both");
  problem.solver.seed = problem.seed = section.integer("seed", 0).value_or(problem.seed);
  problem.textureOrigin = section.where(section.has("file") ? "file" : "random");
  if (section.has("random")) {
    section.refuse(detail::textureOptionKeys(), "applies only to a texture file");
    problem.randomGrains = *section.integer("random", 1);
    return;
  }
  problem.textureFile = problem.path.parent_path() / *section.text("file");
  problem.textureOptions = detail::readTextureOptions(section);
}

void readSolver(const TomlSection& section, Case& problem) {
  if (section.flag("elastic") == true)
    section.fail("elastic", "elastic = true is not supported: crystals are rigid-viscoplastic");
  TaylorOptions& options = problem.solver;
  options.evaluator =
      static_cast<Evaluator>(section.choice("evaluator", {"auto", "series", "table", "exact"}).value_or(0));
  options.precision = static_cast<Precision>(section.choice("precision", {"single", "double"}).value_or(0));
  options.audit = section.integer("audit", 0).value_or(options.audit);
  section.check("audit", [&] { options.validate(); });
  problem.terms = section.integer("terms", 1);
  problem.databaseGrid =
      static_cast<int>(section.integer("database_grid", DatabaseSettings::minGrid, DatabaseSettings::maxGrid)
                           .value_or(problem.databaseGrid));
  section.check("database_grid", [&] { DatabaseSettings{problem.databaseGrid}.validate(); });
  if (const auto file = section.text("database")) {
    problem.databaseFile = problem.path.parent_path() / *file;
    problem.databaseOrigin = section.where("database");
  }
}

}  // namespace

Case readCase(const std::filesystem::path& path) {
  Case problem;
  problem.path = path;
  problem.text = detail::readText(path, maxCaseBytes);
  const toml::table table = detail::parseToml(problem.text, path.string());
  const TomlSection root(table, "the case",
                         {"material", "texture", "load", "solver", "output", "grid", "heat", "fluid"});

  problem.material = detail::readMaterial(root);
  TomlSection::Words textureKeys = detail::textureOptionKeys();
  textureKeys.insert(textureKeys.end(), {"file", "random", "seed"});
  if (const auto section = root.section("texture", textureKeys)) {
    readTextureSection(*section, problem);
  }
  const auto solver = root.section("solver", {"model", "elastic", "evaluator", "database", "database_grid",
                                              "terms", "audit", "precision", "tolerance", "max_iterations"});
  if (solver) readSolver(*solver, problem);
  detail::readLoads(root, problem);
  if (solver && solver->choice("model", {"taylor", "fft"}) == 1) {
    problem.voxel = detail::readVoxelSections(root, *solver, problem);
  } else {
    root.refuse({"grid", "heat", "fluid"}, "needs model = \"fft\" in [solver]");
    if (solver) solver->refuse({"tolerance", "max_iterations"}, "applies only to model = \"fft\"");
  }
  if (const auto section = root.section("output", {"checkpoint_every", "texture"})) {
    problem.checkpointEvery = section->integer("checkpoint_every", 0).value_or(0);
    problem.writeTexture = section->flag("texture");
  }
  return problem;
}

}  // namespace hpp
