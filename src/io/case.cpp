#include "hpp/io/case.hpp"

#include <fmt/core.h>

#include "io/formats/texture_keys.hpp"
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

Matrix3<double> readGradient(const TomlSection& section) {
  const auto triple = [&](const toml::node& node) -> const toml::array& {
    if (!node.is_array() || node.as_array()->size() != 3)
      section.fail("L", "L must be three rows of three numbers");
    return *node.as_array();
  };
  Matrix3<double> gradient{};
  for (int at = 0; at < 9; ++at) {
    const toml::node& entry = triple(triple(*section.node("L"))[at / 3])[at % 3];
    if (entry.is_string()) {
      section.fail("L",
                   "L must hold numbers only: this hpp has no mixed conditions, so \"x\" is not supported");
    }
    const double value = entry.is_number() ? entry.value_or<double>(NAN) : NAN;
    if (!std::isfinite(value))
      section.fail("L", fmt::format("L{}{} must be a finite number", at / 3 + 1, at % 3 + 1));
    gradient[at / 3][at % 3] = value;
  }
  return gradient;
}

Load readLoad(const TomlSection& section) {
  section.refuse({"stress"}, "conditions are not supported: give the whole of L");
  Load load;
  if (const auto type = section.choice("type", {"rolling", "shear"})) {
    section.refuse({"L"}, "cannot be given with type");
    section.require({"rate"});
    if (section.has("strain") == section.has("time"))
      section.fail("", "a load by type needs either strain or time, not both");
    const double rate = *section.number("rate");
    if (rate <= 0) section.fail("rate", "rate must be positive");
    const double strain = section.number("strain").value_or(1);
    if (strain == 0) section.fail("strain", "strain must not be zero");
    const double signedRate = std::copysign(rate, strain);
    load.velocityGradient[0][*type == 0 ? 0 : 1] = signedRate;
    load.velocityGradient[2][2] = *type == 0 ? -signedRate : 0;
    load.time = section.number("time").value_or(std::abs(strain) / rate);
  } else {
    section.refuse({"rate", "strain"}, "applies only to a load by type; with L, give time");
    section.require({"L", "time"});
    load.velocityGradient = readGradient(section);
    load.time = *section.number("time");
  }
  if (load.time <= 0) section.fail("time", "time must be positive");
  section.require({"steps"});
  load.steps = *section.integer("steps", 1, Load::maxSteps);
  section.check("L", [&] { load.validate(); });
  return load;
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
  std::int64_t steps = 0;
  for (const TomlSection& section :
       root.sections("load", {"L", "time", "steps", "type", "rate", "strain", "stress"})) {
    steps += problem.loads.emplace_back(readLoad(section)).steps;
    if (steps > Load::maxSteps)
      section.fail("steps", fmt::format("a case may have {} steps at most", Load::maxSteps));
  }
  const auto solver = root.section("solver", {"model", "elastic", "evaluator", "database", "database_grid",
                                              "terms", "audit", "precision", "tolerance", "max_iterations"});
  if (solver) readSolver(*solver, problem);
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
