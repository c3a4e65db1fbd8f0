// Material points on the GPU: a warp for each point, whose lanes share out its grains.
#include "cuda/core/for_each.cuh"
#include "points/grain_passes.hpp"
#include "points/point_update.hpp"

namespace hpp::detail {
namespace {

constexpr int teamLanes = 32;

template <class T>
struct WarpTeam {
  using Real = T;
  using Lanes = OneLane<T>;
  double* rows;
  int count;
  int grain;

  __device__ bool hasGrains() const { return grain < count; }
  __device__ void next() { grain += teamLanes; }

  // The state passes through once, so it streams past the caches that hold the table.
  __device__ T read(int row) const { return T(__ldcs(at(row))); }
  __device__ T weight() const { return read(GrainRow::weight); }
  __device__ void write(int row, T value) const { __stcs(at(row), double{value}); }
  __device__ double* at(int row) const { return rows + row * count + grain; }

  /// All the loads come first, so that the warp waits for them only once.
  __device__ void add(int firstRow, const Vector<T, 5>& values) const {
    double sums[5];
    for (int i = 0; i < 5; ++i) sums[i] = __ldcs(at(firstRow + i)) + values[i];
    for (int i = 0; i < 5; ++i) __stcs(at(firstRow + i), sums[i]);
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
  int bands = 1;

  __device__ void operator()(std::int64_t thread) const {
    const WarpPass<Grains> pass{grains, constants, batch.state, static_cast<int>(thread % teamLanes)};
    if constexpr (Task == PointTask::Update) {
      const bool done = !Grains::elastic && batch.status[thread / teamLanes] != PointStatus::NotConverged;
      __syncwarp();  // The first lane will overwrite the status.
      if (!done) updatePoint(pass, constants, batch, thread / teamLanes);
    } else {
      const std::int64_t point = thread / teamLanes % batch.count;
      if (bands > 1) {
        // The determinant of a unit deviator is cos(3 theta) / sqrt(54).
        const auto cosine = float(7.348 * determinant(toMatrix(batch.trials[point].step.strain)));
        const int band =
            math::smaller(math::larger(static_cast<int>((cosine + 1) / 2 * bands), 0), bands - 1);
        if (band != thread / teamLanes / batch.count) return;
      }
      commitPoint(pass, constants, batch, point);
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
    static const int v = getenv("V") ? atoi(getenv("V")) : 1;
    const int bands = std::is_same_v<Grains, TableGrains> ? v : 1;
    forEachOnDevice(stream, threads * bands,
                    RunPoint<PointTask::Commit, Grains>{grains, constants, batch, bands});
  }
}

#define HPP_INSTANTIATE(...) \
  template void runOnDevice(Stream, PointTask, const __VA_ARGS__&, const PointConstants&, const PointBatch&)
HPP_FOR_EACH_GRAINS(HPP_INSTANTIATE);

}  // namespace hpp::detail
