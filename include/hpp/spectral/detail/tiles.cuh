// The sum of a series as a matrix product: a warp's 32 points times all the terms.
#pragma once

#include <cuda_fp16.h>

#include "hpp/core/context.hpp"
#include "hpp/core/detail/cuda_check.cuh"
#include "hpp/spectral/detail/tiles.hpp"

namespace hpp::detail::inline spectral {

struct SplitPair {
  std::uint32_t high;
  std::uint32_t low;
};

/// Two numbers in half precision, and what that leaves out of each: 21 bits in all.
__device__ __forceinline__ SplitPair splitPair(float a, float b) {
  const auto leading = [](float x) { return __uint_as_float(__float_as_uint(x) & 0xFFFFE000U); };
  const auto pack = [](float first, float second) {
    const __half2_raw halves = __floats2half2_rn(first, second);
    std::uint32_t bits;
    memcpy(&bits, &halves, sizeof bits);
    return bits;
  };
  return {pack(leading(a), leading(b)), pack(a - leading(a), b - leading(b))};
}

/// A block of 32 threads for each tile. The fragments' layout is that of the PTX manual for mma.m16n8k16.
template <int N, int P>
__global__ void fillTilesKernel(TiledSeries<N, P> series) {
  const int lane = threadIdx.x;
  TermTile<N>& tile = series.tiles[blockIdx.x];
  const auto termAt = [&](int place) {
    const std::int64_t index = std::int64_t{blockIdx.x} * TermTile<N>::terms + place;
    return index < series.plain.nTerms ? series.plain.data + index : nullptr;
  };
  for (int at = 0; at < 4; ++at) {
    const int dataset = lane / 4 + at % 2 * 8;
    const auto* term = termAt(lane % 4 + at / 2 * 4);
    SplitPair pair{};
    if (term != nullptr && dataset < P) {
      pair = splitPair(term->coeffs[dataset].re / series.units[dataset],
                       term->coeffs[dataset].nim / series.units[dataset]);
    }
    tile.high[lane].pairs[at] = pair.high;
    tile.low[lane].pairs[at] = pair.low;
  }
  if (lane >= TermTile<N>::terms) return;
  typename TermTile<N>::Wave wave{};
  for (int axis = 0; axis < N && termAt(lane) != nullptr; ++axis) wave.k[axis] = termAt(lane)->coord.k[axis];
  tile.waves[lane] = wave;
}

/// Queues the filling of series.tiles from series.plain.
template <int N, int P>
void fillTiles(Stream stream, const TiledSeries<N, P>& series) {
  const auto tiles = static_cast<unsigned>(TermTile<N>::countFor(series.plain.nTerms));
  if (tiles == 0) return;
  fillTilesKernel<<<tiles, 32, 0, stream>>>(series);
  checkLaunch("fillTilesKernel");
}

/// All 32 lanes of a warp must call it together, each with its own point.
template <int N, int P>
__device__ __forceinline__ Vector<float, P> sumByWarp(const TiledSeries<N, P>& series,
                                                      const SpectralPoint<float, N>& point) {
#if __CUDA_ARCH__ < 750
  return getIDFTReal(series.plain, point);
#else
  // Before compute capability 8.0 there is only a product of half the depth, which takes half of each
  // fragment.
  const auto multiplyAdd = [](float(&sum)[4], const auto& a, std::uint32_t b0, std::uint32_t b1) {
#if __CUDA_ARCH__ < 800
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
          : "r"(a.pairs[2 * half]), "r"(a.pairs[2 * half + 1]), "r"(half == 0 ? b0 : b1));
    }
#else
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b0), "r"(b1));
#endif
  };
  const int lane = threadIdx.x % 32;
  constexpr int groups = 4;  // Of eight points, which are the columns of a product.
  float angles[groups][N];
#pragma unroll
  for (int axis = 0; axis < N; ++axis) {
    const float own = static_cast<std::int32_t>(point.fractions[axis]) * float(pi / 0x1p31);
#pragma unroll
    for (int group = 0; group < groups; ++group)
      angles[group][axis] = __shfl_sync(~0U, own, 8 * group + lane / 4);
  }

  // Tensor cores round sums towards zero, so each keeps its sum only for a short run of tiles. Products of
  // half the depth round twice as often.
  constexpr int tilesPerRun = __CUDA_ARCH__ < 800 ? 8 : 16;
  float totals[groups][4] = {};
  for (auto end = static_cast<int>(TermTile<N>::countFor(series.plain.nTerms)); end > 0; end -= tilesPerRun) {
    float sums[groups][4] = {};
#pragma unroll 2
    for (int index = end - 1; index >= max(end - tilesPerRun, 0); --index) {
      const TermTile<N>& tile = series.tiles[index];
      const auto high = tile.high[lane];
      const auto low = tile.low[lane];
      const typename TermTile<N>::Wave waves[2] = {tile.waves[lane % 4], tile.waves[lane % 4 + 4]};
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        SplitPair exponentials[2];
#pragma unroll
        for (int at = 0; at < 2; ++at) {
          float phase = waves[at].k[0] * angles[group][0];
#pragma unroll
          for (int axis = 1; axis < N; ++axis) phase += waves[at].k[axis] * angles[group][axis];
          exponentials[at] = splitPair(__cosf(phase), __sinf(phase));
        }
        multiplyAdd(sums[group], low, exponentials[0].high, exponentials[1].high);
        multiplyAdd(sums[group], high, exponentials[0].low, exponentials[1].low);
        multiplyAdd(sums[group], high, exponentials[0].high, exponentials[1].high);
      }
    }
#pragma unroll
    for (int at = 0; at < 4 * groups; ++at) totals[at / 4][at % 4] += sums[at / 4][at % 4];
  }

  Vector<float, P> values;
#pragma unroll
  for (int p = 0; p < P; ++p) {
    float own = 0;
#pragma unroll
    for (int at = 0; at < 2 * groups; ++at) {
      const float value = __shfl_sync(~0U, totals[at / 2][p / 8 * 2 + at % 2], p % 8 * 4 + lane % 8 / 2);
      if (at == lane / 8 * 2 + lane % 2) own = value;
    }
    values[p] = point.zeroOrNaN + series.units[p] * own;
  }
  return values;
#endif
}

}  // namespace hpp::detail::inline spectral
