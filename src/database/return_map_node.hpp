// How the nodes of a return map's table lie in memory.
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline database {

/// Nine values as whole numbers in 16 bytes. A lookup's speed is set by the cache lines that it touches, and
/// the rounding is a hundredth of the table's own error.
struct alignas(16) ReturnMapNode {
  Vector<std::int32_t, 4> words;

  /// Where a value lies: its word, how many bits are above it, and its own.
  struct Field {
    int word;
    int above;
    int bits;
  };

  /// The values are in the order of CrystalResponse.
  HPP_HD static constexpr Field field(int value) {
    if (value < 5) return {value / 2, value % 2 * 16, 16};
    if (value < 8) return {3, (value - 5) * 11, value < 7 ? 11 : 10};
    return {2, 16, 16};
  }

  /// The largest magnitude that a value's field holds.
  HPP_HD static constexpr std::int32_t largest(int value) { return (1 << (field(value).bits - 1)) - 1; }

  /// Sets a field that is still zero.
  void put(int value, std::int32_t number) {
    const Field place = field(value);
    words[place.word] |=
        static_cast<std::int32_t>(static_cast<std::uint32_t>(number) << (32 - place.bits) >> place.above);
  }

  /// A Word is a node's std::int32_t, or a vector of those of several nodes.
  template <class Word>
  HPP_HD static Word get(const Word* words, int value) {
    const Field place = field(value);
    return words[place.word] << place.above >> (32 - place.bits);
  }
};

/// A GPU reads the node in one load.
HPP_HD ReturnMapNode loadNode(const ReturnMapNode* table, int index) {
#ifdef __CUDA_ARCH__
  const int4 words = __ldg(reinterpret_cast<const int4*>(table) + index);
  return {{words.x, words.y, words.z, words.w}};
#else
  return table[index];
#endif
}

}  // namespace hpp::detail::inline database
