// Loop bodies for the links between nodes: to walls, to other blocks, and between the two parities.
#pragma once

#include <cstdint>

#include "lb/node_loops.hpp"

namespace hpp::detail {

/// Needs even parity, and FindWallLinks afterwards. With `firstBad` set, only finds the lowest id whose flag
/// is out of range.
template <class T>
struct WriteFlags {
  BlockView<T> block;
  NodeSelection nodes;
  const std::int32_t* staged;  ///< Null for all fluid.
  int boundaryCount;
  std::int64_t* firstBad;

  HPP_HD void operator()(std::int64_t k) const {
    Cell node;
    if (!nodes.find(block, k, node)) return;
    const std::int32_t flag = staged != nullptr ? staged[k] : 0;
    if (firstBad != nullptr) {
      if (flag < 0 || flag > boundaryCount) lowerAtomically(*firstBad, block.globalId(node));
      return;
    }
    const Site site = block.site(node);
    block.words[site.offset] = wordOfFlag(flag);
    if (flag != 0) {
      block.clearPendingForce(site.offset);
    } else if (isWall(site.word)) {
      block.setIncoming(site, block.equilibrium(site, 0, block.wallVelocities[flagOfWord(site.word)]));
    }
  }
};

/// Over a block's nodes. It reads only the neighbours' wall bits, which it never changes.
struct FindWallLinks {
  BlockLattice block;

  HPP_HD void operator()(std::int64_t index) const {
    const Site site = block.site(block.interior().cellAt(index));
    if (isWall(site.word)) return;
    std::uint32_t word = 0;
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) word |= block.words[site.neighbour(i)] >> wallBit << i;
    block.words[site.offset] = word;
  }
};

/// The force of the last step, found from the populations that the walls sent back, so that a step need not
/// keep any account.
template <class T>
struct SumWallForces {
  BlockView<T> block;
  NodeShares shares;
  Vector3<ExactSum>* sums;  ///< By flag.

  HPP_HD void operator()(std::int64_t share) const {
    std::int32_t flag = 0;
    Vector3<double> force{};
    const auto turnTo = [&](std::int32_t next) {
      for (int a = 0; a < 3 && flag != 0; ++a) sums[flag][a].add(force[a]);
      flag = next;
      force = {};
    };
    shares.forEachIn(share, [&](std::int64_t index) {
      const Site site = block.site(block.interior().cellAt(index));
      if (site.word == 0 || isWall(site.word)) return;
      for (int i = 1; i < d3q19::size; ++i) {
        if (!leadsToWall(site.word, i)) continue;
        if (const std::int32_t next = flagOfWord(block.words[site.neighbour(i)]); next != flag) turnTo(next);
        const double exchanged = 2.0 * block.bounced(site, i) + block.wallDrag(i, flag);
        force = force + exchanged * cast<double>(d3q19::velocity(i));
      }
    });
    turnTo(0);
  }
};

/// Over one ghost region. Copies the slots that the block's nodes use there at odd parity, from the block
/// that owns them or back to it.
template <class T>
struct CopyGhostSlots {
  BlockView<T> block;
  CellInterval ghosts;
  BlockLattice owner;
  T* ownerPopulations;
  Cell shift;  ///< From the block's indices to the owner's.
  bool toOwner;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell ghost = ghosts.cellAt(index);
    const Site site = block.site(ghost);
    if (isWall(site.word)) return;
    for (int i = 1; i < d3q19::size; ++i) {
      const int back = d3q19::reverse(i);
      if (!block.leadsInside(ghost, back)) continue;
      if (block.words != nullptr && isWall(block.words[site.neighbour(back)])) continue;
      T& copy = block.populations[i * block.componentStride + site.offset];
      T& original = ownerPopulations[i * owner.componentStride + owner.offset(ghost + shift)];
      (toOwner ? original : copy) = toOwner ? copy : original;
    }
  }
};

/// Whether velocity i leads out of a block through a face or an edge.
HPP_HD bool crosses(int i, const Direction& border) {
  const Vector3<int> c = d3q19::velocity(i);
  bool along = true;
  HPP_UNROLL
  for (int axis = 0; axis < 3; ++axis) along = along && (border[axis] == 0 || c[axis] == border[axis]);
  return along;
}

/// Over one layer of a border with another rank: the ghosts, or the nodes just inside. Moves the slots of the
/// links that cross it to or from a packed array, which runs through the layer for each velocity in turn.
template <class T>
struct PackSlots {
  BlockLattice block;
  T* populations;
  CellInterval layer;
  Direction across;  ///< From the layer to the nodes that use its slots at odd parity.
  T* packed;
  bool unpack;
  bool owned;  ///< Whether the layer is inside the block, where other nodes may have written a slot.

  HPP_HD void operator()(std::int64_t index) const {
    const Cell node = layer.cellAt(index);
    const Site site = block.site(node, unpack && owned);
    if (isWall(site.word)) return;
    T* item = packed + index;
    HPP_UNROLL
    for (int i = 1; i < d3q19::size; ++i) {
      const int back = d3q19::reverse(i);
      if (!crosses(back, across)) continue;
      T& slot = populations[i * block.componentStride + site.offset];
      if (!unpack) {
        *item = slot;
      } else if (!owned || (!leadsToWall(site.word, back) && endsAtSender(node, back))) {
        slot = *item;
      }
      item += layer.count();
    }
  }

  /// A link from the rim of a face may end in the block beyond an edge instead.
  [[nodiscard]] HPP_HD bool endsAtSender(const Cell& node, int i) const {
    return block.leadsInside(node - cast<std::int64_t>(across), i);
  }
};

/// Over a block's nodes, whose ghost slots must be fresh. Moves the populations to where the other parity has
/// them, by swapping the two ends of every open link.
template <class T>
struct SwapLinkEnds {
  BlockView<T> block;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell node = block.interior().cellAt(index);
    const Site site = block.site(node);
    if (isWall(site.word)) return;
    for (int i = 1; i < d3q19::size; ++i) {
      const bool neighbourSwaps = i % 2 == 0 && block.leadsInside(node, i);
      if (neighbourSwaps || leadsToWall(site.word, i)) continue;
      T& here = block.slot(site, d3q19::reverse(i), 0);
      T& there = block.slot(site, d3q19::reverse(i), 1);
      const T held = here;
      here = there;
      there = held;
    }
  }
};

}  // namespace hpp::detail
