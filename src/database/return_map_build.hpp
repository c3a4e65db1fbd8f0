// Builds a return-map database from exact solves, and measures one against them.
#pragma once

#include "hpp/database/crystal_database.hpp"

namespace hpp::detail::inline database {

/// The material and the settings have been validated.
CrystalDatabase buildReturnMap(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings, const Progress& progress);

std::vector<DatabaseError> checkReturnMap(const ExecutionContext& context, const CrystalDatabase& database,
                                          std::int64_t samples);

}  // namespace hpp::detail::inline database
