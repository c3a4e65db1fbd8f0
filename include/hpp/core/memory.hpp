// Aligned arrays in host or device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "hpp/core/context.hpp"

namespace hpp {

/// Of every allocation, in bytes.
inline constexpr std::size_t memoryAlignment = 256;

/// Bytes held by all live Buffers on one kind of device.
struct MemoryUse {
  std::int64_t current = 0;
  std::int64_t peak = 0;
  std::int64_t allocations = 0;  ///< Ever made, freed ones included.
};
MemoryUse memoryUse(Device device);
void resetPeakMemory(Device device);

/// Throws InputError, naming `what`, unless the device has room for that many more bytes.
void requireMemory(Device device, double bytes, std::string_view what);

/// Copies between any two of host memory and the context's device, in stream order. Pageable host memory is
/// safe to read or reuse on return.
void copyBytes(const ExecutionContext& context, void* target, const void* source, std::size_t bytes);

/// Sets memory on the context's device, in stream order.
void fillBytes(const ExecutionContext& context, void* target, int value, std::size_t bytes);

namespace detail {
void* allocate(Device device, std::int64_t count, std::size_t elementBytes);

struct Release {
  Device device = Device::Cpu;
  std::size_t bytes = 0;
  void operator()(void* memory) const noexcept;
};
}  // namespace detail

/// An uninitialised array that owns its memory. Running out of memory throws InputError.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  static constexpr std::size_t elementBytes = sizeof(T);

 public:
  Buffer() = default;

  Buffer(Device device, std::int64_t count)
      : memory_(static_cast<T*>(detail::allocate(device, count, elementBytes)),
                detail::Release{device, static_cast<std::size_t>(count) * elementBytes}) {}

  /// A copy of host values on the context's device.
  Buffer(const ExecutionContext& context, std::span<const T> values)
      : Buffer(context.device, static_cast<std::int64_t>(values.size())) {
    copyBytes(context, data(), values.data(), bytes());
  }

  /// Null when empty.
  [[nodiscard]] T* data() { return memory_.get(); }
  [[nodiscard]] const T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return memory_ ? memory_.get_deleter().bytes : 0; }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(bytes() / elementBytes); }
  [[nodiscard]] Device device() const { return memory_.get_deleter().device; }

  void zero(const ExecutionContext& context) { fillBytes(context, data(), 0, bytes()); }

  /// The first `count` values, or all, once the work queued on the context has ended.
  [[nodiscard]] std::vector<T> toHost(const ExecutionContext& context, std::int64_t count = -1) const {
    std::vector<T> values(count < 0 ? size() : count);
    copyBytes(context, values.data(), data(), values.size() * elementBytes);
    return values;
  }

 private:
  std::unique_ptr<T, detail::Release> memory_;
};

}  // namespace hpp
