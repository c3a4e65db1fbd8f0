// The lanes of a warp whose threads share out the items of one task.
#pragma once

#include "core/lanes.hpp"

namespace hpp::detail {

/// See OneLane for what each member does. The whole warp must make every call.
template <class T>
struct WarpLanes {
  using Scalar = T;
  using Real = T;
  static constexpr int width = 32;

  std::int64_t first;
  int offset;  ///< This thread's item is so far from the first.
  bool active;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % width); }

  __device__ static WarpLanes at(int first, int count) {
    return {first, min(lane(), count - 1 - first), first + lane() < count};
  }

  template <class S>
  __device__ T load(const S* source) const {
    return static_cast<T>(source[offset]);
  }

  // State streams past the caches once it has been read for the last time, which leaves them to the tables.
  template <class S, class Value>
  __device__ void store(S* target, Value value) const {
    __syncwarp();  // The threads that repeat an item must have read it.
    if (active) __stcs(target + offset, static_cast<S>(value));
  }
  __device__ double loadWide(const double* source) const { return __ldcs(source + offset); }
  __device__ void storeSum(double* target, double before, T increment) const {
    store(target, before + increment);
  }

  __device__ T ifActive(T value) const { return active ? value : 0; }

  /// Every thread gets the same bits, so the warp takes later branches together.
  __device__ static double total(T value) {
    for (int bit = width / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
    return value;
  }
};

}  // namespace hpp::detail
