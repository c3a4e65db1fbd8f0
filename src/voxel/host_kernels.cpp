// The voxels' law on the CPU, compiled once for each instruction set.
#include "database/simd_lookup.hpp"
#include "voxel/point_law.hpp"

namespace hpp::detail::inline voxel {
namespace {

/// Lanes past the last cell repeat it, and are not written.
template <class T>
struct BatchAccess {
  using Real = Batch<T>;
  using Lanes = Lookup<T>;
  std::int64_t count;
  std::int64_t first;

  template <int N>
  HPP_HD Vector<Real, N> read(const T* array) const {
    Vector<Real, N> values;
    for (int i = 0; i < N; ++i) {
      const T* source = array + i * count + first;
      T lanes[laneCount<T>];
      if (first + laneCount < T >> count) {
        for (int lane = 0; lane < laneCount<T>; ++lane)
          lanes[lane] = source[math::smaller<std::int64_t>(lane, count - first - 1)];
        source = lanes;
      }
      values[i] = loadLanes(source);
    }
    return values;
  }

  template <int N>
  HPP_HD void write(T* array, const Vector<Real, N>& values) const {
    for (int i = 0; i < N; ++i) {
      T* target = array + i * count + first;
      T lanes[laneCount<T>];
      const bool partial = first + laneCount<T> > count;
      storeLanes(partial ? lanes : target, values[i]);
      if (partial) std::memcpy(target, lanes, (count - first) * sizeof(T));
    }
  }
};

template <class T, class Law>
[[gnu::flatten]] void evaluateBatch(std::int64_t first, const LawArrays<T>& arrays, const Law& law) {
  evaluateVoxel(BatchAccess<T>{arrays.count, first}, arrays, law);
}

}  // namespace

template <InstructionSet Set, class Law>
void evaluateOnHost(int threads, const LawArrays<typename Law::Scalar>& arrays, const Law& law) {
#pragma omp parallel for schedule(guided) num_threads(threads)
  for (std::int64_t first = 0; first < arrays.count; first += laneCount<typename Law::Scalar>)
    evaluateBatch(first, arrays, law);
}

#define HPP_INSTANTIATE(...) \
  template void evaluateOnHost<compiledSet>(int, const LawArrays<__VA_ARGS__::Scalar>&, const __VA_ARGS__&)
HPP_FOR_EACH_LAW(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline voxel
