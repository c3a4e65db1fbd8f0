// Loop bodies for the links between nodes: to walls, to other blocks, and between the two parities.
#pragma once

#include <cstdint>

#include "hpp/field/accessor.hpp"
#include "lb/node_loops.hpp"

namespace hpp::detail::inline lb {

/// Over a dense block's nodes. It reads only the neighbours' wall bits, which it never changes.
struct FindWallLinks {
  BlockLattice block;

  HPP_HD void operator()(std::int64_t index) const {
    const Site site = block.denseSite(block.interior().cellAt(index));
    if (!isWall(site.word)) block.words[site.offset] = block.wallLinks(site);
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
  Vector<T*, d3q19::size> ownerPopulations;
  Cell shift;  ///< From the block's indices to the owner's.
  bool toOwner;

  HPP_HD void operator()(std::int64_t index) const {
    const Cell ghost = ghosts.cellAt(index);
    const Site site = block.denseSite(ghost);
    if (isWall(site.word)) return;
    const std::int64_t place = block.placeAt(site.offset);
    const std::int64_t ownersPlace = owner.placeAt(owner.offset(ghost + shift));
    for (int i = 1; i < d3q19::size; ++i) {
      const int back = d3q19::reverse(i);
      if (!block.leadsInside(ghost, back) || block.isWallAt(site.neighbour(back))) continue;
      T& copy = block.populations[i][place];
      T& original = ownerPopulations[i][ownersPlace];
      (toOwner ? original : copy) = toOwner ? copy : original;
    }
  }
};

/// The links that leave a block through a face, of which there are five, or through an edge.
struct Crossing {
  struct Link {
    int out;     ///< Its velocity.
    int back;    ///< The reverse of that.
    Cell along;  ///< The part of its velocity that runs along the border.
  };

  int count = 0;
  Link links[5]{};

  explicit Crossing(const Direction& border) {
    for (int i = 1; i < d3q19::size; ++i) {
      const Vector3<int> c = d3q19::velocity(i);
      if (dot(c, border) == dot(border, border))
        links[count++] = {i, d3q19::reverse(i), cast<std::int64_t>(c - border)};
    }
  }
};

/// Over one layer of a border with another rank: the ghosts, or the nodes just inside. Moves the slots of the
/// links that cross it to or from a packed array, which runs through the layer for each link in turn.
template <class T>
struct PackSlots {
  BlockLattice block;
  Vector<T*, d3q19::size> populations;
  Crossing crossing;  ///< From the layer to the nodes that use its slots at odd parity.
  Cell firstNode;
  FieldAccessor<T> packed;  ///< Of the layer, with a component for each link.
  bool unpack;
  bool owned;  ///< Whether the layer is inside the block, where other nodes may have written a slot.

  HPP_HD void operator()(const Cell& inLayer) const {
    const Cell node = firstNode + inLayer;
    const Site site = block.denseSite(node);
    if (isWall(site.word)) return;
    const std::int64_t place = block.placeAt(site.offset);
    for (int k = 0; k < crossing.count; ++k) {
      const Crossing::Link& link = crossing.links[k];
      T& slot = populations[link.back][place];
      if (!unpack) {
        packed(inLayer, k) = slot;
      } else if (!owned || (!block.isWallAt(site.neighbour(link.out)) && block.holds(node + link.along))) {
        // A link from the rim of a face may end in the block beyond an edge, which then sends the slot.
        slot = packed(inLayer, k);
      }
    }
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
    HPP_UNROLL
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

}  // namespace hpp::detail::inline lb
