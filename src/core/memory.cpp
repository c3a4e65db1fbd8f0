#include "hpp/core/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>

#include "core/cuda_runtime.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

std::mutex ledgerMutex;
MemoryUse ledger[2];

MemoryUse& entry(Device device) { return ledger[static_cast<int>(device)]; }

/// The smallest limit on this process's control group and those above it, in either version of their layout.
double controlGroupLimit() {
  double limit = INFINITY;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string group = line.substr(line.rfind(':') + 1) + '/'; !group.empty();) {
      group.erase(std::min(group.rfind('/'), group.size() - 1));
      std::ifstream file(unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                 : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
      if (double bytes = 0; file >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit;
}

double availableOnHost() {
  double limit = controlGroupLimit();
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0)
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  double machine = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  std::ifstream statistics("/proc/meminfo");
  for (std::string word; statistics >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && statistics >> kibibytes) machine = 1024 * kibibytes;
  }
  return std::min(machine, limit - static_cast<double>(memoryUse(Device::Cpu).current));
}

double availableBytes(Device device) {
  if (device == Device::Cpu) return availableOnHost();
  if constexpr (cudaBuilt) return static_cast<double>(detail::gpu::freeBytes());
  throw InputError("this hpp was built without CUDA");
}

[[noreturn]] void refuse(Device device, double bytes, std::string_view what) {
  throw InputError(fmt::format("not enough {} memory for {}: {:.3g} GB needed, {:.3g} GB available",
                               device == Device::Cuda ? "GPU" : "host", what, bytes / 1e9,
                               availableBytes(device) / 1e9));
}

void* allocateOnHost(std::size_t bytes) {
  // Large arrays ask for huge pages, which cut the cost of first touch and of scattered access.
  constexpr std::size_t hugePage = std::size_t{2} << 20;
  const bool large = bytes >= 2 * hugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? hugePage : memoryAlignment, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);  // Advice only: a refusal changes nothing.
#endif
  return memory;
}

}  // namespace

MemoryUse memoryUse(Device device) {
  const std::lock_guard lock(ledgerMutex);
  return entry(device);
}

void resetPeakMemory(Device device) {
  const std::lock_guard lock(ledgerMutex);
  entry(device).peak = entry(device).current;
}

void requireMemory(Device device, double bytes, std::string_view what) {
  if (!(bytes <= availableBytes(device))) refuse(device, bytes, what);
}

void copyBytes(const ExecutionContext& context, void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return detail::gpu::copy(target, source, bytes, context.stream);
  }
  std::memcpy(target, source, bytes);
}

void fillBytes(const ExecutionContext& context, void* target, int value, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (cudaBuilt) {
    if (context.onGpu()) return detail::gpu::fill(target, value, bytes, context.stream);
  }
  std::memset(target, value, bytes);
}

void* detail::allocate(Device device, std::int64_t count, std::size_t elementBytes) {
  if (count == 0) return nullptr;
  const double wanted = static_cast<double>(count) * static_cast<double>(elementBytes);
  if (count < 0 || wanted > 0x1p60) refuse(device, wanted, "an array");
  const std::size_t bytes = static_cast<std::size_t>(count) * elementBytes;
  void* memory = nullptr;
  if (device == Device::Cpu) {
    memory = allocateOnHost(bytes);
  } else if constexpr (cudaBuilt) {
    memory = gpu::allocate(bytes);
  }
  if (memory == nullptr) refuse(device, wanted, "an array");
  const std::lock_guard lock(ledgerMutex);
  MemoryUse& use = entry(device);
  use.current += static_cast<std::int64_t>(bytes);
  use.peak = std::max(use.peak, use.current);
  ++use.allocations;
  return memory;
}

void detail::Release::operator()(void* memory) const noexcept {
  if (device == Device::Cpu) {
    std::free(memory);
  } else if constexpr (cudaBuilt) {
    gpu::release(memory);
  }
  const std::lock_guard lock(ledgerMutex);
  entry(device).current -= static_cast<std::int64_t>(bytes);
}

}  // namespace hpp
