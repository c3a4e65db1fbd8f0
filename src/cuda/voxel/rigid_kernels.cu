// The kernels of rigid cells on the GPU.
#include "cuda/core/for_each.cuh"
#include "voxel/rigid/kernels.hpp"

namespace hpp::detail {

HPP_RIGID_SOLVE_LOOPS(float);
HPP_RIGID_SOLVE_LOOPS(double);
HPP_RIGID_DATABASE_LOOPS(float);
HPP_RIGID_DATABASE_LOOPS(double);
HPP_LANE_LOOP(SweepCells<UnrolledMap<float>>);
HPP_DEVICE_LOOPS(PickGrains);
HPP_DEVICE_LOOPS(PickValues);
HPP_DEVICE_LOOPS(TakeState);

}  // namespace hpp::detail
