// Evaluates a database from a kernel of one's own.
#include <cstdio>

#include "hpp/spectral/database_cuda.cuh"

__global__ void square(hpp::SpectralUnifiedView<float, 1, 1> view, float spacing, float* results) {
  const float value = getIDFTReal(view, view.grid.locate(hpp::Vector<float, 1>{threadIdx.x * spacing}))[0];
  results[threadIdx.x] = value * value;
}

int main() try {
  if (!hpp::cudaAvailable()) {
    std::puts("skipped: no GPU");
    return 77;
  }
  const hpp::ExecutionContext gpu = hpp::makeContext("cuda");
  const std::vector<float> sine{0, 1, 0, -1};
  const hpp::SpectralDatabaseUnifiedCUDA<float, 1, 1> database(
      hpp::SpectralDatabaseUnified<float, 1, 1>::build(gpu, {{{4}}}, sine));

  hpp::Buffer<float> results(hpp::Device::Cuda, 32);
  square<<<1, 32>>>(database.view(), 0.1F, results.data());
  if (cudaGetLastError() != cudaSuccess) return 1;
  const float found = results.toHost(gpu)[10];
  std::printf("sin(1)^2 = %f\n", found);
  return std::abs(found - std::sin(1.0) * std::sin(1.0)) < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
