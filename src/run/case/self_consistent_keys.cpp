#include "run/case/self_consistent_keys.hpp"

#include "run/case/phase_sections.hpp"

namespace hpp::detail::inline run {
namespace {

/// A key that is left out keeps its value in `shape`.
GrainShape readShape(const TomlSection& parent, GrainShape shape) {
  const std::optional<TomlSection> section =
      parent.section("shape", {"axes", "angles", "evolves", "max_ratio"});
  if (!section) return shape;
  shape.initial.axes = section->triple("axes").value_or(shape.initial.axes);
  if (const auto angles = section->triple("angles")) shape.initial.orientation = fromEuler(degree * *angles);
  shape.evolves = section->flag("evolves").value_or(shape.evolves);
  shape.maxRatio = section->number("max_ratio").value_or(shape.maxRatio);
  parent.check("shape", [&] { shape.validate(); });
  return shape;
}

void readSolverKeys(const TomlSection& solver, bool isNamed, SelfConsistentOptions& options) {
  const auto scheme = solver.choice("scheme", {linearisationNames.begin(), linearisationNames.end() - 1});
  options.scheme = scheme                ? static_cast<Linearisation>(*scheme)
                   : solver.has("n_eff") ? Linearisation::Effective
                                         : options.scheme;
  if (options.scheme != Linearisation::Effective)
    solver.refuse({"n_eff"}, "applies only to scheme = \"n_eff\"");
  options.nEff = solver.number("n_eff").value_or(options.nEff);
  solver.check("n_eff", [&] { options.validate(1); });
  if (!isNamed) return;
  options.tolerance = solver.number("tolerance").value_or(options.tolerance);
  options.maxIterations =
      static_cast<int>(solver.integer("max_iterations", 1, 100000).value_or(options.maxIterations));
  solver.check("tolerance", [&] { options.validate(1); });
}

}  // namespace

std::optional<SelfConsistentOptions> readSelfConsistentKeys(const TomlSection& root,
                                                            const std::optional<TomlSection>& solver,
                                                            const Case& problem, bool isWanted) {
  const std::vector<TomlSection> phases = phaseSections(root);
  if (!isWanted) {
    constexpr std::string_view reason = "needs model = \"self_consistent\" in [solver]";
    if (solver) solver->refuse({"scheme", "n_eff", "shape"}, reason);
    for (const TomlSection& phase : phases) phase.refuse({"shape"}, reason);
    return {};
  }
  SelfConsistentOptions options;
  options.precision = problem.solver.precision;
  GrainShape common;
  if (solver) {
    const bool isNamed = problem.namedModel == AggregateModel::SelfConsistent;
    if (isNamed && problem.elastic)
      solver->fail("elastic", "self-consistent crystals are rigid; remove elastic, or choose another model");
    readSolverKeys(*solver, isNamed, options);
    common = readShape(*solver, common);
  }
  for (const TomlSection& phase : phases) options.shapes.push_back(readShape(phase, common));
  if (phases.empty()) options.shapes = {common};
  return options;
}

}  // namespace hpp::detail::inline run
