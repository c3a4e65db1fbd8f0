// The CUDA half of forEachRow(). A group of lanes walks a stretch of one row, so that the work of finding
// the row is shared by many values.
#pragma once

#include <algorithm>

#include "hpp/core/context.hpp"
#include "hpp/core/detail/cuda_check.cuh"
#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

inline constexpr int rowThreads = 128;
inline constexpr int stretchWidth = 2048;

/// The grid's x counts stretches and then groups of rows; its y strides over the planes.
template <class Body>
__global__ void __launch_bounds__(rowThreads)
    forEachRowKernel(RowExtents extents, unsigned stretches, const __grid_constant__ Body body) {
  const int y = static_cast<int>(blockIdx.x / stretches * blockDim.y + threadIdx.y);
  const int start = static_cast<int>(blockIdx.x % stretches) * stretchWidth;
  const int end = min(start + stretchWidth, extents.width);
  const auto lanes = static_cast<int>(blockDim.x);
  if (y >= extents.rows) return;
  for (auto z = static_cast<int>(blockIdx.y); z < extents.planes; z += static_cast<int>(gridDim.y)) {
    const auto row = body.row(y, z);
    if (!row.active()) continue;
    for (int x = start + static_cast<int>(threadIdx.x); x < end; x += Body::loadsInFlight * lanes) {
      decltype(row.load(x)) values[Body::loadsInFlight];
#pragma unroll
      for (int i = 0; i < Body::loadsInFlight; ++i) {
        if (x + i * lanes < end) values[i] = row.load(x + i * lanes);
      }
#pragma unroll
      for (int i = 0; i < Body::loadsInFlight; ++i) {
        if (x + i * lanes < end) row.store(x + i * lanes, values[i]);
      }
    }
  }
}

template <class Body>
void forEachRowOnDevice(Stream stream, const RowExtents& extents, const Body& body) {
  if (extents.width == 0 || extents.rows == 0 || extents.planes == 0) return;
  constexpr int warp = 32;
  constexpr int mostBlocksAlongY = 65535;
  int lanes = 1;
  while (lanes < warp && lanes < extents.width) lanes *= 2;
  const int rowsPerBlock = rowThreads / lanes;
  const unsigned stretches = (extents.width + stretchWidth - 1) / stretchWidth;
  const dim3 grid(stretches * ((extents.rows + rowsPerBlock - 1) / rowsPerBlock),
                  std::min(extents.planes, mostBlocksAlongY));
  forEachRowKernel<<<grid, dim3(lanes, rowsPerBlock), 0, stream>>>(extents, stretches, body);
  checkLaunch("forEachRowKernel");
}

}  // namespace hpp::detail::inline poisson

#define HPP_DEVICE_ROW_LOOP(...) \
  template void forEachRowOnDevice(Stream, const RowExtents&, const __VA_ARGS__&)
