// The CUDA back end: a thread for each grain. Each evaluator instantiates it in a file of its own.
#pragma once

#include "cuda/core/for_each.cuh"
#include "database/fused/kernels.hpp"
#include "hpp/spectral/detail/tiles.cuh"

namespace hpp::detail::inline database {

inline constexpr int warpLanes = 32;
inline constexpr int blockWarps = Blocks::tile / warpLanes;

template <class T>
struct ThreadIo : Lookup<OneLane<T>> {
  T* warpSums;             ///< [step][5], in shared memory.
  GrainRecord<T>* record;  ///< This grain's, at step 0; may be null.
  std::int64_t grainCount;
  T weight;

  // The state passes through once, so it streams past the caches that hold the table.
  __device__ static T load(const T* source) { return __ldcs(source); }
  __device__ static void store(T* target, T value) { __stcs(target, value); }

  __device__ static void retag(const Zone<T>& zone, std::uint32_t* tag, T place) {
    *tag = zone.retagged(*tag, static_cast<int>(place));
  }

  /// Padding keeps every lane of a warp at work, as this needs.
  __device__ static Vector<float, 9> sumTogether(const TiledSeries<3, 9>& series,
                                                 const SpectralPoint<float, 3>& point) {
    return sumByWarp(series, point);
  }

  /// Sums five values over the warp in eight shuffles: each exchange also halves what a lane carries.
  __device__ void report(int step, const Deviator<T>& stress, const Vector3<T>& orientation) {
    if (record != nullptr) record[step * grainCount] = {stress, orientation};
    const unsigned lane = threadIdx.x % warpLanes;
    const auto add = [](T kept, T sent, unsigned bit) { return kept + __shfl_xor_sync(~0U, sent, bit); };
    const auto fold = [&](T low, T high, unsigned bit) {
      return add((lane & bit) != 0 ? high : low, (lane & bit) != 0 ? low : high, bit);
    };
    const Deviator<T> v = weight * stress;
    T fifth = add(v[4], v[4], 16);
    fifth = add(fifth, fifth, 8);
    T sum = fold(fold(fold(v[0], v[2], 16), fold(v[1], v[3], 16), 8), fifth, 4);
    sum = add(sum, sum, 2);
    sum = add(sum, sum, 1);
    if (lane % 8 == 0 || lane == 4) warpSums[step * 5 + (lane == 4 ? 4 : lane / 8)] += sum;
  }
};

template <class T, class Responder>
__global__ void __launch_bounds__(Blocks::tile)
    advanceKernel(const __grid_constant__ GrainArrays<T> grains, std::int64_t blockSize,
                  const __grid_constant__ Pass<T> pass, const __grid_constant__ Responder responder,
                  T* partials) {
  extern __shared__ __align__(8) char shared[];
  T* sums = reinterpret_cast<T*>(shared);
  const int columns = pass.steps * 5;
  for (int at = threadIdx.x; at < blockWarps * columns; at += Blocks::tile) sums[at] = 0;
  __syncthreads();
  const std::int64_t end = math::smaller((blockIdx.x + 1) * blockSize, grains.stride);
  for (std::int64_t grain = blockIdx.x * blockSize + threadIdx.x; grain < end; grain += Blocks::tile) {
    ThreadIo<T> lanes{{}, sums + threadIdx.x / warpLanes * columns, nullptr, grains.count, 0};
    if (grain < grains.count) {
      lanes.weight = grains.weights != nullptr ? grains.weights[grain] : 1;
      if (pass.records != nullptr) lanes.record = pass.records + (grains.tags[grain] & tagPlaceMask);
    }
    advanceGrain(lanes, grains, grain, pass, responder);
  }
  __syncthreads();
  for (int at = threadIdx.x; at < columns; at += Blocks::tile) {
    T total = 0;
    for (int warp = 0; warp < blockWarps; ++warp) total += sums[warp * columns + at];
    partials[std::int64_t{blockIdx.x} * columns + at] = total;
  }
}

/// With one step there is one sum, which a thread keeps in registers.
template <class T>
struct OneStepIo : ThreadIo<T> {
  Deviator<T> sum{};

  __device__ void report(int /*step*/, const Deviator<T>& stress, const Vector3<T>& /*orientation*/) {
    sum = sum + this->weight * stress;
  }
};

/// For a pass that isWholeLoad. The constants let the compiler unroll the stepping, and five blocks
/// on a multiprocessor hide the state's trip through memory without spilling registers.
template <class T, class Responder>
__global__ void __launch_bounds__(Blocks::tile, 5)
    oneStepKernel(const __grid_constant__ GrainArrays<T> grains, std::int64_t blockSize, Pass<T> pass,
                  const __grid_constant__ Responder responder, T* partials) {
  pass.steps = pass.substeps = 1;
  pass.startsLoad = true;
  OneStepIo<T> lanes{};
  const std::int64_t end = math::smaller((blockIdx.x + 1) * blockSize, grains.count);
  for (std::int64_t grain = blockIdx.x * blockSize + threadIdx.x; grain < end; grain += Blocks::tile) {
    lanes.weight = grains.weights != nullptr ? grains.weights[grain] : 1;
    advanceGrain(lanes, grains, grain, pass, responder);
  }
  __shared__ T sums[blockWarps][5];
  if (threadIdx.x % warpLanes < 5) sums[threadIdx.x / warpLanes][threadIdx.x % warpLanes] = 0;
  __syncwarp();
  ThreadIo<T>{{}, sums[threadIdx.x / warpLanes], nullptr, 0, 1}.report(0, lanes.sum, {});
  __syncthreads();
  if (threadIdx.x >= 5) return;
  T total = 0;
  for (int warp = 0; warp < blockWarps; ++warp) total += sums[warp][threadIdx.x];
  partials[std::int64_t{blockIdx.x} * 5 + threadIdx.x] = total;
}

template <class T, class Responder>
struct RespondFromCold {
  ResponseBatch<T> batch;
  Responder responder;

  __device__ void operator()(std::int64_t index) const {
    Deviator<T> guess{};
    batch.responses[index] = responder.template respond<Lookup<OneLane<T>>>(batch.orientations[index], guess);
  }
};

template <class Responder>
void DeviceKernels<Responder>::advance(Stream stream, const GrainArrays<T>& grains, const Blocks& blocks,
                                       const Pass<T>& pass, const Responder& responder, T* partials) {
  static_assert(grainPadding % warpLanes == 0);
  if constexpr (std::is_same_v<Responder, TableResponder<float>>) {
    if (pass.isWholeLoad) {
      oneStepKernel<<<static_cast<unsigned>(blocks.count), Blocks::tile, 0, stream>>>(
          grains, blocks.size, pass, responder, partials);
      return checkLaunch("oneStepKernel");
    }
  }
  advanceKernel<<<static_cast<unsigned>(blocks.count), Blocks::tile, blockWarps * pass.steps * 5 * sizeof(T),
                  stream>>>(grains, blocks.size, pass, responder, partials);
  checkLaunch("advanceKernel");
}

template <class Responder>
void DeviceKernels<Responder>::respond(Stream stream, const ResponseBatch<T>& batch,
                                       const Responder& responder) {
  forEachOnDevice(stream, batch.count, RespondFromCold<T, Responder>{batch, responder});
}

}  // namespace hpp::detail::inline database
