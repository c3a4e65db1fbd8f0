#include "run/case/grid_solver_keys.hpp"

namespace hpp::detail::inline run {

void readGridSolverKeys(const TomlSection& solver, const Case& problem, VoxelOptions& options) {
  options.precision = problem.solver.precision;
  const auto derivative = static_cast<Derivative>(
      solver.choice("derivative", {"auto", "continuous", "finite_difference"}).value_or(0));
  if (problem.elastic) {
    ElasticGridOptions& elastic = options.elastic.emplace();
    elastic.derivative = derivative;
    elastic.tolerance = solver.number("tolerance").value_or(elastic.tolerance);
    elastic.maxIterations =
        static_cast<int>(solver.integer("max_iterations", 1, 1000000).value_or(elastic.maxIterations));
    elastic.diffraction = problem.diffraction;
    solver.check("tolerance", [&] { elastic.validate(); });
    return;
  }
  MechanicsOptions& mechanics = options.mechanics;
  mechanics.evaluator = problem.solver.evaluator;
  mechanics.derivative = derivative;
  mechanics.audit = problem.solver.audit;
  for (const CasePhase& phase : problem.phases)
    solver.check("evaluator", [&] { mechanics.validate(phase.material); });
  if (problem.namedModel == AggregateModel::SelfConsistent)
    return;  // The last two keys are then that model's.
  mechanics.tolerance = solver.number("tolerance").value_or(mechanics.tolerance);
  mechanics.maxIterations =
      static_cast<int>(solver.integer("max_iterations", 1, 1000000).value_or(mechanics.maxIterations));
  solver.check("tolerance", [&] { mechanics.validate(problem.phases[0].material); });
}

}  // namespace hpp::detail::inline run
