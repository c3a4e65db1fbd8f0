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
  std::int64_t firstPlace;  ///< Of the nodes to update, in a packed block.
  std::int64_t endPlace;
};

/// Collides one node or a batch of them. Returns whether they came in physical.
template <bool rectangular, class Real, class T>
HPP_HD MaskOf<Real> collideNode(d3q19::Populations<Real>& f, const BlockUpdate<T>& update,
                                const Vector3<Real>& force,
                                const Vector<Real, d3q19::relaxedModeCount>& random, bool thermal) {
  if constexpr (rectangular) {
    return collide(f, update.rectangularCollision, force);
  } else {
    return d3q19::collide(f, update.block.collision, force, update.forced, random, thermal);
  }
}

/// For a dense block. Rows along x are numbered y + ny z.
template <InstructionSet Set, class T>
void updateRows(const BlockUpdate<T>& update, std::int64_t firstRow, std::int64_t endRow);

/// For a packed block.
template <InstructionSet Set, class T>
void updatePlaces(const BlockUpdate<T>& update, std::int64_t firstPlace, std::int64_t endPlace);

template <class T>
void updateOnDevice(Stream stream, const BlockUpdate<T>& update);

}  // namespace hpp::detail::inline lb
