// Whether a database would save time on a grid.
#pragma once

#include <span>

#include "hpp/core/context.hpp"
#include "hpp/crystal/material.hpp"
#include "hpp/loading/load.hpp"

namespace hpp::detail::inline voxel {

/// For so many cells of a material under those loads. It is collective, and every rank gets the same answer.
bool tableSavesTime(const ExecutionContext& context, const Material& material, double cells,
                    std::span<const Load> loads, bool isCached);

}  // namespace hpp::detail::inline voxel
