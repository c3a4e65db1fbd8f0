// Gives every rank the same database.
#pragma once

#include <optional>

#include "hpp/database/crystal_database.hpp"

namespace hpp::detail::inline database {

/// The first rank calls `obtain`, and all get its result or its exception.
std::optional<CrystalDatabase> databaseFromFirstRank(
    const ExecutionContext& context, const std::function<std::optional<CrystalDatabase>()>& obtain);

}  // namespace hpp::detail::inline database
