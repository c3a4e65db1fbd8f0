// The fused collide-and-stream step of one block.
#pragma once

#include <cstdint>

#include "hpp/core/context.hpp"
#include "lb/block_view.hpp"
#include "lb/rectangular_collision.hpp"

namespace hpp::detail::inline lb {

template <class T>
struct BlockUpdate {
  BlockView<T> block;
  bool forced;
  bool thermal;
  bool wallsMove;
  std::uint64_t seed;
  bool rectangular;  ///< Whether the next replaces the block's collision.
  RectangularCollision<T> rectangularCollision;
};

/// Rows along x are numbered y + ny z.
template <InstructionSet Set, class T>
void updateRows(const BlockUpdate<T>& update, std::int64_t firstRow, std::int64_t endRow);

template <class T>
void updateOnDevice(Stream stream, const BlockUpdate<T>& update);

}  // namespace hpp::detail::inline lb
