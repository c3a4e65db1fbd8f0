// The CUDA half of forEach().
#pragma once

#include <algorithm>
#include <cstdint>

#include "hpp/core/context.hpp"
#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail {

template <class Body>
__global__ void forEachKernel(std::int64_t count, const __grid_constant__ Body body) {
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) body(i);
}

template <class Body>
void forEachOnDevice(Stream stream, std::int64_t count, const Body& body) {
  if (count <= 0) return;
  constexpr int threads = 128;
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>((count + threads - 1) / threads, 1 << 20));
  forEachKernel<<<blocks, threads, 0, stream>>>(count, body);
  checkLaunch("forEachKernel");
}

}  // namespace hpp::detail

#define HPP_DEVICE_LOOP(...) template void forEachOnDevice(Stream, std::int64_t, const __VA_ARGS__&)

/// For a body that is a template on the precision.
#define HPP_DEVICE_LOOPS(Body)  \
  HPP_DEVICE_LOOP(Body<float>); \
  HPP_DEVICE_LOOP(Body<double>)

/// For a body of forEachLanes().
#define HPP_LANE_LOOP(...) HPP_DEVICE_LOOP(OnThread<__VA_ARGS__>)
