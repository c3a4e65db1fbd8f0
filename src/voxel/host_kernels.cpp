// The voxels' law on the CPU, compiled once for each instruction set.
#include "database/simd_lookup.hpp"
#include "voxel/point_law.hpp"

namespace hpp::detail {

HPP_VOXEL_LANE_LOOPS;

}  // namespace hpp::detail
