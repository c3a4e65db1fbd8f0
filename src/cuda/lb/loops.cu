#include "cuda/core/for_each.cuh"
#include "cuda/field/for_each_cell.cuh"
#include "lb/link_loops.hpp"
#include "lb/particle_loops.hpp"
#include "lb/stream_loop.hpp"
#include "lb/wall_loops.hpp"

namespace hpp::detail {

#define HPP_BOTH_PRECISIONS(Body) \
  HPP_DEVICE_LOOP(Body<float>);   \
  HPP_DEVICE_LOOP(Body<double>)

HPP_BOTH_PRECISIONS(CopyGhostSlots);
HPP_BOTH_PRECISIONS(CopyNodes);
HPP_BOTH_PRECISIONS(InitialiseNodes);
HPP_BOTH_PRECISIONS(InterpolateVelocity);
HPP_BOTH_PRECISIONS(MovePopulations);
HPP_BOTH_PRECISIONS(PullPopulations);
HPP_BOTH_PRECISIONS(ReadNodes);
HPP_BOTH_PRECISIONS(SettleNodes);
HPP_BOTH_PRECISIONS(SumNodes);
HPP_BOTH_PRECISIONS(SumWallForces);
HPP_BOTH_PRECISIONS(SwapLinkEnds);
HPP_BOTH_PRECISIONS(WriteFlags);
HPP_BOTH_PRECISIONS(WriteNodes);
HPP_DEVICE_LOOP(CopyNodes<std::int64_t>);
HPP_DEVICE_LOOP(CopyNodes<std::uint32_t>);
HPP_DEVICE_LOOP(CopyParticles);
HPP_DEVICE_LOOP(DragParticles);
HPP_DEVICE_LOOP(FindParticlesOnBorders);
HPP_DEVICE_LOOP(FindWallLinks);
HPP_DEVICE_LOOP(ListFluidNodes);
HPP_DEVICE_LOOP(MoveParticles);
HPP_DEVICE_LOOP(SpreadImpulses);
HPP_DEVICE_CELL_LOOP(PackSlots<float>);
HPP_DEVICE_CELL_LOOP(PackSlots<double>);

}  // namespace hpp::detail
