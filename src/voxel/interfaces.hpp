// Which way a grid's thinnest layers lie, which its highest Fourier modes cannot tell.
#pragma once

#include "hpp/voxel/microstructure.hpp"

namespace hpp::detail::inline voxel {

/// For each pair of axes with even numbers of cells, by the third axis: 1 if the grid's interfaces lie more
/// across the diagonal between them than along it, -1 if they lie more along it, and otherwise 0.
Vector3<double> leansOfInterfaces(const ExecutionContext& context, const Microstructure& grid);

}  // namespace hpp::detail::inline voxel
