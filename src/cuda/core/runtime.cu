#include "core/cuda_runtime.hpp"
#include "hpp/core/detail/cuda_check.cuh"

namespace hpp::detail::gpu {
namespace {

__global__ void probeKernel() {}

/// A failed call stays behind as the last error, where the next launch check would find it.
void forgetLastError() { static_cast<void>(cudaGetLastError()); }

/// CUDA numbers its release 12.4 as 12040.
std::string releaseName(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string adviceOnArchitecture() {
  int device = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&device) != cudaSuccess || cudaGetDeviceProperties(&properties, device) != cudaSuccess) {
    forgetLastError();
    return "see the build option gpu_arch";
  }
  return "for the " + std::string(properties.name) +
         ", build hpp with -Dgpu_arch=" + std::to_string(10 * properties.major + properties.minor) +
         " and a toolkit that supports it";
}

}  // namespace

GpuObstacle probe() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probeKernel);
  if (status == cudaSuccess) return {};
  forgetLastError();
  int driver = 0;  // Stays 0 if there is none.
  if (cudaDriverGetVersion(&driver) != cudaSuccess) forgetLastError();
  const std::string oldDriver = "the NVIDIA driver is for CUDA " + releaseName(driver) +
                                ", and hpp was built with " + releaseName(CUDART_VERSION);
  switch (status) {
    case cudaErrorNoDevice:
    case cudaErrorStubLibrary:
      return {cudaGetErrorString(status), false};
    case cudaErrorInsufficientDriver:
      if (driver == 0) return {"the NVIDIA driver is missing", false};
      return {oldDriver + "; update the driver, or build with an older toolkit"};
    case cudaErrorUnsupportedPtxVersion:
      return {oldDriver + "; update the driver or, " + adviceOnArchitecture()};
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return {"hpp was not compiled for it; " + adviceOnArchitecture()};
    case cudaErrorInitializationError:
      return {"CUDA could not start, as happens in a process that was forked after CUDA had started"};
    default:
      return {cudaGetErrorString(status)};
  }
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
