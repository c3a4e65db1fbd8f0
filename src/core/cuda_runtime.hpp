// What core asks of the CUDA runtime. Call these only under `if constexpr (cudaBuilt)`.
#pragma once

#include <cstddef>
#include <string>

#include "core/gpu_obstacle.hpp"
#include "hpp/core/fft.hpp"

namespace hpp::detail::gpu {

GpuObstacle probe();
std::string deviceName();

/// Makes GPU `turn` current, counting round those that are visible. Does nothing if there is none.
void takeTurn(int turn);

void synchronize(Stream stream);
std::size_t freeBytes();

/// Null if there is no room.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;
void* allocatePinned(std::size_t bytes);
void releasePinned(void* memory) noexcept;
void copy(void* target, const void* source, std::size_t bytes, Stream stream);
void fill(void* target, int value, std::size_t bytes, Stream stream);

template <class T>
std::unique_ptr<FftPlan> planRealFft(const std::vector<std::int64_t>& shape, FftDirection direction,
                                     std::int64_t batch);

template <class T>
std::unique_ptr<InPlaceFftPlan> planColumnFft(std::int64_t rows, std::int64_t columns,
                                              std::int64_t rowStride);

}  // namespace hpp::detail::gpu
