#include "core/cuda_runtime.hpp"
#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail::gpu {
namespace {

__global__ void probeKernel() {}

/// A failed call stays behind as the last error, where the next launch check would find it.
void forgetLastError() { static_cast<void>(cudaGetLastError()); }

}  // namespace

std::string whyUnavailable() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probeKernel);
  if (status == cudaSuccess) return "";
  forgetLastError();
  if (status == cudaErrorInsufficientDriver) return "the NVIDIA driver is missing or too old";
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    return "hpp was not compiled for this GPU (see the build option gpu_arch)";
  }
  return cudaGetErrorString(status);
}

std::string deviceName() {
  int device = 0;
  HPP_CHECK_CUDA(cudaGetDevice(&device));
  cudaDeviceProp properties{};
  HPP_CHECK_CUDA(cudaGetDeviceProperties(&properties, device));
  return properties.name;
}

void takeTurn(int turn) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return forgetLastError();
  HPP_CHECK_CUDA(cudaSetDevice(turn % count));
}

void synchronize(Stream stream) { HPP_CHECK_CUDA(cudaStreamSynchronize(stream)); }

std::size_t freeBytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  HPP_CHECK_CUDA(cudaMemGetInfo(&free, &total));
  return free;
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    forgetLastError();
    return nullptr;
  }
  checkCuda(status, "cudaMalloc");
  return memory;
}

// A destructor cannot report. An earlier kernel's fault is sticky, so the next checked call raises it.
void release(void* memory) noexcept { static_cast<void>(cudaFree(memory)); }

void* allocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  HPP_CHECK_CUDA(cudaMallocHost(&memory, bytes));
  return memory;
}

void releasePinned(void* memory) noexcept { static_cast<void>(cudaFreeHost(memory)); }

void copy(void* target, const void* source, std::size_t bytes, Stream stream) {
  HPP_CHECK_CUDA(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream));
  // CUDA promises only that a copy from or to pageable memory might wait.
  for (const void* end : {static_cast<const void*>(target), source}) {
    cudaPointerAttributes attributes{};
    HPP_CHECK_CUDA(cudaPointerGetAttributes(&attributes, end));
    if (attributes.type == cudaMemoryTypeUnregistered) return synchronize(stream);
  }
}

void fill(void* target, int value, std::size_t bytes, Stream stream) {
  HPP_CHECK_CUDA(cudaMemsetAsync(target, value, bytes, stream));
}

}  // namespace hpp::detail::gpu
