#include "run/case/solver_section.hpp"

namespace hpp::detail::inline run {
namespace {

void readSolver(const TomlSection& section, Case& problem) {
  problem.namedModel = static_cast<AggregateModel>(
      section.choice("model", {modelNames.begin(), modelNames.end()}).value_or(0));
  problem.elastic = section.flag("elastic").value_or(false);
  TaylorOptions& options = problem.solver;
  options.evaluator =
      static_cast<Evaluator>(section.choice("evaluator", {"auto", "series", "table", "exact"}).value_or(0));
  if (problem.elastic) {
    section.refuse({"database", "database_grid", "terms"},
                   "applies only to rigid crystals; elastic ones are solved exactly");
    if (options.evaluator == Evaluator::Series || options.evaluator == Evaluator::Table)
      section.fail("evaluator",
                   "a database has no elasticity, so elastic = true takes only evaluator = \"exact\"");
  }
  options.precision =
      static_cast<Precision>(section.choice("precision", {"single", "double", "auto"}).value_or(2));
  options.audit = section.integer("audit", 0).value_or(options.audit);
  section.check("audit", [&] { options.validate(); });
  if (problem.namedModel == AggregateModel::SelfConsistent) {
    constexpr std::string_view reason = "does not apply to self-consistent grains, which are solved exactly";
    section.refuse({"database", "database_grid", "terms"}, reason);
    if (options.evaluator == Evaluator::Series || options.evaluator == Evaluator::Table)
      section.refuse({"evaluator"}, reason);
  }
  problem.terms = section.integer("terms", 1);
  if (const auto grid =
          section.integer("database_grid", DatabaseSettings::minGrid, DatabaseSettings::maxGrid)) {
    problem.databaseGrid = static_cast<int>(*grid);
    section.check("database_grid", [&] { DatabaseSettings{static_cast<int>(*grid)}.validate(); });
  }
  if (const auto file = section.text("database")) {
    problem.databaseFile = problem.path.parent_path() / *file;
    problem.databaseOrigin = section.where("database");
  }
}

}  // namespace

TomlSection caseRoot(const toml::table& table) {
  return {table,
          "the case",
          {"material", "texture", "phase", "load", "solver", "output", "grid", "heat", "fluid"}};
}

std::optional<TomlSection> readSolverSection(const TomlSection& root, Case& problem) {
  auto solver = root.section(
      "solver", {"model", "elastic", "evaluator", "database", "database_grid", "terms", "audit", "precision",
                 "tolerance", "max_iterations", "derivative", "scheme", "n_eff", "shape"});
  if (solver) readSolver(*solver, problem);
  return solver;
}

}  // namespace hpp::detail::inline run
