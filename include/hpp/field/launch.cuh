// Launches of one CUDA thread for each cell of an interval.
#pragma once

#include "hpp/core/context.hpp"
#include "hpp/core/detail/cuda_check.cuh"
#include "hpp/field/accessor.hpp"

namespace hpp {

/// Launch with <<<launch.grid(), launch.block()>>>, pass this by value, and call findCell() in the kernel.
/// Neighbouring threads take neighbouring x. The interval must not be empty.
class CellLaunch {
 public:
  explicit CellLaunch(const CellInterval& cells) : cells_(cells) {
    if (cells.empty()) throw InputError("a launch needs at least one cell");
    while (width_ < threadsPerBlock && width_ < cells.size(0)) width_ *= 2;
    const unsigned height = threadsPerBlock / width_;
    const std::int64_t alongX = (cells.size(0) + width_ - 1) / width_;
    const std::int64_t alongY = (cells.size(1) + height - 1) / height;
    if (alongX * alongY * cells.size(2) > INT32_MAX) throw InputError("too many cells for one launch");
    blocksAlongX_ = static_cast<unsigned>(alongX);
    blocksAlongY_ = static_cast<unsigned>(alongY);
  }

  /// One-dimensional, because CUDA allows only 65535 blocks along y and z.
  [[nodiscard]] dim3 grid() const {
    return blocksAlongX_ * blocksAlongY_ * static_cast<unsigned>(cells_.size(2));
  }
  [[nodiscard]] dim3 block() const { return {width_, threadsPerBlock / width_}; }

  /// Sets this thread's cell. Returns false for a thread beyond the interval.
  __device__ bool findCell(Cell& cell) const {
    const unsigned strip = blockIdx.x / blocksAlongX_;
    cell = cells_.min + Cell{std::int64_t{blockIdx.x % blocksAlongX_} * blockDim.x + threadIdx.x,
                             std::int64_t{strip % blocksAlongY_} * blockDim.y + threadIdx.y,
                             strip / blocksAlongY_};
    return cell[0] <= cells_.max[0] && cell[1] <= cells_.max[1];
  }

 private:
  static constexpr unsigned threadsPerBlock = 128;

  CellInterval cells_;
  unsigned width_ = 1;
  unsigned blocksAlongX_ = 0;
  unsigned blocksAlongY_ = 0;
};

namespace detail::inline field {
template <class Body>
__global__ void eachCellKernel(const __grid_constant__ CellLaunch launch, const __grid_constant__ Body body) {
  if (Cell cell; launch.findCell(cell)) body(cell);
}
}  // namespace detail::inline field

/// Calls body(cell) on the GPU for each cell of the interval, in any order.
template <class Body>
void launchOnCells(Stream stream, const CellInterval& cells, const Body& body) {
  if (cells.empty()) return;
  const CellLaunch launch(cells);
  detail::eachCellKernel<<<launch.grid(), launch.block(), 0, stream>>>(launch, body);
  detail::checkLaunch("eachCellKernel");
}

}  // namespace hpp
