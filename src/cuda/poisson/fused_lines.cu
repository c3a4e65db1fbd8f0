// A block keeps a few lines along z, from two rows that mirror each other, in shared memory. cuFFT cannot do
// this, since it leaves each transform's result in the GPU's main memory.
#include "poisson/fused_lines.hpp"

#include <algorithm>
#include <bit>

#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail::inline poisson {
namespace {

/// What a block holds at each z: one word of every bank, so that the transforms have no conflicts.
constexpr int bytesPerSlot = 128;
constexpr int blockThreads = 256;
constexpr int shortestLine = 32;

template <class T>
constexpr int linesPerBlock = bytesPerSlot / sizeof(Complex<T>);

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
};

/// The grid's x counts groups of columns and then pairs of y.
template <class T, int walls>
__global__ void __launch_bounds__(blockThreads, 3)
    fusedLinesKernel(const __grid_constant__ VisitMirrorSets<T, SetPass::SplitDivideMerge, walls> sets,
                     unsigned groups, const Complex<T>* roots, T* origin) {
  constexpr int lines = linesPerBlock<T>;
  constexpr int columns = lines / 2;
  extern __shared__ __align__(16) unsigned char sharedBytes[];
  auto* const tile = reinterpret_cast<Complex<T>(*)[lines]>(sharedBytes);

  const SpectrumShare& share = sets.spectrum.share;
  const int slots = share.slotsZ;
  const auto pair = static_cast<int>(blockIdx.x / groups);
  const int firstColumn = static_cast<int>(blockIdx.x % groups) * columns;
  const auto line = static_cast<int>(threadIdx.x);
  const int member = line / columns;
  const int x = line % columns;
  const bool inside = firstColumn + x < share.columns;
  const bool owns = inside && (member == 0 || share.rowOf(pair, 1) != share.rowOf(pair, 0));
  Complex<T>* const stored = reinterpret_cast<Complex<T>*>(sets.spectrum.values) +
                             std::int64_t{share.rowOf(pair, member)} * share.columns + firstColumn + x;
  const std::int64_t planeStride = share.planeStride / 2;
  const auto fromMemory = [&](int z) { return inside ? stored[z * planeStride] : Complex<T>{}; };
  const auto toMemory = [&](int z, Complex<T> value) {
    if (owns) stored[z * planeStride] = value;
  };
  const auto fromTile = [&](int z) { return tile[z][line]; };
  const auto toTile = [&](int z, Complex<T> value) { tile[z][line] = value; };

  const LineTransform<T> transform{slots, roots};
  transform.template pass<Way::Forward, 8>(slots, fromMemory, toTile);
  int length = slots / 8;
  for (; length >= 8; length /= 8) transform.template pass<Way::Forward, 8>(length, fromTile, toTile);
  if (length == 4) transform.template pass<Way::Forward, 4>(4, fromTile, toTile);
  if (length == 2) transform.template pass<Way::Forward, 2>(2, fromTile, toTile);

  const auto placeOf = [&](int slot) { return __brev(slot) >> (33 - __ffs(slots)); };
  for (int pairZ = 2 * threadIdx.y + member; inside && pairZ <= slots / 2; pairZ += 2 * blockDim.y) {
    if (pairZ == 0 && blockIdx.x == 0 && x == 0 && share.holdsOrigin()) *origin = tile[0][0].re;
    auto row = sets.row(pair, pairZ);
    row.modesX += firstColumn;
#pragma unroll
    for (int memberY = 0; memberY < 2; ++memberY) {
      row.rows[memberY][0] = &tile[placeOf(pairZ)][memberY * columns];
      row.rows[memberY][1] = &tile[placeOf(mirrorOf(pairZ, slots))][memberY * columns];
    }
    row.store(x, row.load(x));
  }
  __syncthreads();

  if (length == 2) transform.template pass<Way::Back, 2>(2, fromTile, toTile);
  if (length == 4) transform.template pass<Way::Back, 4>(4, fromTile, toTile);
  for (length *= 8; length < slots; length *= 8)
    transform.template pass<Way::Back, 8>(length, fromTile, toTile);
  transform.template pass<Way::Back, 8>(slots, fromTile, toMemory);
}

int mostSharedBytes() {
  int device = 0;
  int bytes = 0;
  checkCuda(cudaGetDevice(&device), "cudaGetDevice");
  checkCuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
            "cudaDeviceGetAttribute");
  return bytes;
}

}  // namespace

bool canFuseLines(int slotsZ) {
  // A block that has a multiprocessor to itself cannot hide its loads, and is slower than cuFFT.
  constexpr int blocksThatMustFit = 2;
  return slotsZ >= shortestLine && std::has_single_bit(static_cast<unsigned>(slotsZ)) &&
         slotsZ <= mostSharedBytes() / (blocksThatMustFit * bytesPerSlot);
}

template <class T, int walls>
void solveFusedLines(Stream stream, const VisitMirrorSets<T, SetPass::SplitDivideMerge, walls>& sets,
                     const Complex<T>* roots, T* origin) {
  const SpectrumShare& share = sets.spectrum.share;
  constexpr int lines = linesPerBlock<T>;
  const unsigned groups = (share.columns + lines / 2 - 1) / (lines / 2);
  const dim3 block(lines, std::min(share.slotsZ / 8, blockThreads / lines));
  // Always the most, since solvers of other sizes may be running on other threads.
  checkCuda(cudaFuncSetAttribute(fusedLinesKernel<T, walls>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 mostSharedBytes()),
            "cudaFuncSetAttribute");
  fusedLinesKernel<<<groups * share.pairs, block, share.slotsZ * bytesPerSlot, stream>>>(sets, groups, roots,
                                                                                         origin);
  checkLaunch("fusedLinesKernel");
}

#define HPP_INSTANTIATE(walls)                                                                            \
  template void solveFusedLines(Stream, const VisitMirrorSets<float, SetPass::SplitDivideMerge, walls>&,  \
                                const Complex<float>*, float*);                                           \
  template void solveFusedLines(Stream, const VisitMirrorSets<double, SetPass::SplitDivideMerge, walls>&, \
                                const Complex<double>*, double*)
HPP_INSTANTIATE(0);
HPP_INSTANTIATE(1);
HPP_INSTANTIATE(2);
HPP_INSTANTIATE(3);
HPP_INSTANTIATE(4);
HPP_INSTANTIATE(5);
HPP_INSTANTIATE(6);
HPP_INSTANTIATE(7);

}  // namespace hpp::detail::inline poisson
