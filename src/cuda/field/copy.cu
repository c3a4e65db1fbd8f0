#include "cuda/field/for_each_cell.cuh"
#include "field/copy.hpp"

namespace hpp::detail::inline field {

HPP_DEVICE_CELL_LOOP(CopyCell<std::uint8_t>);
HPP_DEVICE_CELL_LOOP(CopyCell<std::uint32_t>);
HPP_DEVICE_CELL_LOOP(CopyCell<std::uint64_t>);

void copyRowsOnDevice(void* target, std::size_t targetPitch, const void* source, std::size_t sourcePitch,
                      std::size_t rowBytes, std::size_t rows, Stream stream) {
  if (targetPitch == sourcePitch && sourcePitch == rowBytes) {
    HPP_CHECK_CUDA(cudaMemcpyAsync(target, source, rowBytes * rows, cudaMemcpyDefault, stream));
  } else {
    HPP_CHECK_CUDA(cudaMemcpy2DAsync(target, targetPitch, source, sourcePitch, rowBytes, rows,
                                     cudaMemcpyDefault, stream));
  }
  HPP_CHECK_CUDA(cudaStreamSynchronize(stream));
}

}  // namespace hpp::detail::inline field
