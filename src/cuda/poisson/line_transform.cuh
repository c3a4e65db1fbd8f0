// Transforms along z in a block's shared memory, so that a kernel can work on the spectrum in between.
#pragma once

#include <bit>

#include "hpp/core/detail/cuda_check.cuh"
#include "poisson/mirror_sets.hpp"

namespace hpp::detail::inline poisson {

__device__ __forceinline__ constexpr int bitsReversed(int place, int count) {
  int reversed = 0;
  for (int bit = 1; bit < count; bit *= 2) reversed = 2 * reversed + ((place & bit) != 0 ? 1 : 0);
  return reversed;
}

/// Times exp(-+ i pi eighths / 4), for eighths below 4.
template <Way way, class T>
__device__ __forceinline__ Complex<T> turned(Complex<T> a, int eighths) {
  const auto quarter = [](Complex<T> b) {
    return way == Way::Forward ? Complex<T>{b.im, -b.re} : Complex<T>{-b.im, b.re};
  };
  if (eighths >= 2) a = quarter(a);
  if (eighths % 2 == 0) return a;
  constexpr auto rootOfHalf = T(0.70710678118654752440);
  return {rootOfHalf * (a.re + quarter(a).re), rootOfHalf * (a.im + quarter(a).im)};
}

/// A transform of up to eight values, whose spectrum is in bit-reversed order.
template <Way way, class T, int radix>
__device__ __forceinline__ void transformFew(Complex<T> (&values)[radix]) {
#pragma unroll
  for (int stage = 1; stage < radix; stage *= 2) {
    const int gap = way == Way::Forward ? radix / 2 / stage : stage;
#pragma unroll
    for (int low = 0; low < radix; ++low) {
      if ((low & gap) != 0) continue;
      const int eighths = low % gap * 4 / gap;
      const Complex<T> a = values[low];
      const Complex<T> b = way == Way::Back ? turned<way>(values[low + gap], eighths) : values[low + gap];
      const Complex<T> difference{a.re - b.re, a.im - b.im};
      values[low] = {a.re + b.re, a.im + b.im};
      values[low + gap] = way == Way::Forward ? turned<way>(difference, eighths) : difference;
    }
  }
}

/// One line, shared by the threads of one threadIdx.x.
template <class T>
struct LineTransform {
  int slots;
  const Complex<T>* __restrict__ roots;

  /// Forward, splits each transform of `length` values into `radix` shorter ones, in place; back undoes that.
  /// So the whole spectrum comes out in bit-reversed order, which the way back expects.
  template <Way way, int radix, class Load, class Store>
  __device__ __forceinline__ void pass(int length, const Load& load, const Store& store) const {
    const int stride = length / radix;
    const int rootStep = slots >> (__ffs(length) - 1);
    for (auto group = static_cast<int>(threadIdx.y); group < slots / radix; group += blockDim.y) {
      const int offset = group & (stride - 1);
      const int first = (group - offset) * radix + offset;
      Complex<T> values[radix];
#pragma unroll
      for (int at = 0; at < radix; ++at) values[at] = load(first + at * stride);
      if (way == Way::Forward) transformFew<way>(values);
      if (stride > 1) {
#pragma unroll
        for (int at = 1; at < radix; ++at) {
          const Complex<T> root = roots[bitsReversed(at, radix) * offset * rootStep];
          values[at] = times(way == Way::Forward ? root : conjugate(root), values[at]);
        }
      }
      if (way == Way::Back) transformFew<way>(values);
#pragma unroll
      for (int at = 0; at < radix; ++at) store(first + at * stride, values[at]);
    }
    __syncthreads();
  }

  /// The length of the shortest transforms, once those of eight values have been split off.
  [[nodiscard]] __device__ int lastLength() const { return 1 << ((__ffs(slots) - 1) % 3); }

  /// Takes the line from `load` to its spectrum in a tile of shared memory.
  template <class Load, class FromTile, class ToTile>
  __device__ __forceinline__ void forward(const Load& load, const FromTile& fromTile,
                                          const ToTile& toTile) const {
    pass<Way::Forward, 8>(slots, load, toTile);
    for (int length = slots / 8; length >= 8; length /= 8) pass<Way::Forward, 8>(length, fromTile, toTile);
    if (lastLength() == 4) pass<Way::Forward, 4>(4, fromTile, toTile);
    if (lastLength() == 2) pass<Way::Forward, 2>(2, fromTile, toTile);
  }

  template <class FromTile, class ToTile, class Store>
  __device__ __forceinline__ void back(const FromTile& fromTile, const ToTile& toTile,
                                       const Store& store) const {
    if (lastLength() == 2) pass<Way::Back, 2>(2, fromTile, toTile);
    if (lastLength() == 4) pass<Way::Back, 4>(4, fromTile, toTile);
    for (int length = 8 * lastLength(); length < slots; length *= 8)
      pass<Way::Back, 8>(length, fromTile, toTile);
    pass<Way::Back, 8>(slots, fromTile, store);
  }

  /// Where a slot of the spectrum lies in the tile, and the other way round.
  [[nodiscard]] __device__ int placeOf(int slot) const { return __brev(slot) >> (33 - __ffs(slots)); }
};

inline int mostSharedBytes() {
  int device = 0;
  int bytes = 0;
  checkCuda(cudaGetDevice(&device), "cudaGetDevice");
  checkCuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
            "cudaDeviceGetAttribute");
  return bytes;
}

/// Whether lines of this length are a power of two, and short enough to gain on the current GPU.
inline bool suitsLineTransform(std::int64_t slots, int bytesPerSlot) {
  constexpr int shortestLine = 32;
  // A block that has a multiprocessor to itself cannot hide its loads, and is slower than cuFFT.
  constexpr int blocksThatMustFit = 2;
  return slots >= shortestLine && std::has_single_bit(static_cast<std::uint64_t>(slots)) &&
         slots <= mostSharedBytes() / (blocksThatMustFit * bytesPerSlot);
}

/// It always allows the most, since solvers of other sizes may be running on other threads.
template <class Kernel>
void allowMostSharedMemory(Kernel kernel) {
  checkCuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, mostSharedBytes()),
            "cudaFuncSetAttribute");
}

}  // namespace hpp::detail::inline poisson
