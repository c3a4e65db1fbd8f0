// Builds a return-map database from exact solves.
#pragma once

#include "hpp/database/return_map.hpp"

namespace hpp::detail::inline database {

/// The material and the settings have been validated.
CrystalDatabase buildReturnMap(const ExecutionContext& context, const Material& material,
                               const DatabaseSettings& settings, const Progress& progress);

/// The seeded drives of randomly oriented crystals, under stretchings of every shape.
std::vector<SpringDrive> randomDrives(std::int64_t count, double softness);

}  // namespace hpp::detail::inline database
