// Material points on the GPU: a warp for each point, whose lanes share out its grains.
#include "cuda/core/for_each.cuh"
#include "cuda/core/warp_lanes.cuh"
#include "points/grain_passes.hpp"
#include "points/point_update.hpp"

namespace hpp::detail::inline database {

/// Reads at random are bound by the number of requests to the L2 cache, and one request can bring both
/// slices' nodes. So each lane of a pair reads one slice for both lanes.
template <class T>
struct Lookup<WarpLanes<T>> : Lookup<OneLane<T>> {
  __device__ static Vector<Vector<T, 9>, 2> interpolateTwo(const TableNode<T>* nodes, const Simplex<T>& own) {
    const bool odd = threadIdx.x % 2 != 0;
    const auto swapped = []<int N>(Vector<T, N> values) {
      for (int i = 0; i < N; ++i) values[i] = __shfl_xor_sync(~0U, values[i], 1);
      return values;
    };
    const Simplex<T> partner{swapped(own.places), swapped(own.weights)};
    const auto read = [&](bool ofPartner) {
      return Lookup<OneLane<T>>::interpolate(
          nodes, blend(ofPartner, partner.places, own.places) + filled<T, 4>(T(odd)),
          blend(ofPartner, partner.weights, own.weights));
    };
    const Vector<T, 9> forEven = read(odd);
    const Vector<T, 9> forOdd = read(!odd);
    const Vector<T, 9> given = swapped(blend(odd, forEven, forOdd));
    return {blend(odd, given, forEven), blend(odd, forOdd, given)};
  }
};

}  // namespace hpp::detail::inline database

namespace hpp::detail::inline points {
namespace {

constexpr int teamLanes = WarpLanes<double>::width;

template <class Grains>
struct WarpPass {
  static constexpr bool elastic = Grains::elastic;
  const Grains& grains;
  const PointConstants& constants;
  double* state;
  int lane;

  __device__ bool leads() const { return lane == 0; }

  __device__ void store(double* target, const PointHeader& header) const {
    __syncwarp();
    for (int at = lane; at < headerSize; at += teamLanes)
      target[at] = reinterpret_cast<const double*>(&header)[at];
  }

  __device__ GrainMeans operator()(std::int64_t point, const GrainStep& step, bool commits) const {
    double* rows = state + point * constants.stateSize + headerSize;
    return grains.template pass<WarpLanes<typename Grains::Scalar>>(rows, constants.grains, step, commits);
  }
};

/// Has no answer, so an update that asks it fails.
struct NoGrains {
  static constexpr bool elastic = false;
  __device__ static bool leads() { return true; }
  __device__ GrainMeans operator()(std::int64_t /*point*/, const GrainStep& /*step*/,
                                   bool /*commits*/) const {
    return {filled<double, 6>(NAN), NAN, NAN, NAN};
  }
};

/// Most updates of rigid grains need only the flow surface, which is work for one thread rather than a warp.
struct UpdateFromSurface {
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t point) const { updatePoint(NoGrains(), constants, batch, point); }
};

/// A warp looks after up to 32 points, and updates in turn those that need their grains.
template <class Grains>
struct UpdateFromGrains {
  Grains grains;
  PointConstants constants;
  PointBatch batch;
  std::int64_t warps;

  __device__ void operator()(std::int64_t thread) const {
    const WarpPass<Grains> pass{grains, constants, batch.state, static_cast<int>(thread % teamLanes)};
    const std::int64_t first = thread / teamLanes;
    const std::int64_t own = first + pass.lane * warps;
    const bool waits =
        own < batch.count && (Grains::elastic || batch.status[own] == PointStatus::NotConverged);
    for (unsigned left = __ballot_sync(~0U, waits); left != 0; left &= left - 1) {
      __syncwarp();
      updatePoint(pass, constants, batch, first + (__ffs(left) - 1) * warps);
    }
  }
};

template <class Grains>
struct CommitPoint {
  Grains grains;
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t thread) const {
    const WarpPass<Grains> pass{grains, constants, batch.state, static_cast<int>(thread % teamLanes)};
    commitPoint(pass, constants, batch, thread / teamLanes);
  }
};

}  // namespace

template <class Grains>
void runOnDevice(Stream stream, PointTask task, const Grains& grains, const PointConstants& constants,
                 const PointBatch& batch) {
  if (task == PointTask::Commit)
    return forEachOnDevice(stream, batch.count * teamLanes, CommitPoint<Grains>{grains, constants, batch});
  std::int64_t warps = batch.count;
  if constexpr (!Grains::elastic) {
    forEachOnDevice(stream, batch.count, UpdateFromSurface{constants, batch});
    constexpr std::int64_t enoughWarps = 4096;
    warps = std::max(std::min(warps, enoughWarps), (warps + teamLanes - 1) / teamLanes);
  }
  forEachOnDevice(stream, warps * teamLanes, UpdateFromGrains<Grains>{grains, constants, batch, warps});
}

#define HPP_INSTANTIATE(...) \
  template void runOnDevice(Stream, PointTask, const __VA_ARGS__&, const PointConstants&, const PointBatch&)
HPP_FOR_EACH_GRAINS(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline points
