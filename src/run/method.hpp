// How a case is solved: its evaluator, precision, databases and integrator.
#pragma once

#include "hpp/io/run.hpp"
#include "run/case_inputs.hpp"

namespace hpp::detail::inline run {

/// Fills in how the run will be solved, and refuses what cannot fit. In a Taylor run, `auto` keeps to the
/// evaluator of the first of `checkpoints` that holds these grains; only the first rank's are read.
void chooseMethod(const ExecutionContext& context, const Case& problem, const CaseInputs& aggregate,
                  RunSummary& summary, std::span<const std::filesystem::path> checkpoints = {});

/// The database in the file that the case names, if it names one.
std::optional<CrystalDatabase> namedDatabase(const Case& problem);

/// Gives each phase that needs one `database`, or else one from the cache.
void findDatabases(const ExecutionContext& context, const Case& problem, const RunOptions& options,
                   const std::optional<CrystalDatabase>& database, CaseInputs& aggregate,
                   RunSummary& summary);

std::string describeMethod(const Case& problem, const RunSummary& summary);

/// The integrator takes the grid out of `aggregate`.
std::unique_ptr<Integrator> makeIntegrator(const ExecutionContext& context, const Case& problem,
                                           CaseInputs& aggregate, const RunSummary& summary);

}  // namespace hpp::detail::inline run
