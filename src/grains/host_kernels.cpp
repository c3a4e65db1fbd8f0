// Elastic points on the CPU, compiled once for each instruction set.
#include "core/simd_pow.hpp"
#include "grains/elastic_kernels.hpp"

namespace hpp::detail::inline grains {
namespace {

/// Lanes past the last point are copies of it. They read its cell, and write none.
template <class T>
class BatchAccess {
 public:
  using Real = Batch<T>;

  HPP_HD BatchAccess(const PointArrays<T>& arrays, std::int64_t first)
      : point(first),
        arrays_(arrays),
        lanes_(static_cast<int>(math::smaller<std::int64_t>(laneCount<T>, arrays.count - first))),
        adjacent_(cell(laneCount<T> - 1) - cell(0) == laneCount<T> - 1 && lanes_ == laneCount<T>) {}

  HPP_HD static Real load(const T* source) { return loadLanes(source); }
  HPP_HD static void store(T* target, Real value) { storeLanes(target, value); }

  template <int N>
  HPP_HD Vector<Real, N> gather(const T* field) const {
    Vector<Real, N> values;
    for (int i = 0; i < N; ++i, field += arrays_.cellCount) {
      T lanes[laneCount<T>];
      for (int lane = 0; !adjacent_ && lane < laneCount<T>; ++lane) lanes[lane] = field[cell(lane)];
      values[i] = loadLanes(adjacent_ ? field + cell(0) : lanes);
    }
    return values;
  }

  template <int N>
  HPP_HD void scatter(T* field, const Vector<Real, N>& values) const {
    for (int i = 0; i < N; ++i, field += arrays_.cellCount) {
      T lanes[laneCount<T>];
      storeLanes(adjacent_ ? field + cell(0) : lanes, values[i]);
      for (int lane = 0; !adjacent_ && lane < lanes_; ++lane) field[cell(lane)] = lanes[lane];
    }
  }

  std::int64_t point;

 private:
  [[nodiscard]] HPP_HD std::int64_t cell(int lane) const {
    const std::int64_t at = point + math::smaller(lane, lanes_ - 1);
    return arrays_.cells != nullptr ? arrays_.cells[at] : at;
  }

  const PointArrays<T>& arrays_;
  int lanes_;
  bool adjacent_;
};

template <class T>
[[gnu::flatten]] void updateBatch(std::int64_t first, const PointArrays<T>& arrays, const PointStep<T>& step,
                                  const ElasticFlow<T>& flow) {
  updatePoint(BatchAccess<T>(arrays, first), arrays, step, flow);
}

template <class T>
[[gnu::flatten]] void stiffenBatch(std::int64_t first, const PointArrays<T>& arrays, T* field) {
  stiffenPoint(BatchAccess<T>(arrays, first), arrays, field);
}

}  // namespace

template <InstructionSet Set, class T>
void HostPointKernels<Set, T>::update(int threads, const PointArrays<T>& arrays, const PointStep<T>& step,
                                      const ElasticFlow<T>& flow) {
#pragma omp parallel for schedule(guided, 4) num_threads(threads)
  for (std::int64_t first = 0; first < arrays.count; first += laneCount<T>)
    updateBatch(first, arrays, step, flow);
}

template <InstructionSet Set, class T>
void HostPointKernels<Set, T>::stiffen(int threads, const PointArrays<T>& arrays, T* field) {
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::int64_t first = 0; first < arrays.count; first += laneCount<T>)
    stiffenBatch(first, arrays, field);
}

template struct HostPointKernels<compiledSet, float>;
template struct HostPointKernels<compiledSet, double>;

}  // namespace hpp::detail::inline grains
