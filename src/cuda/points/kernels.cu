// Material points on the GPU: a warp for each point, whose lanes share out its grains. The stages before
// and after that are work for one thread.
#include "cuda/core/for_each.cuh"
#include "cuda/core/warp_lanes.cuh"
#include "points/passes.hpp"

namespace hpp::detail::inline points {
namespace {

constexpr int teamLanes = WarpLanes<double>::width;
constexpr int teamsPerBlock = 4;

template <bool Begins>
struct PointStage {
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t point) const {
    if constexpr (Begins) {
      beginStep(constants, batch, point);
    } else {
      finishStep(constants, batch, point);
    }
  }
};

/// Two blocks on a multiprocessor leave a thread all its registers, and more would spill them.
template <class Pass>
constexpr int leastBlocks = std::is_same_v<typename Pass::Scalar, float> ? 2 : 1;

/// Every lane has the same means, and writes them to the same place.
template <class Pass>
__global__ __launch_bounds__(teamsPerBlock* teamLanes, leastBlocks<Pass>) void passKernel(
    PointTask task, const __grid_constant__ Pass pass, const __grid_constant__ PointConstants constants,
    const __grid_constant__ PointBatch batch) {
  const std::int64_t point = std::int64_t{blockIdx.x} * teamsPerBlock + threadIdx.x / teamLanes;
  if (point >= batch.count || !batch.trials[point].pending) return;
  pass.template run<WarpLanes<typename Pass::Scalar>>(task, GrainArrays(constants, batch, point));
}

/// Adding changes to the state is bound by memory, and needs more warps than the pass's registers allow.
template <class Pass>
struct CommitChanges {
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t thread) const {
    const GrainArrays grains(constants, batch, thread / teamLanes);
    if (grains.trial->pending) Pass::template commit<WarpLanes<typename Pass::Scalar>>(grains);
  }
};

struct CommitHeader {
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t thread) const {
    PointTrial& trial = batch.trials[thread / teamLanes];
    if (!trial.pending) return;
    double* state = batch.state + thread / teamLanes * constants.stateSize;
    for (int at = thread % teamLanes; at < headerSize; at += teamLanes)
      state[at] = reinterpret_cast<const double*>(&trial.after)[at];
    __syncwarp();
    trial.pending = false;
  }
};

}  // namespace

template <class Pass>
void runOnDevice(Stream stream, PointTask task, const Pass& pass, const PointConstants& constants,
                 const PointBatch& batch) {
  if (batch.count == 0) return;
  if (task != PointTask::Commit) forEachOnDevice(stream, batch.count, PointStage<true>{constants, batch});
  const auto blocks = static_cast<unsigned>((batch.count + teamsPerBlock - 1) / teamsPerBlock);
  if (task == PointTask::Commit && Pass::changeRows > 0) {
    if constexpr (Pass::changeRows > 0)
      forEachOnDevice(stream, batch.count * teamLanes, CommitChanges<Pass>{constants, batch});
  } else {
    passKernel<<<blocks, teamsPerBlock * teamLanes, 0, stream>>>(task, pass, constants, batch);
    checkLaunch("passKernel");
  }
  if (task == PointTask::Commit) {
    forEachOnDevice(stream, batch.count * teamLanes, CommitHeader{constants, batch});
  } else {
    forEachOnDevice(stream, batch.count, PointStage<false>{constants, batch});
  }
}

#define HPP_INSTANTIATE(...) \
  template void runOnDevice(Stream, PointTask, const __VA_ARGS__&, const PointConstants&, const PointBatch&)
HPP_FOR_EACH_PASS(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline points
