// Material points on the GPU: a warp for each point, whose lanes share out its grains.
#include "cuda/core/for_each.cuh"
#include "points/grain_passes.hpp"
#include "points/point_update.hpp"

namespace hpp::detail::inline points {
namespace {

constexpr int teamLanes = 32;

/// Reads at random are bound by the number of requests to the L2 cache, and one request can bring both
/// slices' nodes. So each lane of a pair reads one slice for both lanes.
template <class T>
struct PairedLanes : OneLane<T> {
  __device__ static Vector<Vector<T, 9>, 2> interpolateTwo(const TableNode<T>* nodes, const Simplex<T>& own) {
    const bool odd = threadIdx.x % 2 != 0;
    const auto swapped = []<int N>(Vector<T, N> values) {
      for (int i = 0; i < N; ++i) values[i] = __shfl_xor_sync(~0U, values[i], 1);
      return values;
    };
    const Simplex<T> partner{swapped(own.places), swapped(own.weights)};
    const auto read = [&](bool ofPartner) {
      return OneLane<T>::interpolate(nodes,
                                     blend(ofPartner, partner.places, own.places) + filled<T, 4>(T(odd)),
                                     blend(ofPartner, partner.weights, own.weights));
    };
    const Vector<T, 9> forEven = read(odd);
    const Vector<T, 9> forOdd = read(!odd);
    const Vector<T, 9> given = swapped(blend(odd, forEven, forOdd));
    return {blend(odd, given, forEven), blend(odd, forOdd, given)};
  }
};

/// Lanes past the last grain repeat it, weigh nothing and are not written.
template <class T>
struct WarpTeam {
  using Real = T;
  using Lanes = PairedLanes<T>;
  double* rows;
  int count;
  int grain;

  __device__ bool hasGrains() const { return grain / teamLanes * teamLanes < count; }
  __device__ void next() { grain += teamLanes; }

  // The state stays in the caches only until add() has read it again, which leaves them to the table.
  __device__ T read(int row) const { return T(*at(row)); }
  __device__ T weight() const { return grain < count ? T(__ldcs(at(GrainRow::weight))) : 0; }
  __device__ double* at(int row) const { return rows + row * count + min(grain, count - 1); }

  __device__ void write(int row, double value) const {
    __syncwarp();  // The lanes that repeat a grain must have read it.
    if (grain < count) __stcs(at(row), value);
  }

  /// All the loads come first, so that the warp waits for them only once.
  __device__ void add(int firstRow, const Vector<T, 5>& values) const {
    double sums[5];
    for (int i = 0; i < 5; ++i) sums[i] = __ldcs(at(firstRow + i)) + values[i];
    for (int i = 0; i < 5; ++i) write(firstRow + i, sums[i]);
  }

  /// Every lane gets the same bits, so the warp takes the point's branches together.
  __device__ static double total(T value) {
    for (int bit = teamLanes / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
    return value;
  }
};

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
    return grains.pass(WarpTeam<typename Grains::Scalar>{rows, constants.grains, lane}, step, commits);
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
