// The kernels of rigid cells on the CPU, compiled once for each instruction set.
#include "database/simd_lookup.hpp"
#include "voxel/rigid/kernels.hpp"

namespace hpp::detail {

HPP_RIGID_SOLVE_LOOPS(float);
HPP_RIGID_SOLVE_LOOPS(double);
HPP_RIGID_DATABASE_LOOPS(float);
HPP_RIGID_DATABASE_LOOPS(double);
HPP_LANE_LOOP(SweepCells<UnrolledMap<float>>);

}  // namespace hpp::detail
