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

/// A table that sorted grains read is bound by the banks of the first cache instead. Each of its rows holds
/// the halves with the motion, and this many places on those with the stress. Places count halves. Strides of
/// 4, 2 and 1 modulo 8 then put the eight corners of a cell in different banks.
inline constexpr int splitRow = 64;

/// For a table of so many nodes along each axis, and no more than splitRow along the last.
inline Vector3<int> splitStrides(const Vector3<int>& shape) {
  constexpr int row = 2 * splitRow + 2;
  return {(shape[1] * row + 3) / 8 * 8 + 4, row, 1};
}

#ifdef __CUDA_ARCH__
__device__ inline PackedNode packed(const Vector<float, 9>& values) {
  PackedNode node{{{values[5], values[6], values[7], values[8]}}, {}};
  for (int i = 0; i < 4; ++i) {
    // The nearest number with that low byte, on the same side of zero.
    const std::uint32_t byte = __float_as_uint(values[4]) >> 8 * i & 0xFFU;
    const std::uint32_t size = max(__float_as_uint(fabsf(values[i])), 0x100U);
    node.stress.bits[i] =
        (__float_as_uint(values[i]) & 0x80000000U) | ((size - byte + 0x80U) & ~0xFFU) | byte;
  }
  return node;
}

__device__ __forceinline__ Vector<float, 9> unpacked(const float4& motion, const float4& stress) {
  const auto lowBytes = [](float a, float b) {
    return __byte_perm(__float_as_uint(a), __float_as_uint(b), 0x40);
  };
  const float fifth =
      __uint_as_float(__byte_perm(lowBytes(stress.x, stress.y), lowBytes(stress.z, stress.w), 0x5410));
  return {stress.x, stress.y, stress.z, stress.w, fifth, motion.x, motion.y, motion.z, motion.w};
}
#endif

/// `Split` matters only to a GPU in single precision; see splitRow.
template <bool Split = false, class T>
HPP_HD void storeNode(TableNode<T>* table, std::int64_t index, const Vector<T, 9>& values) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    const PackedNode node = packed(values);
    const std::int64_t first = Split ? index : 2 * index;
    reinterpret_cast<decltype(node.motion)*>(table)[first] = node.motion;
    reinterpret_cast<decltype(node.stress)*>(table)[first + (Split ? splitRow : 1)] = node.stress;
    return;
  }
#endif
  table[index] = {values};
}

template <bool Split = false, class T>
HPP_HD Vector<T, 9> loadNode(const TableNode<T>* table, int index) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    const auto* halves = reinterpret_cast<const float4*>(table) + (Split ? 1 : 2) * std::int64_t{index};
    return unpacked(__ldg(halves), __ldg(halves + (Split ? splitRow : 1)));
  }
#endif
  const TableNode<T> node = table[index];
  return node.values;
}

}  // namespace hpp::detail::inline database
