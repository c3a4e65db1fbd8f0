#include "core/side_stream.hpp"
#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail::gpu {

Stream makeUrgentStream() {
  int least = 0;
  int greatest = 0;
  HPP_CHECK_CUDA(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  Stream stream = nullptr;
  HPP_CHECK_CUDA(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
  return stream;
}

// A destructor cannot report. An earlier kernel's fault is sticky, so the next checked call raises it.
void destroyStream(Stream stream) noexcept { static_cast<void>(cudaStreamDestroy(stream)); }

void orderStreams(Stream earlier, Stream later) {
  cudaEvent_t event = nullptr;
  HPP_CHECK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  cudaError_t status = cudaEventRecord(event, earlier);
  if (status == cudaSuccess) status = cudaStreamWaitEvent(later, event);
  // CUDA releases a pending event once it has completed.
  HPP_CHECK_CUDA(cudaEventDestroy(event));
  checkCuda(status, "ordering two streams");
}

}  // namespace hpp::detail::gpu
