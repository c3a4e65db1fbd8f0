// The material of a point, from a case file.
#include <fmt/format.h>

#include "hpp/io/detail/stated_lattice.hpp"
#include "hpp/points/material_points.hpp"
#include "io/text_file.hpp"
#include "points/model.hpp"
#include "run/case/phase_sections.hpp"
#include "run/case/self_consistent_keys.hpp"
#include "run/case/solver_section.hpp"
#include "run/case_inputs.hpp"

namespace hpp {
namespace {

Texture pointTexture(const Case& problem, const Messages& messages) {
  const CasePhase& phase = problem.phases[0];
  const TextureSource& source = phase.texture.isGiven() ? phase.texture : problem.texture;
  if (!source.isGiven())
    throw InputError(problem.path.string() + ": it needs a [texture], with file or random");
  return detail::blamingOn(source.origin, [&] {
    if (source.file.empty()) {
      detail::requireFewGrains(source.grains);
      return source.components.empty() ? Texture::random(source.grains, source.seed)
                                       : sampleComponents(source.components, source.grains, source.seed);
    }
    TextureOptions options = source.options;
    if (options.phase.empty() && !phase.texture.isGiven()) options.phase = phase.name;
    const TextureFile file = detail::readTextureOf(phase.material.lattice, source.file, options);
    detail::requireFewGrains(file.texture.size());
    if (messages) messages(fmt::format("{}: {}", source.file.string(), file.describe()));
    return file.texture;
  });
}

}  // namespace

PointMaterial readPointMaterial(const ExecutionContext& context, const std::filesystem::path& path,
                                const Messages& messages) {
  Case problem;
  problem.path = path;
  const toml::table table = detail::parseToml(detail::readText(path, detail::maxTomlBytes), path.string());
  const detail::TomlSection root = detail::caseRoot(table);
  root.refuse({"grid", "heat", "fluid"}, "does not apply to material points, which are Taylor aggregates");
  const auto solver = detail::readSolverSection(root, problem);
  if (problem.namedModel != AggregateModel::Taylor)
    solver->fail("model", "material points are Taylor aggregates, so model must be \"taylor\"");
  detail::readSelfConsistentKeys(root, solver, problem, false);
  if (problem.solver.evaluator == Evaluator::Series)
    solver->fail("evaluator", R"(material points take evaluator = "table" or "exact")");
  const std::filesystem::path orientations = detail::readPhaseSections(root, problem);
  if (!problem.texture.isGiven()) problem.texture = {.file = orientations, .origin = root.where("material")};
  for (const std::string& note : problem.notes) {
    if (messages) messages(note);
  }
  if (problem.phases.size() > 1)
    root.fail(root.has("phase") ? "phase" : "material", "a material point has one phase");
  const Material& material = problem.phases[0].material;
  detail::blamingOn(problem.phases[0].origin, [&] { material.validateElastic(); });

  PointMaterial point{material, pointTexture(problem, messages)};
  if ((!material.isProportional() || !material.thermal.isEmpty()) &&
      problem.solver.evaluator != Evaluator::Table && problem.databaseFile.empty() && !problem.elastic) {
    problem.elastic = true;
    if (messages)
      messages(fmt::format("every grain is solved as an elastic crystal, since {}",
                           material.isProportional() ? "its elasticity changes with temperature"
                                                     : material.whyNotProportional()));
  }
  if (problem.elastic || problem.solver.evaluator == Evaluator::Exact) {
    point.law = problem.elastic ? PointLaw::PerGrain : PointLaw::Exact;
    return point;
  }
  const bool named = !problem.databaseFile.empty();
  point.database = detail::blamingOn(named ? problem.databaseOrigin : path.string(), [&] {
    const DatabaseSettings settings{problem.databaseGrid.value_or(DatabaseSettings().grid),
                                    std::max(problem.terms.value_or(0), detail::pointTerms)};
    const CrystalDatabase database = named ? CrystalDatabase::load(problem.databaseFile)
                                           : cachedDatabase(context, material, settings, messages);
    database.requireKind(false, "a material point");
    database.requireMaterial(material);
    return database.truncated(problem.terms.value_or(database.terms()));
  });
  return point;
}

}  // namespace hpp
