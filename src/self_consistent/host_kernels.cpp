// The kernels of self-consistent averaging on the CPU, compiled once for each instruction set.
#include "core/simd_lanes.hpp"
#include "self_consistent/inclusion.hpp"
#include "self_consistent/kernels.hpp"

namespace hpp::detail {

HPP_EMBEDDED_GRAIN_LOOPS;
HPP_LANE_LOOP(IntegrateInclusion);

}  // namespace hpp::detail
