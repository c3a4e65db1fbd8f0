// Whether a Taylor run would be done sooner with a database.
#pragma once

#include "hpp/taylor/integrator.hpp"

namespace hpp::detail::inline taylor {

/// For options whose evaluator is Auto, and a choice of Exact or Table: the options that carry it out. Table
/// leaves the small ones among several phases exact.
TaylorOptions withChoice(TaylorOptions options, std::span<const Phase> phases, Evaluator choice);

/// It counts the build of each database, and heeds neither the cache nor the number of threads or ranks, so
/// that a case always gives the same result on one back end.
bool databaseSavesTime(const ExecutionContext& context, const TaylorOptions& options,
                       std::span<const Phase> phases, std::span<const Load> loads,
                       const DatabaseSettings& settings);

}  // namespace hpp::detail::inline taylor
