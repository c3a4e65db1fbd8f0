// The voxels' law on the GPU.
#include "cuda/core/for_each.cuh"
#include "voxel/point_law.hpp"

namespace hpp::detail {

HPP_VOXEL_LANE_LOOPS;

}  // namespace hpp::detail
