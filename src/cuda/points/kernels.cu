// Material points on the GPU: a warp for each point, whose lanes share out its grains.
#include "cuda/core/for_each.cuh"
#include "points/grain_passes.hpp"
#include "points/point_update.hpp"

namespace hpp::detail {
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

  // The state passes through once, so it streams past the caches that hold the table.
  __device__ T read(int row) const { return T(__ldcs(at(row))); }
  __device__ T weight() const { return grain < count ? read(GrainRow::weight) : 0; }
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
    return {filled<double, 6>(NAN), NAN, NAN};
  }
};

/// Most updates of rigid grains need only the flow surface, which is work for one thread rather than a warp.
struct UpdateFromSurface {
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t point) const { updatePoint(NoGrains(), constants, batch, point); }
};

/// Two kernels, so that the commit, which has most of the work, does not carry the update's registers.
template <PointTask Task, class Grains>
struct RunPoint {
  Grains grains;
  PointConstants constants;
  PointBatch batch;

  __device__ void operator()(std::int64_t thread) const {
    const WarpPass<Grains> pass{grains, constants, batch.state, static_cast<int>(thread % teamLanes)};
    if constexpr (Task == PointTask::Update) {
      const bool done = !Grains::elastic && batch.status[thread / teamLanes] != PointStatus::NotConverged;
      __syncwarp();  // The first lane will overwrite the status.
      if (!done) updatePoint(pass, constants, batch, thread / teamLanes);
    } else {
      commitPoint(pass, constants, batch, thread / teamLanes);
    }
  }
};

}  // namespace

template <class Grains>
void runOnDevice(Stream stream, PointTask task, const Grains& grains, const PointConstants& constants,
                 const PointBatch& batch) {
  const std::int64_t threads = batch.count * teamLanes;
  if (task == PointTask::Update) {
    if constexpr (!Grains::elastic) forEachOnDevice(stream, batch.count, UpdateFromSurface{constants, batch});
    forEachOnDevice(stream, threads, RunPoint<PointTask::Update, Grains>{grains, constants, batch});
  } else {
    forEachOnDevice(stream, threads, RunPoint<PointTask::Commit, Grains>{grains, constants, batch});
  }
}

#define HPP_INSTANTIATE(...) \
  template void runOnDevice(Stream, PointTask, const __VA_ARGS__&, const PointConstants&, const PointBatch&)
HPP_FOR_EACH_GRAINS(HPP_INSTANTIATE);

}  // namespace hpp::detail
