// Loop bodies that change the walls, and then give the fluid nodes their new places.
#pragma once

#include <cstdint>

#include "lb/node_loops.hpp"

namespace hpp::detail::inline lb {

/// Places are below this bit. With the number of its former boundary, it is the word of a node of a packed
/// block that has turned into fluid and has no place yet.
inline constexpr std::uint32_t openedMark = 1U << 30;

/// How many nodes turn into fluid, and into wall.
struct WallChanges {
  static constexpr int tallyCount = 1024;  ///< Threads seldom meet at one of so many.

  std::int64_t opened;
  std::int64_t closed;
};

/// Needs even parity. With `firstBad` set, only finds the lowest id whose flag is out of range, and counts
/// the changes.
template <class T>
struct WriteFlags {
  BlockView<T> block;
  NodeSelection nodes;
  const std::int32_t* staged;  ///< Null for all fluid.
  int boundaryCount;
  std::int64_t* firstBad;
  WallChanges* tallies;

  HPP_HD void operator()(std::int64_t k) const {
    Cell node;
    if (!nodes.find(block, k, node)) return;
    const std::int32_t flag = staged != nullptr ? staged[k] : 0;
    const Site site = block.denseSite(node);
    if (firstBad != nullptr) {
      if (flag < 0 || flag > boundaryCount) lowerAtomically(*firstBad, block.globalId(node));
      WallChanges& tally = tallies[k / 256 % WallChanges::tallyCount];
      if ((flag != 0) != isWall(site.word)) addAtomically(flag == 0 ? tally.opened : tally.closed, 1);
    } else if (flag != 0) {
      block.words[site.offset] = wordOfFlag(flag);
      block.clearPendingForce(site.offset);
    } else if (isWall(site.word)) {
      block.words[site.offset] = block.packed ? openedMark | flagOfWord(site.word) : 0;
      if (!block.packed) block.open(site, flagOfWord(site.word));
    }
  }
};

/// Over the pieces of a box of local nodes, in which x runs fastest. Without `offsets` it counts each piece's
/// fluid nodes. With them it lists those nodes, from the place that has replaced the piece's count.
struct ListFluidNodes {
  static constexpr std::int64_t pieceNodes = 256;

  BlockLattice block;
  CellInterval box;
  std::uint32_t* pieces;
  std::uint32_t* offsets;

  HPP_HD void operator()(std::int64_t piece) const {
    const std::int64_t lowest = -block.offset(block.ghostLayers());
    const std::int64_t left = box.count() - piece * pieceNodes;
    std::uint32_t place = offsets != nullptr ? pieces[piece] : 0;
    Cell node = box.cellAt(piece * pieceNodes);
    for (std::int64_t k = 0; k < pieceNodes && k < left; ++k) {
      if (const std::int64_t at = block.offset(node); !isWall(block.words[at])) {
        if (offsets != nullptr) offsets[place] = static_cast<std::uint32_t>(at - lowest);
        ++place;
      }
      if (++node[0] > box.max[0]) node = {box.min[0], node[1] + 1, node[2]};
      if (node[1] > box.max[1]) node = {node[0], box.min[1], node[2] + 1};
    }
    if (offsets == nullptr) pieces[piece] = place;
  }
};

/// Over the values of one velocity in their new array. In both arrays, a dense block counts from its lowest
/// ghost. The words are still those of the old array.
template <class T>
struct MovePopulations {
  const std::uint32_t* words;    ///< From the lowest ghost.
  const std::uint32_t* offsets;  ///< By new place; null if the new array is dense.
  bool fromPacked;
  const T* source;
  std::int64_t sourceCount;
  T* target;

  HPP_HD void operator()(std::int64_t k) const {
    const std::int64_t at = offsets != nullptr ? offsets[k] : k;
    // Walls and opened nodes have no place. A ghost's word is another block's, but at even parity its values
    // do not matter.
    const std::int64_t from = fromPacked ? words[at] : at;
    target[k] = from < sourceCount ? source[from] : 0;
  }
};

/// Over the same values, once they have moved. Writes each fluid node's place into its word, and gives the
/// opened nodes their populations.
template <class T>
struct SettleNodes {
  BlockView<T> block;

  HPP_HD void operator()(std::int64_t k) const {
    const std::int64_t at = (block.packed ? block.packedOffsets[k] : k) - block.offset(block.ghostLayers());
    const std::uint32_t word = block.words[at];
    if (isWall(word)) return;
    block.words[at] = block.packed ? static_cast<std::uint32_t>(k) : 0;
    const Site site{at, {}, {}, 0, block.packed ? k : at, block.packed};
    if (word >= openedMark) block.open(site, static_cast<std::int32_t>(word - openedMark));
  }
};

}  // namespace hpp::detail::inline lb
