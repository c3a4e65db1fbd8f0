// The grains' kernels on the CPU, compiled once for each instruction set.
#include "core/simd_lanes.hpp"
#include "grains/elastic_kernels.hpp"
#include "grains/rigid_kernel.hpp"

namespace hpp::detail {

HPP_LANE_LOOP(UpdateElastic<float>);
HPP_LANE_LOOP(UpdateElastic<double>);
HPP_LANE_LOOP(ApplyStiffness<float>);
HPP_LANE_LOOP(ApplyStiffness<double>);
HPP_LANE_LOOP(AdvanceRigid);

}  // namespace hpp::detail
