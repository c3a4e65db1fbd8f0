// How a table's nodes lie in memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "hpp/core/context.hpp"
#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline database {

/// The nine values of a response, padded so that a node is read in whole 16-byte loads.
template <class T>
struct alignas(16) TableNode {
  Vector<T, 9> values;
};

/// A GPU's kernels are bound by the bytes that they read, so its single-precision nodes fill one 32-byte
/// sector. The fifth stress component lies in the low bytes of the other four. Each is then within 1.6e-5 of
/// its value, and spin and slip are untouched.
struct alignas(32) PackedNode {
  struct alignas(16) {
    float values[4];
  } motion;
  struct alignas(16) {
    std::uint32_t bits[4];
  } stress;
};

/// How many TableNodes' worth of memory `count` nodes take on a device.
template <class T>
std::int64_t storageForNodes(Device device, std::int64_t count) {
  if (device == Device::Cpu || !std::is_same_v<T, float>) return count;
  return count * std::int64_t{sizeof(PackedNode)} / std::int64_t{sizeof(TableNode<T>)} + 1;
}

template <class T>
HPP_HD void storeNode(TableNode<T>* table, std::int64_t index, const Vector<T, 9>& values) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    PackedNode node{{{values[5], values[6], values[7], values[8]}}, {}};
    for (int i = 0; i < 4; ++i) {
      // The nearest number with that low byte, on the same side of zero.
      const std::uint32_t byte = __float_as_uint(values[4]) >> 8 * i & 0xFFU;
      const std::uint32_t size = max(__float_as_uint(fabsf(values[i])), 0x100U);
      node.stress.bits[i] =
          (__float_as_uint(values[i]) & 0x80000000U) | ((size - byte + 0x80U) & ~0xFFU) | byte;
    }
    reinterpret_cast<PackedNode*>(table)[index] = node;
    return;
  }
#endif
  table[index] = {values};
}

template <class T>
HPP_HD Vector<T, 9> loadNode(const TableNode<T>* table, int index) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    const auto* halves = reinterpret_cast<const float4*>(table) + 2 * std::int64_t{index};
    const float4 motion = __ldg(halves);
    const float4 stress = __ldg(halves + 1);
    const auto lowBytes = [](float a, float b) {
      return __byte_perm(__float_as_uint(a), __float_as_uint(b), 0x40);
    };
    const float fifth =
        __uint_as_float(__byte_perm(lowBytes(stress.x, stress.y), lowBytes(stress.z, stress.w), 0x5410));
    return {stress.x, stress.y, stress.z, stress.w, fifth, motion.x, motion.y, motion.z, motion.w};
  }
#endif
  const TableNode<T> node = table[index];
  return node.values;
}

}  // namespace hpp::detail::inline database
