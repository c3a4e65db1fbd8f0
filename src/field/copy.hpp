// What the copies between fields ask of the back ends.
#pragma once

#include <cstddef>

#include "hpp/core/context.hpp"
#include "hpp/field/accessor.hpp"

namespace hpp::detail::inline field {

/// Copies one cell. An element is moved as whole words, so that few instances serve every element type.
template <class Word>
struct CopyCell {
  FieldAccessor<Word> target;
  FieldAccessor<const Word> source;
  std::int64_t components;
  int wordsPerElement;

  HPP_HD void operator()(const Cell& cell) const {
    for (int word = 0; word < wordsPerElement; ++word) {
      Word* to = &target(cell) + word;
      const Word* from = &source(cell) + word;
      for (std::int64_t component = 0; component < components; ++component) {
        to[component * target.strides[3]] = from[component * source.strides[3]];
      }
    }
  }
};

/// Between host and device memory; waits for the copy. Call only under `if constexpr (cudaBuilt)`.
void copyRowsOnDevice(void* target, std::size_t targetPitch, const void* source, std::size_t sourcePitch,
                      std::size_t rowBytes, std::size_t rows, Stream stream);

}  // namespace hpp::detail::inline field
