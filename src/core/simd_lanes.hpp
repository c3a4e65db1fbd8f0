// The lanes of a SIMD batch, and the CPU's half of forEachLanes().
#pragma once

#include <cstring>

#include "core/lanes.hpp"
#include "core/simd_pow.hpp"

namespace hpp::detail {
namespace {

template <class S, int Width>
struct Packed {
  using Type [[gnu::vector_size(Width * sizeof(S))]] = S;
};

/// See OneLane for what each member does.
template <class T>
struct SimdLanes {
  using Scalar = T;
  using Real = Batch<T>;
  static constexpr int width = laneCount<T>;
  template <class S>
  using Register = typename Packed<S, width>::Type;

  std::int64_t first;
  int active;

  HPP_HD static SimdLanes at(std::int64_t first, std::int64_t count) {
    return {first, static_cast<int>(math::smaller<std::int64_t>(width, count - first))};
  }
  [[nodiscard]] HPP_HD SimdLanes whole() const { return {first, width}; }

  template <class S>
  HPP_HD Real load(const S* source) const {
    return __builtin_bit_cast(Real, __builtin_convertvector(loadWide(source), Register<T>));
  }

  template <class S>
  HPP_HD void store(S* target, Real value) const {
    storeWide(target, widened<S>(value));
  }

  template <class S>
  HPP_HD Register<S> loadWide(const S* source) const {
    S padded[width];
    Register<S> lanes;
    std::memcpy(&lanes, active < width ? pad(padded, source, active) : source, sizeof lanes);
    return lanes;
  }

  HPP_HD void storeSum(double* target, const Register<double>& before, Real increment) const {
    storeWide(target, before + widened<double>(increment));
  }

  HPP_HD Real gather(const T* array, const std::int64_t* places) const {
    if (areAdjacent(places)) return load(array + *places);
    T lanes[width];
    for (int lane = 0; lane < width; ++lane) lanes[lane] = array[places[math::smaller(lane, active - 1)]];
    return loadLanes(lanes);
  }

  HPP_HD void scatter(T* array, const std::int64_t* places, Real value) const {
    if (areAdjacent(places)) return store(array + *places, value);
    T lanes[width];
    storeLanes(lanes, value);
    for (int lane = 0; lane < active; ++lane) array[places[lane]] = lanes[lane];
  }

  HPP_HD Real ifActive(Real value) const {
    if (active == width) return value;
    T lanes[width] = {};
    store(lanes, value);
    return loadLanes(lanes);
  }

  HPP_HD static double total(Real value) {
    const Register<double> lanes = widened<double>(value);
    double sum = 0;
    for (int lane = 0; lane < width; ++lane) sum += lanes[lane];
    return sum;
  }

 private:
  HPP_HD bool areAdjacent(const std::int64_t* places) const {
    return places[active - 1] - *places == active - 1;
  }

  template <class S>
  HPP_HD static Register<S> widened(Real value) {
    return __builtin_convertvector(__builtin_bit_cast(Register<T>, value), Register<S>);
  }

  template <class S>
  HPP_HD void storeWide(S* target, const Register<S>& lanes) const {
    if (active == width) {
      std::memcpy(target, &lanes, sizeof lanes);
    } else {
      const Register<S> copy = lanes;
      storePart(target, &copy, active * sizeof(S));
    }
  }

  // The last batch is rare, so its code stays out of the kernels.
  template <class S>
  [[gnu::noinline, gnu::cold]] static const S* pad(S* lanes, const S* source, int active) {
    for (int lane = 0; lane < width; ++lane) lanes[lane] = source[math::smaller(lane, active - 1)];
    return lanes;
  }

  [[gnu::noinline, gnu::cold]] static void storePart(void* target, const void* lanes, std::size_t bytes) {
    std::memcpy(target, lanes, bytes);
  }
};

template <class T>
using CpuLanes = std::conditional_t<laneCount<T> == 1, OneLane<T>, SimdLanes<T>>;

template <class Body>
[[gnu::flatten, gnu::noinline]] void runBatch(const Body& body, std::int64_t first, std::int64_t count) {
  body(CpuLanes<typename Body::Scalar>::at(first, count));
}

}  // namespace

template <InstructionSet Set, class Body>
void forEachBatch(int threads, std::int64_t count, const Body& body) {
  constexpr int step = requires { typename Body::WalksOwnItems; }
  ? 1 : laneCount<typename Body::Scalar>;
  if (threads == 1 || count <= step) {
    for (std::int64_t first = 0; first < count; first += step) runBatch(body, first, count);
    return;
  }
#pragma omp parallel for schedule(guided, step > 1 ? 4 : 1) num_threads(threads)
  for (std::int64_t first = 0; first < count; first += step) runBatch(body, first, count);
}

}  // namespace hpp::detail

#define HPP_LANE_LOOP(...) template void forEachBatch<compiledSet>(int, std::int64_t, const __VA_ARGS__&)
