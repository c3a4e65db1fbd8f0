// Lanes: the items that one call of a kernel works on, which are one item, a SIMD batch or a warp. Physics
// is written once for any of them, and reads and writes its state through Rows.
#pragma once

#include <concepts>

#include "core/dispatch.hpp"
#include "core/for_each.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp::detail {

/// Lanes::at(first, count) takes `width` items from `first` on, of `count` in all. Lanes past the last item
/// read it again, and write nothing. An array is passed by the address of item `first`, and may hold doubles
/// whatever the Scalar is.
template <class L>
concept Lanes = requires(const L lanes, typename L::Scalar* array, double* wide, typename L::Real value) {
  { L::at(0, 0) } -> std::same_as<L>;
  { L::width + lanes.first } -> std::integral;
  { lanes.load(array) } -> std::same_as<typename L::Real>;
  { lanes.ifActive(value) } -> std::same_as<typename L::Real>;
  { L::total(value) } -> std::same_as<double>;
  lanes.store(array, value);
  lanes.storeSum(wide, lanes.loadWide(wide), value);
};

/// A CUDA thread, or the scalar variant of the CPU.
template <class T>
struct OneLane {
  using Scalar = T;
  using Real = T;
  static constexpr int width = 1;

  std::int64_t first;

  HPP_HD static OneLane at(std::int64_t first, std::int64_t /*count*/) { return {first}; }

  /// The same lanes, for arrays that are padded to whole batches.
  [[nodiscard]] HPP_HD OneLane whole() const { return *this; }

  template <class S>
  HPP_HD T load(const S* source) const {
    return static_cast<T>(*source);
  }
  template <class S>
  HPP_HD void store(S* target, T value) const {
    *target = value;
  }

  // These two add to doubles, so that tiny increments are not lost.
  HPP_HD double loadWide(const double* source) const { return *source; }
  HPP_HD void storeSum(double* target, double before, T increment) const { *target = before + increment; }

  // These two reach array[places[lane]]. The places ascend.
  HPP_HD T gather(const T* array, const std::int64_t* places) const { return array[*places]; }
  HPP_HD void scatter(T* array, const std::int64_t* places, T value) const { array[*places] = value; }

  /// Gives zero in the lanes past the last item.
  HPP_HD T ifActive(T value) const { return value; }
  HPP_HD static double total(T value) { return value; }
};

/// The lanes' items in an array that is indexed [row][item].
template <Lanes L, class S>
struct Rows {
  using Real = typename L::Real;

  L lanes;
  S* start;  ///< The address of the first lane's item in row 0.
  std::int64_t stride;

  HPP_HD Real operator[](int row) const { return lanes.load(start + row * stride); }
  HPP_HD void write(int row, Real value) const { lanes.store(start + row * stride, value); }

  template <int N>
  [[nodiscard]] HPP_HD Vector<Real, N> read(int row = 0) const {
    Vector<Real, N> values;
    HPP_UNROLL
    for (int i = 0; i < N; ++i) values[i] = (*this)[row + i];
    return values;
  }

  template <int N>
  HPP_HD void write(int row, const Vector<Real, N>& values) const {
    HPP_UNROLL
    for (int i = 0; i < N; ++i) write(row + i, values[i]);
  }

  HPP_HD void read(int row, int count, Real* values) const {
    for (int i = 0; i < count; ++i) values[i] = (*this)[row + i];
  }

  HPP_HD void write(int row, int count, const Real* values) const {
    for (int i = 0; i < count; ++i) write(row + i, values[i]);
  }

  /// All the loads come first, so that a warp waits for them only once.
  template <int N>
  HPP_HD void add(int row, const Vector<Real, N>& increments) const {
    decltype(lanes.loadWide(start)) before[N];
    HPP_UNROLL
    for (int i = 0; i < N; ++i) before[i] = lanes.loadWide(start + (row + i) * stride);
    HPP_UNROLL
    for (int i = 0; i < N; ++i) lanes.storeSum(start + (row + i) * stride, before[i], increments[i]);
  }
};

/// `array` is the address of item 0.
template <Lanes L, class S>
HPP_HD Rows<L, S> rowsOf(const L& lanes, S* array, std::int64_t stride) {
  return {lanes, array + lanes.first, stride};
}

/// Defined in core/simd_lanes.hpp. A source that is compiled for each instruction set instantiates it, and a
/// .cu file its twin for the GPU, both by HPP_LANE_LOOP(Body).
template <InstructionSet Set, class Body>
void forEachBatch(int threads, std::int64_t count, const Body& body);

template <class Body>
struct OnThread {
  Body body;
  HPP_HD void operator()(std::int64_t item) const { body(OneLane<typename Body::Scalar>{item}); }
};

/// Calls body(lanes) for all `count` items, with the widest lanes of Body::Scalar that the context has. A
/// Body that names a type WalksOwnItems gets one call for each item, and loops over lanes of that kind
/// itself.
template <class Body>
void forEachLanes(const ExecutionContext& context, std::int64_t count, const Body& body) {
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return forEachOnDevice(context.stream, count, OnThread<Body>{body});
  }
  dispatch(context.instructionSet,
           [&](auto set) { forEachBatch<decltype(set)::value>(context.threadCount(), count, body); });
}

}  // namespace hpp::detail
