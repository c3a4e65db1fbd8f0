// What a grid's interfaces ask of its derivative.
#pragma once

#include "hpp/voxel/mechanics.hpp"

namespace hpp::detail::inline voxel {

/// For each pair of axes with even numbers of cells, by the third axis: 1 if the grid's interfaces lie more
/// across the diagonal between them than along it, -1 if they lie more along it, and otherwise 0.
Vector3<double> leansOfInterfaces(const ExecutionContext& context, const Microstructure& grid);

bool usesFiniteDifferences(const Microstructure& grid, Derivative derivative);

}  // namespace hpp::detail::inline voxel
